"""Gemini's Interactions API."""

import re

import msgspec
from msgspec import Struct

from costmodel._models.usage import interaction_usage
from costmodel._record.model_proxy.prompts import Fields, Prompt, PromptBuilder, objects_in
from costmodel._record.model_proxy.wires.base import Answer, AskedTool, WireFormat


class _InteractionRequest(Struct):
    input: object = None
    model: str | None = None
    agent: str | None = None
    system_instruction: object = None
    tools: object = None
    previous_interaction_id: str | None = None


class _Step(Struct):
    """A step of the answer, or a piece of one."""

    type: str = ""
    id: str = ""
    name: str = ""
    arguments: Fields | str | None = None
    text: str = ""
    content: object = None


class _InteractionEvent(Struct):
    """An event, or a whole interaction."""

    event_type: str = ""
    id: str | None = None
    model: str | None = None
    service_tier: str | None = None
    status: str | None = None
    usage: Fields | None = None
    steps: list[_Step] | None = None
    interaction: "_InteractionEvent | None" = None
    index: int = 0
    step: _Step | None = None
    delta: _Step | None = None


def _read_request(body: bytes, path: str) -> Prompt:
    request = msgspec.json.decode(body, type=_InteractionRequest)
    parts = PromptBuilder(request.tools)
    parts.content("system", request.system_instruction)
    for step in objects_in({"text": request.input} if isinstance(request.input, str) else request.input):
        parts.next_message()
        kind = str(step.get("type"))
        if kind == "function_result":
            result = step.get("result")
            parts.result(
                step.get("call_id"), msgspec.json.encode(result).decode() if isinstance(result, dict) else result
            )
        else:
            said = kind in ("model_output", "thought") or kind.endswith(("_call", "_result"))
            parts.content("output" if said else "user", step.get("content") or step)
    return parts.prompt(request.model or request.agent, request.previous_interaction_id)


def _read_event(data: bytes, answer: Answer) -> None:
    if data == b"[DONE]":
        return
    event = msgspec.json.decode(data, type=_InteractionEvent)
    whole = event.interaction or event
    answer.id, answer.model = whole.id or answer.id, whole.model or answer.model
    answer.report(interaction_usage(whole.usage, whole.service_tier))
    answer.running = whole.status in ("queued", "in_progress") if whole.status else answer.running
    answer.finished |= event.event_type == "interaction.completed"
    answer.failed |= event.event_type == "error" or whole.status in ("failed", "cancelled")
    if whole.steps:
        answer.tools, answer.text_bytes = {}, 0
    for index, step in [(event.index, event.step)] if event.step else enumerate(whole.steps or []):
        _take(step, index, answer)
    if delta := event.delta:
        answer.has_output = True
        _take(delta, event.index, answer)


def _take(step: _Step, index: int, answer: Answer) -> None:
    given = step.arguments or ""
    arguments = given if isinstance(given, str) else msgspec.json.encode(given).decode()
    if step.type == "function_call":
        answer.tools[index], answer.has_output = AskedTool(step.id, step.name, arguments), True
    elif step.type == "arguments_delta" and index in answer.tools:
        answer.tools[index].arguments += arguments
    elif (
        step.type == "google_search_call"
        and isinstance(given, dict)
        and isinstance(asked := given.get("queries"), list)
    ):
        answer.searches.update(map(str, filter(None, asked)))
    elif step.type == "user_input":
        return
    texts = [str(block.get("text") or "") for block in objects_in(step.content)]
    answer.text_bytes += len("".join([step.text, step.name, arguments, *texts]).encode())


FORMAT = WireFormat(
    "Gemini Interactions",
    re.compile(r"/interactions/?$"),
    _read_request,
    _read_event,
    re.compile(r"/interactions/([^/:]+)(?:[/:]cancel)?$"),
)
