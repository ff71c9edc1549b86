"""Reducing each launch of a driver to one sample.

The steps of one launch share its luck: its place in memory, and what else the machine was doing. Counting them as
independent would make every interval too narrow.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from costmodel._trace.records import DEVICE_KINDS, Episode, Header, Span, Variant
from costmodel._trace.totals import split_time


class Place(NamedTuple):
    kind: str
    step: int


class Timing(NamedTuple):
    """Means over the episodes of one launch."""

    total_s: float
    calls: float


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
    timings: dict[Place, Timing]


@dataclass(frozen=True)
class Side:
    """The baseline, or the candidate."""

    variant: Variant
    samples: list[Sample]
    headers: list[Header]
    tools: dict[Place, frozenset[str]]


def side_of(variant: Variant, runs: Sequence[tuple[Header | None, Sequence[Episode]]]) -> Side:
    launches: dict[tuple[int, int | None], list[Episode]] = defaultdict(list)
    tools: dict[Place, frozenset[str]] = defaultdict(frozenset)
    for number, (_, episodes) in enumerate(runs):
        for episode in episodes:
            launches[number, episode.start.launch].append(episode)
            for span in episode.spans:
                if span.kind in DEVICE_KINDS and not episode.failed:
                    tools[Place(span.kind, span.step)] |= {span.tool or span.kind}
    headers = [header for header, _ in runs if header]
    return Side(variant, [_sample(episodes) for episodes in launches.values()], headers, dict(tools))


def _mean(values: Iterable[float]) -> float | None:
    return fmean(listed) if (listed := list(values)) else None


def _lost_target(span: Span) -> bool:
    """A refusal that carries the fresh state needs no look, but costs a model call all the same."""
    return span.purpose == "forced_look" or span.outcome == "expired"


def _sample(episodes: Sequence[Episode]) -> Sample:
    done = [episode for episode in episodes if not episode.failed]
    total_s: dict[Place, float] = defaultdict(float)
    counts = Counter[Place]()
    for span in (span for episode in done for span in episode.spans if span.kind in DEVICE_KINDS):
        place = Place(span.kind, span.step)
        total_s[place] += span.duration_s
        # A wait's baseline, and an act that had to be sent again, are part of the cost of one call.
        counts[place] += span.purpose != "baseline" and span.outcome != "expired"
    return Sample(
        pair=episodes[0].start.pair,
        first_episode=episodes[0].start.episode,
        failures=1 - len(done) / len(episodes),
        device_s=_mean(split_time(episode.spans, episode.wall_s)["device_s"] for episode in done) or None,
        # Steps, not looks: of two drivers that both look too soon, the faster fits more looks into the same delay.
        stale_steps=_mean(len({s.step for s in each.spans if s.outcome == "stale"}) for each in done),
        forced_steps=_mean(len({s.step for s in each.spans if _lost_target(s)}) for each in done),
        timings={place: Timing(total_s[place] / len(done), count / len(done)) for place, count in counts.items()},
    )
