"""Leaving the earlier prompt unchanged, so that the cache keeps it."""

from typing import TYPE_CHECKING

import numpy as np

from costmodel._profile.context_costs import CAUSES, Costs
from costmodel._scenario.distributions import typical
from costmodel._whatif.base import Advised, Change, Saving, Settings, mean_count, pace

if TYPE_CHECKING:
    from costmodel._scenario.loading import ScenarioVariant


def _saving(costs: Costs) -> Saving | None:
    losses = costs.losses
    edits = {"tools changed": "the tools", "system changed": "the system prompt", "history edited": "earlier messages"}
    seen = {part: (losses.tokens > 0) & (losses.cause == CAUSES.index(cause)) for cause, part in edits.items()}
    guessed = (losses.tokens > 0) & (losses.cause == CAUSES.index("prefix changed or missed")) & (losses.changed == "")
    avoidable = np.any([guessed, *seen.values()], axis=0)
    if not avoidable.any():
        return None
    seconds = costs.time.reading_s(losses.tokens * avoidable).sum()
    parts = " and ".join(part for part, flags in seen.items() if flags.any())
    assumption = "The agent does as well without those edits."
    if guessed.any():
        assumption = (
            f"The losses with no other cause ({mean_count(costs.rounds, guessed)}) came from edits to the history or "
            "the tools, and not from the vendor's side."
        )
    what = f"Keep {parts or 'the earlier prompt'} unchanged"
    return Saving(what, seconds, losses.usd[avoidable].sum(), f"{assumption} {pace(seconds)}")


def _settings(variant: "ScenarioVariant", advice: Advised) -> Settings:
    return {"model.cache.enabled": True, "model.cache.miss_rate": 0}


def _misses(variant: "ScenarioVariant") -> bool:
    cache = variant.inputs.model.cache
    return not cache.enabled or typical(cache.miss_rate) > 0


CHANGE = Change("stable_prefix", _saving, _settings, _misses)
