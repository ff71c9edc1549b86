"""The charts of a comparison: each ratio against the margin, and the calls or parts that account for it."""

from collections.abc import Sequence
from functools import partial

from costmodel._compare.calls import CallChange, PartChange
from costmodel._compare.verdict import Judgement, Measure
from costmodel._compare.wording import NAMES, amount, part_name, signed
from costmodel._show.chart import FIRST, NEUTRAL, RED, Axis, Chart, Charts, Datum, Layer, bar
from costmodel._show.document import as_shown
from costmodel._show.words import axis_title

_AXIS = "Candidate's time over the baseline's (×)"
_MOST_CALLS = 15
_CHANGES = {"slower": "Slower", "faster": "Faster"}


def comparison_charts(data: Judgement) -> Charts:
    data = as_shown(data)
    if data.is_gate:
        return {"ratio": partial(_ratio_chart, data), "calls": partial(_calls_chart, data)}
    return {"ratio": partial(_ratios, data), **{of: partial(_parts, data, of) for of in ("time", "cost")}}


def interval_layers(rows: Sequence[tuple[Judgement | Measure | CallChange, str, dict[str, str]]]) -> list[Layer]:
    strokes, dots, labels = [], [], []
    for position, (row, series, tip) in enumerate(rows):
        ratio = row.ratio or 0
        low, high = (end or 0 for end in row.interval or (ratio, ratio))
        ends = f"{low:.3f} to {high:.3f}" if row.interval else "no interval"
        tip = tip | {"Ratio": f"{row.ratio:.3f}×", "95% interval": ends}
        strokes.append(Datum(low, position, high, series=series, tip=tip))
        dots.append(Datum(ratio, position, series=series, tip=tip))
        labels.append(Datum(high, position, text=f"{tip['Ratio']} ({ends})"))
    return [Layer("rule", [Datum(1, None)]), Layer("dot", dots), Layer("stroke", strokes), Layer("text", labels)]


def _times(baseline_s: float | None, candidate_s: float | None) -> dict[str, str]:
    return {"Baseline": f"{baseline_s:,.3f} s", "Candidate": f"{candidate_s:,.3f} s"}


def _ratio_chart(data: Judgement) -> Chart | None:
    if data.interval is None:
        return None
    limit, (low, high) = 1 + data.margin, data.interval
    passes, series = f"Within the margin, up to {limit:g}×", "Ratio, with its 95% interval"
    least, most = min(low, 1), max(high, limit)
    left, right = max(0, least - (most - least) / 3), most + (most - least) / 10
    tip = _times(data.baseline.device_s, data.candidate.device_s)
    return Chart(
        "The ratio against the margin",
        Axis(_AXIS, include=(right,)),
        Axis(names=["Device time"]),
        [Layer("band", [Datum(left, None, limit, series=passes)]), *interval_layers([(data, series, tip)])],
        {series: RED if data.checks[0].verdict == "slower" else FIRST, passes: NEUTRAL},
        "The time passes if the whole interval is in the shaded part, and is slower if all of it is beyond. "
        "The dashed line is no change. Measured.",
        row_px=70,
    )


def _calls_chart(data: Judgement) -> Chart | None:
    calls = [call for call in data.calls if call.ratio is not None]
    if not calls:
        return None
    rows = [
        (
            call,
            _CHANGES.get(call.change or "", "No clear change"),
            {"Call": call.call, **_times(call.baseline_s, call.candidate_s)},
        )
        for call in calls[:_MOST_CALLS]
    ]
    cut = f" The first {len(rows)} of {len(calls)}." if len(rows) < len(calls) else ""
    return Chart(
        "Each call's change",
        Axis(_AXIS, include=(0.95, 1.05)),
        Axis(names=[call.call for call, _, _ in rows]),
        interval_layers(rows),
        {"Slower": RED, "Faster": FIRST, "No clear change": NEUTRAL},
        f"The call that added most time is first. A line is its 95% interval. Measured.{cut}",
    )


_MOST_PARTS = 10
_FINDINGS = {"better": "Better", "worse": "Worse", "unclear": "No clear change"}


def _tip(measure: str, row: Measure | PartChange) -> dict[str, str]:
    return {"Before": amount(measure, row.baseline), "After": amount(measure, row.candidate)}


def _ratios(data: Judgement) -> Chart | None:
    rows = [row for row in data.measures if row.ratio is not None]
    if not rows:
        return None
    return Chart(
        "What changed",
        Axis("After over before (×)", include=(0.95, 1.05)),
        Axis(names=[NAMES[row.measure] for row in rows]),
        interval_layers([(row, _FINDINGS[row.change], _tip(row.measure, row)) for row in rows]),
        {"Better": FIRST, "Worse": RED, "No clear change": NEUTRAL},
        "Ratios of means. A line is the 95% interval, and the dashed line is no change.",
    )


def _parts(data: Judgement, of: str) -> Chart | None:
    parts = [part for part in data.parts if part.of == of and part.added]
    shown = parts[:_MOST_PARTS]
    if not shown:
        return None
    bars = [
        bar(row, 0, part.added, "More" if part.added > 0 else "Less", _tip(of, part)) for row, part in enumerate(shown)
    ]
    labels = [Datum(max(0, part.added), row, text=signed(of, part.added)) for row, part in enumerate(shown)]
    cut = f" The largest {len(shown)} of {len(parts)}." if len(shown) < len(parts) else ""
    return Chart(
        f"Where the {of} changed",
        Axis(axis_title(of, "added to a run")),
        Axis(names=[part_name(part) for part in shown]),
        [Layer("box", bars), Layer("rule", [Datum(0, None)]), Layer("text", labels)],
        {"Less": FIRST, "More": RED},
        f"Differences between means, which are not tested one by one.{cut}",
    )
