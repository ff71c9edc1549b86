"""A chart before it is drawn. Every position is a number, so that both renderers place it alike."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from costmodel._show.words import BUCKETS

# The colours. Each set stays apart for colour-blind readers, and shows on a light page and on a dark one.

# From Okabe and Ito's set.
BLUE, GREEN, ORANGE, SKY, PINK, RED, GREY = "#0072b2", "#009e73", "#e69f00", "#56b4e9", "#cc79a7", "#d55e00", "#999999"

TIMES = {
    "model": ("Agent", BLUE),
    "act": ("Acting", GREEN),
    "wait": ("Waiting", ORANGE),
    "observe": ("Observing", SKY),
    "device": ("Device", "#b8a038"),
    "human": ("Human", PINK),
    "other": ("Other", GREY),
    "unknown": ("Not broken down", "#6b6b6b"),
}
# From Paul Tol's muted set, so that a kind of token is not taken for a kind of time.
TOKENS = {
    "input": (BUCKETS["input"], "#cc6677"),
    "cache_write": (BUCKETS["cache_write"], "#ddcc77"),
    "cache_write_1h": (BUCKETS["cache_write_1h"], "#999933"),
    "cache_read": (BUCKETS["cache_read"], "#44aa99"),
    "output": (BUCKETS["output"], "#aa4499"),
    "fees": (BUCKETS["fees"], "#882255"),
    "tiers": ("Long-prompt rates", GREY),
}
# From Paul Tol's bright set.
OWNERS = {
    "first_prompt": ("First prompt", "#4477aa"),
    "results": ("Tool results", "#228833"),
    "images": ("Images", "#ee6677"),
    "output": ("Output", "#aa3377"),
    "other": ("Other", "#bbbbbb"),
}
# Petroff's sequence of ten.
_VARIANTS = (
    "#3f90da",
    "#ffa90e",
    "#bd1f01",
    "#94a4a2",
    "#832db6",
    "#a96b59",
    "#e76300",
    "#b9ac70",
    "#717581",
    "#92dadd",
)
FIRST, SECOND, _, NEUTRAL = _VARIANTS[:4]
READY = "#8a5cd6"
"""The moment at which an app is ready."""


def by_variant(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), cycle(_VARIANTS)))


Mark = Literal["box", "band", "line", "stroke", "rule", "leader", "dot", "ring", "diamond", "flag", "text"]
"""A `band` is a faint box, and a `flag` points down. A segment is a `stroke`, a dashed `rule` or a thin `leader`."""

BAR = 0.3
"""Half of a bar's thickness, in rows."""
_LONGEST_LABEL = 52


class Datum(NamedTuple):
    x: float
    y: float | None
    """None spans the chart's height."""
    x2: float | None = None
    y2: float | None = None
    series: str | None = None
    """Its entry in the legend. Without one it has the colour of the page's text."""
    text: str = ""
    tip: Mapping[str, str] = {}


class Layer(NamedTuple):
    mark: Mark
    rows: Sequence[Datum]


class Axis(NamedTuple):
    title: str = ""
    """With its unit."""
    names: Sequence[str] = ()
    """The labels of rows 0, 1, 2 and so on, from the top."""
    ticks: Literal["number", "whole", "percent"] = "number"
    include: Sequence[float] = (0,)


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    colours: Mapping[str, str] = field(default_factory=dict)
    note: str = ""
    """Where the figures come from, and how to read them."""
    row_px: int = 34
    keyed: bool = True
    """False where the rows already name the series."""

    @property
    def height_px(self) -> int:
        """Of the plot alone."""
        return self.row_px * len(self.y.names) + 8 if self.y.names else 270

    def series(self) -> dict[str, tuple[str, Mark]]:
        """The colour and first mark of each series that is drawn."""
        marks = {row.series: layer.mark for layer in reversed(self.layers) for row in layer.rows}
        return {name: (colour, marks[name]) for name, colour in self.colours.items() if name in marks}

    def x_range(self) -> tuple[float, float]:
        return _padded(self.x, [x for layer in self.layers for row in layer.rows for x in (row.x, row.x2)])

    def y_range(self) -> tuple[float, float]:
        """From the bottom to the top."""
        if self.y.names:
            return len(self.y.names) - 0.4, -0.6
        return _padded(self.y, [y for layer in self.layers for row in layer.rows for y in (row.y, row.y2)])


Charts = dict[str, Callable[..., Chart | None]]
"""By name. Each is worked out only when it is called, and is None if there is nothing to show."""


def _padded(axis: Axis, values: Sequence[float | None]) -> tuple[float, float]:
    known = [value for value in (*values, *axis.include) if value is not None] or [0]
    low, high = min(known), max(known)
    margin = 0.04 * (high - low or abs(high) or 25)
    return low and low - margin, high + margin


def bar(row: float, start: float, end: float, series: str | None, tip: Mapping[str, str], half: float = BAR) -> Datum:
    return Datum(start, row - half, end, row + half, series, tip=tip)


def one_line(text: str) -> str:
    """Without what a font or an XML file cannot hold."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text).split())


def shortened(name: str) -> str:
    """Cut in the middle, as long names tend to differ at one end."""
    text = one_line(name)
    room = _LONGEST_LABEL // 2 if any(east_asian_width(char) in "WF" for char in text) else _LONGEST_LABEL
    return text if len(text) <= room else f"{text[: room // 2 - 1]}…{text[-room // 2 :]}"
