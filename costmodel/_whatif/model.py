"""Changes to the model: another one's prices and rules, or another speed."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from costmodel._inputs.quantities import SECONDS, Quantity
from costmodel._models.listing import listing_of
from costmodel._models.vendors import CacheRule, cache_rule, image_tokens
from costmodel._trace.rounds import Rounds
from costmodel._whatif.base import Change, DoesNotApply
from costmodel._whatif.run import Measured, Run
from costmodel._whatif.sizes import rescale

# The same vendor's next model down. The first match wins.
_CHEAPER = (
    (r".*claude-(sonnet-5-5|haiku)", "claude-haiku-5-5"),
    (r".*claude", "claude-sonnet-5-5"),
    (r"gpt-[5-9]", "gpt-5.4-mini"),
    (r"gpt-4", "gpt-4.1-mini"),
    (r"gemini", "gemini-3.8-flash"),
)
_PACE = Quantity("give a share of each call's time, such as 50%, or seconds, such as 2s", {"%": "0.01"}, most=100)


def _dearest_model(rounds: Rounds) -> str | None:
    """The one that a switch replaces. Small models that work on the side stay."""
    return rounds.bills.models[
        int(np.bincount(rounds.bills.model, rounds.bills.usd + 1e-15 * rounds.bills.prompt).argmax())
    ]


class Model(Change):
    name, example, needs_trial = "model", "claude-haiku-5-5", True

    def __init__(self, value: str | None, when: datetime | None = None) -> None:
        """At today's prices, or at those of `when`."""
        super().__init__(value)
        self.listing = listing_of(value or "", when)

    @property
    def what(self) -> str:
        return f"Use {self.listing.model_id}"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        model = _dearest_model(measured.rounds) or measured.rounds.variant.model or ""
        return [name for pattern, name in _CHEAPER if re.match(pattern, model)][:1]

    def apply(self, run: Run) -> str:
        rounds, listing = run.measured.rounds, self.listing
        old = _dearest_model(rounds)
        if listing.model_id == (old or rounds.variant.model):
            raise DoesNotApply("that is the run's own model")
        if not any(call.model == old and call.rates for call in run.calls):
            raise DoesNotApply("the run has no priced call to compare with")
        rule = cache_rule(listing.model_id) or CacheRule(free_writes=listing.rates.cache_write is None)
        for thread in run.threads:
            calls, usual = [call for call in thread.calls if call.model == old], thread.usual_marks()
            for call in calls:
                call.model, call.rule, call.rates = listing.model_id, rule, call.rates and listing.rates
                if rule.models and not rule.lookback_blocks:
                    call.marks, call.unmarked_tokens = usual, 0
            for part in thread.parts if calls else ():
                if part.size:
                    rescale(part, image_tokens(listing.model_id, part.size), old or rounds.variant.model)
        return (
            f"In place of {old or rounds.variant.model or 'this model'}, it makes the same calls, with as "
            "many tokens of "
            "text, and is as fast and as successful. Its prices and its rules for images and the cache are its own."
        )

    def settings(self) -> dict[str, object]:
        return {"model.name": self.listing.model_id}


class Latency(Change):
    name, example = "latency", "50%"

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self._seconds = self._read(SECONDS) if (value or "").endswith(("s", "min")) else None
        self._pace = self._read_share(_PACE) if self._seconds is None else 1

    @property
    def what(self) -> str:
        return "Have each model call take " + (
            f"{self._pace:.0%} of its time" if self._seconds is None else f"{self._seconds:g} s"
        )

    def apply(self, run: Run) -> str:
        if not any(call.think_s for call in run.calls):
            raise DoesNotApply("the run does not show how long its model calls take")
        for call in run.calls:
            call.pace = self._pace if self._seconds is None else self._seconds / (call.think_s or 1)
        return "The agent makes the same calls. No look is stale for coming sooner."

    def settings(self) -> dict[str, object]:
        return {} if self._seconds is None else {"model.latency_s": self._seconds}

    def factors(self) -> dict[str, float]:
        times = dict.fromkeys((".latency_s", ".first_token_s", ".think_s", "_slowdown_s"), self._pace)
        return {} if self._seconds is not None else times | {"tokens_per_s": 1 / max(self._pace, 1e-6)}
