"""Gemini CLI's sessions, from `~/.gemini/tmp/*/chats`: `ConversationRecord` in its `chatRecordingTypes.ts`.

Older versions write one document. Newer ones write a line for each message, and again whenever it changes.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from costmodel._logs.base import REPEATED, UNKNOWN_TYPE, LogFile, LogFormat, Logged, Omissions, word_of
from costmodel._logs.parallel import in_turn
from costmodel._logs.thread import Thread, join, seconds
from costmodel._models.usage import Usage, gemini_usage
from costmodel._trace.content import ContentBlock
from costmodel._trace.records import keyword

_WIRE_NAMES = {
    "input": "promptTokenCount",
    "output": "candidatesTokenCount",
    "cached": "cachedContentTokenCount",
    "thoughts": "thoughtsTokenCount",
    "tool": "toolUsePromptTokenCount",
    "total": "totalTokenCount",
}
_RESULT = re.compile(rb'[{,]\s*"functionResponse"\s*:')
_COMPACTION = "compaction"
"""The type that we give to the start of a history that was rewritten."""


class _GeminiTool(Struct):
    id: str = ""
    name: str = ""
    args: Raw = Raw(b"{}")
    result: object = None
    status: str = ""
    timestamp: datetime | None = None


class _GeminiRecord(Struct, rename="camel"):
    """A message, the session's heading, or a change to the heading."""

    id: str | None = None
    timestamp: datetime | None = None
    type: str = ""
    model: str | None = None
    content: Raw = Raw(b"null")
    tokens: dict[str, object] | None = None
    tool_calls: list[_GeminiTool] | None = None
    session_id: str | None = None
    kind: str | None = None
    messages: "list[_GeminiRecord]" = []
    change: "_GeminiRecord | None" = msgspec.field(default=None, name="$set")

    def __post_init__(self) -> None:
        self.type = keyword(self.type)
        self.usage()

    def holds_results(self) -> bool:
        """A tool's result is written in its call, and again as a message of the user's."""
        return _RESULT.search(self.content) is not None

    def usage(self) -> Usage | None:
        return gemini_usage({_WIRE_NAMES.get(key, key): count for key, count in (self.tokens or {}).items()})


_DECODER = msgspec.json.Decoder(_GeminiRecord, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    return record.keys() >= {"sessionId", "projectHash"} or (word_of(record, "type") == "gemini" and "id" in record)


def _blocks(part: object) -> Iterator[ContentBlock]:
    """The text and images anywhere in a result's parts."""
    if isinstance(part, str):
        yield ContentBlock(part, type="text")
    elif isinstance(part, list):
        for each in part:
            yield from _blocks(each)
    elif isinstance(part, dict):
        if str(part.get("mimeType")).startswith("image/"):
            yield ContentBlock(data=str(part.get("data")), type="image")
        else:
            yield from _blocks([value for key, value in part.items() if key not in ("id", "name")])


def _session(file: LogFile, billed: set[Hashable]) -> tuple[str | None, Thread] | None:
    """A message that was rewound is kept, as it was paid for."""
    headings: list[_GeminiRecord] = []
    messages: dict[Hashable, _GeminiRecord] = {}
    for record in file.records(_DECODER, lambda record: word_of(record, "type") in ("user", "gemini")):
        if record.session_id:
            file.leave_out(REPEATED, any(each.session_id == record.session_id for each in headings))
            headings.append(record)
        for message in (record, *(_new_in(record.change.messages, messages) if record.change else record.messages)):
            if message.id and message.timestamp:
                known = messages.setdefault(message.id, message)
                known.tokens, known.model = message.tokens or known.tokens, message.model or known.model
                known.tool_calls = max(message.tool_calls or [], known.tool_calls or [], key=len)
            elif message.tokens:
                file.leave_out(UNKNOWN_TYPE, lost=True)
    heading, thread = headings[0] if headings else _GeminiRecord(), None
    for message in messages.values():
        if message.type not in ("user", "gemini", _COMPACTION) or not message.timestamp:
            file.leave_out(UNKNOWN_TYPE, bool(message.tokens), lost=True)
            continue
        at_s = seconds(message.timestamp)
        thread = thread or Thread(file, file.path.stem if keyword(heading.kind or "") == "subagent" else None, at_s)
        if message.type == _COMPACTION:
            thread.spend("other", at_s, "compaction")
        elif message.type == "user":
            (thread.advance if message.holds_results() else thread.prompted)(at_s)
        elif (mark := (message.id, at_s, message.usage())) in billed:
            file.leave_out("response{s} copied from another session {is|are} counted once")
            thread.forget(at_s)
        else:
            billed.add(mark)
            _respond(thread, message, at_s)
    return (heading.session_id, thread) if thread else None


def _new_in(history: list[_GeminiRecord], known: dict[Hashable, _GeminiRecord]) -> Iterator[_GeminiRecord]:
    """Compaction writes the history again under new ids. Only a message with counts not seen before is a new call."""
    counted = {each.usage() for each in known.values() if each.tokens}
    rewritten = False
    for message in history:
        if message.id in known or not counted or (message.tokens and message.usage() not in counted):
            yield message
        elif not rewritten:
            rewritten = True
            yield _GeminiRecord(message.id, message.timestamp, _COMPACTION)


def _respond(thread: Thread, message: _GeminiRecord, at_s: float) -> None:
    call = thread.spend("model", at_s)
    call.model = message.model
    thread.usages.report(call, message.usage())
    tools = [(seconds(tool.timestamp) if tool.timestamp else at_s, tool) for tool in message.tool_calls or ()]
    for _, tool in tools:
        thread.start_tool(str(id(tool)), tool.name, tool.args)
    for end_s, tool in sorted(tools, key=lambda each: each[0]):
        thread.end_tool(str(id(tool)), end_s, list(_blocks(tool.result)), keyword(tool.status) == "error")


def with_children(path: Path, sessions: Sequence[Path]) -> list[Path]:
    """A session's file, and those in the folder that is named for its id."""
    heading = next(LogFile(path, Omissions(), path.suffix == ".json").peek(_DECODER), _GeminiRecord())
    folders = [folder for folder in path.parent.iterdir() if folder.name == heading.session_id]
    return [path, *(child for folder in folders for child in sorted(folder.glob("*.json*")))]


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    billed: set[Hashable] = set()
    # The fullest save of a session goes first, so that the others are the copies.
    by_size = sorted(files, key=lambda file: -file.path.stat().st_size)
    sessions = {file.path: _session(file, billed) for file in in_turn(by_size)}
    read = [session for file in files if (session := sessions[file.path])]
    families = [(key, [thread]) for key, thread in read if thread.agent is None]
    parents = {key: threads for key, threads in families if threads[0].spans}
    for key, thread in read:
        if thread.agent:
            # A child is in a folder named for its parent's session, or in older versions shares its id.
            if family := parents.get(thread.file.path.parent.name) or parents.get(key):
                family.append(thread)
            else:
                families.append((key, [thread]))
    return (join(threads) for _, threads in families)


FORMAT = LogFormat(
    "Gemini CLI session",
    _recognises,
    _read,
    (
        "A Gemini CLI session reports no bill, and leaves out the tokens of compaction and of side calls.",
        "A wait for permission to run a tool cannot be told from the tool's own time.",
    ),
)
