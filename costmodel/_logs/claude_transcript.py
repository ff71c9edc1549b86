"""Claude Code's transcripts, from `~/.claude/projects`, with the files of their child agents."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from costmodel._logs.base import MISSING, UNKNOWN_TYPE, LogFile, LogFormat, Logged, Omissions, holds_usage, word_of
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
from costmodel._logs.parallel import Packed, each_done
from costmodel._logs.thread import Thread, join, seconds
from costmodel._models.usage import Usage
from costmodel._trace.records import Amount, Event, Tokens, keyword

_CHILDREN = "subagents"
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "permission-mode", "api-request-route")
_NOTICES = ("<task-notification>", "<teammate-message")


class _Compaction(Struct, rename="camel", gc=False):
    trigger: str | None = None
    duration_ms: Amount | None = None


class _TranscriptLine(Struct, rename="camel", gc=False):
    type: str
    timestamp: datetime | None = None
    message: Message | str | None = None
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    request_id: str | None = None
    session_id: str | None = None
    request_session_id: str | None = None
    """Where a response was made, if a fork copied it from there."""
    agent_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    compact_metadata: _Compaction | None = None
    usage: msgspec.Raw = NO_USAGE
    cost_usd: Amount | None = msgspec.field(default=None, name="totalCostUSD")
    model_usage: dict[str, ModelUsage] | None = None

    def identity(self) -> Hashable:
        if self.uuid or not self.timestamp or not isinstance(self.message, Message):
            return self.uuid
        return self.type, self.timestamp, self.agent_id, self.message.identity()


_DECODER = msgspec.json.Decoder(_TranscriptLine, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    if word_of(record, "type") in ("user", "assistant"):
        return "message" in record and "timestamp" in record
    return word_of(record, "type") in _BOOKKEEPING and bool(record.keys() & {"sessionId", "leafUuid", "messageId"})


def _is_read(record: dict[str, Any]) -> bool:
    return word_of(record, "type") in ("user", "assistant") or word_of(record, "subtype") == "compact_boundary"


class _Family:
    """A conversation and its child agents."""

    def __init__(self, billed: Set[int]) -> None:
        self.threads: list[Thread] = []
        self.marks: set[int] = set()
        """A hash for each response. A resumed conversation, or a child, may start with a copy of another's."""
        self._billed = billed
        """The marks of the families that were read before."""
        self._responses: dict[tuple[str, Thread], Response] = {}
        self._owners: dict[Hashable, Thread] = {}
        self._prompts = 0
        self._latest: tuple[msgspec.Raw, Usage | None] = NO_USAGE, None
        """The usage that was parsed last, as the next line mostly repeats it."""
        self._own_bill: _TranscriptLine | None = None
        """Claude Code's, if it is of all the responses here and of no others."""

    def read(self, file: LogFile, is_child: bool) -> None:
        threads: dict[str | None, Thread] = {}
        copies: set[Hashable] = set()
        uuids: set[str | None] = {None}
        parents: set[str | None] = set()
        forked = False
        for line in file.distinct(_DECODER, _TranscriptLine.identity, _is_read):
            uuids.add(line.uuid)
            parents.add(line.parent_uuid)
            kind, message = keyword(line.type), line.message
            if kind != "assistant" and kind != "user" and keyword(line.subtype or "") != "compact_boundary":
                if kind == "cost-state":
                    self._own_bill = self._own_bill if is_child or copies or forked else line
                elif line.usage is not NO_USAGE or isinstance(message, Message):
                    usage = message.usage if isinstance(message, Message) else NO_USAGE
                    file.leave_out(UNKNOWN_TYPE, holds_usage(usage, line.usage), lost=True)
                continue
            agent = (line.agent_id or file.path.stem) if is_child or line.is_sidechain else None
            thread = threads.get(agent)
            if stamp := line.timestamp:
                at_s = stamp.timestamp() if stamp.tzinfo is UTC else seconds(stamp)
            elif thread:
                at_s = thread.stamps[-1]
                file.leave_out("line{s} {has|have} no timestamp, so {its|their} time goes to the next")
            else:
                file.leave_out("line{s} before the first timestamp left out", lost=True)
                continue
            if thread is None:
                thread = threads[agent] = Thread(file, agent, at_s)
            if not isinstance(message, Message):
                if kind == "system":
                    forked |= not thread.spans  # it begins with another's compaction
                    _compacted(thread, at_s, line.compact_metadata)
            elif kind == "assistant":
                if line.request_session_id and line.request_session_id != line.session_id:
                    # A fork carries its parent's totals on, and its copies of the parent's responses count nothing.
                    forked = True
                    if not ((counted := usage_in(message.usage, file)) and counted.tokens.total):
                        _pass_over(thread, at_s, message)
                        continue
                self._response(thread, at_s, message, line.request_id, copies)
                self._own_bill = self._own_bill if is_child else None
            else:
                self._prompts += 1
                _user(thread, at_s, line, message)
        self.threads += threads.values()
        file.leave_out("response{s} copied from another transcript {is|are} counted once", len(copies))
        file.leave_out(MISSING, len(parents - uuids), lost=True)

    def _response(
        self, thread: Thread, at_s: float, message: Message, request_id: str | None, copies: set[Hashable]
    ) -> None:
        if message.model == SYNTHETIC:
            thread.advance(at_s)
            return
        if message.usage != self._latest[0]:
            self._latest = message.usage, usage_in(message.usage, thread.file)
        usage, name = self._latest[1], message.id or str(at_s)
        blocks = message.content if isinstance(message.content, list) else ()
        response = self._responses.get((name, thread))
        if response and response.continues(usage, request_id, self._prompts):
            thread.extend(response.call, at_s)
            response.add(usage, self._prompts)
            if not request_id:
                self.marks.add(hash((name, at_s, usage and usage.tokens.prompt)))
        else:
            prompt = usage and usage.tokens.prompt
            key, mark = (name, request_id, prompt), hash((name, request_id or at_s, prompt))
            if mark in self._billed or key in copies or self._owners.setdefault(key, thread) is not thread:
                copies.add(key)
                _pass_over(thread, at_s, message)
                return
            self.marks.add(mark)
            call = thread.spend("model", at_s)
            call.model = message.model
            thread.usages.report(call, usage)
            self._responses[name, thread] = Response(thread, call, request_id, usage, self._prompts)
        for block in blocks:
            if keyword(block.type) == "tool_use":
                thread.start_tool(block.id, block.name, block.input)

    def episode(self) -> Logged:
        logged = join(sorted(self.threads, key=lambda thread: thread.agent is not None))
        if len(self.threads) == 1:
            children = [span for span in logged.spans if span.tool in ("Agent", "Task") and span.outcome is None]
            what = "child agent{s} {has|have} no file in NAME/subagents, so {its|their} calls and cost are left out"
            self.threads[0].file.leave_out(what, len(children), lost=True)
        if self._own_bill and self._own_bill.model_usage:
            _hold_to(logged, self._own_bill.model_usage, self._own_bill.cost_usd)
        return logged


