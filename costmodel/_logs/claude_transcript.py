"""Claude Code's transcripts, from `~/.claude/projects`, with the files of their child agents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from costmodel._logs.base import UNKNOWN_TYPE, LogFile, LogFormat, Logged, word_of
from costmodel._logs.claude_messages import FAST, SYNTHETIC, Message, MessageUsage, fullest
from costmodel._logs.thread import Thread, join, seconds
from costmodel._trace.records import Amount, Span, keyword

_CHILDREN = "subagents"
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "permission-mode")
_NOTICES = ("<task-notification>", "<teammate-message")


class _Compaction(Struct, rename="camel", gc=False):
    trigger: str | None = None
    duration_ms: Amount | None = None


class _TranscriptLine(Struct, rename="camel", gc=False):
    type: str
    timestamp: datetime | None = None
    message: Message | str | None = None
    subtype: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    compact_metadata: _Compaction | None = None


_DECODER = msgspec.json.Decoder(_TranscriptLine, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    if word_of(record, "type") in ("user", "assistant"):
        return "message" in record and "timestamp" in record
    return word_of(record, "type") in _BOOKKEEPING and bool(record.keys() & {"sessionId", "leafUuid", "messageId"})


class _Family:
    """A conversation and its child agents."""

    def __init__(self, billed: dict[str, float]) -> None:
        self.threads: list[Thread] = []
        self.session: str | None = None
        self._calls: dict[str, tuple[Thread, Span, MessageUsage | None]] = {}
        self._billed = billed
        """When each response of every family came. A resumed conversation starts with a copy of another."""

    def read(self, file: LogFile, is_child: bool) -> None:
        threads: dict[str | None, Thread] = {}
        copies: set[str] = set()
        for line in file.records(_DECODER):
            kind, message = keyword(line.type), line.message
            if kind != "assistant" and kind != "user" and keyword(line.subtype or "") != "compact_boundary":
                file.leave_out(UNKNOWN_TYPE, isinstance(message, Message))
                continue
            agent = (line.agent_id or file.path.stem) if is_child or line.is_sidechain else None
            thread = threads.get(agent)
            if stamp := line.timestamp:
                at_s = stamp.timestamp() if stamp.tzinfo is UTC else seconds(stamp)
            elif thread:
                at_s = thread.now_s
                file.leave_out("line(s) have no timestamp, so their time goes to the next")
            else:
                file.leave_out("line(s) before the first timestamp left out")
                continue
            if thread is None:
                thread = threads[agent] = Thread(file, agent, at_s)
                self.session = self.session or line.session_id
            if not isinstance(message, Message):
                if kind == "system":
                    _compacted(thread, at_s, line.compact_metadata)
            elif kind == "assistant":
                self._response(thread, at_s, message, copies)
            else:
                _user(thread, at_s, line, message)
        self.threads += threads.values()
        file.leave_out("response(s) copied from another transcript are counted once", len(copies))

    def _response(self, thread: Thread, at_s: float, message: Message, copies: set[str]) -> None:
        if message.model == SYNTHETIC:
            thread.advance(at_s)
            return
        key, usage = message.id or f"{id(thread)} {at_s}", message.usage
        known = self._calls.get(key)
        if known and known[0] is thread:
            _, call, earlier = known
            thread.extend(call, at_s)
            if usage != earlier and usage:
                call.tokens = fullest(call.tokens, usage)
        elif known or key in copies or self._billed.get(key) == at_s:
            copies.add(key)
            if any(span.kind == "model" for span in thread.spans):
                thread.advance(at_s)
            else:
                thread.forget(at_s)
            return
        else:
            call = thread.spend("model", at_s)
            call.model = message.model
            self._calls[key], self._billed[key] = (thread, call, usage), at_s
            if usage:
                call.tokens = usage.tokens()
                if usage.is_fast:
                    thread.file.leave_out(FAST)
        if isinstance(message.content, list):
            for block in message.content:
                if keyword(block.type) == "tool_use":
                    thread.start_tool(block.id, block.name, block.input)

    def episode(self) -> Logged:
        logged = join(sorted(self.threads, key=lambda thread: thread.agent is not None))
        if len(self.threads) == 1:
            children = [span for span in logged.spans if span.tool in ("Agent", "Task") and span.outcome is None]
            what = f"child agent(s) have no file in NAME/{_CHILDREN}, so their calls and cost are left out"
            self.threads[0].file.leave_out(what, len(children))
        return logged


def _user(thread: Thread, at_s: float, line: _TranscriptLine, message: Message) -> None:
    content, answered = message.content, False
    if isinstance(content, list):
        for block in content:
            if keyword(block.type) == "tool_result":
                thread.end_tool(block.tool_use_id, at_s, block.result(), bool(block.is_error))
                answered = True
    if answered:
        return
    if line.is_compact_summary:
        if thread.spans and thread.spans[-1].purpose == "compaction":
            thread.extend(thread.spans[-1], at_s)
        else:
            _compacted(thread, at_s, None)
    elif line.is_meta or (isinstance(content, str) and content.startswith(_NOTICES)):
        thread.advance(at_s)
    else:
        thread.prompted(at_s)


def _compacted(thread: Thread, at_s: float, compaction: _Compaction | None) -> None:
    if compaction and keyword(compaction.trigger or "") == "manual" and compaction.duration_ms is not None:
        thread.prompted(at_s - compaction.duration_ms / 1000)
    thread.spend("other", at_s, "compaction")


def _parent_of(path: Path) -> Path | None:
    folder = next((folder for folder in path.parents if folder.name == _CHILDREN), None)
    return folder and folder.parent.with_name(f"{folder.parent.name}.jsonl")


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    given = {file.path.resolve(): file for file in files}
    children: dict[Path, dict[Path, LogFile]] = defaultdict(dict)
    parents, strays = {}, []
    for path, file in given.items():
        if (parent := _parent_of(path)) in given:
            children[parent][path] = file
        elif parent or path.name.startswith("agent-"):
            strays.append(file)
        else:
            parents[path] = file
    billed: dict[str, float] = {}
    families = []
    for path, file in parents.items():
        for child in sorted((path.with_suffix("") / _CHILDREN).rglob("agent-*.jsonl")):
            children[path].setdefault(child, LogFile(child, file.omissions))
        families.append(family := _Family(billed))
        family.read(file, is_child=False)
        for child_file in children[path].values():
            family.read(child_file, is_child=True)
    # Older versions keep a child beside its parent, and only the session's id joins them.
    sessions: dict[str | None, _Family] = {family.session: family for family in families if family.session}
    for file in strays:
        session = _session_of(file)
        if session not in sessions or session is None:
            families.append(_Family(billed))
            sessions[session] = families[-1]
        sessions[session].read(file, is_child=bool(sessions[session].threads))
    return (family.episode() for family in families if family.threads)


def _session_of(file: LogFile) -> str | None:
    return next((line.session_id for line in file.records(_DECODER) if line.session_id), None)


FORMAT = LogFormat(
    "Claude Code transcript",
    _recognises,
    _read,
    (
        "A transcript reports no bill, and leaves out the tokens of compaction and of side calls.",
        "A wait for permission to run a tool cannot be told from the tool's own time.",
    ),
)
