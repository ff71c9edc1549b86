"""Reading an MCP tool's result as its driver file describes it."""

import base64
import json
import re
from typing import Any

from mcp.types import CallToolResult, ImageContent, TextContent

from costmodel._drivers.base import Element, Expired, Observation, Refused
from costmodel._drivers.driver_file import DriverFile, Listed
from costmodel._input.model import plain_key


def text_of(result: CallToolResult) -> str:
    return "\n".join(part.text for part in result.content if isinstance(part, TextContent))


def images_of(result: CallToolResult) -> list[bytes]:
    return [base64.b64decode(part.data) for part in result.content if isinstance(part, ImageContent)]


def check_refusal(result: CallToolResult, file: DriverFile) -> None:
    """A refusal often comes without `isError`."""
    structured = result.structured_content
    searched = json.dumps(structured, separators=(",", ":")) if structured else ""
    if result.is_error or not structured:
        searched += text_of(result)
    if file.refusals.expired and re.search(file.refusals.expired, searched):
        raise Expired(text_of(result))
    if result.is_error or (file.refusals.refused and re.search(file.refusals.refused, searched)):
        raise Refused(text_of(result))


def _items(result: CallToolResult, listed: Listed | None) -> list[dict[str, Any]]:
    node = result.structured_content
    for key in listed.path.split(".") if listed else ():
        node = node.get(key) if isinstance(node, dict) else None
    return [item for item in node if isinstance(item, dict)] if isinstance(node, list) else []


def windows_of(result: CallToolResult, file: DriverFile) -> frozenset[str]:
    listed = file.snapshot.windows
    return frozenset(str(item.get(listed.ref)) for item in _items(result, listed)) if listed else frozenset()


def observation_of(result: CallToolResult, file: DriverFile) -> Observation:
    text = text_of(result)
    return Observation(text, lambda: _elements(result, text, file), lambda: images_of(result))


def _elements(result: CallToolResult, text: str, file: DriverFile) -> list[Element]:
    rows: list[list[Any]] = []
    if listed := file.snapshot.elements:
        keys = (listed.role, listed.name, listed.value, listed.ref)
        rows += [[item.get(key) for key in keys] for item in _items(result, listed)]
    if file.snapshot.pattern:
        matches = re.finditer(file.snapshot.pattern, text, re.MULTILINE)
        rows += [[match.groupdict().get(key) for key in Element._fields] for match in matches]
    roles = {plain_key(own): aria for own, aria in file.roles.items()}
    elements = []
    for row in rows:
        role, name, value, ref = ("" if cell is None else str(cell) for cell in row)
        elements.append(Element(roles.get(plain_key(role), role).lower(), name, value, ref or None))
    return elements
