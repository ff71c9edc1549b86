"""Not looking until the screen has changed, so that no action is done twice."""

from costmodel._profile.context_costs import Costs
from costmodel._profile.rounds import before
from costmodel._whatif.base import Change, Saving, mean_count, without_calls


def _saving(costs: Costs) -> Saving | None:
    rounds = costs.rounds
    again = rounds.per_round(costs.looks.repeated) > 0
    if not again.any():
        return None
    needless = again | (before(again) & rounds.only_looks & rounds.continues)
    seconds, usd = without_calls(costs, needless)
    return Saving(
        "Wait for the screen to change before looking",
        seconds + rounds.device_s[needless].sum(),
        usd + costs.results.usd[rounds.per_tool(needless)].sum(),
        f"Where an action was repeated after an unchanged look ({mean_count(rounds, again)} an episode), the first had "
        "worked and the look was stale. The repeat and the look after it are not needed, and waiting takes no time.",
        needless.sum(),
    )


CHANGE = Change("stale_screen", _saving)
