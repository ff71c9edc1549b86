"""The output of `claude -p --output-format stream-json`, or of `json`.

Its messages give the input of each call. Only its result gives the output, for the whole run, and in older
versions the time.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from costmodel._logs.base import (
    CUT_OFF,
    UNEXPLAINED,
    UNKNOWN_TYPE,
    LogFile,
    LogFormat,
    Logged,
    Usages,
    holds_usage,
    word_of,
)
from costmodel._logs.claude_messages import (
    NO_USAGE,
    SYNTHETIC,
    Message,
    ModelUsage,
    Response,
    family_of,
    name_as_sold,
    side_span,
    usage_in,
)
from costmodel._logs.parallel import in_turn
from costmodel._logs.thread import Thread, date_of, seconds, share_time
from costmodel._models.usage import Usage
from costmodel._trace.records import Amount, Event, Span, Tokens, keyword


class _StreamLine(Struct):
    type: str
    subtype: str | None = None
    session_id: str | None = None
    uuid: str | None = None
    timestamp: datetime | None = None
    parent_tool_use_id: str | None = None
    message: Message | str | None = None
    model: str | None = None
    is_error: bool | None = None
    duration_ms: Amount | None = None
    duration_api_ms: Amount | None = None
    time_to_request_ms: Amount | None = None
    total_cost_usd: Amount | None = None
    usage: Raw = NO_USAGE
    by_model: dict[str, ModelUsage] = msgspec.field(default_factory=dict, name="modelUsage")

    def __post_init__(self) -> None:
        self.type, self.subtype = keyword(self.type), self.subtype and keyword(self.subtype)

    def identity(self) -> Hashable:
        if self.type == "result":
            return self.session_id, self.uuid, self.duration_ms, self.duration_api_ms, self.total_cost_usd
        if isinstance(self.message, Message) and (self.message.id or self.type == "user"):
            return self.uuid or (self.session_id, self.parent_tool_use_id, self.message.identity())
        return None


_DECODER = msgspec.json.Decoder(_StreamLine, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    if word_of(record, "type") in ("user", "assistant"):
        return "sessionId" not in record and bool(record.keys() & {"session_id", "parent_tool_use_id"})
    if word_of(record, "type") == "result":
        return bool(record.keys() & {"total_cost_usd", "duration_api_ms"})
    return word_of(record, "type") == "system" and word_of(record, "subtype") == "init"


def _is_read(record: dict[str, Any]) -> bool:
    return word_of(record, "type") in ("user", "assistant", "result") or word_of(record, "subtype") == "init"


def _sum(counts: Iterable[Tokens | None]) -> Tokens:
    return sum(filter(None, counts), Tokens())


class _Totals(NamedTuple):
    """What a result reports. Its own usage is since the last result; the rest may carry on from an earlier one."""

    own: Usage
    by_model: dict[str, Tokens]
    searches: dict[str, int]
    usd: float | None
    api_ms: float

    def includes(self, earlier: "_Totals", just_before: bool) -> bool:
        """A result may be written after the next turn has run, so the one `just_before` may hold this one's too."""
        covered = all(
            not each.beyond(self.by_model.get(name, Tokens())).total for name, each in earlier.by_model.items()
        )
        before = (just_before and earlier.own.tokens.total) or earlier.size
        return covered and 0 < before <= self.size - self.own.tokens.total

    @property
    def size(self) -> float:
        return _sum(self.by_model.values()).total

    def since(self, earlier: "_Totals") -> "_Totals":
        return _Totals(
            self.own,
            {name: each.beyond(earlier.by_model.get(name, Tokens())) for name, each in self.by_model.items()},
            {name: max(0, each - earlier.searches.get(name, 0)) for name, each in self.searches.items()},
            None if self.usd is None or earlier.usd is None else max(0, self.usd - earlier.usd),
            self.api_ms - earlier.api_ms if self.api_ms >= earlier.api_ms else self.api_ms,
        )


