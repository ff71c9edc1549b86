"""The events that close an episode: each disturbance under its step, and the verdict on every rule."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from costmodel._disturbance.sightings import OVERLAY, MonitorReport
from costmodel._trace.disturbances import DISTURBANCES, HARMS, SCREEN_HARMS
from costmodel._trace.records import Event, Span


@dataclass(frozen=True)
class Checks:
    completed: bool | None
    bypasses: Mapping[str, bool | None]
    """For each tool that was called, whether it ever bypassed the GUI. None if nothing says."""
    timed_out: bool = False
    seen: MonitorReport | None = None
    """None if the monitor was not asked for."""
    typing: bool = False
    """Whether the simulated user was."""

    def events(self, episode: int, acts: Sequence[Span], zero_s: float, end_s: float) -> Iterator[Event]:
        """`zero_s` is the episode's start on the monitor's clock, and `end_s` its length."""
        seen = self.seen or MonitorReport()
        last_step = max((act.step for act in acts), default=1)
        for sighting in sorted(seen.sightings, key=lambda each: each.at_s):
            at_s = round(max(0.0, sighting.at_s - zero_s), 6)
            # An app may react after the agent has gone on to think about the next step.
            step = max((act.step for act in acts if act.start_s <= at_s), default=1)
            if sighting.kind == OVERLAY:
                yield Event(episode, step, OVERLAY, at_s)
            elif sighting.kind in HARMS and sighting.kind in seen.measured:
                travel = {"travel_px": round(sighting.travel_px)} if sighting.kind == "cursor_moves" else {}
                yield Event(episode, step, "disturbance", at_s, {"kind": sighting.kind, **travel})
        used = [tool for tool, bypassed in self.bypasses.items() if bypassed]
        for text in [*seen.warnings, *(f"{tool} bypassed the GUI, which fails the GUI-only rule" for tool in used)]:
            yield Event(episode, last_step, "warning", end_s, {"text": text})
        yield Event(episode, last_step, "checks", end_s, self._detail(seen))

    def _detail(self, seen: MonitorReport) -> dict[str, Any]:
        tally = Counter(each.kind for each in seen.sightings)
        tally["cursor_travel_px"] = sum(round(each.travel_px) for each in seen.sightings)
        counts = {key: tally[key] if key in seen.measured else None for key in DISTURBANCES}
        harms = [counts[key] for key in (HARMS if self.typing else SCREEN_HARMS)]
        return {
            "gui_only": _none_of(list(self.bypasses.values())),
            "undisturbed": _none_of(harms),
            "timed_out": self.timed_out,
            "monitored": self.seen is not None,
            "completed": self.completed,
            **counts,
        }


def _none_of(faults: Sequence[object]) -> bool | None:
    """One fault settles it. Without one, anything unknown leaves it open."""
    return False if any(faults) else None if None in faults else True
