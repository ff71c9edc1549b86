"""A tree given as numbered rows of text, or as the changes to an earlier such tree."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from costmodel._drivers.picks import Pattern
from costmodel._input.model import Model

Named = tuple[str, str, str]
"""A role in the driver's own words, a name and a value."""


@dataclass
class Rows:
    numbered: dict[int, Named] = field(default_factory=dict)
    """Those that can be acted on."""
    static: list[Named] = field(default_factory=list)
    exact: bool = True
    """If not, it may still hold text that has gone."""


class Outline(Model):
    """But for the two patterns and `ref`, each is a key of a look's data."""

    id: str
    text: str
    row: Pattern
    ref: str = "{id}:{row}"
    since: str = ""
    changes: str = ""
    count: str = ""
    moved: Pattern = "(?!)"

    def rows_in(self, text: str) -> Iterator[tuple[str | None, int | None, Named]]:
        for row in (match.groupdict() for match in re.finditer(self.row, text, re.MULTILINE)):
            named = row.get("role") or "", row.get("name") or "", row.get("value") or ""
            yield row.get("sign"), int(row["row"]) if row.get("row") else None, named

    def read(self, state: Mapping[str, object], earlier: Mapping[str, Rows], whole: bool) -> Rows | None:
        if self.text in state:
            rows = list(self.rows_in(str(state[self.text])))
            numbered = {number: row for _, number, row in rows if number is not None}
            return Rows(numbered, [row for _, number, row in rows if number is None])
        if self.changes not in state or not (base := earlier.get(str(state.get(self.since)))):
            return None
        after = self.changed(base, str(state[self.changes]))
        # If the rows do not add up, a reference could be taken for its neighbour's.
        return None if whole and len(after.numbered) != state.get(self.count) else after

    def changed(self, before: Rows, text: str) -> Rows:
        """A row's sign is `+` if it is new, `-` if it has gone, and anything else if it has changed."""
        changes = list(self.rows_in(text))
        removed = {number for sign, number, _ in changes if sign == "-"}
        kept = {number: row for number, row in before.numbered.items() if number not in removed}
        moved = {
            number: number - int(first) + int(to)
            for first, last, to in re.findall(self.moved, text)
            for number in kept
            if int(first) <= number <= int(last or first)
        }
        numbered = {number: row for number, row in kept.items() if number not in moved}
        after = Rows(numbered | {new: kept[old] for old, new in moved.items()}, list(before.static), before.exact)
        for sign, number, row in changes:
            if sign != "-" and number is not None:
                after.numbered[number] = row
            elif sign != "-":
                after.static.append(row)
                # A changed static row does not say which row it replaces.
                after.exact &= sign == "+"
            elif number is None:
                with suppress(ValueError):
                    after.static.remove(row)
        return after
