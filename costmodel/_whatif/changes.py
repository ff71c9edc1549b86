"""All the changes, and which of them would have saved most on a run.

Each is priced alone, so their savings overlap and do not add up.
"""

from datetime import datetime
from typing import Any

from costmodel._models.listing import Listing
from costmodel._profile.context_costs import Costs
from costmodel._profile.rounds import Rounds
from costmodel._trace.summary import figure
from costmodel._whatif import (
    cache_lifetime,
    driver_wait,
    model,
    no_screenshots,
    prompt_caching,
    returns_state,
    stable_prefix,
    stale_screen,
    wait,
)
from costmodel._whatif.base import Change, Saving

_CHANGES = (
    returns_state.CHANGE,
    no_screenshots.CHANGE,
    wait.CHANGE,
    cache_lifetime.CHANGE,
    stable_prefix.CHANGE,
    prompt_caching.CHANGE,
    driver_wait.CHANGE,
    stale_screen.CHANGE,
)
_WORTH_SAYING = 0.01
"""The least share of the time or of the cost."""


def change_named(name: str) -> Change:
    return next(change for change in (*_CHANGES, model.change_to()) if change.name == name)


def advise(costs: Costs, other_model: Listing | None, when: datetime | None) -> list[dict[str, Any]]:
    """Largest first, but another model's prices last: that assumes the most."""
    rounds = costs.rounds
    if not rounds.count:
        return []
    machine_s = rounds.mean_s((rounds.think_s + rounds.device_s)[rounds.timed & rounds.is_main].sum())
    cost_usd = rounds.mean_usd(rounds.bills.usd.sum())

    def share(saving: Saving) -> float:
        parts = [(rounds.mean_s(saving.seconds), machine_s), (rounds.mean_usd(saving.usd), cost_usd)]
        return sum(part / whole for part, whole in parts[not _has_model_time(rounds) :] if whole > 0)

    found = [(change, saving) for change in _CHANGES if (saving := change.saving(costs))]
    savings = sorted((each for each in found if share(each[1]) >= _WORTH_SAYING), key=lambda each: -share(each[1]))
    switch = model.change_to(other_model, when)
    if (repriced := switch.saving(costs)) and (other_model or share(repriced) >= _WORTH_SAYING):
        savings.append((switch, repriced))
    return [
        {
            "change": change.name,
            "what": saving.what,
            "saves_s": figure(rounds.mean_s(saving.seconds)) if _has_model_time(rounds) else None,
            "saves_usd": figure(rounds.mean_usd(saving.usd)),
            "saves_calls": figure(saving.calls / len(rounds.episodes)),
            "model": saving.model,
            "basis": "modelled",
            "assumption": saving.assumption,
        }
        for change, saving in savings
    ]


def _has_model_time(rounds: Rounds) -> bool:
    return not any("agent_s" in episode.start.unknown for episode in rounds.episodes)
