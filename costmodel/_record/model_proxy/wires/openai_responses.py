"""OpenAI's Responses API. Its events are the same over HTTP and over a WebSocket."""

import re
from dataclasses import replace

import msgspec
from msgspec import Struct

from costmodel._models.usage import openai_usage
from costmodel._record.model_proxy.prompts import Fields, Prompt, PromptBuilder, objects_in
from costmodel._record.model_proxy.wires.base import Answer, AskedTool, WireFormat
from costmodel._record.model_proxy.wires.openai_chat import count_system

_TOOLS_WITH_FEES = {
    "file_search_call": "storage_searches",
    "code_interpreter_call": "code_interpreter",
    "image_generation_call": "image_generation",
}


class _ResponsesRequest(Struct):
    input: str | list[Fields] | None = None
    model: str | None = None
    instructions: object = None
    tools: object = None
    previous_response_id: str | None = None
    conversation: object = None
    prompt_cache_options: Fields | None = None
    generate: bool | None = None


class _OutputItem(Struct):
    type: str = ""
    call_id: str | None = None
    """Only a tool that the agent runs has one."""
    name: str | None = None
    arguments: object = None
    input: object = None
    """A custom tool's text, such as the script of Codex's code mode."""
    action: object = None
    actions: object = None
    content: object = None


class _ResponsesEvent(Struct):
    """An event, or a whole response."""

    type: str = ""
    id: str | None = None
    model: str | None = None
    service_tier: str | None = None
    status: str | int | None = None
    background: bool | None = None
    usage: Fields | None = None
    output: list[_OutputItem] | str | None = None
    response: "_ResponsesEvent | None" = None
    output_index: int = 0
    item: _OutputItem | None = None


def _read_request(body: bytes, path: str) -> Prompt:
    request = msgspec.json.decode(body, type=_ResponsesRequest)
    given = request.input or []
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
    conversation = request.conversation.get("id") if isinstance(request.conversation, dict) else request.conversation
    prompt = parts.prompt(request.model, request.previous_response_id or conversation)
    if request.generate is False or (request.prompt_cache_options or {}).get("prewarm"):
        return replace(prompt, purpose="warm_up")
    compacts = path.rstrip("/").endswith("/compact") or any(item.get("type") == "compaction_trigger" for item in items)
    return replace(prompt, purpose="compaction") if compacts else prompt


def _read_event(data: bytes, answer: Answer) -> None:
    if data == b"[DONE]":
        return
    event = msgspec.json.decode(data, type=_ResponsesEvent)
    response = event.response or event
    answer.id, answer.model = response.id or answer.id, response.model or answer.model
    answer.report(openai_usage(response.usage, response.service_tier))
    answer.has_output |= event.type.endswith(".delta")
    answer.finished |= event.type in ("response.completed", "response.incomplete")
    answer.failed |= event.type in ("error", "response.failed") or response.status in ("failed", "cancelled")
    answer.background |= bool(response.background)
    if response.id and response.status:
        answer.running = response.status in ("queued", "in_progress")
    if event.item:
        _take(event.item, event.output_index, answer, whole=event.type == "response.output_item.done")
    if isinstance(response.output, list) and response.output:
        answer.tools, answer.searches, answer.used, answer.text_bytes = {}, set(), {}, 0
        for index, item in enumerate(response.output):
            _take(item, index, answer, whole=True)


def _take(item: _OutputItem, index: int, answer: Answer, whole: bool) -> None:
    if item.call_id and item.type.endswith("_call"):
        name = item.name or item.type.removesuffix("_call")
        # A server may give every item the index 0.
        place = next((at for at, tool in answer.tools.items() if tool.call_id == item.call_id), len(answer.tools))
        answer.tools[place], answer.has_output = AskedTool(item.call_id, name, _arguments(item)), True
    if not whole:
        return
    answer.text_bytes += _text_bytes(item)
    # Opening a page that a search found has no fee.
    if item.type == "web_search_call" and (not isinstance(item.action, dict) or item.action.get("type") == "search"):
        answer.searches.add(str(index))
    elif name := _TOOLS_WITH_FEES.get(item.type, ""):
        answer.used[name] = answer.used.get(name, 0) + 1


def _text_bytes(item: _OutputItem) -> int:
    texts = [block.get("text") or "" for block in objects_in(item.content)]
    return len("".join(map(str, [*texts, item.name or "", _arguments(item)])).encode())


def _arguments(item: _OutputItem) -> str:
    """The computer tool's action is spelt as other vendors spell it, so that a screenshot is known for a look."""
    if item.actions:
        return msgspec.json.encode({"actions": item.actions}).decode()
    if isinstance(item.action, dict):
        return msgspec.json.encode({"action": item.action.get("type"), **item.action}).decode()
    return str(item.arguments or item.input or "")


FORMAT = WireFormat(
    "OpenAI Responses",
    re.compile(r"/responses(/compact)?/?$"),
    _read_request,
    _read_event,
    re.compile(r"/responses/([^/]+)(?:/cancel)?$"),
)
