"""The output of `claude -p --output-format stream-json`, or of `json`.

Its messages give the input of each call. Only its result gives the time and the output, for the whole run.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate, pairwise
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from costmodel._logs.base import UNKNOWN_TYPE, LogFile, LogFormat, Logged, word_of
from costmodel._logs.claude_messages import FAST, SYNTHETIC, Message, MessageUsage, fullest
from costmodel._logs.thread import Thread, date_of, seconds
from costmodel._trace.records import DEVICE_KINDS, Amount, Count, Event, Span, Tokens, keyword


class _ModelUsage(Struct, rename="camel"):
    input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    output_tokens: Count = 0
    web_search_requests: Count = 0

    def tokens(self) -> Tokens:
        written, read = self.cache_creation_input_tokens, self.cache_read_input_tokens
        return Tokens(self.input_tokens, written, 0, read, self.output_tokens)


class _StreamLine(Struct):
    type: str
    subtype: str | None = None
    session_id: str | None = None
    timestamp: datetime | None = None
    parent_tool_use_id: str | None = None
    message: Message | str | None = None
    model: str | None = None
    is_error: bool | None = None
    duration_ms: Amount | None = None
    duration_api_ms: Amount | None = None
    total_cost_usd: Amount | None = None
    usage: MessageUsage | None = None
    by_model: dict[str, _ModelUsage] = msgspec.field(default_factory=dict, name="modelUsage")

    def __post_init__(self) -> None:
        self.type, self.subtype = keyword(self.type), self.subtype and keyword(self.subtype)


_DECODER = msgspec.json.Decoder(_StreamLine, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    if word_of(record, "type") in ("user", "assistant"):
        return "sessionId" not in record and bool(record.keys() & {"session_id", "parent_tool_use_id"})
    if word_of(record, "type") == "result":
        return bool(record.keys() & {"total_cost_usd", "duration_api_ms"})
    return word_of(record, "type") == "system" and word_of(record, "subtype") == "init"


def _sum(counts: Sequence[Tokens | None]) -> Tokens:
    return Tokens(*map(sum, zip(*(astuple(each) for each in counts if each), strict=True)))


def _beyond(total: Tokens, shown: Tokens) -> Tokens:
    return Tokens(*(max(0, whole - part) for whole, part in zip(astuple(total), astuple(shown), strict=True)))


def _family(model: str | None) -> str:
    """A result names a model as it was asked for, and a message as it was served."""
    return re.sub(r"^.*(?=claude-)|\[.*\]|[-@]\d{8}.*", "", model or "")


@dataclass
class _Run:
    file: LogFile
    model: str | None = None
    date: datetime | None = None
    threads: dict[str | None, Thread] = field(default_factory=dict)
    calls: dict[str, Span] = field(default_factory=dict)
    written: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    """The bytes of each call's response, by the span's identity."""
    results: list[_StreamLine] = field(default_factory=list)
    ended: bool = False

    def take(self, line: _StreamLine) -> None:
        agent, message = line.parent_tool_use_id, line.message
        thread = self.threads.get(agent) or self.threads.setdefault(agent, Thread(self.file, agent, 0))
        if line.timestamp and not self.date:
            self.date = date_of(seconds(line.timestamp))
        if line.type == "result":
            self.results.append(line)
            self.ended = True
        elif line.subtype == "init":
            self.model = line.model
        elif line.subtype == "compact_boundary":
            thread.spend("other", 0, "compaction")
        elif isinstance(message, Message) and message.model != SYNTHETIC:
            blocks = message.content if isinstance(message.content, list) else []
            if line.type == "assistant":
                call = self._call(thread, message)
                self.written[id(call)] += sum(len(each.text) + len(each.thinking) + len(each.input) for each in blocks)
            for block in blocks:
                if keyword(block.type) == "tool_use":
                    thread.start_tool(block.id, block.name, block.input)
                elif keyword(block.type) == "tool_result":
                    thread.end_tool(block.tool_use_id, 0, block.result(), bool(block.is_error))

    def _call(self, thread: Thread, message: Message) -> Span:
        key = message.id or str(len(self.calls))
        if key not in self.calls:
            self.ended = False
            self.calls[key] = thread.spend("model", 0)
            self.calls[key].model = message.model or self.model
            self.file.leave_out(FAST, bool(message.usage and message.usage.is_fast))
        call = self.calls[key]
        call.tokens = fullest(call.tokens, message.usage) if message.usage else call.tokens
        return call

    def episode(self) -> Logged:
        spans = []
        for thread in sorted(self.threads.values(), key=lambda thread: thread.agent is not None):
            for span in thread.spans:
                span.agent, span.basis = thread.agent, "apportioned"
            spans += thread.spans
        logged = Logged(self.file.path, self.date, spans, math.nan)
        if not self.ended and spans:
            self.file.leave_out(
                "run(s) were cut off before their result, so their time is unknown and their cost is a lower bound"
            )
        if not self.results:
            return logged
        if not self.calls:
            spans.append(Span(0, 0, "model", 0, 0, "apportioned", purpose="gap", model=self.model))
            logged.unknown = ("model_calls", "actions")
        last, totals = self.results[-1], _process_totals(self.results)
        spans += self._reconcile(totals)
        if self.ended and last.duration_ms is not None and last.duration_api_ms is not None:
            logged.wall_s = sum(result.duration_ms or 0 for result in self.results) / 1000
            api_s = sum(result.duration_api_ms or 0 for result in totals) / 1000
            what = "run(s) had model calls in parallel for longer than the run, so all their time is agent time"
            self.file.leave_out(what, api_s > logged.wall_s)
            _apportion(spans, logged.wall_s, min(api_s, logged.wall_s))
        elif self.ended:
            self.file.leave_out("run(s) give no duration, so their time is unknown")
        if self.ended and last.total_cost_usd is not None:
            searches = sum(usage.web_search_requests for result in totals for usage in result.by_model.values())
            detail = {"usd": sum(result.total_cost_usd or 0 for result in totals), "web_searches": searches}
            logged.events.append(Event(0, 1, "reported_cost", 0, detail))
        if self.ended and (last.is_error or (last.subtype or "").startswith("error")):
            logged.failure = f"the log says {last.subtype if last.subtype not in (None, 'success') else 'error'}"
        return logged

    def _reconcile(self, totals: list[_StreamLine]) -> list[Span]:
        """Gives the calls their true output, and makes spans of the tokens that no message showed."""
        main = [call for call in self.calls.values() if call.agent is None]
        reported: dict[str, list[Tokens | None]] = defaultdict(list)
        names = {}
        for name, usage in (item for result in totals for item in result.by_model.items()):
            reported[_family(name)].append(usage.tokens())
            names[_family(name)] = name
        largest = max(reported, key=lambda key: sum(astuple(_sum(reported[key]))), default=None)
        main_model = main[-1].model if main else self.model or names.get(largest or "")
        main_total = _sum([result.usage.tokens() for result in self.results if result.usage])
        self._share_output(main, main_total.output)
        extra = _side_span(main_model, _beyond(main_total, _sum([call.tokens for call in main])))
        shown: dict[str | None, list[Span]] = defaultdict(list)
        for span in [*self.calls.values(), *extra]:
            shown[key if (key := _family(span.model)) in reported else largest].append(span)
        for key, counts in reported.items():
            total, seen = _sum(counts), _sum([span.tokens for span in shown[key]])
            # The totals have no lifetimes. Children and side calls write with the shorter one.
            rest = _beyond(total, replace(seen, cache_write=seen.cache_write + seen.cache_write_1h))
            if children := [span for span in shown[key] if span.agent and span.tokens]:
                self._share_output(children, rest.output + _sum([span.tokens for span in children]).output)
                rest = replace(rest, output=0)
            extra += _side_span(names[key], rest)
        return extra

    def _share_output(self, calls: list[Span], total: float) -> None:
        """By the length of each response, as a message's own count is a placeholder."""
        calls = [call for call in calls if call.tokens]
        if total < _sum([call.tokens for call in calls]).output:
            return
        # Even an empty tool call is a few dozen tokens of markup, which its bytes do not show.
        edges = [0, *accumulate(self.written[id(call)] + 100 for call in calls)]
        for call, (before, after) in zip(calls, pairwise(edges), strict=True):
            share = round(total * after / edges[-1]) - round(total * before / edges[-1])
            call.tokens = replace(call.tokens or Tokens(), output=share)


