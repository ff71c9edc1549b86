"""cua-driver's Markdown tree, and the lists of changes that it gives in its place."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

_ROW_START = re.compile(r'^ *([-+~]) (?:\[(\d+)\] |(?=[A-Za-z][\w ]* = "))', re.MULTILINE)
_DESCRIPTION = re.compile(r' \(description ".*?"\)', re.DOTALL)
_MOVE = re.compile(r"\[(\d+)(?:-(\d+))?\] -> \[(\d+)")


class Row(NamedTuple):
    role: str
    name: str
    value: str


def read_row(text: str) -> Row:
    """Quotes are not escaped, so a name runs from the first quote to the last."""
    head = _DESCRIPTION.sub("", text.rpartition(" [actions=")[0] or text)
    role, _, quoted = head.partition('"')
    name, _, value = quoted.rpartition('"')[0].partition('" value="')
    return Row(role.strip().removesuffix("=").strip(), name, value)


def _rows(text: str) -> Iterator[tuple[str, int | None, Row]]:
    parts = _ROW_START.split(text)[1:]
    for sign, index, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield sign, None if index is None else int(index), read_row(body)


@dataclass
class CuaSnapshot:
    numbered: dict[int, Row] = field(default_factory=dict)
    """The rows that can be acted on."""
    static: list[Row] = field(default_factory=list)
    exact: bool = True

    @classmethod
    def read(cls, markdown: str) -> "CuaSnapshot":
        snapshot = cls()
        for _, index, row in _rows(markdown):
            snapshot._add(index, row)
        return snapshot

    def _add(self, index: int | None, row: Row) -> None:
        if index is None:
            self.static.append(row)
        else:
            self.numbered[index] = row

    def changed_by(self, diff: str) -> "CuaSnapshot":
        listed, _, moves = diff.partition("\nreindexed:")
        changes = list(_rows(listed))
        removed = {index for sign, index, _ in changes if sign == "-"}
        kept = {index: row for index, row in self.numbered.items() if index not in removed}
        moved = {
            index: index - int(first) + int(to)
            for first, last, to in _MOVE.findall(moves)
            for index in kept
            if int(first) <= index <= int(last or first)
        }
        numbered = {index: row for index, row in kept.items() if index not in moved}
        after = CuaSnapshot(numbered | {new: kept[old] for old, new in moved.items()}, list(self.static), self.exact)
        for sign, index, row in changes:
            if sign != "-":
                after._add(index, row)
                # A changed static row does not say which row it replaces.
                after.exact &= sign == "+" or index is not None
            elif index is None:
                with suppress(ValueError):
                    after.static.remove(row)
        return after
