"""Reducing each launch of a driver to one sample.

The steps of one launch share its luck: its place in memory, and what else the machine was doing. Counting them as
independent would make every interval too narrow.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from costmodel._trace.records import Episode, Header, Variant
from costmodel._trace.totals import split_time

DEVICE_KINDS = ("act", "wait", "observe")


class Call(NamedTuple):
    kind: str
    tool: str


class Timing(NamedTuple):
    """Means over the episodes of one launch."""

    total_s: float
    count: float


@dataclass(frozen=True)
class Sample:
    """Times and looks are means over the launch's episodes that did not fail, and None if all did."""

    pair: int | None
    first_episode: int
    failures: float
    """The share of its episodes that failed."""
    device_s: float | None
    stale_steps: float | None
    forced_steps: float | None
    calls: dict[Call, Timing]


@dataclass(frozen=True)
class Side:
    """The baseline, or the candidate."""

    variant: Variant
    samples: list[Sample]
    headers: list[Header]
    tools: dict[tuple[str, int], str]
    """The tool behind each kind of span in each step."""


def side_of(variant: Variant, runs: Sequence[tuple[Header | None, Sequence[Episode]]]) -> Side:
    launches: dict[tuple[int, int | None], list[Episode]] = defaultdict(list)
    tools = {}
    for number, (_, episodes) in enumerate(runs):
        for episode in episodes:
            launches[number, episode.start.launch].append(episode)
            tools |= {(span.kind, span.step): span.tool for span in episode.spans if span.tool}
    headers = [header for header, _ in runs if header]
    return Side(variant, [_sample(episodes) for episodes in launches.values()], headers, tools)


def _mean(values: Iterable[float]) -> float | None:
    return fmean(listed) if (listed := list(values)) else None


def _sample(episodes: Sequence[Episode]) -> Sample:
    done = [episode for episode in episodes if not episode.failed]
    total_s: dict[Call, float] = defaultdict(float)
    counts = Counter[Call]()
    for span in (span for episode in done for span in episode.spans if span.kind in DEVICE_KINDS):
        call = Call(span.kind, span.tool or span.kind)
        total_s[call] += span.duration_s
        counts[call] += span.purpose != "baseline"  # which is the first part of a wait
    return Sample(
        pair=episodes[0].start.pair,
        first_episode=episodes[0].start.episode,
        failures=1 - len(done) / len(episodes),
        device_s=_mean(split_time(episode.spans, episode.wall_s)["device_s"] for episode in done) or None,
        # Steps, not looks: of two drivers that both look too soon, the faster fits more looks into the same delay.
        stale_steps=_mean(len({s.step for s in each.spans if s.outcome == "stale"}) for each in done),
        forced_steps=_mean(len({s.step for s in each.spans if s.purpose == "forced_look"}) for each in done),
        calls={call: Timing(total_s[call] / len(done), count / len(done)) for call, count in counts.items() if count},
    )
