"""How much of an MCP server's output reaches the model."""

import json
import re
from collections.abc import Mapping

_PREFERS_STRUCTURED = re.compile(r"claude.?code|codex", re.IGNORECASE)
"""Sources: anthropics/claude-code 79944, and protocol/src/models.rs in openai/codex."""
_DEFINITION = ("name", "description", "inputSchema")


def _json_bytes(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="replace"))


def sends_structured(client: str | None) -> bool:
    return bool(client and _PREFERS_STRUCTURED.search(client))


def sent_bytes(text: str, structured: object, client: str | None) -> int:
    """Some clients send a result's structured content in place of its text, and any must if it has no text."""
    if structured is not None and (not text or sends_structured(client)):
        return _json_bytes(structured)
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def definition_bytes(tool: Mapping[str, object]) -> int:
    """A listed tool's output schema, annotations and icons are for the client alone."""
    return _json_bytes({key: tool[key] for key in _DEFINITION if tool.get(key) is not None})
