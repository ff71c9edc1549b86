"""How often the gate is right about the real cua-driver, with its default pairs and margin. This takes 40 minutes."""

import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from costmodel import api

RUNS = 10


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
    return f"{verdicts}; ratios {min(ratios):.3f} to {max(ratios):.3f}"


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        plain, slowed = relayed(Path(folder), 0), relayed(Path(folder), 0.1)
        rounds = [(timed("cua-driver", "cua-driver"), timed(plain, slowed)) for _ in range(RUNS)]
    same, planted = ([each[side][0] for each in rounds] for side in (0, 1))
    of_same, of_planted = (Counter(result.verdict for result in results) for results in (same, planted))
    met = of_same["pass"] >= 0.9 * RUNS and not of_same["slower"]
    yield Figure("regress, cua-driver against itself", tally(same), "9 of 10 pass, none slower", met)
    yield Figure(
        "regress, a planted 10% slowdown", tally(planted), "9 of 10 slower", of_planted["slower"] >= 0.9 * RUNS
    )
    longest_s = max(seconds for each in rounds for _, seconds in each)
    yield Figure("regress, the longest verdict", f"{longest_s:.0f} s", "180 s", longest_s <= 180)
