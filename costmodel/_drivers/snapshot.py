"""Reading the elements and the windows out of an answer, as a driver file's `snapshot` describes them."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from costmodel._drivers.aria_snapshot import parse_snapshot
from costmodel._drivers.base import Element
from costmodel._drivers.picks import Content, Pattern, at_path, fenced
from costmodel._input.model import Model

Row = tuple[Any, ...]
"""A role in the driver's own words, a name, a value and a reference. Any may be None."""


class Listed(Model):
    """Where a list or a tree is in an answer's data, and the path within an item to each of its parts."""

    path: str
    ref: str
    role: str = "role"
    name: str = "name"
    value: str = "value"
    children: str | None = None

    def rows(self, content: Content) -> Iterator[Row]:
        for item in self._walk(at_path(content.data, self.path)):
            yield tuple(at_path(item, path) for path in (self.role, self.name, self.value, self.ref))

    def _walk(self, node: Any) -> Iterator[dict[str, Any]]:
        for item in node if isinstance(node, list) else [node]:
            if isinstance(item, dict):
                yield item
                if self.children:
                    yield from self._walk(at_path(item, self.children))


class Snapshot(Model):
    elements: Listed | None = None
    pattern: Pattern | None = None
    """Matched against the text, with the named groups `role`, `name`, `value` and `ref`."""
    aria: bool = False
    """The text is Playwright's ARIA snapshot, or has one in a fenced block."""
    windows: Listed | None = None
    window_pattern: Pattern | None = None
    """Each match in the text is a window, told from the others by its groups."""

    @property
    def has_elements(self) -> bool:
        return bool(self.elements or self.pattern or self.aria)

    @property
    def has_windows(self) -> bool:
        return bool(self.windows or self.window_pattern)

    def rows(self, content: Content) -> Iterator[Row]:
        if self.elements:
            yield from self.elements.rows(content)
        if self.pattern:
            for match in re.finditer(self.pattern, content.text, re.MULTILINE):
                yield tuple(match.groupdict().get(key) for key in Element._fields)
        if self.aria:
            yield from _aria_rows(content.text)

    def window_ids(self, content: Content) -> frozenset[str]:
        listed = [row[-1] for row in self.windows.rows(content)] if self.windows else []
        matched = re.findall(self.window_pattern, content.text, re.MULTILINE) if self.window_pattern else []
        return frozenset(map(str, [*listed, *matched]))


def _aria_rows(text: str) -> list[Element]:
    """Any other answer of the driver's, such as a list of tabs, has no elements."""
    snapshot = fenced(text, "yaml")
    try:
        return parse_snapshot(snapshot) if snapshot.startswith("- ") else []
    except (yaml.YAMLError, TypeError, StopIteration, RuntimeError):
        return []
