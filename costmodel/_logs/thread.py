"""Turning one agent's stamped lines into spans. The gap that ends at a line belongs to what the line is."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from msgspec import Raw

from costmodel._logs.base import LogFile, Logged
from costmodel._trace.content import Content, measure
from costmodel._trace.records import Kind, Returned, Span
from costmodel._trace.tools import role_of

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def seconds(stamp: datetime) -> float:
    """Since 1970. A stamp with no zone is in UTC, as every agent writes it."""
    return (stamp if stamp.tzinfo else stamp.replace(tzinfo=UTC)).timestamp()


def date_of(epoch_s: float) -> datetime:
    return _EPOCH + timedelta(seconds=epoch_s)


class Thread:
    """One agent's conversation. Its clock never steps back, though a log's stamps do."""

    def __init__(self, file: LogFile, agent: str | None, at_s: float) -> None:
        self.file, self.agent, self.now_s = file, agent, at_s
        self.spans: list[Span] = []
        self._running: dict[str, Span] = {}

    def advance(self, at_s: float) -> None:
        if at_s > self.now_s:
            self.now_s = at_s

    def spend(self, kind: Kind, until_s: float, purpose: str | None = None) -> Span:
        start_s = self.now_s
        if until_s > start_s:
            self.now_s = until_s
        span = Span(0, 0, kind, start_s, self.now_s - start_s, "inferred", None, purpose)
        self.spans.append(span)
        return span

    def extend(self, span: Span, until_s: float) -> None:
        if until_s > self.now_s:
            self.now_s = until_s
            span.duration_s = until_s - span.start_s

    def prompted(self, at_s: float) -> None:
        """A child is prompted by its parent, so its waiting is nobody's time."""
        if self.agent is None:
            self.spend("human", at_s)
        else:
            self.advance(at_s)

    def start_tool(self, call_id: str, name: str, arguments: Raw | bytes) -> None:
        if call_id not in self._running:
            kind, purpose = role_of(name, arguments)
            span = Span(0, 0, kind, self.now_s, 0.0, "inferred", "unanswered", purpose, None, name)
            self._running[call_id] = span
            self.spans.append(span)

    def end_tool(self, call_id: str, at_s: float, content: Content, failed: bool = False) -> None:
        if at_s > self.now_s:
            self.now_s = at_s
        span = self._running.pop(call_id, None)
        if span:
            span.duration_s = self.now_s - span.start_s
            span.outcome = "failed" if failed else None
            span.returned, unread = measure(content, span.purpose == "look" and not failed)
            if span.returned.hash and not span.returned.images and "screenshot" in (span.tool or "").lower():
                # It gave the name of a file, which says nothing of the screen.
                span.returned = Returned(span.returned.text_bytes)
            if unread:
                self.file.leave_out("image(s) of unreadable size are not counted as screenshots", unread)

    def forget(self, at_s: float) -> None:
        """All so far was a copy of history that is counted elsewhere."""
        self.spans.clear()
        self._running.clear()
        self.advance(at_s)


def join(threads: Sequence[Thread]) -> Logged:
    """One episode, on a clock that starts with it. The first thread is the main one, whatever its name."""
    threads = [thread for thread in threads if thread.spans] or threads[:1]
    zero_s = min(thread.spans[0].start_s if thread.spans else thread.now_s for thread in threads)
    spans: list[Span] = []
    for number, thread in enumerate(threads):
        agent = (thread.agent or f"thread {number + 1}") if number else None
        for span in thread.spans:
            # Whole microseconds, as seconds since 1970 carry noise in the digits below them.
            span.start_s = ((span.start_s - zero_s) * 1e6 + 0.5) // 1 / 1e6
            span.duration_s = (span.duration_s * 1e6 + 0.5) // 1 / 1e6
            span.agent = agent
        spans += thread.spans
    wall_s = round(max(thread.now_s for thread in threads) - zero_s, 6)
    return Logged(threads[0].file.path, date_of(zero_s), spans, wall_s)
