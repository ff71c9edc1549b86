"""The suite's leaderboard, as a table and as bars, and the errors of its predictions."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from costmodel._show.chart import FIRST, NEUTRAL, Axis, Chart, Charts, Datum, Layer, bar
from costmodel._show.document import SECONDS, USD, WHOLE, Block, Column, Note, Row, Table, answer, in_role, where_any
from costmodel._waits.settle import Settle

GROUPS = {"held-out": "the held-out tasks", "development": "the development tasks", "own": "your own tasks"}
_UNUSABLE = ("until", "tuned", "best-fixed")
"""Each needs the task to have been measured first."""


def boards(data: Row) -> dict[str, list[Row]]:
    return {group: list(rows) for group, rows in groupby(data["leaderboard"], lambda row: row["group"])}


def suite_answer(data: Row) -> list[str]:
    lines = []
    for group, rows in list(boards(data).items())[:1]:
        first, *rest = [row for row in rows if row["name"] not in _UNUSABLE] or rows
        lines.append(f"On {GROUPS[group]}, {first['name']} loses least: {1000 * first['lost_s']:,.0f} ms an action.")
        lines.append(f"It looks too soon after {first['stale_share']:.1%} of actions.")
        lines += [
            f"Of the others that need no tuning, the best is {row['name']}, at {1000 * row['lost_s']:,.0f} ms."
            for row in rest[:1]
        ]
        lines.append(
            f"This rests on {first['episodes']:,} of its episodes, and counts a stale look as {data['stale_look_s']} s."
        )
    for row in data["accuracy"][:1]:
        lines.append(
            f"On {GROUPS[row['group']]}, the median error of a prediction is {row['device_s']['median_error']:.1%} in "
            f"device time, and {row['time_s']['median_error']:.1%} in total time."
        )
    return lines or ["Nothing in these runs can be judged."]


def _board(group: str, rows: Sequence[Row]) -> Table:
    columns = [
        Column("Wait or driver", "name"),
        Column("Lost s an action", "lost_s", "{:z.3f}"),
        Column("Stale looks", "stale_share", "{:.1%}"),
        Column("Device s", "device_s", SECONDS),
        Column("Total s", "time_s", SECONDS),
        Column("Cost USD", "cost_usd", USD),
        Column("Cases", "cases", WHOLE),
        *where_any([Column("Failed", "failed", WHOLE)], rows),
    ]
    return Table(columns, rows, f"The waits on {GROUPS[group]}, in a browser")


def _accuracy(row: Row) -> list[Block]:
    columns = [
        Column("Figure", "name"),
        *(Column(f"{word.title()} error", f"{word}_error", "{:.1%}") for word in ("median", "worst")),
        Column("Inside its interval", "inside_interval", "{:.0%}"),
    ]
    rows = [{"name": "Device time", **row["device_s"]}, {"name": "Total time", **row["time_s"]}]
    blocks: list[Block] = [Table(columns, rows, f"{row['predictions']} predictions on {GROUPS[row['group']]}")]
    if gap := row["tuned_gap"]:
        slower = f"{gap['median']:.1%} in the median case, and {gap['worst']:.1%} at worst"
        blocks.append(Note(f"The wait that tune picked was slower than the best one replayed by {slower}."))
    return blocks


def suite_document(data: Row) -> list[Block]:
    method = (
        f"A case is a task at one latency. Lost is device time, plus {data['stale_look_s']} s for each stale look, "
        "less the same for until, which knows what to expect. best-fixed and tuned are tune's picks for each case. "
        "A driver is run as it ships, with no wait added. An entry that did not finish every case has no totals. "
        "Device time is measured, think time is scripted, and cost is estimated."
    )
    tables = [_board(group, rows) for group, rows in boards(data).items()]
    detail = [*tables[1:], *(block for row in data["accuracy"] for block in _accuracy(row))]
    return [answer(*suite_answer(data)), Note(Settle.how_to_use), *tables[:1], Note(method), *in_role("detail", detail)]


_MEASURES = {
    "lost": ("lost_s", "Time lost on an action", Axis("Lost, against a wait that knows the answer (s)"), "{:z.3f} s"),
    "stale_looks": ("stale_share", "Stale looks", Axis("Share of actions (%)", ticks="percent"), "{:.1%}"),
    "time": ("time_s", "Time of a task", Axis("Time of the mean episode (s)"), "{:.2f} s"),
    "cost": ("cost_usd", "Cost of a task", Axis("Cost of the mean episode (USD)"), "${:.4f}"),
}


def suite_charts(data: Row) -> Charts:
    """Of the first group, which is the held-out one wherever that was run."""
    first = list(boards(data).values())[:1]
    return {name: partial(_chart, name, rows, data["stale_look_s"]) for rows in first for name in _MEASURES}


def _chart(name: str, rows: Sequence[Row], stale_look_s: float) -> Chart:
    key, title, axis, pattern = _MEASURES[name]
    rows = [row for row in rows if row[key] is not None]
    boxes, labels = [], []
    for place, row in enumerate(rows):
        text = pattern.format(row[key])
        series = "settle" if row["name"] == "settle" else "Others"
        boxes.append(bar(place, 0, row[key], series, {"Wait or driver": row["name"], title: text}))
        stale = f", {row['stale_share']:.1%} stale" if name == "lost" else ""
        labels.append(Datum(max(row[key], 0), place, text=text + stale))
    counted = f"A stale look counts as {stale_look_s} s. " if name == "lost" else ""
    return Chart(
        f"{title}, on {GROUPS[rows[0]['group']]}",
        axis,
        Axis(names=[row["name"] for row in rows]),
        [Layer("box", boxes), Layer("text", labels)],
        {"settle": FIRST, "Others": NEUTRAL},
        f"Less is better. {counted}Device time and stale looks are measured, think time is scripted, and cost is "
        "estimated.",
        keyed=False,
    )
