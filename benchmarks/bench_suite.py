"""The errors of prediction on the suite's held-out tasks.

It judges the stored runs. With COSTMODEL_SUITE_RUNS set to a folder, it first replays those tasks into that folder,
which takes about an hour.
"""

import os
from collections.abc import Iterator
from typing import Any

from benchmarks.figures import Figure
from costmodel import api


def judged() -> dict[str, Any]:
    folder = os.environ.get("COSTMODEL_SUITE_RUNS")
    data = (api.suite(out=folder, task="held-out") if folder else api.suite()).to_dict()
    if not any(row["group"] == "held-out" for row in data["variants"]):
        raise SystemExit("no held-out runs are stored; set COSTMODEL_SUITE_RUNS to a folder to replay them")
    return data


def run() -> Iterator[Figure]:
    (held_out,) = (row for row in judged()["accuracy"] if row["group"] == "held-out")
    least = held_out["least_episodes"]
    yield Figure("predictions", f"{held_out['predictions']}, of {least} episodes or more", "5 episodes", least >= 5)
    for what, key, median, worst in (("total", "time_s", 0.03, 0.10), ("device", "device_s", 0.10, 0.25)):
        for word, most in (("median", median), ("worst", worst)):
            error = held_out[key][f"{word}_error"]
            yield Figure(f"{word} error in {what} time", f"{error:.1%}", f"{most:.0%}", error <= most)
        inside = held_out[key]["inside_interval"]
        yield Figure(f"means of {what} time inside their 90% intervals", f"{inside:.0%}", "80%", inside >= 0.8)
    gap = held_out["tuned_gap"]
    measured = f"median {gap['median']:.1%}, worst {gap['worst']:.1%}"
    yield Figure("tune's pick, over the best wait replayed", measured, "within 3%", gap["worst"] <= 0.03)
