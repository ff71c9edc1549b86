"""How often the gate is right about the real cua-driver, with its defaults.

This takes about 20 minutes. COSTMODEL_GATE_RUNS sets how many runs there are of each kind.
"""

import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from costmodel import api

RUNS = int(os.environ.get("COSTMODEL_GATE_RUNS", "10"))
_FIXED_PAIRS = 12


def relayed(folder: Path, share: float) -> Path:
    """Both sides of a planted slowdown go through the relay, so that its own time is no part of the difference."""
    driver = [str(Path(sys.executable).with_name("cua-driver")), "mcp", "--direct", "--no-overlay"]
    command = [sys.executable, "-S", str(Path(__file__).with_name("slow_relay.py")), str(share), *driver]
    path = folder / f"slower-by-{share:g}.yaml"
    path.write_text(f"extends: cua-driver\ncommand: {json.dumps(command)}\n")
    return path


def timed(baseline: str | Path, candidate: str | Path, **options: object) -> tuple[api.Comparison, float]:
    start = time.monotonic()
    result = api.regress("calculator", baseline=baseline, candidate=candidate, **options)
    return result, time.monotonic() - start


def tally(results: list[api.Comparison]) -> str:
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(r.verdict for r in results).most_common())
    ratios = [result.ratio for result in results if result.ratio]
    pairs = [result.to_dict()["pairs"] for result in results]
    return f"{verdicts}; ratios {min(ratios):.3f} to {max(ratios):.3f}; {min(pairs)} to {max(pairs)} pairs"


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        plain, slowed = relayed(Path(folder), 0), relayed(Path(folder), 0.1)
        rounds = [(timed("cua-driver", "cua-driver"), timed(plain, slowed)) for _ in range(RUNS)]
    same, planted = ([each[side][0] for each in rounds] for side in (0, 1))
    for what, results, right in (("against itself", same, "pass"), ("with a planted 10% slowdown", planted, "slower")):
        met = all(result.verdict == right for result in results)
        yield Figure(f"regress, cua-driver {what}", tally(results), f"all {right}", met)
    took = [(seconds, result.to_dict()["pairs"]) for each in rounds for result, seconds in each]
    median_s = median(seconds for seconds, _ in took)
    # At each run's own pace. The warm-up takes as long as a pair.
    fixed_s = median(seconds * (_FIXED_PAIRS + 1) / (pairs + 1) for seconds, pairs in took)
    target = f"{fixed_s:.0f} s, as for {_FIXED_PAIRS} pairs"
    yield Figure("regress, the median verdict", f"{median_s:.0f} s", target, median_s <= fixed_s)
    yield Figure("regress, the longest verdict", f"{max(took)[0]:.0f} s")
