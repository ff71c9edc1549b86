"""What watching for disturbance does to the device time of the real cua-driver."""

import math
import statistics
from collections.abc import Iterator

from scipy.stats import t

from benchmarks.figures import Figure
from costmodel import api

_PAIRS, _EPISODES = 6, 2


def _device_s(monitor: bool) -> float:
    """The sum of each step's least time, since a busy machine only ever adds to it."""
    result = api.replay("calculator", driver="cua-driver", think=0.05, repeat=_EPISODES, simulate_user=monitor)
    assert not result.failed
    assert not monitor or result.to_dict()["variants"][0]["disturbance"]["undisturbed"]
    return float(result.steps.eval("act_s + wait_s + observe_s").groupby(result.steps["step"]).min().sum())


def run() -> Iterator[Figure]:
    # Each pair is run in the other order from the last, so that a drift in the machine's speed favours neither.
    pairs = [{on: _device_s(on) for on in ((False, True), (True, False))[pair % 2]} for pair in range(_PAIRS)]
    changes = [pair[True] / pair[False] - 1 for pair in pairs]
    change = statistics.fmean(changes)
    reach = t.ppf(0.975, _PAIRS - 1) * statistics.stdev(changes) / math.sqrt(_PAIRS)
    measured = f"{change:+.1%} (95% interval {change - reach:+.1%} to {change + reach:+.1%}, {_PAIRS} pairs)"
    yield Figure(
        "change in device time, with the monitor and the simulated user", measured, "under 2%", abs(change) < 0.02
    )
    yield Figure("device time without them", f"{statistics.fmean(pair[False] for pair in pairs):.2f} s for 4 steps")
