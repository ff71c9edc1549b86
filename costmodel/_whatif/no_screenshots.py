"""Leaving the screenshots out of the context."""

from typing import TYPE_CHECKING

from costmodel._profile.context_costs import Costs, restarts
from costmodel._whatif.base import Advised, Change, Saving, Settings, pace

if TYPE_CHECKING:
    from costmodel._scenario.loading import ScenarioVariant


def _saving(costs: Costs) -> Saving | None:
    results = costs.results
    if not results.images.any() or costs.rounds.variant.settings.get("model.cache.keep_screenshots") is not None:
        return None
    seconds = costs.time.saved_without_s(costs.rounds.per_round(results.image_tokens), restarts(costs.rounds)).sum()
    return Saving(
        "Send no screenshots",
        seconds,
        (results.image_tokens * results.price).sum(),
        f"The text alone is enough. Each image stayed in the context until it was reset. {pace(seconds)}",
    )


def _settings(variant: "ScenarioVariant", advice: Advised) -> Settings:
    steps = range(1, len(variant.inputs.task.steps) + 1)
    return dict.fromkeys(["driver.screenshot", *(f"task.steps.{number}.screenshot" for number in steps)], False)


CHANGE = Change("no_screenshots", _saving, _settings)
