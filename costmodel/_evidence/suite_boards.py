"""Ranking the suite's waits by the time that they lose, for a model of any latency.

A stale look costs one more model call. So what a wait loses is a straight line in the model's latency, whose slope is
its share of stale looks, and the winner changes where two lines cross.
"""

import csv
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from costmodel._compare.ratio import Finding, ratio_of_means
from costmodel._inputs.bundled import DATA
from costmodel._inputs.errors import InputError
from costmodel._trace.episodes import figure

STORED = DATA / "suite"
UNTIL, BEST_FIXED = "until", "best-fixed"
DESKTOP_FILE = "desktop.csv"
_SLEEPS_S = [step / 20 for step in range(41)]
"""On a desktop the best sleep is the best of these, picked with hindsight."""
Place = Literal["browser", "desktop"]


class Entry(Struct, kw_only=True):
    """One wait or driver on one board."""

    name: str
    group: str
    cases: int
    """The tasks at each latency that it finished, or on a desktop the apps."""
    episodes: int
    """On a desktop, each action is one."""
    failed: int = 0
    lost_s: float
    """On an action, against a wait that knows when the app is ready."""
    stale_share: float
    wait_s: float | None = None
    """On a desktop, the mean time from an action to its look, with what the wait does before the action."""
    policy: str | None = None
    time_s: float | None = None
    device_s: float | None = None
    cost_usd: float | None = None


class Winner(Struct):
    """The wait that loses least while a model call takes between two times. `to_s` is None for the last."""

    place: Place
    group: str
    name: str
    from_s: float
    to_s: float | None


class Margin(Struct):
    """What the best entry spends on an action, stale looks included, over what the next does."""

    place: Place
    group: str
    name: str
    over: str
    ratio: float
    interval: list[float]
    change: Finding


class Spent(NamedTuple):
    """One wait in one case. Each sequence has a value for each episode that passed."""

    device_s: Sequence[float]
    stale_looks: Sequence[float]
    actions: int

    def totals_s(self, latency_s: float) -> list[float]:
        return [device + latency_s * stale for device, stale in zip(self.device_s, self.stale_looks, strict=True)]


class Board(NamedTuple):
    place: Place
    group: str
    entries: list[Entry]
    """Least lost first."""
    winners: list[Winner]
    margin: Margin | None


def winners_of(lines: Sequence[tuple[str, float, float]]) -> list[tuple[str, float, float | None]]:
    """Each line is a name, its loss at no latency and its slope. Gives each name that is lowest, from and to when."""
    spans: list[tuple[str, float, float | None]] = []
    lowest, from_s = min(lines, key=lambda line: line[1:], default=None), 0.0
    while lowest:
        name, base_s, slope = lowest
        crossings = [((line[1] - base_s) / (slope - line[2]), line[2], line) for line in lines if line[2] < slope]
        to_s, _, lowest = min(crossings) if crossings else (None, 0, None)
        if to_s is None or to_s > from_s:
            start_s = spans.pop()[1] if spans and spans[-1][0] == name else from_s
            spans.append((name, round(start_s, 3), None if to_s is None else round(to_s, 3)))
            from_s = to_s or 0
    return spans


def lost_line(own: Mapping[str, Spent], ideal: Mapping[str, Spent]) -> tuple[float, float]:
    """What a wait loses on an action at no latency, and for each second of latency, in the cases that it finished."""
    actions = sum(spent.actions for spent in own.values())
    base_s = sum(fmean(spent.device_s) - fmean(ideal[case].device_s) for case, spent in own.items())
    slope = sum(fmean(spent.stale_looks) - fmean(ideal[case].stale_looks) for case, spent in own.items())
    return base_s / actions, slope / actions


def stale_share(own: Mapping[str, Spent]) -> float:
    return (
        figure(sum(fmean(each.stale_looks) for each in own.values()) / sum(each.actions for each in own.values())) or 0
    )


