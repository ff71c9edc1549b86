"""Caching for the other of five minutes and one hour."""

from typing import TYPE_CHECKING

import numpy as np

from costmodel._models.vendors import FIVE_MINUTES_S, ONE_HOUR_S
from costmodel._profile.context_costs import CAUSES, Costs
from costmodel._whatif.base import Advised, Change, Saving, Settings, mean_count, pace

if TYPE_CHECKING:
    from costmodel._scenario.loading import ScenarioVariant


def _saving(costs: Costs) -> Saving | None:
    rounds, losses = costs.rounds, costs.losses
    tokens, prices = rounds.bills.tokens, rounds.bills.prices
    premium = prices.cache_write_1h - prices.cache_write
    sold = (premium > 0) & losses.known & rounds.timed
    idle = sold & ~rounds.first & (losses.idle_s > FIVE_MINUTES_S)

    expiring = tokens.cache_read * idle
    shorter = (tokens.cache_write_1h * premium * sold - expiring * (prices.cache_write - prices.cache_read)).sum()
    expired = idle & (losses.idle_s <= ONE_HOUR_S) & (losses.cause == CAUSES.index("expired"))
    kept = np.minimum(losses.tokens, tokens.cache_write) * expired
    longer = (kept * (prices.cache_write - prices.cache_read) - (tokens.cache_write - kept) * premium * sold).sum()
    if max(shorter, longer) <= 0:
        return None
    if longer > shorter:
        assumption = (
            f"The {mean_count(rounds, kept > 0)} expiries within an hour become hits, and every write costs more."
        )
        seconds = costs.time.reading_s(kept).sum()
        return Saving("Cache for one hour", seconds, longer, f"{assumption} {pace(seconds)}")
    pauses = (
        f"The cache expires at the long pauses ({mean_count(rounds, expiring > 0)} an episode)"
        if expiring.any()
        else "No pause outlasts it"
    )
    assumption = f"{pauses}. What the first call read is still cached by other runs, and the calls take as long."
    return Saving("Cache for five minutes, not an hour", 0, shorter, assumption)


def _settings(variant: "ScenarioVariant", advice: Advised) -> Settings:
    if variant.billing.caching.one_hour:
        return {"model.cache.lifetime_s": FIVE_MINUTES_S}
    return {"model.cache.lifetime_s": ONE_HOUR_S, "model.cache.miss_rate": 0}


CHANGE = Change("cache_lifetime", _saving, _settings, lambda variant: True)
