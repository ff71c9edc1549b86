"""Gemini's generateContent API."""

import re

import msgspec
from msgspec import Struct

from costmodel._models.usage import gemini_usage
from costmodel._record.model_proxy.prompts import Fields, Prompt, PromptBuilder, objects_in
from costmodel._record.model_proxy.wires.base import Answer, AskedTool, WireFormat

_PATH = re.compile(r"/([^/:]+):(streamG|g)enerateContent$")


class _GeminiCall(Struct):
    name: str = ""
    id: str | None = None
    args: object = None


class _GeminiPart(Struct, rename="camel"):
    text: str | None = None
    inline_data: object = None
    function_call: _GeminiCall | None = None


class _GeminiContent(Struct):
    parts: list[_GeminiPart] = []


class _Grounding(Struct, rename="camel"):
    web_search_queries: list[str] = []
    image_search_queries: list[str] = []
    retrieval_queries: list[str] = []
    grounding_chunks: list[Fields] = []


class _Candidate(Struct, rename="camel"):
    content: _GeminiContent | None = None
    finish_reason: str | None = None
    grounding_metadata: _Grounding | None = None


class _GeminiChunk(Struct, rename="camel"):
    model_version: str | None = None
    candidates: list[_Candidate] = []
    usage_metadata: Fields | None = None
    prompt_feedback: Fields = {}
    error: object = None
    response: "_GeminiChunk | None" = None
    """Gemini CLI's endpoint for a Google account wraps each chunk, and the request."""


_CHUNKS: msgspec.json.Decoder[_GeminiChunk | list[_GeminiChunk]] = msgspec.json.Decoder(
    _GeminiChunk | list[_GeminiChunk]
)


def _read_request(body: bytes, path: str) -> Prompt:
    # The API takes each key in camel case or in snake case.
    given = msgspec.json.decode(body, type=Fields)
    request = {
        key.replace("_", "").lower(): each for key, each in [*objects_in(given.get("request")), given][0].items()
    }
    parts = PromptBuilder(request.get("tools"))
    parts.content("system", request.get("cachedcontent"))
    for system in objects_in(request.get("systeminstruction")):
        parts.content("system", system.get("parts"))
    for content in objects_in(request.get("contents")):
        parts.next_message()
        for part in objects_in(content.get("parts")):
            if result := next(iter(objects_in(part.get("functionResponse") or part.get("function_response"))), None):
                text = msgspec.json.encode(result.get("response")).decode()
                parts.result(result.get("id") or result.get("name"), [text, *objects_in(result.get("parts"))])
            else:
                parts.content("output" if content.get("role") == "model" else "user", part)
    named = _PATH.search(path)
    return parts.prompt(given.get("model") or (named and named[1]))


def _read_event(data: bytes, answer: Answer) -> None:
    """Without `alt=sse`, a stream is one list of chunks."""
    chunks = _CHUNKS.decode(data)
    for chunk in [each.response or each for each in (chunks if isinstance(chunks, list) else [chunks])]:
        answer.model = chunk.model_version or answer.model
        # Each report replaces the last: an early one may count the prompt without saying what was cached.
        answer.usage = gemini_usage(chunk.usage_metadata) or answer.usage
        answer.failed |= bool(chunk.error)
        answer.finished |= "blockReason" in chunk.prompt_feedback
        for candidate in chunk.candidates[:1]:
            answer.finished |= bool(candidate.finish_reason)
            if grounding := candidate.grounding_metadata:
                answer.searches.update(filter(None, grounding.web_search_queries + grounding.image_search_queries))
                if any("maps" in each for each in grounding.grounding_chunks):
                    answer.used["google_maps"] = 1
                if grounding.retrieval_queries:
                    answer.used["retrieval"] = 1
            for part in candidate.content.parts if candidate.content else []:
                answer.has_output |= any(msgspec.structs.astuple(part))
                if call := part.function_call:
                    arguments = msgspec.json.encode(call.args).decode()
                    answer.tools[len(answer.tools)] = AskedTool(call.id or call.name, call.name, arguments)


FORMAT = WireFormat("Gemini", _PATH, _read_request, _read_event)
