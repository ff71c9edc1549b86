"""A trace's whole profile: each variant's figures with their breakdown and advice, and each span's share of it."""

from typing import Any

import numpy as np

from costmodel._models.listing import Listing
from costmodel._profile.breakdown import breakdown
from costmodel._profile.context_costs import CAUSES, Costs
from costmodel._profile.rounds import Rounds
from costmodel._profile.run_summary import span_rows, summarize_trace
from costmodel._trace.records import Trace
from costmodel._trace.summary import figure
from costmodel._whatif.changes import advise

_SPAN_COSTS = ("result_tokens", "lifetime_usd", "unchanged", "cache_lost_tokens", "cache_loss_usd", "cache_loss_cause")


def profile_trace(trace: Trace, other_model: Listing | None = None) -> list[dict[str, Any]]:
    """Where every episode failed, the breakdown is of those, as they are all there is to learn from."""
    profiles = summarize_trace(trace)
    for figures, variant in zip(profiles, trace.variants.values(), strict=True):
        episodes = trace.episodes_of(variant.name)
        passed = [episode for episode in episodes if not episode.failed]
        figures |= {"breakdown": None, "advice": []}
        if episodes:
            costs = Costs.of(Rounds(variant, passed or episodes))
            figures["breakdown"] = {"of_failed": not passed, **breakdown(costs)}
            # A run is compared at the prices of its own day, so that its profile never changes.
            when = trace.header.date if trace.header and not variant.log_formats else None
            figures["advice"] = advise(costs, other_model, when) if passed else []
    return profiles


def costed_span_rows(trace: Trace) -> list[dict[str, Any]]:
    added: dict[int, dict[str, Any]] = {}
    for name, variant in trace.variants.items():
        rounds, losses, results, looks, _ = Costs.of(Rounds(variant, trace.episodes_of(name)))
        for call in np.flatnonzero(losses.known):
            added[id(rounds.calls[call])] = {
                "cache_lost_tokens": figure(abs(losses.tokens[call])),
                "cache_loss_usd": figure(losses.usd[call]) if rounds.bills.priced[call] else None,
                "cache_loss_cause": CAUSES[losses.cause[call]] if losses.tokens[call] else None,
            }
        priced, usd = rounds.per_result(rounds.bills.priced) & results.sized, results.usd
        for position, span in enumerate(rounds.tools):
            added[id(span)] = {
                "result_tokens": round(results.tokens[position]) if results.sized[position] else None,
                "lifetime_usd": figure(usd[position]) if priced[position] else None,
                "unchanged": bool(looks.unchanged[position]) if looks.compared[position] else None,
            }
    spans = ((span, episode.start.source) for episode in trace.episodes.values() for span in episode.spans)
    blank = dict.fromkeys(_SPAN_COSTS)
    return [
        row | blank | added.get(id(span), {}) | {"source": source}
        for (span, source), row in zip(spans, span_rows(trace), strict=True)
    ]
