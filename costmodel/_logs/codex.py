"""Codex's rollouts, from `~/.codex/sessions`, with those of child agents."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from costmodel._logs.base import (
    REPEATED,
    UNEXPLAINED,
    UNKNOWN_TYPE,
    LogFile,
    LogFormat,
    Logged,
    Omissions,
    without_copies,
    word_of,
)
from costmodel._logs.parallel import with_progress
from costmodel._logs.thread import Thread, join, seconds
from costmodel._models.rates import modifiers_of
from costmodel._models.usage import Usage, counts_something, openai_usage
from costmodel._trace.content import Content
from costmodel._trace.records import Span, Tokens, keyword

_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted", "token_usage_record")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call", "computer_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output", "computer_call_output")
_EVENTS = ("token_count", "task_started", "user_message", "task_complete", "turn_aborted", "thread_settings_applied")
# A fork writes its parent's history in one burst. No model answers this fast.
_BURST_GAP_S = 0.2


class _Info(Struct):
    total_token_usage: dict[str, object] | None = None
    last_token_usage: dict[str, object] | None = None

    def __post_init__(self) -> None:
        self.usages()

    def usages(self) -> tuple[Tokens | None, Usage | None]:
        """The total so far, and the latest call's."""
        total = openai_usage(self.total_token_usage)
        return total.tokens if total else None, openai_usage(self.last_token_usage)


class _ThreadSettings(Struct):
    model: str | None = None
    service_tier: str | None = None


class _Wrapped(Struct):
    content: Content = None


class _Payload(Struct):
    type: str = ""
    id: str | None = None
    forked_from_id: str | None = None
    source: Any = None
    model: str | None = None
    role: str | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    output: Raw = Raw(b"null")
    info: _Info | None = None
    input: object = None
    action: object = None
    actions: object = None
    namespace: str | None = None
    model_provider: str | None = None
    service_tier: str | msgspec.UnsetType | None = msgspec.UNSET
    thread_settings: _ThreadSettings | None = None
    response_id: str | None = None
    usage: dict[str, object] | None = None

    def __post_init__(self) -> None:
        self.type, self.role = keyword(self.type), self.role and keyword(self.role)
        if self.usage:
            openai_usage(self.usage)

    def parent(self) -> str | None:
        node = self.source
        for key in ("subagent", "thread_spawn", "parent_thread_id"):
            node = node.get(key) if isinstance(node, dict) else None
        return node if isinstance(node, str) else None

    def result(self) -> Content:
        try:
            output = _OUTPUT.decode(self.output)
        except (ValueError, RecursionError):
            return bytes(self.output).decode(errors="replace")
        return output.content if isinstance(output, _Wrapped) else output


class _RolloutLine(Struct):
    timestamp: datetime
    type: str
    payload: _Payload

    def __post_init__(self) -> None:
        self.type = keyword(self.type)

    def identity(self) -> Hashable:
        """None for a line that nothing tells from its neighbours."""
        payload = self.payload
        counts = payload.info.usages() if payload.info else payload.response_id
        own = counts or payload.call_id or payload.id
        return (self.timestamp, self.type, payload.type, own) if own else None


_DECODER = msgspec.json.Decoder(_RolloutLine, strict=False)
_OUTPUT: msgspec.json.Decoder[Content | _Wrapped] = msgspec.json.Decoder(Content | _Wrapped)


def _recognises(record: dict[str, Any]) -> bool:
    return word_of(record, "type") in _TYPES and isinstance(record.get("payload"), dict)


def _is_read(record: dict[str, Any]) -> bool:
    kind, payload = word_of(record, "type"), record.get("payload")
    if kind in ("event_msg", "response_item") and isinstance(payload, dict):
        return word_of(payload, "type") in (*_CALLS, *_OUTPUTS, *_EVENTS, "message", "reasoning")
    return kind in _TYPES


