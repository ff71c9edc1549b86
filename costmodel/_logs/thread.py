"""Turning one agent's stamped lines into spans. The gap that ends at a line belongs to what the line is."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice, pairwise
from operator import sub
from statistics import median

from msgspec import Raw

from costmodel._logs.base import MISSING, LogFile, Logged, Omissions, Usages
from costmodel._trace.content import Content, measure
from costmodel._trace.records import Kind, Returned, Span
from costmodel._trace.tools import receive, tool_span

# Clocks that jump: a stamp that is far out, a clock that was set back, and a computer that slept.

_JUMP_S = 60
"""Lines that are written a little out of order step back by less than this."""
_NEARBY_LINES = 20
# No vendor keeps a request open for an hour. The others are far beyond what was seen in any log.
_LONGEST_S = {"model": 3600, "act": 4 * 3600, "wait": 4 * 3600, "observe": 4 * 3600}
_LONGEST_PAUSE_S = 180 * 86_400


def steady(stamps: list[float]) -> tuple[list[float], int]:
    """Times that never step back, and how many jumps were taken out to get them.

    A jump back takes no time. If a jump forward nearby undoes it, only their sum has passed.
    """
    if stamps == sorted(stamps):
        return stamps, 0
    gaps = list(map(sub, stamps[1:], stamps))
    jumps = [line for line, gap_s in enumerate(gaps) if gap_s < -_JUMP_S]
    for line in jumps:
        back_s, gaps[line] = gaps[line], 0
        nearby = range(max(0, line - _NEARBY_LINES), min(len(gaps), line + _NEARBY_LINES))
        if undoing := [other for other in nearby if abs(gaps[other] + back_s) < -back_s / 2]:
            other = min(undoing, key=lambda other: abs(other - line))
            gaps[other] = max(0, gaps[other] + back_s)
    if jumps:
        elapsed = [0, *accumulate(gaps)]
        start_s = median(map(sub, stamps, elapsed))
        stamps = [start_s + each for each in elapsed]
    return list(accumulate(stamps, max)), len(jumps)


def drop_stalls(logged: Logged, omissions: Omissions) -> None:
    """Takes out each stretch in which nothing happened for longer than what was running can last."""
    if not logged.wall_s > _LONGEST_S["model"]:
        return
    stalled = [span for span in logged.spans if span.duration_s > _LONGEST_S.get(span.kind, _LONGEST_PAUSE_S)]
    if not stalled and logged.wall_s < _LONGEST_PAUSE_S:
        return
    if logged.spans[0].basis == "apportioned":
        omissions.add(logged.path, "run{s} took hours for each call, as when a computer sleeps; check the time")
        return
    edges = sorted({0, logged.wall_s, *(edge for span in logged.spans for edge in (span.start_s, span.end_s))})
    people = [span for span in logged.spans if span.kind == "human"]

    def covers(span: Span, start_s: float, end_s: float) -> bool:
        return span.start_s <= start_s and end_s <= span.end_s

    def longest_s(start_s: float, end_s: float) -> float:
        if any(covers(span, start_s, end_s) for span in people):
            return _LONGEST_PAUSE_S
        running = [_LONGEST_S.get(span.kind, _LONGEST_PAUSE_S) for span in stalled if covers(span, start_s, end_s)]
        return min(running, default=_LONGEST_PAUSE_S)

    stalls = [(a, b) for a, b in pairwise(edges) if b - a > _LONGEST_S["model"] and b - a > longest_s(a, b)]
    ends, lost_s = [end_s for _, end_s in stalls], [0, *accumulate(end_s - start_s for start_s, end_s in stalls)]

    def moved(at_s: float) -> float:
        return round(at_s - lost_s[bisect_right(ends, at_s)], 6)

    for span in logged.spans:
        span.start_s, span.duration_s = moved(span.start_s), round(moved(span.end_s) - moved(span.start_s), 6)
    logged.wall_s = moved(logged.wall_s)
    what = "second{s} left out of the time, as the clock jumped or the computer slept; the time is a lower bound"
    omissions.add(logged.path, what, lost_s[-1])


_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def seconds(stamp: datetime) -> float:
    """Since 1970. A stamp with no zone is in UTC, as every agent writes it."""
    return (stamp if stamp.tzinfo else stamp.replace(tzinfo=UTC)).timestamp()


def date_of(epoch_s: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(epoch_s, 0), 2.5e11))


def give_result(span: Span, content: Content) -> int:
    """Sizes what a tool returned, and gives how many of its images had no size that could be read."""
    returned, unread = measure(content, span.purpose == "look" and span.outcome != "failed")
    if returned.hash and not returned.images and "screenshot" in (span.tool or "").lower():
        # It gave the name of a file, which says nothing of the screen.
        returned = Returned(returned.text_bytes)
    receive(span, returned)
    return unread


class Thread:
    """One agent's conversation.

    A wrong stamp shows only beside later ones. So spans are tied to lines, and `join` gives them their times.
    """

    def __init__(self, file: LogFile, agent: str | None, at_s: float) -> None:
        self.file, self.agent = file, agent
        self.spans: list[Span] = []
        self.usages = Usages()
        self.stamps = [at_s]
        self._starts: list[int] = []
        """For each span, the position in `stamps` at which it starts."""
        self._ends: dict[int, int] = {}
        """By the span's identity, the position at which it ends, if that is later."""
        self._running: dict[str, Span] = {}
        self._started: set[str] = set()
        self._unasked = 0

    def advance(self, at_s: float) -> None:
        self.stamps.append(at_s)

    def spend(self, kind: Kind, until_s: float, purpose: str | None = None) -> Span:
        span = Span(0, 0, kind, 0.0, 0.0, "inferred", None, purpose)
        self.spans.append(span)
        self._starts.append(len(self.stamps) - 1)
        self.extend(span, until_s)
        return span

    def extend(self, span: Span, until_s: float) -> None:
        self._ends[id(span)] = len(self.stamps)
        self.stamps.append(until_s)

    def prompted(self, at_s: float) -> None:
        """A child is prompted by its parent, so its waiting is nobody's time."""
        if self.agent is None:
            self.spend("human", at_s)
        else:
            self.advance(at_s)

    def start_tool(self, call_id: str, name: str, arguments: Raw | bytes) -> None:
        if call_id not in self._running:
            span = self._running[call_id] = tool_span(name, arguments)
            span.outcome = "unanswered"
            self._started.add(call_id)
            self.spans.append(span)
            self._starts.append(len(self.stamps) - 1)

    def skip_tool(self, call_id: str) -> None:
        """It is part of a copy of history, so its result is expected."""
        self._started.add(call_id)

    def end_tool(self, call_id: str, at_s: float, content: Content, failed: bool = False) -> None:
        span = self._running.pop(call_id, None)
        if span is None:
            self._unasked += call_id not in self._started
            self.advance(at_s)
            return
        self.extend(span, at_s)
        span.outcome = "failed" if failed else None
        if unread := give_result(span, content):
            self.file.leave_out("image{s} of unreadable size {is|are} not counted among the screenshots", unread)

    def forget(self, at_s: float) -> None:
        """All so far was a copy of history that is counted elsewhere."""
        for each in (self.spans, self.usages, self._starts, self._ends, self._running):
            each.clear()
        self.stamps = [at_s]

    def check_tools(self, lost: bool = True) -> None:
        self.file.leave_out(MISSING, self._unasked, lost=lost)
        unanswered = "tool call{s} {has|have} no result, so the log may be cut short"
        self.file.leave_out(unanswered, len(self._running), lost=lost)

    def first_and_last_s(self) -> tuple[float, float]:
        """Also mends the stamps."""
        self.stamps, jumps = steady(self.stamps)
        self.file.leave_out("jump{s} back of the clock taken out, so the time around {it|them} is uncertain", jumps)
        return self.stamps[self._starts[0] if self.spans else -1], self.stamps[-1]

    def place(self, zero_s: float, agent: str | None) -> None:
        # Whole microseconds, as seconds since 1970 carry noise in the digits below them.
        micros, end_of = [((at_s - zero_s) * 1e6 + 0.5) // 1 for at_s in self.stamps], self._ends.get
        for span, start in zip(self.spans, self._starts, strict=True):
            span.start_s = micros[start] / 1e6
            span.duration_s = (micros[end_of(id(span), start)] - micros[start]) / 1e6
            span.agent = agent


def join(threads: Sequence[Thread]) -> Logged:
    """One episode, on a clock that starts with it. The first thread is the main one, whatever its name."""
    threads = [thread for thread in threads if thread.spans] or threads[:1]
    firsts, lasts = zip(*(thread.first_and_last_s() for thread in threads), strict=True)
    zero_s = min(firsts)
    logged = Logged(threads[0].file.path, date_of(zero_s), [], round(max(lasts) - zero_s, 6))
    logged.other_paths = tuple(thread.file.path for thread in threads[1:])
    steps = (span for span in reversed(threads[0].spans) if span.kind == "model" or span.tool)
    logged.open_ended = any(span.tool for span in islice(steps, 1))
    for number, thread in enumerate(threads):
        thread.check_tools()
        thread.place(zero_s, (thread.agent or f"thread {number + 1}") if number else None)
        logged.spans += thread.spans
        logged.usages.update(thread.usages)
    return logged


def share_time(spans: Sequence[Span], agent_s: float, device_s: float) -> None:
    """Even shares of the model's time and of the tools', end to end, for a log that times neither one by one."""
    calls = [span for span in spans if span.kind == "model"]
    tools = [span for span in spans if span.tool is not None and span.kind != "human"]
    for group, total_s in ((calls, agent_s), (tools, device_s)):
        for span in group:
            span.duration_s = total_s / len(group)
    now_s = 0.0
    for span in spans:
        span.start_s, span.basis = now_s, "apportioned"
        now_s += span.duration_s
