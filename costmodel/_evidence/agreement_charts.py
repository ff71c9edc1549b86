"""Our predictions beside other figures: measured ones, and published ones."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from costmodel._evidence.published import FIGURE_COLUMNS, PublishedData, PublishedFigure, written_figure
from costmodel._predict.validation import ValidatedVariant, ValidationData
from costmodel._show.chart import BAR, FIRST, NEUTRAL, SECOND, Axis, Chart, Charts, Datum, Layer, bar
from costmodel._show.words import dollars, seconds, written

_COMPARED: dict[str, tuple[str, str, Callable[[float | None], str]]] = {
    "time": ("time_s", "Time of the mean episode (s)", seconds),
    "cost": ("cost_usd", "Cost of the mean episode (USD)", dollars),
    "model_calls": ("model_calls", "Model calls in the mean episode", partial(written, "{:,.2f}")),
}


def validation_charts(data: ValidationData) -> Charts:
    return {name: partial(_predicted_chart, name, data.variants) for name in _COMPARED}


def _predicted_chart(name: str, variants: Sequence[ValidatedVariant]) -> Chart | None:
    key, title, write = _COMPARED[name]
    boxes, labels = [], []
    for row, variant in enumerate(variants):
        values = {"Predicted": variant.predicted.of(key), "Measured": variant.measured.of(key)}
        error = variant.error.of(key)
        gap = written("{:+z.1%}", error.share) + ("" if error.within else ", outside the tolerance")
        tip = {"Wait": variant.name, **{side: write(value) for side, value in values.items()}, "Error": gap}
        boxes += [
            bar(row + offset * BAR, 0, value, side, tip, 0.55 * BAR)
            for (side, value), offset in zip(values.items(), (-0.6, 0.6), strict=True)
            if value is not None
        ]
        labels.append(Datum(max(value or 0 for value in values.values()), row, text=gap))
    if not boxes:
        return None
    return Chart(
        f"Predicted beside measured: {name.replace('_', ' ')}",
        Axis(title),
        Axis(names=[variant.name for variant in variants]),
        [Layer("box", boxes), Layer("text", labels)],
        {"Predicted": FIRST, "Measured": NEUTRAL},
        "Each label is the prediction's error. It was made from the until episodes alone. "
        "In both, think time is the script's and tokens are estimated.",
        row_px=40,
    )


def published_charts(data: PublishedData) -> Charts:
    scenarios = groupby(data.figures, lambda figure: figure.scenario)
    return {name: partial(_published_chart, list(figures)) for name, figures in scenarios}


def _published_chart(figures: Sequence[PublishedFigure]) -> Chart | None:
    """The figures differ in unit, so each is placed by how far ours is from theirs."""
    placed = [figure for figure in figures if figure.gap_share is not None or figure.gap == 0]
    left_out = " Those with no published figure to divide by are left out." if len(placed) < len(figures) else ""
    figures = placed
    if not figures:
        return None
    strokes, dots, labels = [], [], []
    for row, figure in enumerate(figures):
        cells, gap = written_figure(figure), figure.gap_share or 0
        series = "Ours, with an input fitted to it" if figure.fitted_to else "Ours, not fitted to it"
        tip = {column.title: column.cell(cells) for column in FIGURE_COLUMNS if column.title}
        strokes.append(Datum(0, row, gap, series=series, tip=tip))
        dots.append(Datum(gap, row, series=series, tip=tip))
        labels.append(Datum(max(gap, 0), row, text=f"{cells['ours']} against {cells['published']}"))
    return Chart(
        f"Ours beside theirs: {figures[0].title}",
        Axis("Relative gap to the published figure (%)", ticks="percent", include=(-0.1, 0.1)),
        Axis(names=[figure.figure for figure in figures]),
        [Layer("rule", [Datum(0, None)]), Layer("dot", dots), Layer("stroke", strokes), Layer("text", labels)],
        {"Ours, not fitted to it": FIRST, "Ours, with an input fitted to it": SECOND},
        "The dashed line is the published figure. Ours are modelled. Agreement with a fitted input is no evidence."
        + left_out,
        row_px=28,
    )
