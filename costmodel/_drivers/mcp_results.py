"""Reading an MCP tool's result as its driver file describes it."""

import base64
import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from costmodel._drivers.base import Element, Expired, Observation, Refused
from costmodel._drivers.driver_file import DriverFile, Listed
from costmodel._input.model import plain_key

if TYPE_CHECKING:
    from mcp.types import CallToolResult


class Part(Struct):
    type: str = ""
    text: str = ""
    data: str = ""


class ToolResult(Struct, rename="camel"):
    """A result read off the wire. The SDK's own class would add most of a second to the start of `record`."""

    content: list[Part] = []
    structured_content: Any = None
    is_error: bool | None = None


AnyResult: TypeAlias = "CallToolResult | ToolResult"


def _parts(result: AnyResult, type: str) -> list[Any]:
    return [part for part in result.content if part.type == type]


def text_of(result: AnyResult) -> str:
    return "\n".join(part.text for part in _parts(result, "text"))


def images_of(result: AnyResult) -> list[bytes]:
    return [base64.b64decode(part.data) for part in _parts(result, "image")]


def check_refusal(result: AnyResult, file: DriverFile) -> None:
    """A refusal often comes without `isError`."""
    structured = result.structured_content
    searched = json.dumps(structured, separators=(",", ":")) if structured else ""
    if result.is_error or not structured:
        searched += text_of(result)
    if file.refusals.expired and re.search(file.refusals.expired, searched):
        raise Expired(text_of(result))
    if result.is_error or (file.refusals.refused and re.search(file.refusals.refused, searched)):
        raise Refused(text_of(result))


def _items(result: AnyResult, listed: Listed | None) -> list[dict[str, Any]]:
    node = result.structured_content
    for key in listed.path.split(".") if listed else ():
        node = node.get(key) if isinstance(node, dict) else None
    return [item for item in node if isinstance(item, dict)] if isinstance(node, list) else []


def windows_of(result: AnyResult, file: DriverFile) -> frozenset[str]:
    listed = file.snapshot.windows
    return frozenset(str(item.get(listed.ref)) for item in _items(result, listed)) if listed else frozenset()


def observation_of(result: AnyResult, file: DriverFile) -> Observation:
    text = text_of(result)
    return Observation(text, lambda: _elements(result, text, file), lambda: images_of(result))


def _elements(result: AnyResult, text: str, file: DriverFile) -> list[Element]:
    rows: list[list[Any]] = []
    if listed := file.snapshot.elements:
        keys = (listed.role, listed.name, listed.value, listed.ref)
        rows += [[item.get(key) for key in keys] for item in _items(result, listed)]
    if file.snapshot.pattern:
        matches = re.finditer(file.snapshot.pattern, text, re.MULTILINE)
        rows += [[match.groupdict().get(key) for key in Element._fields] for match in matches]
    return elements_from(rows, file)


def elements_from(rows: Iterable[Sequence[Any]], file: DriverFile) -> list[Element]:
    """Each row is a role in the driver's own words, a name, a value and a reference."""
    roles = {plain_key(own): aria for own, aria in file.roles.items()}
    elements = []
    for row in rows:
        role, name, value, ref = ("" if cell is None else str(cell) for cell in row)
        elements.append(Element(roles.get(plain_key(role), role).lower(), name, value, ref or None))
    return elements
