"""A result as headings, notes and tables, before it is given a format. Each block says where it is shown."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeVar, cast

from msgspec import Struct, structs

from costmodel._show.words import SECONDS as SECONDS
from costmodel._show.words import UNKNOWN as UNKNOWN
from costmodel._show.words import USD as USD
from costmodel._show.words import mean_count, single_line

_QUOTED = "detail"
"""The field that holds what a program printed, whose lines are kept."""
Row = Mapping[str, Any]
Record = Row | Struct
"""What a table has for each of its rows."""
Role = Literal["answer", "main", "hint", "detail", "page"]
"""The `answer` opens a result, and `main` blocks fill its first screen. A `hint` is on that screen but not on a page to
be shared. `detail` is shown on request and on a page, and a `page` block only there."""
_Data = TypeVar("_Data")


def value_of(row: Record, key: str) -> Any:
    """A row's value under a dotted key. None if it is not there."""
    value: Any = row
    for part in key.split("."):
        value = value.get(part) if isinstance(value, Mapping) else getattr(value, part, None)
    return value


class Column(NamedTuple):
    title: str
    key: str
    """Dotted, for a value inside another."""
    pattern: str | None = None
    """How a number is written. A column of text has none."""
    minor: bool = False
    """It is left out of a table that would be too wide for the screen."""

    def cell(self, row: Record) -> str:
        """The row's value as text. A figure that the row lists among its `lower_bounds` is marked as one."""
        if (value := value_of(row, self.key)) is None:
            return UNKNOWN
        text = (
            mean_count(value) if self.pattern == COUNT else self.pattern.format(value) if self.pattern else str(value)
        )
        return f"≥{text}" if self.key in (value_of(row, "lower_bounds") or ()) else text


COUNT = "count"
"""A mean of whole numbers: up to two decimals, and none that are zero."""
FINE_SECONDS = "{:,.3f}"
WHOLE = "{:,.0f}"
PERCENT = "{:.0%}"
SIGNED_PERCENT = "{:+.1%}"


@dataclass(frozen=True, kw_only=True)
class _Block:
    role: Role = "main"
    on_page: "Block | None" = None
    """Takes its place on a page, whose reader has not seen the command and knows no keys."""


@dataclass(frozen=True)
class Heading(_Block):
    text: str


@dataclass(frozen=True)
class Note(_Block):
    text: str
    commands: bool = False
    """Its lines are to be pasted, so they are never wrapped. They hold local paths, so a page leaves them out."""


@dataclass(frozen=True)
class Table(_Block):
    columns: Sequence[Column]
    rows: Sequence[Record]
    title: str | None = None
    whole: bool = False
    """It keeps every row, even if the screen is then too short."""

    def cells(self) -> list[list[str]]:
        return [[column.cell(row) for column in self.columns] for row in self.rows]


Block = Heading | Note | Table
Sections = Mapping[str, Callable[..., Sequence[Block]]]
"""Parts of a result that a page can show on their own, by name. One with nothing to show has no blocks."""


def answer(*lines: str) -> Note:
    return Note("\n".join(lines), role="answer")


def in_role(role: Role, blocks: Iterable[Block]) -> Iterator[Block]:
    return (replace(block, role=role) for block in blocks)


def with_page_forms(blocks: Iterable[Block], on_page: Iterable[Block]) -> Iterator[Block]:
    return (replace(block, on_page=other) for block, other in zip(blocks, on_page, strict=True))


def for_page(blocks: Iterable[Block]) -> list[Block]:
    """The blocks as a page has them: without hints and commands, which may hold the local paths of whoever ran it."""
    shown = (block for block in blocks if block.role != "hint" and not (isinstance(block, Note) and block.commands))
    return [block.on_page or block for block in shown]


def as_shown(data: _Data) -> _Data:
    """A copy with every text on one line, so that no name can pass for a row or a sentence of ours."""

    def shown(value: object) -> object:
        if isinstance(value, str):
            return single_line(value)
        if isinstance(value, Struct):
            fields = structs.asdict(value).items()
            return structs.replace(value, **{key: shown(inner) for key, inner in fields if key != _QUOTED})
        if isinstance(value, dict):
            return {shown(key): shown(inner) for key, inner in value.items()}
        return [shown(inner) for inner in value] if isinstance(value, list) else value

    return cast(_Data, shown(data))


def where_any(columns: Sequence[Column], rows: Sequence[Record]) -> list[Column]:
    """The columns that some row has something other than zero for."""
    return [column for column in columns if any(value_of(row, column.key) for row in rows)]


def where_known(columns: Sequence[Column], rows: Sequence[Record]) -> list[Column]:
    """The columns that some row has a value for, even if it is zero."""
    return [column for column in columns if any(value_of(row, column.key) is not None for row in rows)]


def answer_lines(blocks: Iterable[Block]) -> list[str]:
    notes = (block for block in blocks if isinstance(block, Note) and block.role == "answer")
    return [line for note in notes for line in note.text.splitlines()]
