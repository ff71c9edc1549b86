"""The JSON-RPC messages on a line, and a tool call as it goes from request to result."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from costmodel._drivers.mcp_results import ResultPart, ToolResult
from costmodel._trace.records import Kind

Id = int | float | str
PROTOCOL_META = "io.modelcontextprotocol/"


class RpcMessage(msgspec.Struct):
    id: Id | None = None
    method: str | None = None
    params: Any = None
    result: Any = None
    error: Any = None

    @property
    def is_response(self) -> bool:
        return self.method is None and self.id is not None

    def tool_result(self) -> ToolResult:
        if self.error is not None:
            return ToolResult([ResultPart("text", str(dig(self.error, "message") or ""))], is_error=True)
        return msgspec.convert(self.result, ToolResult)


def read_messages(line: bytes) -> list[RpcMessage] | None:
    """None if the line is not JSON-RPC. A batch holds several messages."""
    try:
        # Unlike msgspec, `json` takes the half of a surrogate pair that JavaScript leaves when it cuts text short.
        content = json.loads(line.decode(errors="replace"))
        return msgspec.convert(content if isinstance(content, list) else [content], list[RpcMessage])
    except (ValueError, msgspec.ValidationError, RecursionError):
        return None


def dig(node: Any, *keys: str) -> Any:
    """What is under those keys, or None: the other side's JSON may have any shape."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def mapping(node: Any) -> dict[str, Any]:
    return node if isinstance(node, dict) else {}


def items(node: Any) -> list[Any]:
    return node if isinstance(node, list) else []


def mappings_in(node: object, depth: int = 4) -> Iterator[dict[str, Any]]:
    """Those within it, and then itself."""
    for inner in (node.values() if isinstance(node, dict) else items(node)) if depth else ():
        if isinstance(inner, dict | list):
            yield from mappings_in(inner, depth - 1)
    if isinstance(node, dict):
        yield node


@dataclass(eq=False)
class ToolCall:
    """Times are on the `perf_counter` clock."""

    tool: str
    arguments: dict[str, Any]
    kind: Kind
    purpose: str | None
    asked_s: float
    sent_s: float
    """Later than `asked_s` if a wait took its baseline in between."""
    step: int = 1
    think_s: float | None = None
    """The model call that came just before it, if one did."""
    left_s: float | None = None
    """When the agent went on without its result."""
    resumes: "ToolCall | None" = None
    """The first try, if the server asked for input and this is the retry."""
    result: ToolResult = field(default_factory=ToolResult)
    outcome: str | None = None
    """None until it ends: `done`, `expired`, `refused`, `incomplete`, `cancelled` or `failed`."""
