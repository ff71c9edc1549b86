"""Episodes along their clocks and along their calls, cut down to what a chart can show."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from costmodel._inputs.arrays import Floats
from costmodel._models.cache import Prompts
from costmodel._models.rates import Rates
from costmodel._profile.context_costs import CostParts, owner_of
from costmodel._profile.steps import app_ready_s, by_step, policy_waits
from costmodel._trace.conversations import conversations_of
from costmodel._trace.records import Episode, Span, Trace, Variant
from costmodel._trace.rounds import Bills, Rounds
from costmodel._waits.reaction import TIE_S

MOST_SPANS = 600
COLUMNS = 150
MOST_POINTS = 200
MOST_ROWS = 24
_MOST_PROMPTS = 60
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


def _shares(spans: Sequence[Span], edges: Floats) -> list[Share]:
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


def _covered_s(spans: Sequence[Span], until_s: Floats) -> Floats:
    """The time that some span covers, up to each moment."""
    starts, ends = np.array(sorted((span.start_s, span.end_s) for span in spans)).T
    ends = np.maximum.accumulate(ends)
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    after = np.cumsum(ends - starts)
    moments, covered = np.column_stack([starts, ends]), np.column_stack([after - (ends - starts), after])
    found: Floats = np.interp(until_s, moments.ravel(), covered.ravel())
    return found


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


class Composition(NamedTuple):
    """What one call's prompt was made of."""

    call: int
    tokens: dict[str, float]
    """By owner, as in `CostParts`."""
    read: float
    """How many came from the cache."""


def compositions(variant: Variant, episode: Episode) -> list[Composition]:
    """Of the main agent's calls, evenly thinned if there are many."""
    rounds = Rounds(variant, [episode])
    main = next((each for each in conversations_of(rounds) if rounds.is_main[each.rounds[0]]), None)
    if main is None:
        return []
    prompts, found = Prompts(main.parts, len(main.rounds)), []
    shown = set(np.linspace(0, len(main.rounds) - 1, _MOST_PROMPTS).round().astype(int).tolist())
    for call, (round, _) in enumerate(zip(main.rounds, prompts, strict=True)):
        if call in shown and rounds.bills.counted[round]:
            tokens = dict.fromkeys(CostParts.__struct_fields__, 0.0)
            for part in prompts.parts:
                tokens[owner_of(part)] += part.tokens
            found.append(Composition(call + 1, tokens, float(rounds.bills.tokens.cache_read[round])))
    return found


class Draw(NamedTuple):
    """One step, many times over. The times count from the end of the act."""

    step: int
    label: str | None
    own_s: Floats
    ends_s: Floats
    ready_s: Floats


class Race(NamedTuple):
    """When the app is ready after an action, against when the wait ends. Both count from the act's end."""

    variant: str
    step: str | None
    """None for all of the variant's steps together."""
    own_s: float
    """The median of the driver's own wait."""
    ends_s: list[float]
    """The 5th, 50th and 95th percentiles."""
    ready_s: list[float]
    early_share: float
    """Of the waits, those that ended before the app was ready."""


def measured_races(trace: Trace) -> list[Race]:
    """Only for the steps at which the app logged when it was ready."""
    draws = {}
    for name, variant in trace.variants.items():
        seen = defaultdict(list)
        for episode in trace.episodes_of(name):
            logged = app_ready_s(episode)
            steps = by_step(episode) if logged else {}
            for step, ready_s in logged.items():
                if acts := [span for span in steps[step] if span.kind == "act"]:
                    end_s = max(span.end_s for span in [acts[-1], *policy_waits(steps[step])])
                    seen[step].append((0, end_s - acts[-1].end_s, max(0, ready_s - acts[-1].end_s)))
        labels = dict(enumerate(variant.steps, 1))
        draws[name] = [Draw(step, labels.get(step), *np.array(seen[step]).T) for step in sorted(seen)]
    return races_of(draws)


def races_of(draws: dict[str, list[Draw]]) -> list[Race]:
    """Nothing if the app is always ready at once. A row for each step, where that stays readable."""
    every = [draw for own in draws.values() for draw in own]
    if not any(draw.ready_s.any() for draw in every):
        return []
    if len(every) > MOST_ROWS or all(len(own) < 2 for own in draws.values()):
        return [_race(name, None, own) for name, own in draws.items() if own]
    return [
        _race(name, f"{draw.step}. {draw.label}" if draw.label else f"step {draw.step}", [draw])
        for name, own in draws.items()
        for draw in own
    ]


def _race(variant: str, step: str | None, draws: Sequence[Draw]) -> Race:
    own_s, ends_s, ready_s = np.hstack([[draw.own_s, draw.ends_s, draw.ready_s] for draw in draws])

    def middle(values: Floats) -> list[float]:
        return [float(each) for each in np.percentile(values, (5, 50, 95))]

    early = float(np.mean(ends_s + TIE_S < ready_s))
    return Race(variant, step, float(np.median(own_s)), middle(ends_s), middle(ready_s), early)
