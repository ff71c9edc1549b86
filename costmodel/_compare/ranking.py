"""How the variants of one result stand against each other."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from msgspec import Struct

from costmodel._compare.pairing import difference, paired
from costmodel._compare.ratio import NEGLIGIBLE, Finding
from costmodel._compare.samples import samples_of
from costmodel._trace.episodes import figure
from costmodel._trace.records import Trace
from costmodel._trace.summary import Summary

_Summary = TypeVar("_Summary", bound=Summary)


class Leaders(NamedTuple):
    fastest: str | None
    cheapest: str | None
    least_device: str | None


class Lead(Struct):
    """The fastest variant's time over that of the next, as `compare` gives it."""

    over: str
    ratio: float | None
    interval: list[float | None] | None
    change: Finding


def _ratio(value: float | None, reference: float | None) -> float | None:
    return figure(value / reference) if value is not None and reference else None


def add_ratios(variants: Sequence[Summary]) -> None:
    """Gives each variant its time and cost over the first one's. A ratio of lower bounds would be no figure at all."""
    first = variants[0] if variants else None
    for each in variants:
        assert first
        bounded = {*first.lower_bounds, *each.lower_bounds}
        if "time_s" not in bounded:
            each.time_ratio = _ratio(each.time_s, first.time_s)
            each.time_per_success_ratio = _ratio(each.time_per_success_s, first.time_per_success_s)
        if "cost_usd" not in bounded:
            each.cost_ratio = _ratio(each.cost_usd, first.cost_usd)
            each.cost_per_success_ratio = _ratio(each.cost_per_success_usd, first.cost_per_success_usd)
            first_over_this = _ratio(first.cost_usd, each.cost_usd)
            each.first_saves_share = None if first_over_this is None else figure(1 - first_over_this)


def by_speed(variants: Sequence[_Summary]) -> list[_Summary]:
    """Ranked per success, so that a variant cannot lead by failing its slow episodes."""
    timed = [each for each in variants if each.time_per_success_s is not None]
    return sorted(timed, key=lambda each: each.time_per_success_s or 0)


def leaders(variants: Sequence[Summary]) -> Leaders:
    """Of bills that differ negligibly, the faster variant's is the cheapest. One that is a lower bound cannot be."""
    ranked = by_speed(variants)
    billed = [each for each in ranked if each.cost_per_success_usd is not None and "cost_usd" not in each.lower_bounds]
    least_usd = min((each.cost_per_success_usd or 0 for each in billed), default=0)
    cheap = [each for each in billed if (each.cost_per_success_usd or 0) <= least_usd * (1 + NEGLIGIBLE)]
    light = sorted((each for each in ranked if each.device_s is not None), key=lambda each: each.device_s or 0)
    return Leaders(*(own[0].name if own else None for own in (ranked, cheap, light)))


def lead_of(trace: Trace, variants: Sequence[Summary]) -> Lead | None:
    if len(ranked := by_speed(variants)) < 2:
        return None
    first, second = (
        samples_of(trace.variants[each.name], trace.episodes_of(each.name), lambda episode: "") for each in ranked[:2]
    )
    found = difference(paired(second, first)[0], "time")
    if not found.estimate:
        return Lead(ranked[1].name, None, None, "unclear")
    return Lead(ranked[1].name, figure(found.estimate.ratio), [*map(figure, found.estimate.interval)], found.change)
