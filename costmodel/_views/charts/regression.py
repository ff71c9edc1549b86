"""A regression verdict: the ratio against the margin, and each call's change."""

from functools import partial

from costmodel._views.charts.chart import Axis, Chart, Charts, Datum, Layer
from costmodel._views.charts.palette import FIRST, NEUTRAL, RED
from costmodel._views.document import Row

_AXIS = "Candidate's time over the baseline's (×)"
_MOST_CALLS = 15
_CHANGES = {"slower": "Slower", "faster": "Faster"}


def regression_charts(data: Row) -> Charts:
    return {"ratio": partial(_ratio_chart, data), "calls": partial(_calls_chart, data)}


def interval_layers(rows: list[tuple[Row, str, dict[str, str]]]) -> list[Layer]:
    strokes, dots, labels = [], [], []
    for position, (row, series, tip) in enumerate(rows):
        low, high = row["interval"] or (row["ratio"], row["ratio"])
        ends = f"{low:.3f} to {high:.3f}" if row["interval"] else "no interval"
        tip = tip | {"Ratio": f"{row['ratio']:.3f}×", "95% interval": ends}
        strokes.append(Datum(low, position, high, series=series, tip=tip))
        dots.append(Datum(row["ratio"], position, series=series, tip=tip))
        labels.append(Datum(high, position, text=f"{tip['Ratio']} ({ends})"))
    return [Layer("rule", [Datum(1, None)]), Layer("dot", dots), Layer("stroke", strokes), Layer("text", labels)]


def _times(baseline_s: float, candidate_s: float) -> dict[str, str]:
    return {"Baseline": f"{baseline_s:,.3f} s", "Candidate": f"{candidate_s:,.3f} s"}


def _ratio_chart(data: Row) -> Chart | None:
    if data["ratio"] is None:
        return None
    limit, (low, high) = 1 + data["margin"], data["interval"]
    passes, series = f"Within the margin, up to {limit:g}×", "Ratio, with its 95% interval"
    least, most = min(low, 1), max(high, limit)
    left, right = max(0, least - (most - least) / 3), most + (most - least) / 10
    tip = _times(data["baseline"]["device_s"], data["candidate"]["device_s"])
    return Chart(
        "The ratio against the margin",
        Axis(_AXIS, include=(right,)),
        Axis(names=["Device time"]),
        [Layer("band", [Datum(left, None, limit, series=passes)]), *interval_layers([(data, series, tip)])],
        {series: RED if data["checks"][0]["verdict"] == "slower" else FIRST, passes: NEUTRAL},
        "The time passes if the whole interval is in the shaded part, and is slower if all of it is beyond. "
        "The dashed line is no change. Measured.",
        row_px=70,
    )


def _calls_chart(data: Row) -> Chart | None:
    calls = [call for call in data["calls"] if call["ratio"] is not None]
    if not calls:
        return None
    rows = [
        (
            call,
            _CHANGES.get(call["change"], "No clear change"),
            {"Call": call["call"], **_times(call["baseline_s"], call["candidate_s"])},
        )
        for call in calls[:_MOST_CALLS]
    ]
    cut = f" The first {len(rows)} of {len(calls)}." if len(rows) < len(calls) else ""
    return Chart(
        "Each call's change",
        Axis(_AXIS, include=(0.95, 1.05)),
        Axis(names=[call["call"] for call, _, _ in rows]),
        interval_layers(rows),
        {"Slower": RED, "Faster": FIRST, "No clear change": NEUTRAL},
        f"The call that added most time is first. A line is its 95% interval. Measured.{cut}",
    )
