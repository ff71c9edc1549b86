"""Returning the state with each action, so that no model call is spent on asking for a look."""

from typing import TYPE_CHECKING

from costmodel._profile.context_costs import Costs
from costmodel._profile.rounds import before
from costmodel._whatif.base import Advised, Change, Saving, Settings, mean_count, without_calls

if TYPE_CHECKING:
    from costmodel._scenario.loading import ScenarioVariant


def _saving(costs: Costs) -> Saving | None:
    rounds = costs.rounds
    shows_state = rounds.per_round(rounds.is_look) > 0
    separate = rounds.only_looks & rounds.continues & before(rounds.acts & ~shows_state)
    if not separate.any():
        return None
    return Saving(
        "Return the state with the action",
        *without_calls(costs, separate),
        f"The calls that only asked for a look after an action ({mean_count(rounds, separate)}) are not made. The app "
        "is ready without that delay, and no other action returns more than it did.",
        separate.sum(),
    )


def _settings(variant: "ScenarioVariant", advice: Advised) -> Settings:
    return {} if variant.inputs.driver.returns_state else {"driver.returns_state": True}


CHANGE = Change("returns_state", _saving, _settings)
