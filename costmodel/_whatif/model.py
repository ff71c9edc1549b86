"""The same tokens at another model's prices."""

import re
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from costmodel._models.listing import Listing, resolve_model
from costmodel._models.rates import Buckets
from costmodel._profile.context_costs import Costs
from costmodel._profile.rounds import Rounds, rule_of, unit_prices
from costmodel._whatif.base import Advised, Change, Saving, Settings

if TYPE_CHECKING:
    from costmodel._scenario.loading import ScenarioVariant

# The same vendor's next model down. The first match wins.
_CHEAPER = (
    (r".*claude-(sonnet-5-5|haiku)", "claude-haiku-5-5"),
    (r".*claude", "claude-sonnet-5-5"),
    (r"gpt-[5-9]", "gpt-5.4-mini"),
    (r"gpt-4", "gpt-4.1-mini"),
    (r"gemini", "gemini-3.8-flash"),
)


def _dearest_model(rounds: Rounds) -> int:
    return int(np.bincount(rounds.bills.model, rounds.bills.usd).argmax())


def _cheaper_model(rounds: Rounds, when: datetime | None) -> Listing | None:
    model = rounds.bills.models[_dearest_model(rounds)] or ""
    name = next((name for pattern, name in _CHEAPER if re.match(pattern, model)), None)
    try:
        return resolve_model(name, when) if name and name != model else None
    except LookupError:
        return None


def _prices_of(rounds: Rounds, other: Listing | None) -> Saving | None:
    code = _dearest_model(rounds)
    own = (rounds.bills.model == code) & rounds.bills.priced
    if other is None or not own.any():
        return None
    tokens, model = Buckets(*(bucket[own] for bucket in rounds.bills.tokens)), rounds.bills.models[code]
    if rule_of(model).free_writes and not rule_of(other.model_id).free_writes:
        tokens = tokens._replace(input=tokens.input * 0, cache_write=tokens.input + tokens.cache_write)
    return Saving(
        f"Use {other.model_id} in place of {model or 'this model'}",
        0,
        rounds.bills.usd[own].sum() - (np.array(tokens) * unit_prices(tokens, other.rates)).sum(),
        "Only the prices change: the same calls, tokens, cache hits, speed and success. A trial must show that.",
        model=other.model_id,
    )


def _settings(variant: "ScenarioVariant", advice: Advised) -> Settings:
    return {"model.name": advice["model"], "model.prices": None}


def change_to(other: Listing | None = None, when: datetime | None = None) -> Change:
    """By default to the same vendor's next model down, at its prices of that time."""

    def saving(costs: Costs) -> Saving | None:
        return _prices_of(costs.rounds, other or _cheaper_model(costs.rounds, when))

    return Change("model", saving, _settings, lambda variant: True)
