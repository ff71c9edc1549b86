"""Turning the changes that an `until` run noted in one step into that step's reaction.

A change event has an exact time. A change found by polling lies between two looks; it is moved to the change
event that explains it, or to the moment of readiness if it could be that, and otherwise to the middle.
"""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import Any

from costmodel._trace.records import Event

_EVENT_LAG_S = 0.03
"""How far a change event's arrival may be from what a look at the same moment would show."""
_CHURN_TICKS = 4
_UNWATCHED_S = 0.25
"""The watch stops a little before the next act, so that no probe delays it."""
_POLLED_BY = {"events": "events", "screenshots": "pixels", "tree": "tree"}


def _bracket(event: Event) -> tuple[float, float]:
    return event.detail["after_s"], event.at_s


class _StepChanges:
    def __init__(self, events: Sequence[Event]) -> None:
        self._changes = [event for event in events if event.name == "change"]
        self._exact_s = sorted(event.at_s for event in self.of("events"))
        self._ready = next((_bracket(event) for event in events if event.name == "ready"), None)
        for signal in ("pixels", "windows"):
            if same := [_bracket(event) for event in self.of(signal) if self._could_be_ready(event)]:
                assert self._ready
                self._ready = max(self._ready[0], same[-1][0]), min(self._ready[1], same[-1][1])
        self.ready_s = self._within(*self._ready) if self._ready else None

    def of(self, signal: str) -> list[Event]:
        return [event for event in self._changes if event.detail["of"] == signal]

    def _could_be_ready(self, event: Event) -> bool:
        after_s, at_s = _bracket(event)
        return self._ready is not None and after_s < self._ready[1] and self._ready[0] < at_s

    def _within(self, after_s: float, at_s: float) -> float:
        explaining = [exact for exact in self._exact_s if after_s - _EVENT_LAG_S < exact <= at_s + _EVENT_LAG_S]
        earlier = [exact for exact in explaining if exact <= at_s]
        return earlier[-1] if earlier else explaining[0] if explaining else (after_s + at_s) / 2

    def time_of(self, event: Event) -> float:
        if "after_s" not in event.detail:
            return event.at_s
        if self.ready_s is not None and self._could_be_ready(event):
            return self.ready_s
        return self._within(*_bracket(event))


def _churn(times_s: list[float], watched_s: float) -> tuple[float, float] | None:
    """The start and period of changes that were still coming when the watch ended."""
    if len(times_s) < _CHURN_TICKS:
        return None
    period_s = median(later - earlier for earlier, later in pairwise(times_s[-9:]))
    if watched_s - times_s[-1] > 2 * period_s + _UNWATCHED_S:
        return None
    first = len(times_s) - 1
    while first and times_s[first] - times_s[first - 1] <= 3 * period_s + _EVENT_LAG_S:
        first -= 1
    return (times_s[first], max(period_s, 0.001)) if len(times_s) - first >= _CHURN_TICKS else None


def _spells(busy: Event, act_end_s: float) -> list[list[float]]:
    """Of those that were over when the act returned, only the last can bear on a wait."""
    spells = [[round(at_s - act_end_s, 3) for at_s in spell] for spell in busy.detail["spells_s"]]
    over = sum(end_s < 0 for _, end_s in spells)
    return [[min(max(start_s, 0.0), end_s), end_s] for start_s, end_s in spells[max(over - 1, 0) :]]


def recorded_reaction(events: Sequence[Event], act_end_s: float, change_signal: str) -> dict[str, Any]:
    """In a scenario's terms. What happened before the act returned is put at 0: no more is known of it."""
    step = _StepChanges(events)

    def since_act(at_s: float) -> float:
        return round(max(0.0, at_s - act_end_s), 3)

    changes_s = sorted({since_act(step.time_of(event)) for event in step.of(_POLLED_BY[change_signal])})
    repaints = [(since_act(step.time_of(event)), event.detail["share"]) for event in step.of("pixels")]
    reaction: dict[str, Any] = {} if step.ready_s is None else {"ready_s": since_act(step.ready_s)}
    for ready in (event for event in events if event.name == "ready" and "read_s" in event.detail):
        # A read that meets the app at work is held up until the work is done, and then shows its result.
        reaction["readable_s"] = since_act(min(step.ready_s or 0, ready.at_s) + ready.detail["read_s"])
    if windows := step.of("windows"):
        reaction["window_s"] = since_act(step.time_of(windows[0]))
    watched_s = max((since_act(event.at_s) for event in events if event.name == "watched"), default=0.0)
    if churn := _churn(changes_s, watched_s):
        from_s, period_s = churn
        share = median([share for at_s, share in repaints if at_s >= from_s] or [0])
        changes_s = [at_s for at_s in changes_s if at_s < from_s]
        repaints = [(at_s, part) for at_s, part in repaints if at_s < from_s or part > 3 * share + 0.005]
        reaction |= {"churn_from_s": from_s, "churn_every_s": round(period_s, 3), "churn_share": round(share, 4)}
    lists = {
        "changes_s": changes_s,
        "repaints": [list(repaint) for repaint in repaints if repaint[1]],
        "busy_s": {event.detail["of"]: _spells(event, act_end_s) for event in events if event.name == "busy"},
    }
    return reaction | {key: values for key, values in lists.items() if values}
