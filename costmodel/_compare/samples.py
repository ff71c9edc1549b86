"""Episodes as the independent samples that a comparison rests on, with their figures from the table of episodes.

An agent's episode is one sample. The episodes of one launch of a driver share its luck, such as its place in memory and
what else the machine was doing, so together they are one sample. Counting them apart would make every interval too
narrow.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from costmodel._models.rates import Buckets
from costmodel._trace.episodes import EpisodeTable, episode_table
from costmodel._trace.records import DEVICE_KINDS, Episode, Span, Variant

MEASURES = {"time": "time_s", "cost": "cost_usd", "calls": "model_calls", "device": "device_s"}
_NOT_TOOLS = {"agent_s": "model", "human_s": "human", "other_s": "other"}


class SpentOn(NamedTuple):
    """Something that seconds or dollars went on."""

    of: str
    """`time` or `cost`."""
    kind: str
    """`tool`, `bucket`, or the kind of span."""
    name: str


class Place(NamedTuple):
    """Where in a task a driver is called."""

    kind: str
    step: int


class Timing(NamedTuple):
    """The calls at one place, as means over a sample's episodes."""

    total_s: float
    calls: float
    tools: frozenset[str]


@dataclass(frozen=True)
class Sample:
    figures: dict[str, float]
    """By measure. One that is unknown, or only a lower bound, has no key."""
    failed: bool = False
    cut_off: bool = False
    """Some of what it did is missing, so it has no figures, and counts as failed."""
    task: str | None = None
    file: str = ""
    """The name of its log or run file."""
    pair: object = None
    """The same for two samples that were timed as a pair."""
    episode: int = 0
    """The number of its first episode."""
    open_ended: bool = False
    """Its log stops as one that was cut short would."""
    parts: dict[SpentOn, float] = field(default_factory=dict)
    timings: dict[Place, Timing] = field(default_factory=dict)


def samples_of(variant: Variant, episodes: Sequence[Episode], file_of: Callable[[Episode], str]) -> list[Sample]:
    table, of_a_driver = episode_table(variant, episodes), variant.origin not in ("log", "agent recording")
    whole = {measure: table.whole(key).tolist() for measure, key in MEASURES.items()}
    launches: dict[int | None, list[int]] = defaultdict(list)
    for row, episode in enumerate(episodes):
        launches[episode.start.launch if of_a_driver else row].append(row)
    samples = []
    for rows in launches.values():
        own, parts = [episodes[row] for row in rows], defaultdict[SpentOn, float](float)
        cut_off = any(episode.cut_off or _skipped_steps(episode, variant) for episode in own)
        means = {measure: fmean(values[row] for row in rows) for measure, values in whole.items() if not cut_off}
        figures = {measure: mean for measure, mean in means.items() if not math.isnan(mean)}
        if of_a_driver and not cut_off:
            # Steps, not looks: of two drivers that both look too soon, the faster fits more looks into the same delay.
            figures["stale_looks"] = fmean(len({s.step for s in each.spans if s.outcome == "stale"}) for each in own)
            figures["forced_looks"] = fmean(len({s.step for s in each.spans if _lost_target(s)}) for each in own)
        for row in rows:
            for part, amount in _parts(episodes[row], variant, table, row):
                parts[part] += amount / len(rows)
        samples.append(
            Sample(
                figures,
                failed=cut_off or any(episode.failed for episode in own),
                cut_off=cut_off,
                task=variant.task,
                file=file_of(own[0]),
                pair=own[0].start.pair,
                episode=own[0].start.episode,
                open_ended=any(episode.named("open_ended") for episode in own),
                parts=dict(parts),
                timings=_timings(own) if of_a_driver else {},
            )
        )
    return samples


def _skipped_steps(episode: Episode, variant: Variant) -> bool:
    """Whether a replay claims to have passed with fewer actions than its task has."""
    acted = {span.step for span in episode.spans if span.kind == "act"}
    return variant.origin == "replay" and not episode.failed and len(acted) < len(variant.steps)


def _lost_target(span: Span) -> bool:
    """A refusal that carries the fresh state needs no look, but costs a model call all the same."""
    return span.purpose == "forced_look" or span.outcome == "expired"


def _timings(episodes: Sequence[Episode]) -> dict[Place, Timing]:
    total_s, counts, tools = defaultdict[Place, float](float), Counter[Place](), defaultdict[Place, set[str]](set)
    for span in (span for episode in episodes for span in episode.spans if span.kind in DEVICE_KINDS):
        place = Place(span.kind, span.step)
        total_s[place] += span.duration_s
        # A wait's baseline, and an act that had to be sent again, are part of the cost of one call.
        counts[place] += span.purpose != "baseline" and span.outcome != "expired"
        tools[place].add(span.tool or span.kind)
    count = len(episodes)
    return {place: Timing(total_s[place] / count, counts[place] / count, frozenset(tools[place])) for place in tools}


def _parts(episode: Episode, variant: Variant, table: EpisodeTable, row: int) -> Iterator[tuple[SpentOn, float]]:
    """Tools that overlap share the device time in proportion, so the parts add up to the whole."""
    totals = {key: float(table[key][row]) for key in ("time_s", "device_s", *_NOT_TOOLS)}
    if not math.isnan(totals["time_s"]):
        for key, kind in _NOT_TOOLS.items():
            if not math.isnan(totals[key]):
                yield SpentOn("time", kind, kind), totals[key]
        tools = [span for span in episode.spans if span.kind in DEVICE_KINDS and span.duration_s]
        if tools and not math.isnan(totals["device_s"]):
            scale = totals["device_s"] / sum(span.duration_s for span in tools)
            for span in tools:
                name = "all tools" if span.basis == "apportioned" else span.tool or span.kind
                yield SpentOn("time", "tool", name), span.duration_s * scale
    for span in episode.spans:
        if span.tokens and (rates := span.rates or variant.rates):
            for bucket, usd in zip(Buckets._fields, rates.usd_by_bucket(span.tokens.buckets()), strict=True):
                yield SpentOn("cost", "bucket", bucket), float(usd)
        if span.fees_usd:
            yield SpentOn("cost", "bucket", "fees"), span.fees_usd
