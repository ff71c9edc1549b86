"""A chart as Vega-Lite, with hover.

It is the specification that Altair would write. Altair's own objects take longer to build than a redraw may.
"""

import json
from dataclasses import replace
from typing import Any

from costmodel._show.chart import BAR, Axis, Chart, Layer, one_line, shortened

_INK = "currentColor"
_POINT = {"type": "point", "filled": True, "opacity": 1}
_MARKS: dict[str, dict[str, Any]] = {
    "box": {"type": "rect"},
    "band": {"type": "rect", "opacity": 0.18},
    "line": {"type": "line", "strokeWidth": 2},
    "stroke": {"type": "rule", "strokeWidth": 2},
    "rule": {"type": "rule", "strokeDash": [5, 4], "strokeWidth": 1.2},
    "leader": {"type": "rule", "strokeWidth": 0.6},
    "dot": _POINT | {"size": 70},
    "ring": _POINT | {"size": 150, "filled": False, "strokeWidth": 2},
    "diamond": _POINT | {"size": 130, "shape": "diamond"},
    "flag": _POINT | {"size": 80, "shape": "triangle-down"},
    "text": {"type": "text", "align": "left", "dx": 10, "fontSize": 12},
}
_SYMBOLS = {"box": "square", "band": "square", "diamond": "diamond", "flag": "triangle-down"}
_TICKS: dict[str, dict[str, object]] = {
    "number": {"format": ",.10~r"},
    "whole": {"format": ",d", "tickMinStep": 1},
    "percent": {"format": "~%"},
}
_LONGEST_NAME_BESIDE = 16
"""A longer name would leave a narrow window no room for the marks, so the names then go above their rows."""
_NAME_PX, _LETTER_PX, _SYMBOL_PX, _NUMBERS_PX = 16, 6.5, 30, 60


def as_vega(chart: Chart) -> dict[str, Any]:
    """The title and the note are in `usermeta`, for the page around it, which can wrap them."""
    x, y = _position("x", chart.x, chart.x_range()), _position("y", chart.y, chart.y_range())
    longest = max((len(shortened(name)) for name in chart.y.names), default=0)
    height_px, margin_px = chart.height_px, longest * _LETTER_PX or _NUMBERS_PX
    if longest > _LONGEST_NAME_BESIDE:
        height_px, margin_px = height_px + _NAME_PX * len(chart.y.names), 0
        y["axis"] |= {"labelAlign": "left", "labelPadding": -2, "labelBaseline": "bottom", "zindex": 1}
        y["axis"] |= {"labelOffset": -round(1.25 * BAR * chart.row_px)}
        y["scale"]["domain"] = [len(chart.y.names) - 0.55, -0.7]
        chart = _thinned(chart, chart.row_px / (chart.row_px + _NAME_PX))
    return {
        "width": "container",
        "height": height_px,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "description": one_line(chart.title),
        # Only in SVG can a mark take the colour of the page's text.
        "usermeta": {"embedOptions": {"renderer": "svg"}, "title": chart.title, "note": chart.note},
        "layer": [part for layer in chart.layers if layer.rows for part in _layers(chart, layer, x, y, margin_px)],
    }


def _thinned(chart: Chart, share: float) -> Chart:
    """With each mark drawn in towards the middle of its row."""

    def moved(y: float | None) -> float | None:
        return None if y is None else round(y) + share * (y - round(y))

    layers = [
        Layer(mark, [row._replace(y=moved(row.y), y2=moved(row.y2)) for row in rows]) for mark, rows in chart.layers
    ]
    return replace(chart, layers=layers)


def _position(name: str, axis: Axis, ends: tuple[float, float]) -> dict[str, Any]:
    look = {"title": one_line(axis.title) or None, "tickCount": 6, **_TICKS[axis.ticks]}
    if axis.names:
        labels = json.dumps([shortened(each) for each in axis.names])
        look = {"title": None, "values": [*range(len(axis.names))], "labelExpr": f"{labels}[datum.value]"}
        look |= {"grid": False, "ticks": False, "labelLimit": 380, "labelOverlap": False, "labelPadding": 8}
        look |= {"tickCount": len(axis.names), "maxExtent": 400}
    scale = {"domain": list(ends), "nice": False, "zero": False}
    return {"field": name, "type": "quantitative", "scale": scale, "axis": look}


def _colour(chart: Chart, margin_px: float) -> dict[str, Any]:
    legend = chart.series()
    names = json.dumps([shortened(name) for name in legend])
    symbols = json.dumps([_SYMBOLS.get(mark, "circle") for _, mark in legend.values()])
    entry_px = _SYMBOL_PX + _LETTER_PX * max(len(shortened(name)) for name in legend)
    look = {
        "title": None,
        "orient": "top",
        "columns": {"expr": f"max(1, floor(((containerSize()[0] || 600) - {margin_px}) / {entry_px}))"},
        "labelExpr": f"{names}[datum.value]",
        "labelLimit": 380,
        "symbolType": {"expr": f"{symbols}[datum.value]"},
        "symbolOpacity": 1,
        "symbolStrokeWidth": 0,
    }
    scale = {"domain": [*range(len(legend))], "range": [colour for colour, _ in legend.values()]}
    return {"field": "series", "type": "nominal", "scale": scale, "legend": look if chart.keyed else None}


def _layers(chart: Chart, layer: Layer, x: dict[str, Any], y: dict[str, Any], margin_px: float) -> list[dict[str, Any]]:
    series = {name: position for position, name in enumerate(chart.series())}
    titles = list(dict.fromkeys(title for row in layer.rows for title in row.tip))
    bottom, top = y["scale"]["domain"]
    values = [
        {"x": row.x, "y": bottom if row.y is None else row.y, "series": series.get(row.series or "")}
        | {
            "x2": row.x if row.x2 is None else row.x2,
            "y2": top if row.y is None else row.y if row.y2 is None else row.y2,
        }
        | {"text": one_line(row.text)}
        | {f"tip{position}": one_line(row.tip.get(title, "–")) for position, title in enumerate(titles)}
        for row in layer.rows
    ]
    mark = _MARKS[layer.mark] | {"aria": False}
    encoding: dict[str, Any] = {"x": x, "y": y}
    if mark["type"] in ("rect", "rule"):
        encoding |= {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    if layer.mark == "text":
        encoding["text"] = {"field": "text", "type": "nominal"}
    if layer.rows[0].series is None:
        mark["color"] = _INK
    else:
        encoding["color"] = _colour(chart, margin_px)
    tips = [{"field": f"tip{position}", "type": "nominal", "title": title} for position, title in enumerate(titles)]
    drawn = {"data": {"values": values}, "mark": mark, "encoding": encoding | ({"tooltip": tips} if tips else {})}
    if layer.mark == "line" and tips:
        # A line has one tooltip for its whole length, so unseen points carry each row's.
        return [drawn | {"encoding": encoding}, drawn | {"mark": mark | _POINT | {"size": 200, "opacity": 0}}]
    return [drawn]
