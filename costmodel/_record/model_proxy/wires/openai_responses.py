"""OpenAI's Responses API."""

import re

import msgspec
from msgspec import Struct

from costmodel._models.usage import openai_usage
from costmodel._record.model_proxy.wires import base
from costmodel._record.model_proxy.wires.base import Answer, AskedTool, Fields, Prompt, WireFormat
from costmodel._record.model_proxy.wires.openai_chat import split_system


class _ResponsesRequest(Struct):
    input: str | list[Fields] = []
    model: str | None = None
    instructions: object = None
    tools: object = None
    previous_response_id: str | None = None
    conversation: object = None


class _OutputItem(Struct):
    type: str = ""
    call_id: str | None = None
    """Only a tool that the agent runs has one."""
    name: str | None = None
    arguments: object = None
    action: object = None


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


def _is_answer(item: Fields) -> bool:
    return item.get("role") == "assistant" or str(item.get("type")).endswith(("_call", "reasoning"))


def _read_request(body: bytes, path: str) -> Prompt:
    request = msgspec.json.decode(body, type=_ResponsesRequest)
    given = request.input
    system, items = split_system([{"role": "user", "content": given}] if isinstance(given, str) else given)
    new, follows = base.since_answer(items, _is_answer), request.previous_response_id or request.conversation
    return Prompt(
        request.model,
        base.hash_of(request.tools, ordered=True),
        base.hash_of([*filter(None, [request.instructions]), *system]),
        base.hashes_of(items),
        opens=len(new) == len(items) and not follows,
        results=[base.result_of(item.get("call_id"), item.get("output") or item.get("content")) for item in new],
        system_messages=len(system),
        follows=str(follows) if follows else None,
    )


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
    for index, item in items.items():
        if item.call_id and item.type.endswith("_call"):
            name = item.name or item.type.removesuffix("_call")
            answer.tools[index], answer.has_output = AskedTool(item.call_id, name, _arguments(item)), True


def _arguments(item: _OutputItem) -> str:
    """The computer tool's action is spelt as other vendors spell it, so that a screenshot is known for a look."""
    if isinstance(item.action, dict):
        return msgspec.json.encode({"action": item.action.get("type")}).decode()
    return str(item.arguments or "")


FORMAT = WireFormat("OpenAI Responses", re.compile(r"/responses/?$"), _read_request, _read_event)