def _side_span(model: str | None, tokens: Tokens) -> list[Span]:
    span = Span(0, 0, "other", 0, 0, "apportioned", purpose="side_calls", model=model, tokens=tokens)
    return [span] if any(astuple(tokens)) else []


def _process_totals(results: list[_StreamLine]) -> list[_StreamLine]:
    """A process's results each include its earlier ones, but a new process that resumes the session starts anew."""

    def counted(result: _StreamLine) -> float:
        return float(sum(astuple(_sum([usage.tokens() for usage in result.by_model.values()]))))

    def includes(later: _StreamLine, earlier: _StreamLine) -> bool:
        own = sum(astuple(later.usage.tokens())) if later.usage else 0
        return counted(later) >= counted(earlier) + own

    return [earlier for earlier, later in pairwise(results) if not includes(later, earlier)] + results[-1:]


def _apportion(spans: list[Span], wall_s: float, agent_s: float) -> None:
    """Even shares of the model's time and of the rest, end to end."""
    calls = sum(span.kind == "model" for span in spans)
    tools = sum(span.kind in DEVICE_KINDS for span in spans)
    now_s = 0.0
    for span in spans:
        span.start_s = now_s
        if span.kind == "model":
            span.duration_s = agent_s / calls
        elif span.kind in DEVICE_KINDS:
            span.duration_s = (wall_s - agent_s) / tools
        now_s += span.duration_s


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    for file in files:
        runs: dict[str | None, _Run] = {}
        session = None
        for line in file.records(_DECODER):
            if line.type not in ("assistant", "user", "result") and line.subtype not in ("init", "compact_boundary"):
                file.leave_out(UNKNOWN_TYPE, isinstance(line.message, Message))
                continue
            # A line that names no session belongs to the one before it.
            if line.session_id and not line.parent_tool_use_id:
                if None in runs:
                    runs[line.session_id] = runs.pop(None)
                session = line.session_id
            (runs.get(session) or runs.setdefault(session, _Run(file))).take(line)
        yield from (run.episode() for run in runs.values())


FORMAT = LogFormat(
    "claude -p stream-json",
    _recognises,
    _read,
    (
        "stream-json times only the whole run: agent time is its API time and device time is the rest, so there "
        "is no time by tool.",
        "Its output tokens are known in total, and shared among the calls by length. Side calls, and children "
        "that it does not show, are in the bill but not in the count of calls.",
    ),
)
