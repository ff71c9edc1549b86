"""Reading the elements and the windows out of an answer, as a driver file's `snapshot` describes them."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated

import yaml
from pydantic import BeforeValidator

from costmodel._drivers.actions.elements import Element
from costmodel._drivers.aria_snapshot import parse_snapshot
from costmodel._drivers.selectors import Content, Pattern, Selector, at_path, fenced
from costmodel._inputs.model import Model, one_or_more

# A tree given as numbered rows of text, or as the changes to an earlier such tree.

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


Row = tuple[object, ...]
"""The first few fields of an `Element`, with its role in the driver's own words. Any may be None."""
_INDENT = re.compile(r"[ \t]*")
_PARTS = ("role", "name", "value", "ref", "checked", "disabled")


class Listed(Model):
    """Where a list or a tree is in an answer's data, and the path within an item to each of its parts."""

    path: str
    ref: str
    role: str = "role"
    name: str = "name"
    value: str = "value"
    checked: str = "checked"
    disabled: str = "disabled"
    children: str | None = None

    def rows(self, content: Content) -> Iterator[Row]:
        return self._walk(at_path(content.data, self.path), 0)

    def _walk(self, node: object, depth: int) -> Iterator[Row]:
        for item in node if isinstance(node, list) else [node]:
            if isinstance(item, dict):
                yield *(at_path(item, getattr(self, part)) for part in _PARTS), None, depth
                if self.children:
                    yield from self._walk(at_path(item, self.children), depth + 1)


class Snapshot(Model):
    elements: Listed | None = None
    pattern: Annotated[tuple[Pattern, ...], BeforeValidator(one_or_more)] = ()
    """Matched against the text, with a named group for each of `_PARTS`, and for `text_ref`.

    Of several that match at the same place, the first is taken. A line holds those under it that are indented more.
    """
    json_names: bool = False
    """Each `name` that `pattern` finds is escaped as in a JSON string."""
    role_heading: Pattern | None = None
    """Its first group is the role of the elements that follow it, where `pattern` gives none."""
    aria: bool = False
    """The text is Playwright's ARIA snapshot, or has one in a fenced block."""
    partial: Annotated[tuple[Selector, ...], BeforeValidator(one_or_more)] = ()
    """One of them holds in an answer that left elements out."""
    windows: Listed | None = None
    window_pattern: Pattern | None = None
    """Each match in the text is a window, told from the others by its groups."""
    tab_pattern: Pattern | None = None
    """Its first group is the `{page}` of each tab that an answer lists."""

    @property
    def has_elements(self) -> bool:
        return bool(self.elements or self.pattern or self.aria)

    @property
    def has_windows(self) -> bool:
        return bool(self.windows or self.window_pattern)

    def is_partial(self, content: Content) -> bool:
        return any(pick.holds(content) for pick in self.partial)

    def rows(self, content: Content) -> Iterator[Row]:
        if self.elements:
            yield from self.elements.rows(content)
        yield from self._matched_rows(content.text)
        if self.aria:
            yield from _aria_rows(content.text)

    def _matched_rows(self, text: str) -> Iterator[Row]:
        matches = {
            match.start(): match.groupdict()
            for pattern in reversed(self.pattern)
            for match in re.finditer(pattern, text, re.MULTILINE)
        }
        headings = list(re.finditer(self.role_heading, text, re.MULTILINE)) if self.role_heading else []
        listed = set()
        for start, groups in sorted(matches.items()):
            if not groups.get("role") and (above := bisect_right(headings, start, key=re.Match.start)):
                heading = headings[above - 1]
                groups["role"] = heading[min(1, heading.re.groups)]
            if self.json_names and groups.get("name"):
                with suppress(ValueError):
                    groups["name"] = json.loads(f'"{groups["name"]}"', strict=False)
            row, line = tuple(map(groups.get, (*_PARTS, "text_ref"))), text.rfind("\n", 0, start) + 1
            # A driver may print an element again, as the one that is selected. It is still one element.
            if not groups.get("ref") or row not in listed:
                listed.add(row)
                # Rows that only add to `elements` are not held by the last of those.
                yield *row, 0 if self.elements else next(_INDENT.finditer(text, line)).end() - line

    def tab_ids(self, content: Content) -> list[str]:
        found = re.finditer(self.tab_pattern, content.text, re.MULTILINE) if self.tab_pattern else ()
        return [match[min(1, match.re.groups)] for match in found]

    def window_ids(self, content: Content) -> frozenset[str]:
        listed = [row[3] for row in self.windows.rows(content)] if self.windows else []
        matched = re.findall(self.window_pattern, content.text, re.MULTILINE) if self.window_pattern else []
        return frozenset(map(str, [*listed, *matched]))


def _aria_rows(text: str) -> list[Element]:
    """Any other answer of the driver's, such as a list of tabs, has no elements."""
    snapshot = fenced(text, "yaml")
    try:
        return parse_snapshot(snapshot) if snapshot.startswith("- ") else []
    except (yaml.YAMLError, TypeError, StopIteration, RuntimeError):
        return []
