"""The table of episodes: what each one took and cost, and whether each figure is whole, a lower bound or unknown.

Profiles, budgets, comparisons and scores all read this table. A bulk simulation yields its columns directly.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple

from costmodel._inputs.arrays import Flags, Floats
from costmodel._models.rates import Buckets, Rates
from costmodel._trace.records import DEVICE_KINDS, Episode, Kind, Span, Tokens, Variant

Totals = dict[str, Any]
"""For each key, an array with a value for each episode. NaN is unknown."""

TIMES = ("time_s", "agent_s", "device_s", "act_s", "wait_s", "observe_s", "human_s", "other_s")
COUNTS = ("model_calls", "actions", "stale_looks", "forced_looks")
TOKENS = tuple(f"{bucket}_tokens" for bucket in Buckets._fields)
KEYS = ("failed", *TIMES, *COUNTS, *TOKENS, "cost_usd")
NOT_ACTIONS = ("delegate", "bookkeeping")
"""The purposes of tool calls that do nothing to the world."""

TIME_KEYS: dict[Kind, str] = {
    "model": "agent_s",
    "act": "act_s",
    "wait": "wait_s",
    "observe": "observe_s",
    "human": "human_s",
    "other": "other_s",
}
# Where spans overlap, the time goes to the first of these.
PRECEDENCE: tuple[Kind, ...] = ("human", "model", *DEVICE_KINDS)


def _covered_s(intervals: list[tuple[float, float]], until_s: float) -> float:
    covered = reached = 0.0
    for start, end in intervals:
        if end > until_s:
            end = until_s
        if end > reached and end > start:
            covered += end - (start if start > reached else reached)
            reached = end
    return covered


def split_time(spans: Sequence[Span], wall_s: float) -> dict[str, float]:
    """Wall time by kind. What no span covers is `other`, so the parts add up to the whole."""
    if math.isnan(wall_s):
        return dict.fromkeys(TIMES, math.nan)
    parts, before = {TIME_KEYS[kind]: 0.0 for kind in PRECEDENCE}, 0.0
    counted: list[tuple[float, float]] = []
    by_kind: dict[Kind, list[tuple[float, float]]] = {kind: [] for kind in TIME_KEYS}
    for span in spans:
        by_kind[span.kind].append((span.start_s, span.start_s + span.duration_s))
    for kind in PRECEDENCE:
        if added := by_kind[kind]:
            counted = sorted(counted + added)
            covered = _covered_s(counted, wall_s)
            parts[TIME_KEYS[kind]], before = max(0.0, covered - before), covered
    device_s = parts["act_s"] + parts["wait_s"] + parts["observe_s"]
    # A nanosecond left over is the rounding of a long sum, not time.
    other_s = wall_s - before if wall_s - before > 1e-9 else 0.0
    return {"time_s": wall_s, **parts, "device_s": device_s, "other_s": other_s}


def token_table(tokens: Sequence[Tokens]) -> Floats:
    """A row for each call and a column for each bucket."""
    flat = np.fromiter(chain.from_iterable(map(astuple, tokens)), float, len(tokens) * len(TOKENS))
    return flat.reshape(-1, len(TOKENS))


def _bill(spans: Sequence[Span], rates: Rates | None, calls: int) -> dict[str, float]:
    """What is known of the tokens and dollars. A reader warns of the calls that have no count or no price."""
    groups: dict[int, tuple[Rates | None, list[Tokens]]] = {}
    for span in spans:
        if span.tokens:
            if (key := id(span.rates)) not in groups:
                groups[key] = span.rates or rates, []
            groups[key][1].append(span.tokens)
    if not groups:
        nothing = math.nan if calls else 0.0
        return dict.fromkeys(TOKENS, nothing) | {"cost_usd": nothing if rates else math.nan}
    tables = [(own, token_table(tokens)) for own, tokens in groups.values()]
    costs = [float(np.sum(own.usd(Buckets(*table.T)))) for own, table in tables if own]
    sums: Any = sum(table.sum(axis=0) for _, table in tables)
    cost_usd = sum(costs) + sum([span.fees_usd for span in spans]) if costs else math.nan
    return dict(zip(TOKENS, sums.tolist(), strict=True)) | {"cost_usd": cost_usd}


def count_spans(spans: Sequence[Span], rates: Rates | None) -> dict[str, float]:
    """The calls, looks, tokens and dollars of some spans."""
    calls = len([span for span in spans if span.kind == "model"])
    looks = [span for span in spans if span.kind == "observe"]
    return {
        "model_calls": calls,
        "actions": sum([span.batch for span in spans if span.kind == "act" and span.purpose not in NOT_ACTIONS]),
        "stale_looks": sum(span.outcome == "stale" for span in looks),
        "forced_looks": sum(span.purpose == "forced_look" for span in looks),
        **_bill(spans, rates, calls),
    }


def _bill_is_partial(episode: Episode, rates: Rates | None) -> bool:
    """Whether the vendor may have billed for something that has no count or no price here."""
    each_call_counted = "model_calls" not in episode.start.unknown
    for span in episode.spans:
        if span.tokens:
            if span.unpriced or (not (span.rates or rates) and span.tokens.total):
                return True
        elif span.kind == "model" and each_call_counted and span.outcome != "failed" and span.purpose != "gap":
            return True
        if span.outcome == "cancelled" and span.model:
            return True
    return False


class Bounded(NamedTuple):
    """A figure over several episodes."""

    value: float | None
    """None if no episode shows it."""
    at_least: bool = False
    """Some of what was spent is missing from it."""


def bounded(values: Floats, floors: Flags, statistic: Callable[[Floats], object] = np.mean) -> Bounded:
    """A mean, a total or a percentile. An episode that lacks the figure adds nothing, which makes it a lower bound."""
    unknown = np.isnan(values)
    if unknown.all():
        return Bounded(None)
    return Bounded(figure(statistic(np.where(unknown, 0, values))), bool(unknown.any() or floors.any()))


def figure(value: Any) -> int | float | None:
    """A number for JSON: null if unknown, and without the noise of binary fractions."""
    if value is None or not math.isfinite(value):
        return None
    number = round(float(f"{value:.12g}"), 12)
    return int(number) if number.is_integer() else number


@dataclass(frozen=True)
class EpisodeTable:
    """A row for each episode. Make one with `episode_table`, or from a simulation's totals."""

    columns: Totals
    floors: Mapping[str, Flags] = field(default_factory=dict)
    """For each column, the episodes whose figure is only a lower bound."""

    def __len__(self) -> int:
        return len(self.columns["failed"])

    def __getitem__(self, key: str) -> Floats:
        values: Floats = self.columns[key]
        return values

    @property
    def failed(self) -> Flags:
        return self["failed"] > 0

    def is_floor(self, key: str) -> Flags:
        return self.floors.get(key, np.zeros(len(self), dtype=bool))

    def whole(self, key: str) -> Floats:
        """The column, with NaN in place of each lower bound."""
        return np.where(self.is_floor(key), np.nan, self[key])

    def over_all(self, key: str, statistic: Callable[[Floats], object] = np.mean) -> Bounded:
        return bounded(self[key], self.is_floor(key), statistic)

    def where(self, rows: Flags) -> "EpisodeTable":
        if rows.all():
            return self
        columns = {key: values[rows] for key, values in self.columns.items()}
        return EpisodeTable(columns, {key: flags[rows] for key, flags in self.floors.items()})

    def passed(self) -> "EpisodeTable":
        return self.where(~self.failed)


def episode_table(variant: Variant, episodes: Sequence[Episode]) -> EpisodeTable:
    """The one reduction of episodes to their figures."""
    # Only a script knows what a look should have shown.
    unscripted = ("stale_looks", "forced_looks") if variant.origin in ("driver recording", "agent recording") else ()
    rows = [
        {"failed": episode.failed}
        | split_time(episode.spans, episode.wall_s)
        | count_spans(episode.spans, variant.rates)
        | dict.fromkeys((*episode.start.unknown, *unscripted), math.nan)
        for episode in episodes
    ]
    cut_off = np.array([episode.cut_off for episode in episodes], dtype=bool)
    partial_bills = np.array([_bill_is_partial(episode, variant.rates) for episode in episodes], dtype=bool)
    return EpisodeTable(
        {key: np.array([row[key] for row in rows], dtype=float) for key in KEYS},
        dict.fromkeys(KEYS[1:], cut_off) | {"cost_usd": cut_off | partial_bills},
    )