class _Rollout:
    def __init__(self, file: LogFile, agent: str | None, inherited: set[Hashable]) -> None:
        self.thread = Thread(file, agent, 0)
        self.billed: set[Hashable] = set()
        """Every cumulative count and response id seen. Codex repeats them, and one that is not new is not a call."""
        self.marks: set[Hashable] = set()
        self._inherited = inherited
        self._id: str | None = None
        self._total: Tokens | None = None
        self._unmatched: Counter[Tokens] = Counter()
        """A call may be reported by a count, a usage record or both. Counts add one here, and records take one."""
        self._model: str | None = None
        self._tier: str | None = None
        self._provider: str | None = None
        self._searches = 0
        self._call: Span | None = None
        """The latest response, until its count comes."""
        self._counted_ahead: Span | None = None
        """A call whose count has come, and none of its response yet."""
        self._answering: Span | None = None
        self._replayed_s: float | None = None
        """When the latest line of a fork's copy of its history was written."""
        self._in_turn = False

    def _lines(self) -> Iterator[_RolloutLine]:
        """Without repeats. A line with no identity is one if it has been seen, and lies behind the newest line."""
        seen: set[Hashable] = set()
        newest_s, repeating = 0.0, False
        for line in self.thread.file.records(_DECODER, _is_read):
            at_s, identity = seconds(line.timestamp), line.identity()
            key = identity or (at_s, line.type, line.payload.type, line.payload.role)
            if key in seen and (identity or repeating or at_s < newest_s):
                self.thread.file.leave_out(REPEATED, self._replayed_s is None)
                repeating = at_s < newest_s or repeating
                continue
            seen.add(key)
            newest_s, repeating = max(newest_s, at_s), False
            if identity:
                self.marks.add((self._id or line.payload.id, identity))
            yield line

    def read(self) -> None:
        previous = None
        for line in self._lines():
            at_s, payload = seconds(line.timestamp), line.payload
            if previous is None:
                self.thread.forget(at_s)
            if self._replayed_s is not None:
                burst = at_s - self._replayed_s <= _BURST_GAP_S
                self._replayed_s = max(at_s, self._replayed_s) if burst else None
            if line.type == "session_meta":
                self._begin(payload, at_s, previous)
            elif line.type == "turn_context":
                self._model = payload.model or self._model
                self._tier = self._tier if payload.service_tier is msgspec.UNSET else payload.service_tier
            elif settings := payload.thread_settings:
                self._model, self._tier = settings.model or self._model, settings.service_tier
            elif line.type == "token_usage_record":
                self._record(payload, at_s)
            elif payload.type == "token_count":
                self._count(payload.info or _Info(), at_s)
            elif counts_something(payload.usage) or (payload.info and any(payload.info.usages())):
                self.thread.file.leave_out(UNKNOWN_TYPE, lost=True)
            elif self._replayed_s is None:
                self._take(line.type, payload, at_s)
            previous = line

    def _begin(self, meta: _Payload, at_s: float, previous: _RolloutLine | None) -> None:
        self._id, self._provider = self._id or meta.id, meta.model_provider or self._provider
        copied = previous is not None and previous.type == "session_meta" and previous.payload.id != meta.id
        if meta.forked_from_id or copied:
            if self.thread.spans:
                self.thread.prompted(at_s)
            self._replayed_s = at_s

    def _take(self, kind: str, payload: _Payload, at_s: float) -> None:
        thread = self.thread
        if kind == "compacted":
            if summary := self._counted_ahead:
                summary.kind, summary.purpose = "other", "compaction"
                thread.extend(summary, at_s)
            else:
                thread.spend("other", at_s, "compaction")
            self._answering = self._counted_ahead = None
        elif kind == "event_msg":
            if payload.type in ("task_started", "user_message") and not self._in_turn:
                thread.prompted(at_s)
                self._answering = self._counted_ahead = None
                self._in_turn = payload.type == "task_started"
            elif payload.type in ("task_complete", "turn_aborted"):
                thread.advance(at_s)
                self._in_turn = False
        elif payload.type in _OUTPUTS:
            thread.end_tool(payload.call_id or "", at_s, payload.result())
            self._answering = self._counted_ahead = None
        elif payload.type == "message" and payload.role != "assistant":
            if self._in_turn:
                thread.advance(at_s)
            else:
                thread.prompted(at_s)
        elif payload.type in ("message", "reasoning") or payload.type.endswith("_call"):
            self._respond(payload, at_s)

    def _open(self, until_s: float) -> Span:
        call = self.thread.spend("model", until_s)
        call.model = self._model
        return call

    def _respond(self, item: _Payload, at_s: float) -> None:
        if call := self._counted_ahead or self._answering:
            self.thread.extend(call, at_s)
        else:
            call = self._call = self._open(at_s)
        self._answering, self._counted_ahead = call, None
        if item.type in _CALLS:
            given = item.arguments or item.input or ({"actions": item.actions} if item.actions else item.action)
            arguments = given.encode(errors="replace") if isinstance(given, str) else msgspec.json.encode(given)
            name = item.name or item.type.removesuffix("_call")
            name = f"{item.namespace.rstrip('_')}__{name}" if item.namespace else name
            self.thread.start_tool(item.call_id or "", name, arguments)
        elif item.type == "web_search_call":
            # Opening a page that a search found has no fee.
            self._searches += not isinstance(item.action, dict) or item.action.get("type") == "search"

    def _count(self, info: _Info, at_s: float) -> None:
        (total, usage), before = info.usages(), self._total
        if total:
            self._total = total
            if total in self.billed and (total == before or not self._call):
                return
            self.billed.add(total)
            # A total that fell has started again.
            step = total.beyond(before) if before and not before.beyond(total).total else total
            usage = usage or Usage(step)
            if step.total > usage.tokens.total and self._replayed_s is None and total not in self._inherited:
                recorded = sum(each.total for each, n in self._unmatched.items() if n < 0 and each != usage.tokens)
                missed = step.total - usage.tokens.total - recorded
                carried = before is None and step.beyond(usage.tokens) in self._inherited
                what = f"{UNEXPLAINED}, and not billed: lines are missing, or the totals carry on from another rollout"
                self.thread.file.leave_out(what, 0 if carried else max(0, missed), lost=True)
        self._bill(usage, at_s, total in self._inherited, 1)

    def _record(self, record: _Payload, at_s: float) -> None:
        if record.response_id not in self.billed:
            self.billed.update([record.response_id] if record.response_id else [])
            self._bill(openai_usage(record.usage), at_s, record.response_id in self._inherited, -1)

    def _bill(self, usage: Usage | None, at_s: float, inherited: bool, side: int) -> None:
        if not usage or not usage.tokens.total:
            return
        matched = self._unmatched[usage.tokens] * side < 0
        self._unmatched[usage.tokens] += side
        if not self._unmatched[usage.tokens]:
            del self._unmatched[usage.tokens]
        if matched:
            return
        if self._replayed_s is not None or inherited:
            self.thread.file.leave_out("call{s} that a fork or child copied from its parent {is|are} not billed to it")
            if self._replayed_s is None:
                self.thread.forget(at_s)
        else:
            call = self._call or self._open(at_s)
            self._counted_ahead = None if self._call else call
            modifiers = modifiers_of(service_tier=self._tier, provider=self._provider)
            self.thread.usages.report(call, replace(usage, modifiers=modifiers, web_searches=self._searches))
        self._call, self._answering, self._searches = None, None, 0


