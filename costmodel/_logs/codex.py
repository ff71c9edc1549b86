"""Codex's rollouts, from `~/.codex/sessions`, with those of child agents."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import astuple

from costmodel._logs.base import UNKNOWN_TYPE, LogFile, LogFormat, Logged, Omissions, word_of
from costmodel._logs.thread import Thread, join, seconds
from costmodel._trace.content import Content
from costmodel._trace.records import Count, Span, Tokens, keyword

_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
# A fork writes its parent's history in one burst. No model answers this fast.
_BURST_GAP_S = 0.2


class _Usage(Struct, frozen=True):
    input_tokens: Count = 0
    """Includes the cache's reads and writes."""
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0
    """Includes reasoning."""

    def tokens(self) -> Tokens:
        read, written = self.cached_input_tokens, self.cache_write_input_tokens
        return Tokens(max(0, self.input_tokens - read - written), written, 0, read, self.output_tokens)

    def since(self, earlier: "_Usage") -> "_Usage":
        steps = [now - before for now, before in zip(astuple(self), astuple(earlier), strict=True)]
        return self if min(steps) < 0 else _Usage(*steps)


class _Info(Struct):
    total_token_usage: _Usage | None = None
    last_token_usage: _Usage | None = None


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

    def __post_init__(self) -> None:
        self.type, self.role = keyword(self.type), self.role and keyword(self.role)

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


_DECODER = msgspec.json.Decoder(_RolloutLine, strict=False)
_OUTPUT: msgspec.json.Decoder[Content | _Wrapped] = msgspec.json.Decoder(Content | _Wrapped)


def _recognises(record: dict[str, Any]) -> bool:
    return word_of(record, "type") in _TYPES and isinstance(record.get("payload"), dict)


class _Rollout:
    def __init__(self, file: LogFile, agent: str | None, inherited: set[_Usage]) -> None:
        self.thread = Thread(file, agent, 0)
        self.totals: set[_Usage] = set()
        """Every cumulative count seen. Codex repeats them, and one that is not new is not a call."""
        self._inherited = inherited
        self._total = _Usage()
        self._model: str | None = None
        self._call: Span | None = None
        """The latest response, until its count comes."""
        self._answering = False
        self._replayed_s: float | None = None
        """When the latest line of a fork's copy of its history was written."""
        self._in_turn = False

    def read(self) -> None:
        previous = None
        for line in self.thread.file.records(_DECODER):
            at_s, payload = seconds(line.timestamp), line.payload
            if previous is None:
                self.thread.advance(at_s)
            if self._replayed_s is not None:
                burst = at_s - self._replayed_s <= _BURST_GAP_S
                self._replayed_s = max(at_s, self._replayed_s) if burst else None
            if line.type == "session_meta":
                self._begin(payload, at_s, previous)
            elif line.type == "turn_context":
                self._model = payload.model or self._model
            elif payload.type == "token_count":
                self._count(payload.info or _Info(), at_s)
            elif payload.info and (payload.info.total_token_usage or payload.info.last_token_usage):
                self.thread.file.leave_out("line(s) of an unknown type hold token counts, which are left out")
            elif self._replayed_s is None:
                self._take(line.type, payload, at_s)
            previous = line

    def _begin(self, meta: _Payload, at_s: float, previous: _RolloutLine | None) -> None:
        copied = previous is not None and previous.type == "session_meta" and previous.payload.id != meta.id
        if meta.forked_from_id or copied:
            if self.thread.spans:
                self.thread.prompted(at_s)
            self._replayed_s = at_s

    def _take(self, kind: str, payload: _Payload, at_s: float) -> None:
        thread = self.thread
        if kind == "compacted":
            thread.spend("other", at_s, "compaction")
            self._answering = False
        elif kind == "event_msg":
            if payload.type in ("task_started", "user_message") and not self._in_turn:
                thread.prompted(at_s)
                self._answering, self._in_turn = False, payload.type == "task_started"
            elif payload.type in ("task_complete", "turn_aborted"):
                thread.advance(at_s)
                self._in_turn = False
        elif payload.type in _OUTPUTS:
            thread.end_tool(payload.call_id or "", at_s, payload.result())
            self._answering = False
        elif payload.type == "message" and payload.role != "assistant":
            if self._in_turn:
                thread.advance(at_s)
            else:
                thread.prompted(at_s)
        elif payload.type in ("message", "reasoning") or payload.type.endswith("_call"):
            if self._call and self._answering:
                thread.extend(self._call, at_s)
            else:
                self._call, self._answering = self._open(at_s), True
            if payload.type in _CALLS:
                arguments = payload.arguments.encode() if isinstance(payload.arguments, str) else b""
                thread.start_tool(payload.call_id or "", payload.name or payload.type.removesuffix("_call"), arguments)
        elif payload.call_id or payload.role:
            thread.file.leave_out(UNKNOWN_TYPE)

    def _open(self, until_s: float) -> Span:
        call = self.thread.spend("model", until_s)
        call.model = self._model
        return call

    def _count(self, info: _Info, at_s: float) -> None:
        total, before = info.total_token_usage, self._total
        if total:
            if total in self.totals and (total == before or not self._call):
                self._total = total
                return
            self.totals.add(total)
            self._total = total
        usage = info.last_token_usage or (total and total.since(before))
        if not usage or not any(astuple(usage)):
            return
        if self._replayed_s is not None or total in self._inherited:
            self.thread.file.leave_out("call(s) that a fork or child copied from its parent are not billed to it")
            if self._replayed_s is None:
                self.thread.forget(at_s)
        else:
            (self._call or self._open(at_s)).tokens = usage.tokens()
        self._call = None


def _meta(file: LogFile) -> _Payload:
    first = next(file._replace(omissions=Omissions()).records(_DECODER), None)
    return first.payload if first and first.type == "session_meta" else _Payload()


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
    families: dict[int, list[Thread]] = {}
    for number in sorted(range(len(files)), key=lambda number: len(lineage(number, forks=True))):
        ancestors = [rollouts[each] for each in lineage(number, forks=True) if each in rollouts]
        root = lineage(number, forks=False)[-1]
        agent = (metas[number].id or files[number].path.stem) if root != number or metas[number].parent() else None
        rollouts[number] = _Rollout(files[number], agent, {total for each in ancestors for total in each.totals})
        rollouts[number].read()
        families.setdefault(root, []).append(rollouts[number].thread)
    for root, threads in sorted(families.items()):
        if len(threads) == 1 and any(span.tool == "spawn_agent" for span in threads[0].spans):
            files[root].leave_out("rollout(s) started child agents whose files were not given; give their folder")
        yield join(threads)


FORMAT = LogFormat(
    "Codex rollout",
    _recognises,
    _read,
    (
        "A rollout reports no bill.",
        "A wait for permission to run a tool cannot be told from the tool's own time.",
    ),
)
