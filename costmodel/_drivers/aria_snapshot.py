"""Reading Playwright's ARIA snapshot, whose lines look like `- button "Go" [ref=e8]`."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import yaml

from costmodel._drivers.actions.elements import BOXES, FIELDS, Element, squashed

_LINE = re.compile(r'(?P<role>[\w-]+)(?: (?P<name>"(?:[^"\\]|\\.)*"|/.*/))?(?P<flags>(?: \[[^\]]*\])*)')
_CHECKED = re.compile(r"\[(checked|selected)\]")
_REF = re.compile(r"\[ref=(\w+)\]")
_NAMED_BY_CONTENT = (
    *("button", "link", "tab", "menuitem", "menuitemcheckbox", "menuitemradio", "option", "treeitem"),
    *("heading", "cell", "gridcell", "tooltip", *BOXES),
)
"""The snapshot leaves out the name of one of these if its children show that name."""
_Node: TypeAlias = "str | dict[str, str | list[_Node]]"


class _Branch(NamedTuple):
    elements: list[Element]
    """A node, and then all that it holds."""
    spoken: str
    """What it adds to the name of an element that holds it."""


def parse_snapshot(text: str) -> list[Element]:
    return [each for branch in _branches(yaml.load(text, yaml.CBaseLoader) or [], 0) for each in branch.elements]


def _branches(nodes: Sequence[_Node], depth: int, in_group: bool = False) -> list[_Branch]:
    entries = (next(iter(node.items())) if isinstance(node, dict) else (node, "") for node in nodes)
    # Lines such as `/url:` are properties, not content.
    lines = enumerate((match, inside) for line, inside in entries if (match := _LINE.fullmatch(line)))
    return [_branch(match, inside, depth, in_group and place == 0) for place, (match, inside) in lines]


def _branch(line: re.Match[str], inside: str | list[_Node], depth: int, may_be_summary: bool) -> _Branch:
    role, name, flags = line["role"], line["name"] or "", line["flags"]
    name, ref = json.loads(name) if name[:1] == '"' else name, _REF.search(flags)
    branches = _branches(inside, depth + 1, role == "group" and not name) if isinstance(inside, list) else []
    children = [each for branch in branches for each in branch.elements]
    value = inside if isinstance(inside, str) else ""
    if len(children) == 1 and children[0].role == "text":
        # With a property beside it, such as a placeholder, the value moves to a line of its own.
        value, branches = children.pop().value, []
    if role == "combobox":
        value = value or next((each.name or each.value for each in children if each.checked), "")
    elif role == "textbox":
        # That of an editable element is in its children.
        value = value or " ".join(filter(None, (each.value for each in children)))
    content = " ".join(filter(None, (branch.spoken for branch in branches)))
    # A summary, or a box that takes clicks, has no role, and a person still calls it by what it says.
    is_plain_control = role == "generic" and (may_be_summary or "[cursor=pointer]" in flags)
    composed = not name and bool(content) and (role in _NAMED_BY_CONTENT or is_plain_control)
    checked, disabled = _CHECKED.search(flags) is not None, "[disabled]" in flags
    element = Element(
        role, content if composed else name, value, ref and ref[1], checked, disabled, None, depth, composed
    )
    spoken = "" if "[aria-hidden]" in flags else value if role in FIELDS else name or value or content
    return _Branch([element, *_with_labels(element, children, "[cursor=pointer]" in flags)], spoken)


def _with_labels(parent: Element, children: list[Element], is_clickable: bool) -> list[Element]:
    """A styled box whose real input has no size gets no reference. A person clicks its label, so it gets that one's."""
    for index, box in enumerate(children):
        if box.role in BOXES and box.name and not box.ref and box.depth == parent.depth + 1:
            labels = [each for each in children if squashed(each.own_text) == squashed(box.name)]
            is_its_label = is_clickable and sum(each.role in BOXES for each in children) == 1
            refs = [*(each.ref for each in labels), parent.ref if is_its_label else None]
            if len(labels) == 1 or is_its_label:
                children[index] = box._replace(ref=next(filter(None, refs), None))
    return children
