"""How often `compare` is right about random halves of 80 public agent runs, as they are and with a change planted."""

import os
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.figures import Figure
from costmodel._compare.samples import Sample
from costmodel._compare.sides import Side, StoredRuns, matched, sides_of
from costmodel._compare.verdict import judge
from costmodel.api._sources import read

_DRAWS = 1000
_PLANTED = (("time", 1.3), ("time", 0.7), ("cost", 1.2), ("cost", 0.8))


def _change(whole: Side, runs: list[Sample], measure: str, factor: float) -> str:
    """Through all that `compare` does after reading, pairing by file name included."""
    half = len(runs) // 2
    after = [replace(run, figures=run.figures | {measure: run.figures[measure] * factor}) for run in runs[half:]]
    return judge(matched(whole._replace(samples=runs[:half]), whole._replace(samples=after)), measure, 0.05).change


def run() -> Iterator[Figure]:
    if "COSTMODEL_REAL_LOGS" not in os.environ:
        yield Figure("compare on public runs", "not measured: COSTMODEL_REAL_LOGS names no folder of logs")
        return
    folder = Path(os.environ["COSTMODEL_REAL_LOGS"], "claude-stream", "chrome-devtools-mcp")
    logs = StoredRuns("logs", [read([folder])])
    whole, rng = sides_of(logs, logs).baseline, random.Random(0)
    runs = [replace(each, parts={}) for each in whole.samples]
    draws = [rng.sample(runs, len(runs)) for _ in range(_DRAWS)]
    for measure in ("time", "cost", "calls"):
        rate = sum(_change(whole, each, measure, 1) != "unclear" for each in draws) / _DRAWS
        yield Figure(f"halves of {len(runs)} runs called different in {measure}", f"{rate:.1%}", "7%", rate <= 0.07)
    for measure, factor in _PLANTED:
        right = "worse" if factor > 1 else "better"
        rate = sum(_change(whole, each, measure, factor) == right for each in draws) / _DRAWS
        yield Figure(f"a planted {factor - 1:+.0%} in {measure} found", f"{rate:.1%}", "90%", rate >= 0.9)