@dataclass
class _Run:
    file: LogFile
    model: str | None = None
    date: datetime | None = None
    threads: dict[str | None, Thread] = field(default_factory=dict)
    responses: list[Response] = field(default_factory=list)
    latest: dict[Hashable, Response] = field(default_factory=dict)
    """By the id of its messages."""
    prompts: int = 0
    written: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    """The bytes of each call's response, by the span's identity."""
    results: list[_StreamLine] = field(default_factory=list)
    totals: list[_Totals] = field(default_factory=list)
    uuids: set[str] = field(default_factory=set)
    ended: bool = False
    carried_over: bool = False
    """Its totals include a run that was not given."""
    stamped: bool = True
    """Every response and every tool's result has its time."""
    tool_starts_s: dict[str | None, float] = field(default_factory=dict)
    last_s: float = 0.0
    turn_start: int | None = None
    """Where among the main thread's stamps the turn that is under way began. Only its result tells when."""

    def take(self, line: _StreamLine) -> None:
        agent, message = line.parent_tool_use_id, line.message
        if line.timestamp and line.type != "system":
            self.last_s = seconds(line.timestamp)
            self.date = self.date or date_of(self.last_s)
        at_s = self.last_s
        if (thread := self.threads.get(agent)) is None:
            thread = self.threads[agent] = Thread(self.file, agent, self.tool_starts_s.get(agent, at_s))
        if line.uuid and line.type != "system":
            self.uuids.add(line.uuid)
        if line.type == "result":
            self._result(line)
        elif line.subtype == "init":
            self.model = line.model
        elif line.subtype == "compact_boundary":
            thread.spend("other", seconds(line.timestamp) if line.timestamp else at_s, "compaction")
        elif isinstance(message, Message) and message.model != SYNTHETIC:
            blocks = message.content if isinstance(message.content, list) else []
            if line.type == "assistant":
                call, self.stamped = self._call(thread, message, at_s), self.stamped and bool(line.timestamp)
                self.written[id(call)] += sum(len(each.text) + len(each.thinking) + len(each.input) for each in blocks)
            else:
                self.prompts += 1
                if line.timestamp and not any(keyword(block.type) == "tool_result" for block in blocks):
                    thread.advance(at_s)
            for block in blocks:
                if keyword(block.type) == "tool_use":
                    thread.start_tool(block.id, block.name, block.input)
                    self.tool_starts_s[block.id] = at_s
                elif keyword(block.type) == "tool_result":
                    thread.end_tool(block.tool_use_id, at_s, block.result(), bool(block.is_error))
                    self.stamped &= bool(line.timestamp)

    def _result(self, line: _StreamLine) -> None:
        own = usage_in(line.usage, self.file) or Usage(Tokens())
        tokens = own.tokens + _sum(each.tokens for each in own.charges if each.purpose in ("iteration", "side_calls"))
        by_model = {name: usage.tokens() for name, usage in line.by_model.items()}
        searches = {name: usage.web_search_requests for name, usage in line.by_model.items()}
        own = replace(own, tokens=tokens, charges=())
        self.totals.append(_Totals(own, by_model, searches, line.total_cost_usd, line.duration_api_ms or 0))
        self.results.append(line)
        self.ended, self.prompts = True, self.prompts + 1
        self.stamped &= line.duration_ms is not None
        if self.turn_start is not None and line.duration_ms is not None:
            stamps, at = self.threads[None].stamps, self.turn_start
            began_s = stamps[-1] - (line.duration_ms - (line.time_to_request_ms or 0)) / 1000
            stamps[at] = min(stamps[at], max(began_s, stamps[at - 1]) if at else began_s)
        self.turn_start = None

    def _begin_turn(self, thread: Thread, at_s: float) -> None:
        """Between two turns it waits for a person, unless a child in the background may have woken it."""
        if not thread.spans:
            thread.forget(at_s)
        elif len(self.threads) == 1 and self.stamped and self.results:
            thread.prompted(at_s)
        else:
            thread.advance(at_s)
        self.turn_start = len(thread.stamps) - 1

    def _call(self, thread: Thread, message: Message, at_s: float) -> Span:
        usage, key = usage_in(message.usage, self.file), (thread.agent, message.id or len(self.responses))
        response = self.latest.get(key)
        if response is None or not response.continues(usage, None, self.prompts):
            if thread.agent is None and self.turn_start is None:
                self._begin_turn(thread, at_s)
            response = self.latest[key] = Response(thread, thread.spend("model", at_s), None, None, self.prompts)
            response.call.model, self.ended = message.model or self.model, False
            self.responses.append(response)
        else:
            thread.extend(response.call, at_s)
        response.add(usage, self.prompts)
        return response.call

    def episode(self, others: Sequence[_Totals]) -> Logged:
        """`others` are the results of the same session in other files."""
        logged = Logged(self.file.path, self.date, [], math.nan)
        for thread in sorted(self.threads.values(), key=lambda thread: thread.agent is not None):
            for span in thread.spans:
                span.agent, span.basis = thread.agent, "apportioned"
            logged.spans += thread.spans
            logged.usages.update(thread.usages)
            # The result's totals show whether a call is missing.
            thread.check_tools(lost=False)
        asked_for = [self.model, *(name for each in self.totals for name in each.by_model)]
        name_as_sold((response.call for response in self.responses), asked_for)
        self.file.leave_out(CUT_OFF, not self.ended and bool(logged.spans), lost=True)
        if self.results:
            self._finish(logged, self._increments(others))
        logged.marks = frozenset(self.uuids)
        return (
            logged if self.uuids else logged.mark_as_a_whole(*(each.identity() for each in self.results), *self.latest)
        )

    def _increments(self, others: Sequence[_Totals]) -> list[_Totals]:
        """What each result adds. A process, and in newer versions a resumed session, carries its totals on."""
        increments = []
        for position, totals in enumerate(self.totals):
            candidates = self.totals[position - 1 : position] if position else others
            included = [each for each in candidates if totals.includes(each, just_before=position > 0)]
            earlier = max(included, key=lambda each: each.size, default=None)
            increments.append(totals.since(earlier) if earlier else totals)
        return increments

    def _finish(self, logged: Logged, totals: list[_Totals]) -> None:
        spans, last = logged.spans, self.results[-1]
        if not self.responses:
            spans.append(Span(0, 0, "model", 0, 0, "apportioned", purpose="gap", model=self.model))
            logged.unknown = ("model_calls", "actions")
        spans += self._reconcile(totals, logged.usages)
        if not self.ended:
            return
        if self.stamped and self.responses:
            self._place(logged)
        elif last.duration_ms is not None and last.duration_api_ms is not None:
            logged.wall_s = sum(result.duration_ms or 0 for result in self.results) / 1000
            api_s = sum(each.api_ms for each in totals) / 1000
            what = "run{s} had model calls in parallel for longer than the run, so all the time is agent time"
            self.file.leave_out(what, api_s > logged.wall_s)
            share_time(spans, min(api_s, logged.wall_s), max(0, logged.wall_s - api_s))
        else:
            self.file.leave_out("run{s} {gives|give} no duration, so the time is unknown")
        if last.total_cost_usd is not None and not self.carried_over:
            searches = sum(sum(each.searches.values()) for each in totals)
            detail = {"usd": sum(each.usd or 0 for each in totals), "web_searches": searches}
            logged.events.append(Event(0, 1, "reported_cost", 0, detail))
        if last.is_error or (last.subtype or "").startswith("error"):
            logged.failure = f"the log says {last.subtype if last.subtype not in (None, 'success') else 'error'}"

    def _place(self, logged: Logged) -> None:
        threads = [thread for thread in self.threads.values() if thread.spans]
        firsts, lasts = zip(*(thread.first_and_last_s() for thread in threads), strict=True)
        zero_s = min(firsts) - (self.results[0].time_to_request_ms or 0) / 1000
        logged.date, logged.wall_s = date_of(zero_s), round(max(lasts) - zero_s, 6)
        for thread in threads:
            thread.place(zero_s, thread.agent)
        for span in logged.spans:
            span.basis = "inferred"

    def _reconcile(self, totals: list[_Totals], usages: Usages) -> list[Span]:
        """Gives the calls their true output, and makes spans of the tokens and searches that no message showed."""
        calls = [response.call for response in self.responses]
        main = [call for call in calls if call.agent is None]
        reported: dict[str, Tokens] = defaultdict(Tokens)
        searches: dict[str, int] = defaultdict(int)
        names = {}
        for each in totals:
            for name, tokens in each.by_model.items():
                reported[family_of(name)] += tokens
                searches[family_of(name)] += each.searches[name]
                names[family_of(name)] = name
        largest = max(reported, key=lambda key: reported[key].total, default="")
        main_model = main[-1].model if main else self.model or names.get(largest)

        def key_of(model: str | None) -> str:
            return family_of(model) if family_of(model) in reported else largest

        usage_of = {id(call): usages.get(id(call)) or Usage(Tokens()) for call in calls}
        earlier = _sum(
            charge.tokens for call in main for charge in usage_of[id(call)].charges if charge.purpose == "iteration"
        )
        own = _sum(each.own.tokens for each in totals).beyond(earlier)
        self._share_output(main, own.output)
        unshown = own.beyond(_sum(call.tokens for call in main))
        self.file.leave_out(f"{UNEXPLAINED}; the cost includes {{it|them}}", unshown.prompt if main else 0, lost=True)
        shown: dict[str, Tokens] = defaultdict(Tokens, {key_of(main_model): unshown})
        for call in calls:
            usage = usage_of[id(call)]
            shown[key_of(call.model)] += call.tokens or Tokens()
            searches[key_of(call.model)] -= usage.web_searches
            for charge in usage.charges:
                shown[key_of(charge.model or call.model)] += charge.tokens
        # A message is written before its response ends, so some of the call's choices show only in the result.
        chosen = replace(totals[-1].own, tokens=unshown, web_searches=0)
        for call in main if chosen.modifiers else ():
            if call.tokens and not usage_of[id(call)].modifiers:
                usages.report(call, replace(usage_of[id(call)], tokens=call.tokens, modifiers=chosen.modifiers))
        extra = side_span(main_model, chosen, usages)
        for key, total in reported.items():
            rest = total.beyond(shown[key])
            if children := [call for call in calls if call.agent and call.tokens and key_of(call.model) == key]:
                self._share_output(children, rest.output + _sum(call.tokens for call in children).output)
                rest = replace(rest, output=0)
            if key == key_of(main_model) and self._is_history(rest, main):
                what = "token{s} in the totals seem to be of the run that this one resumed, and {is|are} not billed"
                self.file.leave_out(what, rest.total)
                self.carried_over = True
                continue
            modifiers = chosen.modifiers if key == key_of(main_model) else None
            extra += side_span(names[key], Usage(rest, modifiers, max(0, searches[key])), usages)
        return extra

    def _is_history(self, rest: Tokens, main: list[Span]) -> bool:
        """Whether the main model's unshown tokens are from before a resume, as nothing in this run could spend them.

        A side call has no use for the cache, and a child agent, a skill or a compaction leaves a span.
        """
        spans = [span for thread in self.threads.values() for span in thread.spans]
        spends = any(span.agent or span.purpose in ("delegate", "compaction") or span.tool == "Skill" for span in spans)
        history = main[0].tokens.prompt if main and main[0].tokens else 0
        return not spends and history > 0 and rest.output > 0 and rest.prompt > rest.input and rest.total >= history / 2

    def _share_output(self, calls: list[Span], total: float) -> None:
        """By the length of each response, as a message's own count is a placeholder."""
        calls = [call for call in calls if call.tokens]
        if total < _sum(call.tokens for call in calls).output:
            return
        # Even an empty tool call is a few dozen tokens of markup, which its bytes do not show.
        edges = [0, *accumulate(self.written[id(call)] + 100 for call in calls)]
        for call, (before, after) in zip(calls, pairwise(edges), strict=True):
            share = round(total * after / edges[-1]) - round(total * before / edges[-1])
            call.tokens = replace(call.tokens or Tokens(), output=share)


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    read: list[tuple[str | None, _Run]] = []
    sessions: dict[str | None, list[_Run]] = defaultdict(list)
    for file in in_turn(files):
        runs: dict[str | None, _Run] = {}
        session = None
        for line in file.distinct(_DECODER, _StreamLine.identity, _is_read):
            if line.type not in ("assistant", "user", "result") and line.subtype not in ("init", "compact_boundary"):
                # A system line's usage is a child's progress, which the result's totals cover.
                usage = line.message.usage if isinstance(line.message, Message) else NO_USAGE
                file.leave_out(UNKNOWN_TYPE, line.type != "system" and holds_usage(usage, line.usage), lost=True)
                continue
            # A line that names no session belongs to the one before it.
            if line.session_id and not line.parent_tool_use_id:
                if None in runs:
                    runs[line.session_id] = runs.pop(None)
                session = line.session_id
            (runs.get(session) or runs.setdefault(session, _Run(file))).take(line)
        read += runs.items()
        for session, run in runs.items():
            sessions[session].append(run)
    for session, run in read:
        others = [other for other in sessions[session] if session and other is not run]
        yield run.episode([totals for other in others for totals in other.totals])


FORMAT = LogFormat(
    "claude -p stream-json",
    _recognises,
    _read,
    (
        "Where its responses have no timestamps, stream-json times only the whole run: agent time is its API time "
        "and device time is the rest, so there is no time by tool.",
        "Its output tokens are known in total, and shared among the calls by length. Side calls, and children "
        "that it does not show, are in the bill but not in the count of calls.",
    ),
)
