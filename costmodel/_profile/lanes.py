"""One episode along its clock and along its calls, cut down to what a chart can show."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from costmodel._models.rates import Rates
from costmodel._profile.rounds import Bills
from costmodel._trace.records import Episode, Span, Variant

MOST_SPANS = 600
COLUMNS = 150
MOST_POINTS = 200
LANES = {"model": "agent", "act": "device", "wait": "device", "observe": "device", "human": "human", "other": "other"}


class Share(NamedTuple):
    """One kind's share of a stretch of time, stacked in its lane from `low` to `high`, of 1."""

    kind: str
    start_s: float
    end_s: float
    low: float
    high: float
    share: float


class Lanes(NamedTuple):
    variant: Variant
    episode: Episode
    spans: list[Span]
    """Empty if there are too many to tell apart. `shares` then stands in."""
    shares: list[Share]
    stale: list[tuple[float, int]]
    """When, and how many stale looks."""


def lanes_of(variant: Variant, episode: Episode, steps: tuple[int, int] | None = None) -> Lanes:
    """A log that times only the whole run has nothing to place."""
    first, last = steps or (-math.inf, math.inf)
    spans = [span for span in episode.spans if span.basis != "apportioned" and first <= span.step <= last]
    stale_s = [span.start_s for span in spans if span.outcome == "stale"]
    if len(spans) <= MOST_SPANS:
        return Lanes(variant, episode, spans, [], [(at_s, 1) for at_s in stale_s])
    edges = np.linspace(min(span.start_s for span in spans), max(span.end_s for span in spans), COLUMNS + 1)
    counts, _ = np.histogram(stale_s, edges)
    middles = (edges[:-1] + edges[1:]) / 2
    stale = [(at_s, count) for at_s, count in zip(middles.tolist(), counts.tolist(), strict=True) if count]
    return Lanes(variant, episode, [], _shares(spans, edges), stale)


def _shares(spans: Sequence[Span], edges: Any) -> list[Share]:
    """Where spans of one lane overlap, the time goes to the first kind, as it does in the totals."""
    shares = []
    for lane in dict.fromkeys(LANES.values()):
        stacked: list[Span] = []
        low = np.zeros(COLUMNS)
        for kind in (kind for kind, own in LANES.items() if own == lane):
            if added := [span for span in spans if span.kind == kind and span.duration_s]:
                stacked += added
                high = np.diff(_covered_s(stacked, edges)) / np.diff(edges)
                columns = np.column_stack([edges[:-1], edges[1:], low, high, high - low])
                shares += [Share(kind, *column) for column in columns[high - low > 1e-6].tolist()]
                low = high
    return shares


def _covered_s(spans: Sequence[Span], until_s: Any) -> Any:
    """The time that some span covers, up to each moment."""
    starts, ends = np.array(sorted((span.start_s, span.end_s) for span in spans)).T
    ends = np.maximum.accumulate(ends)
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    after = np.cumsum(ends - starts)
    moments, covered = np.column_stack([starts, ends]), np.column_stack([after - (ends - starts), after])
    return np.interp(until_s, moments.ravel(), covered.ravel())


class Turn(NamedTuple):
    call: int
    cost_usd: float
    so_far_usd: float
    prompt_tokens: float


def cost_by_call(episode: Episode, rates: Rates | None) -> list[Turn]:
    """Evenly thinned if there are many. Empty if no call has a price."""
    calls = sorted((span for span in episode.spans if span.kind == "model"), key=lambda span: span.start_s)
    if not calls or "cost_usd" in episode.start.unknown or not (bills := Bills(calls, rates)).priced.any():
        return []
    so_far = np.cumsum(bills.usd)
    priced = np.flatnonzero(bills.priced)
    kept = priced[np.unique(np.linspace(0, len(priced) - 1, MOST_POINTS).round().astype(int))].tolist()
    return [Turn(at + 1, float(bills.usd[at]), float(so_far[at]), float(bills.prompt[at])) for at in kept]
