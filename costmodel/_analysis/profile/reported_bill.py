"""The bill that a log reports, beside the one recomputed from its tokens."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from costmodel._analysis.profile.rounds import Bills
from costmodel._trace.records import Episode
from costmodel._trace.summary import figure, mean


def reported_bill(episodes: Sequence[Episode]) -> dict[str, Any] | None:
    """Over the episodes that report one."""
    reported, recomputed, causes = [], [], Counter[str]()
    for episode in episodes:
        for event in episode.named("reported_cost"):
            bills = Bills([span for span in episode.spans if span.tokens], None)
            reported.append(event.detail["usd"])
            recomputed.append(bills.usd.sum() + bills.fees.sum() if bills.priced.any() else math.nan)
            causes.update(_causes(bills, event.detail))
    if not reported:
        return None
    return {
        "episodes": len(reported),
        "reported_usd": mean(reported),
        "recomputed_usd": mean(recomputed),
        "gap_usd": figure(round((sum(recomputed) - sum(reported)) / len(reported), 9)),
        "causes": [{"cause": cause, "episodes": count} for cause, count in causes.most_common()],
    }


def _causes(bills: Bills, detail: dict[str, Any]) -> list[str]:
    """A cause is named only if it gives the reported figure."""
    tokens, prices = bills.tokens, bills.prices
    premium = prices.cache_write_1h - prices.cache_write
    lifetimes: dict[str | None, float] = {
        None: 0,
        "the log prices one-hour cache writes at the five-minute rate": -(tokens.cache_write_1h * premium).sum(),
        "the log prices at the one-hour rate writes that are counted here as five-minute ones": (
            tokens.cache_write * premium
        ).sum(),
    }
    fees: dict[str | None, float] = {None: bills.fees.sum(), "the log leaves out the fees for web searches": 0}
    for lifetime, lifetime_usd in lifetimes.items():
        for fee, fees_usd in fees.items():
            if math.isclose(bills.usd.sum() + lifetime_usd + fees_usd, detail["usd"], rel_tol=1e-4, abs_tol=1e-6):
                return [cause for cause in (lifetime, fee) if cause]
    if not bills.priced.all():
        return ["a model has no listed price, and is left out of the recomputed bill"]
    return ["not found: the log's rates, or the tokens that it billed, differ from those here"]
