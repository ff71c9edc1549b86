"""A page of headings, notes and tables, before it is given a format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from costmodel._show.words import SECONDS as SECONDS
from costmodel._show.words import UNKNOWN as UNKNOWN
from costmodel._show.words import USD as USD
from costmodel._show.words import single_line

_QUOTED = "detail"
"""The key of what a program printed, whose lines are kept."""
Row = Mapping[str, Any]


class Column(NamedTuple):
    title: str
    key: str
    """Dotted, for a value inside another."""
    pattern: str | None = None
    """How a number is written. A column of text has none."""
    minor: bool = False
    """It is left out of a table that would be too wide for the screen."""

    def cell(self, row: Row) -> str:
        value: Any = row
        for part in self.key.split("."):
            value = None if value is None else value.get(part)
        if value is None:
            return UNKNOWN
        if self.pattern == COUNT:
            return mean_count(value)
        return self.pattern.format(value) if self.pattern else str(value)


COUNT = "count"
"""A mean of whole numbers: up to two decimals, and none that are zero."""
FINE_SECONDS = "{:,.3f}"
WHOLE = "{:,.0f}"
PERCENT = "{:.0%}"
SIGNED_PERCENT = "{:+.1%}"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    text: str
    commands: bool = False
    """Its lines are to be pasted, so they are never wrapped. They hold local paths, so a page leaves them out."""


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row]
    title: str | None = None

    def cells(self) -> list[list[str]]:
        return [[column.cell(row) for column in self.columns] for row in self.rows]


Block = Heading | Note | Table


def as_shown(data: Row) -> Row:
    """With every text on one line, so that no name can pass for a row or a sentence of ours."""

    def shown(value: object) -> object:
        if isinstance(value, str):
            return single_line(value)
        if isinstance(value, dict):
            return {shown(key): inner if key == _QUOTED else shown(inner) for key, inner in value.items()}
        return [shown(inner) for inner in value] if isinstance(value, list) else value

    return {key: shown(value) for key, value in data.items()}


def mean_count(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def where_any(columns: Sequence[Column], rows: Sequence[Row]) -> list[Column]:
    """The columns that some row has something other than zero for."""
    return [column for column in columns if any(row.get(column.key) for row in rows)]


def where_known(columns: Sequence[Column], rows: Sequence[Row]) -> list[Column]:
    """The columns that some row has a value for, even if it is zero."""
    return [column for column in columns if any(row[column.key] is not None for row in rows)]
