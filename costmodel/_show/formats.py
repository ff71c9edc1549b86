"""Writing a document, or plain rows, in each format but HTML. Users' text stays text in all of them."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from costmodel._show.document import Block, Heading, Note, Row, Table
from costmodel._show.words import printable, single_line

Format = Literal["table", "json", "csv", "markdown", "html"]
_NOTE_WIDTH = 80


def as_text(blocks: Sequence[Block], width: int | None = None) -> str:
    """A document for a terminal. With a width, columns of text wrap to fit it. Numbers are never cut."""
    parts = [_text_table(block, width) if isinstance(block, Table) else _wrapped(block, width) for block in blocks]
    return printable("\n\n".join(parts)) + "\n"


def _wrapped(block: Heading | Note, width: int | None) -> str:
    text = block.text
    if isinstance(block, Note) and block.commands:
        return text
    limit = min(width or _NOTE_WIDTH, _NOTE_WIDTH)
    return "\n".join(
        textwrap.fill(line, limit, break_on_hyphens=False, break_long_words=False) for line in text.splitlines()
    )


def _text_table(table: Table, width: int | None) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    cells = table.cells()
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    least = 0
    for position, column in enumerate(table.columns):
        words = [word for text in (column.title, *(row[position] for row in cells)) for word in text.split()]
        longest = max(map(len, words), default=1)
        least += longest + 2
        title = Text(column.title.replace(" ", "\n", 1) if column.pattern else column.title)
        justify: Literal["left", "right"] = "right" if column.pattern else "left"
        drawn.add_column(title, justify=justify, no_wrap=bool(column.pattern), min_width=longest, overflow="fold")
    for row in cells:
        drawn.add_row(*map(Text, row))
    out = io.StringIO()
    fits = width is not None and least <= width + 2
    Console(file=out, width=width if fits else 1000, color_system=None, legacy_windows=False).print(drawn, crop=False)
    lines = [line.rstrip() for line in out.getvalue().splitlines()]
    return "\n".join([_wrapped(Note(table.title), width), *lines] if table.title else lines)


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|~&$@#]|\b_|_\b)", r"\\\1", " ".join(printable(text).split()))


def as_markdown(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"## {_markdown_text(text)}")
            case Note(text):
                parts += map(_markdown_text, text.splitlines())
            case Table(columns, _, title):
                parts += [f"**{_markdown_text(title)}**"] if title else []
                head, *body = (map(_markdown_text, row) for row in [[c.title for c in columns], *block.cells()])
                rule = ("---:" if column.pattern else "---" for column in columns)
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body]))
    return "\n\n".join(parts) + "\n"


def flat(row: Row, prefix: str = "") -> dict[str, object]:
    """Nested keys joined by dots. Lists are left out: they do not fit a cell."""
    cells: dict[str, object] = {}
    for key, value in row.items():
        if isinstance(value, Mapping):
            cells |= flat(value, f"{prefix}{key}.")
        elif not isinstance(value, list | tuple):
            cells[f"{prefix}{key}"] = value
    return cells


def _spreadsheet_safe(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = single_line(value)
    return f"'{text}" if re.match(r"\s*[=+\-@]", text) else text


def as_csv(rows: Sequence[Row]) -> str:
    cells = [flat(row) for row in rows]
    keys = list(dict.fromkeys(key for row in cells for key in row))
    out = io.StringIO()
    lines: list[Sequence[object]] = [keys, *([row.get(key) for key in keys] for row in cells)]
    csv.writer(out, lineterminator="\n").writerows(map(_spreadsheet_safe, line) for line in lines)
    return out.getvalue()


def as_json(data: Row) -> str:
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


_SCREEN_LINES, _SCREEN_COLUMNS = 40, 80
_FEWEST_ROWS = 2
_MORE = Note("Add --detail to see the rest.")


def as_screenful(document: Iterable[Block], width: int | None) -> str:
    """The blocks before the first of detail, of which no more is worked out.

    Tables lose their last rows, the longest first, until it fits. A sentence is never cut: it may be a caution.
    """
    brief: list[Block] = []
    has_more, width = False, width or _SCREEN_COLUMNS
    for block in document:
        if has_more := block.role == "detail":
            break
        brief += [block] if block.role != "page" else []
    most_rows = min(_SCREEN_LINES, max((len(block.rows) for block in brief if isinstance(block, Table)), default=0))
    while True:
        blocks = [_narrowed(_cut(block, most_rows), width) if isinstance(block, Table) else block for block in brief]
        text = as_text([*blocks, _MORE] if has_more or blocks != brief else blocks, width)
        if text.count("\n") <= _SCREEN_LINES or most_rows <= _FEWEST_ROWS:
            return text
        most_rows -= 1


def _cut(table: Table, most_rows: int) -> Table:
    if table.whole or len(table.rows) <= most_rows:
        return table
    part = f"first {most_rows} of {len(table.rows):,} rows"
    return Table(table.columns, table.rows[:most_rows], f"{table.title} ({part})" if table.title else f"The {part}")


def _narrowed(table: Table, width: int) -> Table:
    main = [column for column in table.columns if not column.minor]
    if main == table.columns or max(map(len, as_text([table], width).splitlines())) <= width:
        return table
    return replace(table, columns=main)