def ranked(
    place: Place,
    entries: Sequence[Entry],
    lines: Sequence[tuple[str, float, float]],
    spent: Mapping[str, Mapping[str, Spent]],
    latency_s: float,
) -> Board:
    """`lines` are of the waits that may win. The margin is between the two of those that lose least."""
    entries, group = sorted(entries, key=lambda entry: entry.lost_s), entries[0].group
    winners = [Winner(place, group, *span) for span in winners_of(lines)]
    names, margin = [entry.name for entry in entries if any(entry.name == line[0] for line in lines)], None
    if len(names) > 1:
        best, second = (spent[name] for name in names[:2])
        if found := ratio_of_means(
            [(second[case].totals_s(latency_s), best[case].totals_s(latency_s)) for case in best]
        ):
            ends = [round(end, 6) for end in found.interval]
            margin = Margin(place, group, names[0], names[1], round(found.ratio, 6), ends, found.change)
    return Board(place, group, entries, winners, margin)


class _Action(Struct):
    """A row of `desktop.csv`. Times count from the end of the action, but for the baselines, which come before it."""

    app: str
    group: str
    ready_s: float
    settle_baseline_s: float
    settle_s: float
    frames_baseline_s: float
    frames_s: float


_Timing = Callable[[_Action], tuple[float, float]]
"""Gives how long a wait took before the action, and after it."""


def _read_actions(path: Path) -> list[_Action]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return msgspec.convert(list(csv.DictReader(file)), list[_Action], strict=False)
    except (ValueError, csv.Error, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not as benchmarks/desktop_apps.py writes it: {error}") from None


def desktop_boards(folder: Path, latency_s: float) -> list[Board]:
    """One for each group of apps that the folder has measurements of."""
    actions = _read_actions(path) if (path := folder / DESKTOP_FILE).is_file() else []
    groups = sorted({action.group for action in actions}, key=lambda group: group != "held-out")
    return [_desktop_board([each for each in actions if each.group == group], latency_s) for group in groups]


def _desktop_board(actions: Sequence[_Action], latency_s: float) -> Board:
    """Each action is a case of its own, as every wait is judged on the same film of it."""

    def spent_by(timing: _Timing) -> dict[str, Spent]:
        timed = ((action, *timing(action)) for action in actions)
        return {
            str(number): Spent([before_s + after_s], [after_s < action.ready_s], 1)
            for number, (action, before_s, after_s) in enumerate(timed)
        }

    def sleeping(seconds: float) -> dict[str, Spent]:
        return spent_by(lambda _: (0, seconds))

    def lost_s(own: Mapping[str, Spent]) -> float:
        base_s, slope = lost_line(own, ideal)
        return base_s + latency_s * slope

    ideal, sleeps = spent_by(lambda action: (0, action.ready_s)), {each: sleeping(each) for each in _SLEEPS_S}
    best_s = min(sleeps, key=lambda seconds: lost_s(sleeps[seconds]))
    watching = {
        "settle": spent_by(lambda action: (action.settle_baseline_s, action.settle_s)),
        "settle-screenshots": spent_by(lambda action: (action.frames_baseline_s, action.frames_s)),
    }
    spent = watching | {BEST_FIXED: sleeps[best_s], "none": sleeps[0], "fixed:2": sleeps[2]}
    entries = [
        Entry(
            name=name,
            group=actions[0].group,
            cases=len({action.app for action in actions}),
            episodes=len(actions),
            lost_s=round(lost_s(own), 6),
            stale_share=stale_share(own),
            wait_s=round(fmean(each.device_s[0] for each in own.values()), 6),
            policy=f"fixed:{best_s:g}" if name == BEST_FIXED else None,
        )
        for name, own in spent.items()
    ]
    rivals = [*watching.items(), *((BEST_FIXED, own) for own in sleeps.values())]
    return ranked("desktop", entries, [(name, *lost_line(own, ideal)) for name, own in rivals], spent, latency_s)
