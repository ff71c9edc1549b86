"""OpenAI's Chat Completions API, which most other servers speak too."""

import re
from itertools import takewhile

import msgspec
from msgspec import Struct

from costmodel._models.usage import openai_usage
from costmodel._record.model_proxy.prompts import Fields, Prompt, PromptBuilder, objects_in
from costmodel._record.model_proxy.wires.base import Answer, AskedTool, WireFormat


class _ChatRequest(Struct):
    messages: list[Fields]
    model: str | None = None
    tools: object = None
    prompt_cache_options: Fields | None = None
    cache_control: object = None
    """Gateways take Anthropic's marks, here and on messages and their blocks."""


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
    annotations: list[Fields] | None = None
    tool_calls: list[_ChatToolCall] | None = None


class _ChatChoice(Struct):
    index: int = 0
    delta: _ChatOutput | None = None
    message: _ChatOutput | None = None
    finish_reason: str | None = None
    usage: Fields | None = None
    """Where Moonshot puts it."""


class _ChatChunk(Struct):
    model: str | None = None
    service_tier: str | None = None
    choices: list[_ChatChoice] | None = None
    usage: Fields | None = None
    x_groq: Fields | None = None
    error: object = None


def count_system(messages: list[Fields]) -> int:
    """How many messages of instructions come before the conversation."""
    return len(list(takewhile(lambda message: message.get("role") in ("system", "developer"), messages)))


def _read_request(body: bytes, path: str) -> Prompt:
    request = msgspec.json.decode(body, type=_ChatRequest)
    parts = PromptBuilder(request.tools, (request.prompt_cache_options or {}).get("ttl"))
    system = count_system(request.messages)
    for place, message in enumerate(request.messages):
        parts.next_message()
        if message.get("role") in ("tool", "function"):
            parts.result(message.get("tool_call_id"), message.get("content"))
        elif message.get("role") == "assistant":
            for key in ("reasoning_content", "content", "tool_calls", "function_call"):
                parts.content("output", message.get(key))
        else:
            parts.content("system" if place < system else "user", message.get("content"))
        parts.mark(message)
    parts.mark({"cache_control": request.cache_control})
    return parts.prompt(request.model)


def _read_event(data: bytes, answer: Answer) -> None:
    if data == b"[DONE]":
        answer.finished = True
        return
    chunk = msgspec.json.decode(data, type=_ChatChunk)
    answer.model = chunk.model or answer.model
    elsewhere = [*(choice.usage for choice in chunk.choices or []), *objects_in((chunk.x_groq or {}).get("usage"))]
    answer.report(openai_usage(chunk.usage or next(filter(None, elsewhere), None), chunk.service_tier))
    answer.failed |= bool(chunk.error)
    for choice in chunk.choices or []:
        output = choice.delta or choice.message or _ChatOutput()
        answer.has_output |= any(msgspec.structs.astuple(output))
        answer.finished |= bool(choice.finish_reason)
        if any(each.get("type") == "url_citation" for each in output.annotations or []):
            answer.searches.add("cited")
        # Of several choices, an agent acts on one.
        for call in (output.tool_calls or []) if choice.index == 0 else []:
            index = len(answer.tools) if call.index is None else call.index
            function = call.function or call.custom or _ChatFunction()
            tool = answer.tools.setdefault(index, AskedTool("", ""))
            tool.call_id, tool.name = tool.call_id or call.id or "", tool.name or function.name or ""
            tool.arguments += str(function.arguments or "")


FORMAT = WireFormat("OpenAI chat completions", re.compile(r"/chat/completions/?$"), _read_request, _read_event)
