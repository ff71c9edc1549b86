"""Anthropic's Messages API."""

import re

import msgspec
from msgspec import Struct

from costmodel._models.usage import anthropic_usage
from costmodel._record.model_proxy.prompts import Fields, Prompt, PromptBuilder
from costmodel._record.model_proxy.wires.base import Answer, AskedTool, WireFormat

# The second is Vertex AI's, which names the model there and not in the request.
_PATH = re.compile(r"/v1/messages/?$|/publishers/anthropic/models/(?!count-tokens)([^/:]+):(?:streamR|r)awPredict$")
_ATTRIBUTION = "x-anthropic-billing-header:"
"""Claude Code's first system block differs in every request. Only Anthropic keeps it from the model and the cache."""


class _MessagesRequest(Struct):
    messages: list[Fields]
    model: str | None = None
    system: object = None
    tools: object = None
    cache_control: object = None


class _OutputBlock(Struct):
    type: str = ""
    id: str = ""
    name: str = ""
    input: object = None


class _MessagesDelta(Struct):
    partial_json: str = ""


class _MessagesEvent(Struct):
    """An event, or a whole message."""

    type: str = "message"
    model: str | None = None
    usage: Fields | None = None
    content: list[_OutputBlock] | None = None
    message: "_MessagesEvent | None" = None
    index: int = 0
    content_block: _OutputBlock | None = None
    delta: _MessagesDelta | None = None


def _read_request(body: bytes, path: str) -> Prompt:
    request = msgspec.json.decode(body, type=_MessagesRequest)
    parts = PromptBuilder(request.tools)
    named = _PATH.search(path)
    model = request.model or (named[1] if named else None) or ""
    for block in request.system if isinstance(request.system, list) else [request.system]:
        if not ("claude" in model and isinstance(block, dict) and str(block.get("text")).startswith(_ATTRIBUTION)):
            parts.content("system", block)
    for message in request.messages:
        parts.next_message()
        content = message.get("content")
        for block in content if isinstance(content, list) else [content]:
            if isinstance(block, dict) and block.get("type") == "tool_result":
                parts.result(block.get("tool_use_id"), block.get("content"))
                parts.mark(block)
            else:
                parts.content("output" if message.get("role") == "assistant" else "user", block)
    parts.mark({"cache_control": request.cache_control})
    return parts.prompt(model)


def _read_event(data: bytes, answer: Answer) -> None:
    event = msgspec.json.decode(data, type=_MessagesEvent)
    message = event.message or event
    answer.model = message.model or answer.model
    answer.report(anthropic_usage(message.usage, in_part=event.type == "message_start" or bool(answer.usage)))
    blocks = [(event.index, event.content_block)] if event.content_block else enumerate(message.content or [])
    for index, block in blocks:
        if block.type == "tool_use":
            arguments = msgspec.json.encode(block.input).decode() if block.input else ""
            answer.tools[index], answer.has_output = AskedTool(block.id, block.name, arguments), True
    if event.type == "content_block_delta" and event.delta:
        answer.has_output = True
        if tool := answer.tools.get(event.index):
            tool.arguments += event.delta.partial_json
    answer.finished |= event.type == "message_stop"
    answer.failed |= event.type == "error"


FORMAT = WireFormat("Anthropic messages", _PATH, _read_request, _read_event)
