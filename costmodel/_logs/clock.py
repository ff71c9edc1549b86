"""Clocks that jump: a stamp that is far out, a clock that was set back, and a computer that slept."""

from bisect import bisect_right
from itertools import accumulate, pairwise
from operator import sub
from statistics import median

from costmodel._logs.base import Logged, Omissions
from costmodel._trace.records import Span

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
