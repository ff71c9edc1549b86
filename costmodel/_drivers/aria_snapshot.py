"""Reading Playwright's ARIA snapshot, whose lines look like `- button "Go" [ref=e8]`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from costmodel._drivers.actions.elements import Element

_LINE = re.compile(r'(?P<role>[\w-]+)(?: (?P<name>"(?:[^"\\]|\\.)*"|/.*/))?(?P<flags>(?: \[[^\]]*\])*)')
_CHECKED = re.compile(r"\[(checked|selected)\]")
_REF = re.compile(r"\[ref=(\w+)\]")


def parse_snapshot(text: str) -> list[Element]:
    return list(_walk(yaml.load(text, yaml.CBaseLoader) or []))


def _walk(nodes: list[Any]) -> Iterator[Element]:
    for node in nodes:
        line, inside = next(iter(node.items())) if isinstance(node, dict) else (node, "")
        # Lines such as `/url:` are properties, not content.
        if not (match := _LINE.fullmatch(line)):
            continue
        name, ref = match["name"] or "", _REF.search(match["flags"])
        children = list(_walk(inside)) if isinstance(inside, list) else []
        value = inside if isinstance(inside, str) else ""
        if len(children) == 1 and children[0].role == "text":
            # With a property beside it, such as a placeholder, the value moves to a line of its own.
            value = children.pop().value
        if match["role"] == "combobox":
            value = value or next((each.name or each.value for each in children if each.checked), "")
        name, checked = json.loads(name) if name[:1] == '"' else name, _CHECKED.search(match["flags"]) is not None
        yield Element(match["role"], name, value, ref[1] if ref else None, checked)
        yield from children
