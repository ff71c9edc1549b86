"""Before and after a change: each measure's ratio, and the parts that account for it."""

from functools import partial

from costmodel._views.before_after import NAMES, amount, part_name, signed
from costmodel._views.charts.chart import Axis, Chart, Charts, Datum, Layer, bar
from costmodel._views.charts.palette import FIRST, NEUTRAL, RED
from costmodel._views.charts.regression import interval_layers
from costmodel._views.document import Row
from costmodel._views.words import axis_title

_MOST_PARTS = 10
_FINDINGS = {"better": "Better", "worse": "Worse", "unclear": "No clear change"}


def before_after_charts(data: Row) -> Charts:
    return {"ratio": partial(_ratios, data), **{of: partial(_parts, data, of) for of in ("time", "cost")}}


def _tip(measure: str, row: Row) -> dict[str, str]:
    return {"Before": amount(measure, row["baseline"]), "After": amount(measure, row["candidate"])}


def _ratios(data: Row) -> Chart | None:
    rows = [row for row in data["measures"] if row["ratio"] is not None]
    if not rows:
        return None
    return Chart(
        "What changed",
        Axis("After over before (×)", include=(0.95, 1.05)),
        Axis(names=[NAMES[row["measure"]] for row in rows]),
        interval_layers([(row, _FINDINGS[row["change"]], _tip(row["measure"], row)) for row in rows]),
        {"Better": FIRST, "Worse": RED, "No clear change": NEUTRAL},
        "For a typical run that passed. A line is the 95% interval, and the dashed line is no change.",
    )


def _parts(data: Row, of: str) -> Chart | None:
    parts = [part for part in data["parts"] if part["of"] == of and part["added"]]
    shown = parts[:_MOST_PARTS]
    if not shown:
        return None
    bars = [
        bar(row, 0, part["added"], "More" if part["added"] > 0 else "Less", _tip(of, part))
        for row, part in enumerate(shown)
    ]
    labels = [Datum(max(0, part["added"]), row, text=signed(of, part["added"])) for row, part in enumerate(shown)]
    cut = f" The largest {len(shown)} of {len(parts)}." if len(shown) < len(parts) else ""
    return Chart(
        f"Where the {of} changed",
        Axis(axis_title(of, "added to a run")),
        Axis(names=[part_name(part) for part in shown]),
        [Layer("box", bars), Layer("rule", [Datum(0, None)]), Layer("text", labels)],
        {"Less": FIRST, "More": RED},
        f"Differences between means, which are not tested one by one.{cut}",
    )
