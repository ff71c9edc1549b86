"""How well a scenario that is fitted to some real agent runs predicts others of another length."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from costmodel import api

_MOST_ERROR = 0.15


def run() -> Iterator[Figure]:
    if "COSTMODEL_REAL_LOGS" not in os.environ:
        yield Figure("error on held-out agent runs", "not measured: COSTMODEL_REAL_LOGS names no folder of logs")
        return
    folder = Path(os.environ["COSTMODEL_REAL_LOGS"], "claude-stream", "chrome-devtools-mcp")
    paths = list(api.profile(folder).episodes.sort_values("model_calls", kind="stable")["source"])
    shorter, longer = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    for what, fitted, held_out in (("longer", shorter, longer), ("shorter", longer, shorter)):
        real = api.profile(*held_out).variants.iloc[0]
        scenario, length = api.calibrate(*fitted).scenario, {"task.actions": real["model_calls"] - 1}
        predicted = api.report(scenario, set=length).variants.iloc[0]
        time, cost = (predicted[key] / real[key] - 1 for key in ("time_s", "cost_usd"))
        met = max(abs(time), abs(cost)) <= _MOST_ERROR
        yield Figure(f"error on the {what} half, from the other", f"time {time:+.0%}, cost {cost:+.0%}", "15%", met)
