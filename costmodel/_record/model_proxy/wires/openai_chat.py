"""OpenAI's Chat Completions API, which most other servers speak too."""

import re
from itertools import takewhile

import msgspec
from msgspec import Struct

from costmodel._models.usage import openai_usage
from costmodel._record.model_proxy.wires import base
from costmodel._record.model_proxy.wires.base import Answer, AskedTool, Fields, Prompt, WireFormat


class _ChatRequest(Struct):
    messages: list[Fields]
    model: str | None = None
    tools: object = None


class _ChatFunction(Struct):
    name: str | None = None
    arguments: object = None


class _ChatToolCall(Struct):
    index: int | None = None
    id: str | None = None
    function: _ChatFunction | None = None
    custom: _ChatFunction | None = None


class _ChatOutput(Struct):
    content: object = None
    refusal: object = None
    reasoning: object = None
    reasoning_content: object = None
    tool_calls: list[_ChatToolCall] | None = None


class _ChatChoice(Struct):
    index: int = 0
    delta: _ChatOutput | None = None
    message: _ChatOutput | None = None
    finish_reason: str | None = None


class _ChatChunk(Struct):
    model: str | None = None
    service_tier: str | None = None
    choices: list[_ChatChoice] | None = None
    usage: Fields | None = None
    error: object = None


def split_system(messages: list[Fields]) -> tuple[list[Fields], list[Fields]]:
    """The instructions at the start, and the conversation."""
    system = list(takewhile(lambda message: message.get("role") in ("system", "developer"), messages))
    return system, messages[len(system) :]


def _read_request(body: bytes, path: str) -> Prompt:
    request = msgspec.json.decode(body, type=_ChatRequest)
    system, messages = split_system(request.messages)
    new = base.since_answer(messages, lambda message: message.get("role") == "assistant")
    return Prompt(
        request.model,
        base.hash_of(request.tools, ordered=True),
        base.hash_of(system),
        base.hashes_of(messages),
        opens=len(new) == len(messages),
        results=[base.result_of(message.get("tool_call_id"), message.get("content")) for message in new],
        system_messages=len(system),
    )


def _read_event(data: bytes, answer: Answer) -> None:
    if data == b"[DONE]":
        answer.finished = True
        return
    chunk = msgspec.json.decode(data, type=_ChatChunk)
    answer.model = chunk.model or answer.model
    answer.report(openai_usage(chunk.usage, chunk.service_tier))
    answer.failed |= bool(chunk.error)
    for choice in chunk.choices or []:
        output = choice.delta or choice.message or _ChatOutput()
        answer.has_output |= any(msgspec.structs.astuple(output))
        answer.finished |= bool(choice.finish_reason)
        # Of several choices, an agent acts on one.
        for call in (output.tool_calls or []) if choice.index == 0 else []:
            index = len(answer.tools) if call.index is None else call.index
            function = call.function or call.custom or _ChatFunction()
            tool = answer.tools.setdefault(index, AskedTool("", ""))
            tool.call_id, tool.name = tool.call_id or call.id or "", tool.name or function.name or ""
            tool.arguments += str(function.arguments or "")


FORMAT = WireFormat("OpenAI chat completions", re.compile(r"/chat/completions/?$"), _read_request, _read_event)
