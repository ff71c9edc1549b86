"""Turning on the prompt cache, for an agent that never used it."""

from typing import TYPE_CHECKING

import numpy as np

from costmodel._profile.context_costs import Costs, restarts
from costmodel._profile.rounds import before
from costmodel._whatif.base import Advised, Change, Saving, Settings, pace

if TYPE_CHECKING:
    from costmodel._scenario.loading import ScenarioVariant


def _saving(costs: Costs) -> Saving | None:
    """Each call would read the prompt of the call before, and write the rest."""
    rounds = costs.rounds
    tokens, prices, prompt = rounds.bills.tokens, rounds.bills.prices, rounds.bills.prompt
    unused = np.bincount(rounds.episode, prompt - tokens.input)[rounds.episode] == 0
    # Where the vendor caches unasked and the log shows its misses, the cure is a stable prefix.
    off = unused & (prices.cache_read < prices.input) & ~(costs.losses.known & (rounds.by_rule("free_writes", 0) > 0))
    stored = prompt * (off & (prompt >= rounds.by_rule("min_tokens", 0)))
    kept = ~restarts(rounds) & (rounds.bills.model == before(rounds.bills.model))
    read = np.minimum(before(stored), stored) * (kept & (costs.losses.idle_s <= rounds.by_rule("lifetime_s", np.inf)))
    if not read.any():
        return None
    usd = stored * prices.input - read * prices.cache_read - (stored - read) * prices.cache_write
    seconds = costs.time.reading_s(read).sum()
    unseen = (
        "" if costs.losses.known[off].all() else " The log gives no cache counts, so check that it is not on already."
    )
    assumption = f"Each prompt starts with the one before, unchanged.{unseen} {pace(seconds)}"
    return Saving("Turn on prompt caching", seconds, usd.sum(), assumption)


def _settings(variant: "ScenarioVariant", advice: Advised) -> Settings:
    return {"model.cache.enabled": True, "model.prefix_cached": False, "model.cache.miss_rate": 0}


CHANGE = Change("prompt_caching", _saving, _settings, lambda variant: True)
