"""The messages of Anthropic's API, as both of Claude Code's formats hold them."""

import re
from collections.abc import Hashable, Iterable

import msgspec
from msgspec import Raw, Struct

from costmodel._logs.base import DAMAGED, LogFile, Usages
from costmodel._logs.thread import Thread
from costmodel._models.usage import Usage, anthropic_usage
from costmodel._trace.content import Content
from costmodel._trace.records import Count, Span, Tokens

SYNTHETIC = "<synthetic>"
"""The model of a message that Claude Code made up itself, such as an error."""
_NOTHING = Raw()
NO_USAGE = Raw(b"null")


def usage_in(reported: Raw, file: LogFile) -> Usage | None:
    try:
        return anthropic_usage(reported)
    except (ValueError, RecursionError):
        file.leave_out(DAMAGED, lost=True)
        return None


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Raw = _NOTHING
    text: Raw = _NOTHING
    thinking: Raw = _NOTHING
    tool_use_id: str = ""
    content: "Content | _Opaque" = None
    is_error: bool | None = None

    def result(self) -> Content:
        return None if isinstance(self.content, _Opaque) else self.content


class _Opaque(Struct, gc=False):
    """The result of a tool that ran on the vendor's side."""


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    usage: Raw = NO_USAGE

    def identity(self) -> Hashable:
        """What tells one line from another, where a line has no `uuid`."""
        blocks = self.content if isinstance(self.content, list) else ()
        parts = [(block.type, block.id, block.tool_use_id, len(block.text), len(block.thinking)) for block in blocks]
        return self.id, b"".join(bytes(self.usage).split()), isinstance(self.content, str) and self.content, *parts


class Response(Struct, gc=False):
    """One model call. It spans several lines, each of which repeats its usage, at first with part of the output."""

    thread: Thread
    call: Span
    request_id: str | None
    usage: Usage | None
    prompts: int
    """How many lines the user's side had written when the response last had a line."""

    def continues(self, usage: Usage | None, request_id: str | None, prompts: int) -> bool:
        """Whether a line with the same id is part of it. Some gateways give every response one id.

        Its first tools may return before its last line, so only a prompt of another size shows a new call.
        """
        if request_id != self.request_id and request_id and self.request_id:
            return False
        if prompts == self.prompts or not (usage and self.usage and usage.tokens.prompt and self.usage.tokens.prompt):
            return True
        return self.usage.tokens.prompt in (usage.tokens.prompt, *(each.tokens.prompt for each in usage.charges))

    def add(self, usage: Usage | None, prompts: int) -> None:
        self.prompts = prompts
        if usage and usage is not self.usage:
            self.usage = self.usage.fullest(usage) if self.usage else usage
            self.thread.usages.report(self.call, self.usage)


class ModelUsage(Struct, rename="camel"):
    """Claude Code's own total for one model, over the conversation, its children and its side calls."""

    input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    one_hour_tokens: Count | None = msgspec.field(default=0, name="cacheCreationEphemeral1hInputTokens")
    cache_read_input_tokens: Count = 0
    output_tokens: Count = 0
    web_search_requests: Count = 0

    def tokens(self) -> Tokens:
        long = self.one_hour_tokens or 0
        short = max(0, self.cache_creation_input_tokens - long)
        return Tokens(self.input_tokens, short, long, self.cache_read_input_tokens, self.output_tokens)


def family_of(model: str | None) -> str:
    """A total names a model as it was asked for, and a message as it was served."""
    return re.sub(r"^.*(?=claude-)|\[.*\]|[-@]\d{8}.*|-v\d+(:\d+)?$", "", model or "")


def name_as_sold(calls: Iterable[Span], asked_for: Iterable[str | None]) -> None:
    """Only the id that was asked for shows that Bedrock served a call, and in which region."""
    sold = {family_of(name): name for name in asked_for if name and "anthropic." in name}
    for call in calls if sold else ():
        call.model = sold.get(family_of(call.model), call.model)


def side_span(model: str | None, usage: Usage, usages: Usages) -> list[Span]:
    """For what the totals hold and no message shows, if there is any."""
    if not (usage.tokens.total or usage.web_searches or usage.unknown):
        return []
    span = Span(0, 0, "other", 0, 0, "apportioned", purpose="side_calls", model=model)
    usages.report(span, usage)
    return [span]
