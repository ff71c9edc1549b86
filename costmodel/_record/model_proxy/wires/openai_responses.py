"""OpenAI's Responses API."""

import re

import msgspec
from msgspec import Struct

from costmodel._models.usage import openai_usage
from costmodel._record.model_proxy.prompts import Fields, Prompt, PromptBuilder, objects_in
from costmodel._record.model_proxy.wires.base import Answer, AskedTool, WireFormat
from costmodel._record.model_proxy.wires.openai_chat import count_system


class _ResponsesRequest(Struct):
    input: str | list[Fields] = []
    model: str | None = None
    instructions: object = None
    tools: object = None
    previous_response_id: str | None = None
    conversation: object = None
    prompt_cache_options: Fields | None = None


class _OutputItem(Struct):
    type: str = ""
    call_id: str | None = None
    """Only a tool that the agent runs has one."""
    name: str | None = None
    arguments: object = None
    action: object = None
    content: object = None


class _ResponsesEvent(Struct):
    """An event, or a whole response."""

    type: str = ""
    id: str | None = None
    model: str | None = None
    service_tier: str | None = None
    status: str | None = None
    usage: Fields | None = None
    output: list[_OutputItem] | str | None = None
    response: "_ResponsesEvent | None" = None
    output_index: int = 0
    item: _OutputItem | None = None


def _read_request(body: bytes, path: str) -> Prompt:
    request = msgspec.json.decode(body, type=_ResponsesRequest)
    given = request.input
    items: list[Fields] = [{"role": "user", "content": given}] if isinstance(given, str) else given
    system = count_system(items)
    # Codex defines its tools in an item at the start.
    tools = objects_in(request.tools) + [tool for item in items[:system] for tool in objects_in(item.get("tools"))]
    parts = PromptBuilder(tools, (request.prompt_cache_options or {}).get("ttl"))
    parts.content("system", request.instructions)
    for place, item in enumerate(items):
        parts.next_message()
        kind = str(item.get("type") or "message")
        if place < system:
            parts.content("system", item.get("content"))
        elif kind == "message":
            parts.content("output" if item.get("role") == "assistant" else "user", item.get("content"))
        elif kind.endswith("_output"):
            parts.result(item.get("call_id"), item.get("output") or item.get("tools"))
            parts.mark(item)
        else:
            parts.content("output" if kind.endswith(("_call", "reasoning", "compaction")) else "user", item)
    return parts.prompt(request.model, request.previous_response_id or request.conversation)


def _read_event(data: bytes, answer: Answer) -> None:
    if data == b"[DONE]":
        return
    event = msgspec.json.decode(data, type=_ResponsesEvent)
    response = event.response or event
    answer.id, answer.model = response.id or answer.id, response.model or answer.model
    answer.report(openai_usage(response.usage, response.service_tier))
    answer.has_output |= event.type.endswith(".delta")
    answer.finished |= event.type in ("response.completed", "response.incomplete")
    answer.failed |= event.type in ("error", "response.failed") or response.status == "failed"
    items = {event.output_index: event.item} if event.item else {}
    if isinstance(response.output, list) and response.output:
        items, answer.tools = dict(enumerate(response.output)), {}
        answer.text_bytes = sum(map(_text_bytes, response.output))
    for index, item in items.items():
        if item.call_id and item.type.endswith("_call"):
            name = item.name or item.type.removesuffix("_call")
            answer.tools[index], answer.has_output = AskedTool(item.call_id, name, _arguments(item)), True


def _text_bytes(item: _OutputItem) -> int:
    texts = [block.get("text") or "" for block in objects_in(item.content)]
    return len("".join(map(str, [*texts, item.name or "", _arguments(item)])).encode())


def _arguments(item: _OutputItem) -> str:
    """The computer tool's action is spelt as other vendors spell it, so that a screenshot is known for a look."""
    if isinstance(item.action, dict):
        return msgspec.json.encode({"action": item.action.get("type")}).decode()
    return str(item.arguments or "")


FORMAT = WireFormat("OpenAI Responses", re.compile(r"/responses/?$"), _read_request, _read_event)
