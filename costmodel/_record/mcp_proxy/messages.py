"""The JSON-RPC messages on a line, and a tool call as it goes from request to result."""

import copy
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from costmodel._drivers.mcp_results import ResultPart, ToolResult, state_of, text_of
from costmodel._drivers.schema import DriverFile
from costmodel._drivers.selectors import at_path
from costmodel._trace.records import Kind

# The JSON-RPC messages on a line, and a tool call as it goes from request to result.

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


# `--return-state`: an action's result, with a look from after the wait in place of the driver's early one.

Result = dict[str, Any]
"""As it is on the wire, so that parts of which we know nothing are kept."""
_PROMISE = "The result ends with the screen as it is once the app has reacted, so no separate look is needed."
_HEADING = "The screen after this action{}. Take references from here:"


def announce(tool: dict[str, Any]) -> None:
    """Tells the model not to look again. The schema goes, since a client would refuse a result that has more."""
    tool["description"] = f"{tool.get('description') or ''} {_PROMISE}".strip()
    tool.pop("outputSchema", None)


def with_result(line: bytes, result: object) -> bytes:
    return json.dumps(json.loads(line.decode(errors="replace")) | {"result": result}).encode() + b"\n"


def without_state(result: Result, file: DriverFile) -> Result:
    """What else it says stays, such as a script's answer or the name of a download."""
    result, place, batch = copy.deepcopy(result), file.state, file.record.batch
    data, parts = result.get("structuredContent"), items(result.get("content"))
    texts = [part for part in parts if part.get("type") == "text"]
    paths = [path for path in (place and place.path, batch and batch.state) if path and at_path(data, path)]
    if paths and isinstance(data, dict):
        for path in paths:
            data.pop(path.partition(".")[0], None)
        # The text is the same data in other words.
        return result | {"content": [_text(json.dumps(data, ensure_ascii=False))]}
    if place and place.pattern:
        for part in texts:
            found = re.search(place.pattern, part["text"], re.MULTILINE)
            part["text"] = part["text"][: found.start()] if found else part["text"]
    elif place and place.file and place.file.pattern:
        for part in texts:
            part["text"] = re.sub(place.file.pattern, "", part["text"], flags=re.MULTILINE)
    elif state_of(msgspec.convert(result, ToolResult), file, [Path()]):
        return {"content": []}
    return result | {"content": [part for part in parts if part.get("text") != ""]}


def joined(action: Result, look: Result, still_working: bool, unfinished: Sequence[str] = ()) -> Result:
    """Some clients send the model the structured content and no text, so each has all of it."""
    running = f" (left running: {', '.join(unfinished[:3])})" if unfinished else ""
    heading = _HEADING.format((", while the app is still working" if still_working else "") + running)
    result = action | {"content": [*action["content"], _text(heading), *items(look.get("content"))]}
    own, seen = (each.get("structuredContent") for each in (action, look))
    if own is not None or seen is not None:
        said, shown = (text_of(msgspec.convert(each, ToolResult)) for each in (action, look))
        result["structuredContent"] = (mapping(own) or {"result": said}) | {"screen": seen or shown}
    return result


def with_news(result: Result, news: str) -> Result:
    """Only structured content that has our own look takes more, as any other is held to the tool's schema."""
    data = mapping(result.get("structuredContent"))
    more = {"structuredContent": data | {"notices": news}} if "screen" in data else {}
    return result | more | {"content": [*result["content"], _text(news)]}


def _text(text: str) -> Result:
    return {"type": "text", "text": text}
