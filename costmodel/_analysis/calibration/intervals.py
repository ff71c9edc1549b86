"""How far the true mean may lie from one that a calibrated scenario predicts."""

import math
from collections.abc import Mapping
from typing import Any

from costmodel._trace.summary import figure

CONFIDENCE = 0.9
_DEVICE_DOUBT = 0.05
"""The model's own error, as a share of device time. It is about the median on the suite's development tasks."""


def intervals(
    predicted: Mapping[str, Any], fitted: int | None, measured: float = math.inf
) -> dict[str, list[float | None]] | None:
    """For the mean of `measured` new episodes, by a scenario that was fitted to `fitted` of them.

    Three doubts add up: the scatter between episodes, the model's own error, and a stale look too rare to have been
    seen, whose chance is taken as one in `fitted` + 1.
    """
    passed = predicted["episodes"] - predicted["failed"]
    if not fitted or fitted < 2 or not passed or not measured:
        return None
    from scipy.special import stdtrit  # slow to import, and only a calibrated scenario needs it

    reach = float(stdtrit(fitted - 1, (1 + CONFIDENCE) / 2))
    rare = 1 / (fitted + 1) / max(predicted["model_calls"], 1)
    device_s = _DEVICE_DOUBT * predicted["device_s"]
    doubts = {
        "time_s": (device_s, rare * predicted["agent_s"]),
        "device_s": (device_s,),
        "cost_usd": (rare * (predicted["cost_usd"] or 0),),
    }
    found = {}
    for key, others in doubts.items():
        if (mean := predicted[key]) is not None:
            scatter = (predicted["spread"][key]["mean_se"] or 0) * math.sqrt(passed * (1 / fitted + 1 / measured))
            half = reach * math.hypot(scatter, *others)
            found[key] = [figure(max(0, mean - half)), figure(mean + half)]
    return found
