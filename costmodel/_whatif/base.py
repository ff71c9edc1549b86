"""What every change gives, and the arithmetic that several share."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from costmodel._profile.context_costs import Costs, life_price
from costmodel._profile.rounds import Rounds, after, before
from costmodel._waits.policies import parse_policy

if TYPE_CHECKING:
    from costmodel._scenario.loading import ScenarioVariant

SETTLED_S = float(dict(parse_policy("arc"))["reaction_s"])
"""How long an app is taken to need after an action, where nothing shows it."""
Settings = dict[str, object]
Advised = Mapping[str, Any]
"""A row of a profile's `advice`."""


class Saving(NamedTuple):
    """Summed over the episodes."""

    what: str
    seconds: float
    usd: float
    assumption: str
    calls: float = 0
    model: str | None = None


class Change(NamedTuple):
    """One kind of advice, such as `no_screenshots`."""

    name: str
    saving: Callable[[Costs], Saving | None]
    """Worked out on the run's own calls. None where the change does not apply."""
    settings: Callable[["ScenarioVariant", Advised], Settings] = lambda variant, advice: {}
    """What makes the change in a calibrated scenario. Empty where no input stands for it."""
    reprices: Callable[["ScenarioVariant"], bool] = lambda variant: False
    """Whether it changes the price of the context. Its saving then depends on a size that both variants share."""


def without_calls(costs: Costs, dropped: Any) -> tuple[float, float]:
    """A call that is not made saves its time, its pass over the old context, and its output.

    It does not save what was new in its prompt: the next call would write that.
    """
    rounds = costs.rounds
    tokens, prices = rounds.bills.tokens, rounds.bills.prices
    uncached = (tokens.input == rounds.bills.prompt) & (after(tokens.cache_read) == 0)
    carried = np.where(uncached, np.minimum(before(rounds.bills.prompt), tokens.input) * prices.input, 0)
    usd = carried + tokens.cache_read * prices.cache_read + tokens.output * (prices.output + life_price(rounds))
    new = np.clip(rounds.bills.prompt - before(rounds.bills.prompt), 0, rounds.bills.prompt - tokens.cache_read)
    saved_s = np.maximum(rounds.think_s - costs.time.reading_s(new), 0) if dropped.any() else rounds.think_s
    return saved_s[dropped].sum(), usd[dropped].sum()


def mean_count(rounds: Rounds, flags: Any) -> str:
    return f"{flags.sum() / len(rounds.episodes):,.2f}".rstrip("0").rstrip(".")


def pace(saved_s: float) -> str:
    return "The seconds are by a latency fitted to this run's calls." if saved_s else "The calls take as long."
