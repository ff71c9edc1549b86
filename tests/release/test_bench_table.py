"""`make bench`, on benchmarks that measure nothing."""

import shutil
import subprocess
import sys

import pytest

from tests.release.markdown import ROOT

BENCHMARKS = {
    "broken": "yield Figure('first', '1 s'); raise OSError('no browser')",
    "fast": "yield Figure('[start-up]', '0.2 s', 'under 1 s', True)",
    "slow": "yield Figure('sweep', '9 s', 'under 5 s', False)",
}


@pytest.fixture
def bench(tmp_path, write):
    for name, body in BENCHMARKS.items():
        write(f"benchmarks/bench_{name}.py", f"from benchmarks.figures import Figure\ndef run(): {body}")
    for name in ("__init__.py", "__main__.py", "figures.py"):
        shutil.copy(ROOT / "benchmarks" / name, tmp_path / "benchmarks")
    command = [sys.executable, "-m", "benchmarks"]
    return lambda *names: subprocess.run([*command, *names], cwd=tmp_path, capture_output=True, text=True)


def test_every_figure_is_beside_its_target_even_after_a_failure(bench):
    done = bench()
    assert [" ".join(line.split()) for line in done.stdout.splitlines() if line.strip("─ ")] == [
        "Benchmark Figure Measured Target Verdict",
        "broken first 1 s",
        "did not finish OSError: no browser FAILED",
        "fast [start-up] 0.2 s under 1 s met",
        "slow sweep 9 s under 5 s MISSED",
        "Targets met: 1. Missed: 1. Benchmarks that failed: 1.",
    ]


@pytest.mark.parametrize(("only", "code"), [("fast", 0), ("fast,slow", 1), ("broken", 1), ("quick", 1)])
def test_it_exits_0_only_if_all_that_was_asked_for_is_met(bench, only, code):
    assert bench(only).returncode == code