def _hold_to(logged: Logged, by_model: dict[str, ModelUsage], usd: float | None) -> None:
    """Bills the compactions and side calls that only Claude Code's totals hold, and notes its own bill."""
    calls = [span for span in logged.spans if span.tokens]
    name_as_sold(calls, by_model)
    shown: dict[str, Tokens] = defaultdict(Tokens)
    reported: dict[str, Tokens] = defaultdict(Tokens)
    searches = Counter[str]()
    for name, total in by_model.items():
        reported[family_of(name)] += total.tokens()
        searches[family_of(name)] += total.web_search_requests
    all_searches = searches.total()
    for call in calls:
        usage, family = logged.usages.get(id(call)), family_of(call.model)
        shown[family] += call.tokens or Tokens()
        searches[family] -= usage.web_searches if usage else 0
        for charge in usage.charges if usage else ():
            shown[family_of(charge.model or call.model)] += charge.tokens
    if any(tokens.beyond(reported[family]).total for family, tokens in shown.items()):
        return  # the totals are of only the last of the sessions in this file
    for family, name in {family_of(name): name for name in by_model}.items():
        rest = Usage(reported[family].beyond(shown[family]), web_searches=max(0, searches[family]))
        for span in side_span(name, rest, logged.usages):
            logged.spans.append(span)
            span.basis = "inferred"
    if usd is not None:
        logged.events.append(Event(0, 1, "reported_cost", 0, {"usd": usd, "web_searches": all_searches}))


def _pass_over(thread: Thread, at_s: float, copy: Message) -> None:
    if any(span.kind == "model" for span in thread.spans):
        thread.advance(at_s)
    else:
        thread.forget(at_s)
    for block in copy.content if isinstance(copy.content, list) else ():
        thread.skip_tool(block.id)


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
        thread.prompted(max(thread.stamps[-1], at_s - compaction.duration_ms / 1000))
    thread.spend("other", at_s, "compaction")


def _parent_of(path: Path) -> Path | None:
    folder = next((folder for folder in path.parents if folder.name == _CHILDREN), None)
    return folder and folder.parent.with_name(f"{folder.parent.name}.jsonl")


def _families(files: Sequence[LogFile]) -> list[list[LogFile]]:
    """Each is a conversation's file, then those of its children."""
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
    families = []
    for path, file in parents.items():
        for child in sorted((path.with_suffix("") / _CHILDREN).rglob("agent-*.jsonl")):
            children[path].setdefault(child, LogFile(child, file.omissions))
        families.append([file, *children[path].values()])
    # Older versions keep a child beside its parent, and only the session's id joins them.
    sessions = {_session_of(family[0]): family for family in families} if strays else {}
    for file in strays:
        session = _session_of(file)
        if session not in sessions or session is None:
            families.append(sessions.setdefault(session, []) if session else [])
            sessions[session] = families[-1]
        sessions[session].append(file)
    return families


def _session_of(file: LogFile) -> str | None:
    return next((line.session_id for line in file.peek(_DECODER) if line.session_id), None)


def _read_family(files: list[LogFile], billed: Set[int] = frozenset()) -> tuple[Packed | None, set[int], Omissions]:
    family, omissions = _Family(billed), Omissions()
    for position, file in enumerate(files):
        family.read(file._replace(omissions=omissions), is_child=position > 0)
    return Packed.of(family.episode()) if family.threads else None, family.marks, omissions


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    """Each family is read on its own, on any core. The few that turn out to copy another's history are read again."""
    families = _families(files)
    sizes = [sum(file.path.stat().st_size for file in family) for family in families]
    billed: set[int] = set()
    for (packed, marks, omissions), family in zip(each_done(_read_family, families, sizes), families, strict=True):
        if not billed.isdisjoint(marks):
            packed, marks, omissions = _read_family(family, billed)
        billed |= marks
        family[0].omissions.include(omissions)
        if packed:
            yield packed.unpack()


FORMAT = LogFormat(
    "Claude Code transcript",
    _recognises,
    _read,
    (
        "Unless it ends with its own bill, a transcript leaves out the tokens of compaction and of side calls.",
        "A wait for permission to run a tool cannot be told from the tool's own time.",
    ),
)
