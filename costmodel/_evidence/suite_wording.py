"""The suite's leaderboards, as tables and as bars, and the errors of its predictions."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from costmodel._show.chart import FIRST, NEUTRAL, Axis, Chart, Charts, Datum, Layer, bar
from costmodel._show.document import SECONDS, USD, WHOLE, Block, Column, Note, Table, answer, in_role, where_any
from costmodel._waits.settle import Settle

if TYPE_CHECKING:
    from costmodel._evidence.suite import Accuracy, Judged
    from costmodel._evidence.suite_boards import Entry

GROUPS = {"held-out": "the held-out tasks", "development": "the development tasks", "own": "your own tasks"}
_UNUSABLE = ("until", "tuned", "best-fixed")
"""Each needs the task to have been measured first."""


def _boards(entries: Sequence["Entry"]) -> list[list["Entry"]]:
    return [list(own) for _, own in groupby(entries, lambda entry: entry.group)]


def _subject(place: str, group: str) -> str:
    return GROUPS.get(group, group) if place == "browser" else f"the {group} desktop apps"


def _ranking(data: "Judged", place: str, entries: Sequence["Entry"]) -> list[str]:
    """Who leads at the latency that was given, and who would at any other."""
    group = entries[0].group
    ranked = [entry for entry in entries if entry.name != "until"] or entries
    first = ranked[0]
    lines = [
        f"On {_subject(place, group)}, with a model call of {data.stale_look_s:g} s, {first.name} loses least: "
        f"{1000 * first.lost_s:z,.0f} ms an action, with {first.stale_share:.1%} stale looks."
    ]
    for margin in (each for each in data.margins if (each.place, each.group, each.name) == (place, group, first.name)):
        lost_s = next(entry.lost_s for entry in entries if entry.name == margin.over)
        sure = "" if margin.change == "better" else ", which these runs cannot tell from it"
        lines.append(f"Next is {margin.over}, at {1000 * lost_s:z,.0f} ms{sure}.")
    if first.name in _UNUSABLE and (usable := [entry for entry in ranked if entry.name not in _UNUSABLE]):
        lines.append(f"Of those that need no tuning, {usable[0].name} is best, at {1000 * usable[0].lost_s:z,.0f} ms.")
    winners = [each for each in data.winners if (each.place, each.group) == (place, group)]
    spans = [f"{each.name} from {each.from_s:.{3 if each.from_s >= 100 else 2}g} s" for each in winners[1:]]
    if spans:
        lines.append(f"As a call gets slower, the winner is {winners[0].name}, then {', '.join(spans)}.")
    elif winners:
        lines.append(f"{winners[0].name} wins at any latency.")
    return lines


def _answer(data: "Judged") -> list[str]:
    places = {"browser": _boards(data.leaderboard)[:1], "desktop": _boards(data.desktop)[:1]}
    lines = [line for place, boards in places.items() for board in boards for line in _ranking(data, place, board)]
    return lines or ["Nothing in these runs can be judged."]


_LOST = [Column("Lost s an action", "lost_s", "{:z.3f}"), Column("Stale looks", "stale_share", "{:.1%}")]


def _browser_table(entries: Sequence["Entry"]) -> Table:
    columns = [
        Column("Wait or driver", "name"),
        *_LOST,
        Column("Device s", "device_s", SECONDS),
        Column("Total s", "time_s", SECONDS),
        Column("Cost USD", "cost_usd", USD),
        Column("Cases", "cases", WHOLE),
        *where_any([Column("Failed", "failed", WHOLE)], entries),
    ]
    return Table(columns, entries, f"The waits on {GROUPS[entries[0].group]}, in a browser")


def _desktop_table(entries: Sequence["Entry"]) -> Table:
    columns = [Column("Wait", "name"), *_LOST, Column("Mean wait s", "wait_s", "{:.3f}")]
    first = entries[0]
    return Table(columns, entries, f"The waits on {first.episodes} actions in {first.cases} {first.group} desktop apps")


def _accuracy(found: "Accuracy") -> list[Block]:
    columns = [
        Column("Figure", "name"),
        *(Column(f"{word.title()} error", f"errors.{word}_error", "{:.1%}") for word in ("median", "worst")),
        Column("Inside its interval", "errors.inside_interval", "{:.0%}"),
    ]
    rows = [{"name": "Device time", "errors": found.device_s}, {"name": "Total time", "errors": found.time_s}]
    blocks: list[Block] = [Table(columns, rows, f"{found.predictions} predictions on {GROUPS[found.group]}")]
    if gap := found.tuned_gap:
        slower = f"{gap.median:.1%} in the median case, and {gap.worst:.1%} at worst"
        blocks.append(Note(f"The wait that tune picked was slower than the best one replayed by {slower}."))
    return blocks


def suite_document(data: "Judged") -> list[Block]:
    method = (
        f"Lost is device time, plus {data.stale_look_s:g} s (--model-latency) for each stale look, less the same for a "
        "wait that knows when the app is ready. Think time is scripted, and cost is estimated."
    )
    terms = (
        "A case is a task at one latency of its requests. best-fixed and tuned are tune's picks for each case. On a "
        "desktop, best-fixed is the best single sleep, with hindsight. A driver is run as it ships. An entry that did "
        "not finish every case has no totals."
    )
    browsers, desktops = (
        [*map(_browser_table, _boards(data.leaderboard))],
        [*map(_desktop_table, _boards(data.desktop))],
    )
    errors = [
        Note(
            f"On {GROUPS[found.group]}, the median error of a prediction is {found.device_s.median_error:.1%} in "
            f"device time, and {found.time_s.median_error:.1%} in total time."
        )
        for found in data.accuracy[:1]
    ]
    detail: list[Block] = [
        *browsers[1:],
        *desktops[1:],
        *(block for found in data.accuracy for block in _accuracy(found)),
    ]
    first: list[Block] = [*browsers[:1], *desktops[:1], Note(method)]
    rest: list[Block] = [Note(terms), Note(Settle.how_to_use), *errors, *detail]
    return [answer(*_answer(data)), *first, *in_role("detail", rest)]


_MEASURES = {
    "lost": ("lost_s", "Time lost on an action", Axis("Lost, against a wait that knows the answer (s)"), "{:z.3f} s"),
    "stale_looks": ("stale_share", "Stale looks", Axis("Share of actions (%)", ticks="percent"), "{:.1%}"),
    "time": ("time_s", "Time of a task", Axis("Time of the mean episode (s)"), "{:.2f} s"),
    "cost": ("cost_usd", "Cost of a task", Axis("Cost of the mean episode (USD)"), "${:.4f}"),
}


def suite_charts(data: "Judged") -> Charts:
    """Of the first group, which is the held-out one wherever that was run."""
    latency_s = data.stale_look_s
    charts = {
        name: partial(_chart, name, "browser", entries, latency_s)
        for entries in _boards(data.leaderboard)[:1]
        for name in _MEASURES
    }
    for entries in _boards(data.desktop)[:1]:
        charts["desktop_lost"] = partial(_chart, "lost", "desktop", entries, latency_s)
    return dict(charts)


def _chart(name: str, place: str, entries: Sequence["Entry"], latency_s: float) -> Chart:
    key, title, axis, pattern = _MEASURES[name]
    entries = [entry for entry in entries if getattr(entry, key) is not None]
    boxes, labels = [], []
    for row, entry in enumerate(entries):
        text = pattern.format(value := getattr(entry, key))
        series = "settle" if entry.name == "settle" else "Others"
        boxes.append(bar(row, 0, value, series, {"Wait or driver": entry.name, title: text}))
        stale = f", {entry.stale_share:.1%} stale" if name == "lost" else ""
        labels.append(Datum(max(value, 0), row, text=text + stale))
    counted = f"A stale look counts as a model call of {latency_s:g} s. " if name == "lost" else ""
    basis = ", think time is scripted, and cost is estimated" if place == "browser" else ""
    return Chart(
        f"{title}, on {_subject(place, entries[0].group)}",
        axis,
        Axis(names=[entry.name for entry in entries]),
        [Layer("box", boxes), Layer("text", labels)],
        {"settle": FIRST, "Others": NEUTRAL},
        f"Less is better. {counted}Device time and stale looks are measured{basis}.",
        keyed=False,
    )
