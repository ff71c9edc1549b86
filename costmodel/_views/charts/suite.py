"""The suite's leaderboard as bars."""

from collections.abc import Sequence
from functools import partial

from costmodel._views.charts.chart import Axis, Chart, Charts, Datum, Layer, bar
from costmodel._views.charts.palette import FIRST, NEUTRAL
from costmodel._views.document import Row
from costmodel._views.suite import GROUPS, boards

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
