"""Fitting a result on one screen of a terminal."""

from collections.abc import Sequence
from dataclasses import replace

from costmodel._show.document import Block, Note, Table
from costmodel._show.formats import as_text

LINES, COLUMNS = 40, 80
_FEWEST_ROWS = 2
_MORE = Note("Add --detail to see the rest.")


def beyond(brief: Sequence[Block], whole: Sequence[Block]) -> list[Block]:
    """The blocks of the whole document that its brief form has not shown."""
    said = {line for block in brief if isinstance(block, Note) for line in block.text.splitlines()}

    def unsaid(note: Note) -> Note:
        return replace(note, text="\n".join(line for line in note.text.splitlines() if line not in said))

    left = [unsaid(block) if isinstance(block, Note) else block for block in whole if block not in brief]
    return [block for block in left if isinstance(block, Table) or block.text]


def as_screenful(brief: Sequence[Block], has_more: bool, width: int | None) -> str:
    """Tables lose their last rows, the longest first, until it fits. A sentence is never cut: it may be a caution."""
    width = width or COLUMNS
    most_rows = min(LINES, max((len(block.rows) for block in brief if isinstance(block, Table)), default=0))
    while True:
        blocks = [_narrowed(_cut(block, most_rows), width) if isinstance(block, Table) else block for block in brief]
        text = as_text([*blocks, _MORE] if has_more or blocks != brief else blocks, width)
        if text.count("\n") <= LINES or most_rows <= _FEWEST_ROWS:
            return text
        most_rows -= 1


def _cut(table: Table, most_rows: int) -> Table:
    if len(table.rows) <= most_rows:
        return table
    part = f"first {most_rows} of {len(table.rows):,} rows"
    return Table(table.columns, table.rows[:most_rows], f"{table.title} ({part})" if table.title else f"The {part}")


def _narrowed(table: Table, width: int) -> Table:
    main = [column for column in table.columns if not column.minor]
    if main == table.columns or max(map(len, as_text([table], width).splitlines())) <= width:
        return table
    return replace(table, columns=main)
