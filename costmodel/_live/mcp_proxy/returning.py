"""`--return-state`: an action's result, with a look from after the wait in place of the driver's early one."""

import copy
import json
import re
from pathlib import Path
from typing import Any

import msgspec

from costmodel._drivers.mcp_results import ToolResult, state_of, text_of
from costmodel._drivers.picks import at_path
from costmodel._drivers.schema import DriverFile
from costmodel._live.mcp_proxy.messages import items, mapping

Result = dict[str, Any]
"""As it is on the wire, so that parts of which we know nothing are kept."""
_PROMISE = "The result ends with the screen as it is once the app has reacted, so no separate look is needed."
_HEADINGS = {
    False: "The screen after this action. Take references from here:",
    True: "The screen after this action, while the app is still working. Take references from here:",
}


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


def joined(action: Result, look: Result, still_working: bool) -> Result:
    """Some clients send the model the structured content and no text, so each has all of it."""
    result = action | {"content": [*action["content"], _text(_HEADINGS[still_working]), *items(look.get("content"))]}
    own, seen = (each.get("structuredContent") for each in (action, look))
    if own is not None or seen is not None:
        said, shown = (text_of(msgspec.convert(each, ToolResult)) for each in (action, look))
        result["structuredContent"] = (mapping(own) or {"result": said}) | {"screen": seen or shown}
    return result


def _text(text: str) -> Result:
    return {"type": "text", "text": text}
