"""What a month of tasks comes to, and what a switch from one variant to another would change.

Everything is for a task that succeeds, with the failed attempts paid for, so that no variant gains by failing.
"""

import math
from collections.abc import Mapping
from typing import Any

from costmodel._trace.episodes import figure

DAYS_A_MONTH = 30
_LEAST_SHARE = 0.005
"""A smaller change would be written as 0%."""
_MEASURES = {"time": ("time_per_success_s", "time_s"), "cost": ("cost_per_success_usd", "cost_usd")}


def monthly(variant: Mapping[str, Any], tasks_a_day: float) -> dict[str, float | None]:
    tasks = tasks_a_day * DAYS_A_MONTH
    time_s, cost_usd = variant["time_per_success_s"], variant["cost_per_success_usd"]
    return {
        "time_h": None if time_s is None else figure(time_s * tasks / 3600),
        "cost_usd": None if cost_usd is None else figure(cost_usd * tasks),
    }


def switch(before: Mapping[str, Any], after: Mapping[str, Any], tasks_a_day: float) -> dict[str, Any]:
    """For time and for cost: both figures, the way that it goes, and by how much. None if either is unknown."""
    months = monthly(before, tasks_a_day), monthly(after, tasks_a_day)
    changes: dict[str, Any] = dict.fromkeys(_MEASURES)
    for (measure, (key, mean)), total in zip(_MEASURES.items(), ("time_h", "cost_usd"), strict=True):
        old, new = before[key], after[key]
        if old is None or new is None:
            continue
        error = math.hypot(_error(before, key, mean), _error(after, key, mean))
        clear = abs(new - old) > max(2 * error, _LEAST_SHARE * old)
        changes[measure] = {
            "before": old,
            "after": new,
            "way": "same" if not clear else "down" if new < old else "up",
            "unsure": not clear and abs(new - old) > _LEAST_SHARE * old,
            "times": figure(max(old, new) / min(old, new)) if min(old, new) else None,
            "share": figure(abs(new - old) / old) if old else None,
            "a_month": figure(abs((months[1][total] or 0) - (months[0][total] or 0))),
        }
    return changes


def _error(variant: Mapping[str, Any], key: str, mean: str) -> float:
    """One standard error: that of the mean, with that of the number of successes."""
    if variant["exact"]:
        return 0
    successes = variant["episodes"] - variant["failed"]
    from_failures = variant[key] * math.sqrt(variant["failed"] / variant["episodes"] / successes)
    return math.hypot(variant["spread"][mean]["mean_se"] or 0, from_failures)