def _meta(file: LogFile) -> _Payload:
    first = next(file.peek(_DECODER), None)
    return first.payload if first and first.type == "session_meta" else _Payload()


def with_children(path: Path, rollouts: Sequence[Path]) -> list[Path]:
    """A rollout and its descendants, or nothing if it is a child's. `rollouts` are in the order of their names, which
    is that in which they began.
    """
    meta = _meta(LogFile(path, Omissions()))
    family = {} if meta.parent() else {meta.id or "": path}
    for later in rollouts[rollouts.index(path) + 1 :] if family else ():
        if (child := _meta(LogFile(later, Omissions()))).parent() in family:
            family[child.id or str(later)] = later
    return list(family.values())


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    metas = [_meta(file) for file in files]
    position = {meta.id: number for number, meta in enumerate(metas) if meta.id}

    def lineage(number: int, forks: bool) -> list[int]:
        """The file and its ancestors among those given, nearest first."""
        line = [number]
        while True:
            meta = metas[line[-1]]
            parent = position.get(meta.parent() or (forks and meta.forked_from_id) or "")
            if parent is None or parent in line:
                return line
            line.append(parent)

    rollouts: dict[int, _Rollout] = {}
    families: dict[int, list[_Rollout]] = {}
    order = sorted(range(len(files)), key=lambda number: len(lineage(number, forks=True)))
    for number in with_progress(iter(order), [files[number].path.stat().st_size for number in order]):
        ancestors = [rollouts[each] for each in lineage(number, forks=True) if each in rollouts]
        root = lineage(number, forks=False)[-1]
        agent = (metas[number].id or files[number].path.stem) if root != number or metas[number].parent() else None
        rollouts[number] = _Rollout(files[number], agent, {key for each in ancestors for key in each.billed})
        rollouts[number].read()
        families.setdefault(root, []).append(rollouts[number])
    for root, family in sorted(families.items()):
        family = without_copies(family, lambda each: (each.thread.file.path, each.marks), files[root].omissions)
        if len(family) == 1 and any((span.tool or "").endswith("spawn_agent") for span in family[0].thread.spans):
            files[root].leave_out(
                "rollout{s} started child agents whose files were not given; give their folder", lost=True
            )
        logged = join([each.thread for each in family])
        logged.marks = frozenset(mark for each in family for mark in each.marks)
        yield logged


FORMAT = LogFormat(
    "Codex rollout",
    _recognises,
    _read,
    (
        "A rollout reports no bill.",
        "A wait for permission to run a tool cannot be told from the tool's own time.",
    ),
)
