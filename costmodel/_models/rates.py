"""A model's rates, and the one place where tokens become dollars."""

from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from costmodel._models.tokens import Amount
from costmodel._models.tokens import Buckets as Buckets


class Tier(Struct, frozen=True):
    above_tokens: int
    """The whole call is priced at these rates once its input, cached or not, is strictly above this."""
    rates: "Rates"


class Rates(Struct, frozen=True, omit_defaults=True):
    """USD for a million tokens. A cache rate is None where the source gives none."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None
    tiers: tuple[Tier, ...] = ()

    def billed(self) -> Buckets:
        """Each bucket's rate. A missing one falls back as in genai-prices; `missing` names those."""
        write = self.input if self.cache_write is None else self.cache_write
        return Buckets(
            self.input,
            write,
            write if self.cache_write_1h is None else self.cache_write_1h,
            self.input if self.cache_read is None else self.cache_read,
            self.output,
        )

    def missing(self) -> list[str]:
        return [bucket for bucket in Buckets._fields if getattr(self, bucket) is None]

    def untiered(self) -> "Rates":
        """For tokens that are the sum of several calls, as a tier applies to one call's input."""
        return replace(self, tiers=()) if self.tiers else self

    def usd_per_token(self, prompt_tokens: Any) -> Buckets:
        """Each bucket's price in a call with a prompt of this size, or in each of an array of calls."""
        rates = self.billed()
        for tier in self.tiers:
            above = prompt_tokens > tier.above_tokens
            if np.any(above):
                rates = Buckets(*(np.where(above, *pair) for pair in zip(tier.rates.billed(), rates, strict=True)))
        return Buckets(*(rate / 1e6 for rate in rates))

    def usd_by_bucket(self, tokens: Buckets) -> Buckets:
        prices = self.usd_per_token(sum(tokens[:-1]) if self.tiers else 0)
        return Buckets(*(count * price for count, price in zip(tokens, prices, strict=True)))

    def usd(self, tokens: Buckets) -> Any:
        return sum(self.usd_by_bucket(tokens))
