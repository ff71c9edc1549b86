"""A chart as a matplotlib figure, and as SVG for a page."""

import io
import re
import textwrap
import warnings
from itertools import groupby
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from costmodel._show.chart import Axis, Chart, Datum, Layer, Mark, one_line, shortened

_INK, _GRID = "#24292f", "#8888882e"
_WIDTH_IN, _PX_PER_IN, _LINE_IN = 8.6, 100, 0.2
_NOTE_WIDTH = 125
_MARKERS: dict[str, dict[str, Any]] = {
    "box": {"marker": "s", "markersize": 9},
    "band": {"marker": "s", "markersize": 9, "alpha": 0.18},
    "line": {"linestyle": "-", "linewidth": 2},
    "stroke": {"linestyle": "-", "linewidth": 1.6},
    "rule": {"linestyle": "--", "linewidth": 1.1},
    "leader": {"linestyle": "-", "linewidth": 0.5},
    "dot": {"marker": "o", "markersize": 6},
    "ring": {"marker": "o", "markersize": 10, "fillstyle": "none", "markeredgewidth": 1.5},
    "diamond": {"marker": "D", "markersize": 6},
    "flag": {"marker": "v", "markersize": 6},
}
_CJK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Zen Hei", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic")


class _Shown(Figure):
    """pyplot never hears of it, so a notebook shows it once, as the cell's value."""

    def _repr_png_(self) -> bytes:
        out = io.BytesIO()
        self.savefig(out, format="png", metadata={"Software": None})
        return out.getvalue()


def _style() -> Any:
    installed = {font.name for font in fontManager.ttflist}
    settings: Any = {
        "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)],
        "font.size": 9.5,
        # A name with dollar signs is not a formula.
        "text.parse_math": False,
        "text.usetex": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "costmodel",
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), "white"),
    }
    return rc_context(settings)


def as_figure(chart: Chart, captioned: bool = True) -> Figure:
    legend = chart.series() if chart.keyed else {}
    longest = max((len(shortened(name)) for name in legend), default=0)
    columns = len(legend) if sum(len(shortened(name)) + 7 for name in legend) < 110 else 110 // (longest + 7)
    note = textwrap.wrap(one_line(chart.note), _NOTE_WIDTH) if captioned else []
    title = textwrap.wrap(one_line(chart.title), 85) if captioned else []
    # From the top: the title, the legend, the plot with its axis, and the note.
    title_in, legend_in = 1.4 * _LINE_IN * len(title), 1.2 * _LINE_IN * -(-len(legend) // max(columns, 1))
    note_in = 0.8 * _LINE_IN * len(note) + 0.08
    height_in = title_in + legend_in + chart.height_px / _PX_PER_IN + 0.6 + note_in
    with _style():
        figure = _Shown((_WIDTH_IN, height_in), _PX_PER_IN)
        plot_share = 1 - (title_in + legend_in + note_in + 0.04) / height_in
        figure.set_layout_engine("constrained", rect=(0, note_in / height_in, 1, plot_share))
        axes = figure.add_subplot(xlim=chart.x_range(), ylim=chart.y_range(), frame_on=False, axisbelow=True)
        _label(axes.xaxis, chart.x)
        _label(axes.yaxis, chart.y)
        for order, layer in enumerate(chart.layers, 2):
            _draw(axes, chart, layer, order)
        if legend:
            handles = [Line2D([], [], **_look(mark, colour)) for colour, mark in legend.values()]
            corner = (0, 1 - title_in / height_in)
            drawn = figure.legend(
                handles,
                ["-"] * len(legend),
                loc="upper left",
                bbox_to_anchor=corner,
                ncols=columns,
                frameon=False,
                borderaxespad=0.1,
                handlelength=1.4,
                handletextpad=0.5,
                columnspacing=1.4,
            )
            # Set afterwards, as a legend drops a label that starts with an underscore.
            for text, name in zip(drawn.get_texts(), legend, strict=True):
                text.set_text(shortened(name))
        if captioned:
            figure.text(0.01, 1 - 0.06 / height_in, "\n".join(title), va="top", size=11.5, weight="bold")
            figure.text(0.01, 0.04 / height_in, "\n".join(note), va="bottom", size=8.5, alpha=0.75)
    return figure


def _label(drawn: DrawnAxis, axis: Axis) -> None:
    drawn.set_tick_params(length=0, pad=7)
    drawn.set_label_text(one_line(axis.title))
    if axis.names:
        drawn.set_ticks(range(len(axis.names)), [shortened(name) for name in axis.names], parse_math=False)
        return
    drawn.grid(color=_GRID)
    drawn.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=axis.ticks == "whole"))
    scale, suffix = (100, "%") if axis.ticks == "percent" else (1, "")
    drawn.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value * scale, 12):z,.10g}{suffix}"))


def _look(mark: Mark, colour: str) -> dict[str, Any]:
    return {"color": colour, "linestyle": "none", **_MARKERS[mark]}


def _corners(row: Datum, chart_ends: tuple[float, float]) -> tuple[float, float, float, float]:
    y, y2 = chart_ends if row.y is None else (row.y, row.y if row.y2 is None else row.y2)
    return row.x, y, row.x if row.x2 is None else row.x2, y2


def _draw(axes: Axes, chart: Chart, layer: Layer, order: int) -> None:
    ends = axes.get_ylim()
    for series, group in groupby(sorted(layer.rows, key=lambda row: row.series or ""), lambda row: row.series):
        rows, colour = list(group), _INK if series is None else chart.colours[series]
        corners = [_corners(row, ends) for row in rows]
        if layer.mark == "text":
            for row, (x, y, _, _) in zip(rows, corners, strict=True):
                axes.annotate(
                    one_line(row.text),
                    (x, y),
                    (7, 0),
                    textcoords="offset points",
                    va="center",
                    size=9,
                    zorder=order,
                    annotation_clip=False,
                )
        elif layer.mark in ("box", "band"):
            boxes = [[(x, y), (x2, y), (x2, y2), (x, y2)] for x, y, x2, y2 in corners]
            alpha = _MARKERS[layer.mark].get("alpha")
            axes.add_collection(PolyCollection(boxes, facecolor=colour, linewidth=0, alpha=alpha, zorder=order), False)
        elif layer.mark in ("stroke", "rule", "leader"):
            segments = [[(x, y), (x2, y2)] for x, y, x2, y2 in corners]
            axes.add_collection(LineCollection(segments, zorder=order, **_look(layer.mark, colour)), False)
        else:
            xs, ys, _, _ = zip(*corners, strict=True)
            axes.plot(xs, ys, zorder=order, clip_on=False, **_look(layer.mark, colour))


def as_svg(chart: Chart, name: str) -> str:
    """For a page to hold inline, without title or note. It takes the page's font and the colour of its text."""
    out = io.StringIO()
    with _style(), warnings.catch_warnings():
        # The reader's browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        as_figure(chart, captioned=False).savefig(out, format="svg", transparent=True, metadata=metadata)

    def for_a_page(tag: re.Match[str]) -> str:
        text = re.sub(r' xmlns(:\w+)?="[^"]*"|font-family: [^;"]*;? ?', "", tag[0].replace(_INK, "currentColor"))
        text = re.sub(r'(id="|href="#|url\(#)', rf"\g<1>{name}-", text)
        return re.sub(r"(\.\d\d)\d+", r"\1", " ".join(text.split()))

    svg = out.getvalue()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    # A name's own < is escaped, so only tags are rewritten.
    return re.sub(r">\s+<", "><", re.sub(r"<[^>]*>", for_a_page, svg))
