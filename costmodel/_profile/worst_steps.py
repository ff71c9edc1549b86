"""The step of a run that took longest, and the one that cost most, each with its cause."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_Row = Mapping[str, Any]
_OWN_TIMES = ("agent_s", "act_s", "wait_s", "observe_s", "other_s")
"""A person's time is not the agent's to save."""


class WorstSteps(NamedTuple):
    slowest: _Row | None
    """Its row, with `own_s`, which leaves out human time, and the key of its `largest` part."""
    costliest: _Row | None


def worst_steps(steps: Sequence[_Row], variants: Sequence[_Row]) -> WorstSteps:
    """Each has the `loss` of the cache that its model call met, if that is among a variant's costliest."""
    losses = {
        (loss["episode"], loss["step"]): loss
        for variant in variants
        for loss in ((variant["breakdown"] or {}).get("cache_losses") or {}).get("costliest", ())
    }

    def own_s(step: _Row) -> float:
        return sum(step[key] or 0 for key in _OWN_TIMES)

    def described(step: _Row | None) -> _Row | None:
        if step is None:
            return None
        largest = max(_OWN_TIMES, key=lambda key: step[key] or 0)
        return {**step, "own_s": own_s(step), "largest": largest, "loss": losses.get((step["episode"], step["step"]))}

    slowest = max(filter(own_s, steps), key=own_s, default=None)
    costliest = max((step for step in steps if step["cost_usd"]), key=lambda step: step["cost_usd"], default=None)
    return WorstSteps(described(slowest), described(costliest))
