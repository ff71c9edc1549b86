"""A variant's time and cost as the parts that they add up from, and as a spread between episodes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec import structs

from costmodel._inputs.arrays import Flags
from costmodel._models.rates import Buckets, Rates
from costmodel._profile.profiling import ProfiledVariant
from costmodel._trace.episodes import TIME_KEYS, Totals
from costmodel._trace.records import DEVICE_KINDS
from costmodel._trace.summary import Summary

MOST_EPISODES_SHOWN = 30
_ROUNDING = 1e-6


class Slice(NamedTuple):
    kind: str
    start: float
    end: float
    amount: float
    share: float


class Stack(NamedTuple):
    total: float | None
    parts: list[Slice]


def _stacked(total: float | None, amounts: Mapping[str, float | None], rest: str) -> Stack:
    """What the amounts leave of the total is of the kind `rest`."""
    if not total:
        return Stack(total, [])
    known = {kind: amount for kind, amount in amounts.items() if amount}
    left = total - sum(known.values())
    if left < -_ROUNDING * total:
        # Logs differ in what they hold, so these are means over other episodes than the total's.
        known, left = {}, total
    parts, start = [], 0.0
    for kind, amount in (known | {rest: left}).items():
        if amount > _ROUNDING * total:
            parts.append(Slice(kind, start, start + amount, amount, amount / total))
            start += amount
    return Stack(total, parts)


def time_parts(variant: Summary) -> Stack:
    device: dict[str, float | None] = {kind: getattr(variant, TIME_KEYS[kind]) for kind in DEVICE_KINDS}
    if None in device.values():
        device = {"device": variant.device_s}
    return _stacked(
        variant.time_s,
        {"model": variant.agent_s, **device, "human": variant.human_s, "other": variant.other_s},
        "unknown",
    )


def billed_parts(variant: ProfiledVariant) -> Stack:
    """Of a profile, whose breakdown has priced every call."""
    buckets = variant.breakdown.by_bucket or [] if variant.breakdown else []
    return _stacked(variant.cost_usd, {row.bucket: row.cost_usd for row in buckets}, "unknown")


def owned_parts(variant: ProfiledVariant) -> Stack:
    return _stacked(variant.cost_usd, structs.asdict(variant.cost_parts) if variant.cost_parts else {}, "unknown")


def priced_parts(variant: Summary, rates: Rates | None) -> Stack:
    """Of a prediction. It keeps no single calls, so what dearer tiers add is a part of its own."""
    if rates is None or variant.cost_usd is None:
        return Stack(None, [])
    tokens, long = variant.tokens, variant.cache_write_1h_tokens or 0
    buckets = Buckets(tokens.input, (tokens.cache_write or 0) - long, long, tokens.cache_read, tokens.output)
    return _stacked(variant.cost_usd, rates.untiered().usd_by_bucket(buckets)._asdict(), "tiers")


class Percentiles(NamedTuple):
    size: int
    mean: float
    percentiles: dict[int, float]
    episodes: list[float]
    """Each one's figure, if there are few."""


def _usable(totals: Totals, key: str) -> Flags:
    usable: Flags = (totals["failed"] == 0) & np.isfinite(totals[key])
    return usable


def spread_of(totals: Totals, key: str) -> Percentiles | None:
    """Over the episodes that did not fail."""
    values = totals[key][_usable(totals, key)]
    if not len(values):
        return None
    ranks = (5, 25, 50, 75, 95)
    percentiles = dict(zip(ranks, np.percentile(values, ranks).tolist(), strict=True))
    few = values.tolist() if len(values) <= MOST_EPISODES_SHOWN else []
    return Percentiles(len(values), float(values.mean()), percentiles, few)


def varies(totals: Totals, key: str) -> bool:
    values = totals[key][_usable(totals, key)]
    return bool(len(values) and np.ptp(values) > _ROUNDING * values.max())


def median_episode(totals: Totals, key: str) -> int:
    """Its position, among those that did not fail. The first, if none can be ranked."""
    positions = np.flatnonzero(_usable(totals, key))
    ranked = positions[np.argsort(totals[key][positions], kind="stable")]
    return int(ranked[(len(ranked) - 1) // 2]) if len(ranked) else 0
