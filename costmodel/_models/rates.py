"""What a token costs: rates by model name and date, and the bill for a call."""

from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from costmodel._errors import suggest

_Rate = Annotated[float, Meta(ge=0, le=1e12)]


class Buckets(NamedTuple):
    """Tokens, or their dollars, in disjoint buckets. Each is a number or an array with one for each call."""

    input: Any
    cache_write: Any
    cache_write_1h: Any
    cache_read: Any
    output: Any


class Tier(Struct, frozen=True):
    above_tokens: int
    """The whole call is priced at these rates once its input, cached or not, is strictly above this."""
    rates: "Rates"


class Rates(Struct, frozen=True, omit_defaults=True):
    """USD for a million tokens. A cache rate is None where the source gives none."""

    input: _Rate
    output: _Rate
    cache_read: _Rate | None = None
    cache_write: _Rate | None = None
    cache_write_1h: _Rate | None = None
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

    def usd_by_bucket(self, tokens: Buckets) -> Buckets:
        rates = self.billed()
        for tier in self.tiers:
            above = sum(tokens[:-1]) > tier.above_tokens
            if np.any(above):
                rates = Buckets(*(np.where(above, *pair) for pair in zip(tier.rates.billed(), rates, strict=True)))
        return Buckets(*(count * (rate / 1e6) for count, rate in zip(tokens, rates, strict=True)))

    def usd(self, tokens: Buckets) -> Any:
        return sum(self.usd_by_bucket(tokens))


class Listing(NamedTuple):
    model_id: str
    rates: Rates


_PRICE_KEYS = {bucket: f"{bucket}_mtok" for bucket in Buckets._fields}


def list_price(name: str, when: datetime | None = None) -> Listing:
    """The listed rates of `model` or `provider/model` at a time. Raises LookupError with the remedy."""
    from genai_prices.data_snapshot import get_snapshot  # takes half a second, and most reports give prices
    from genai_prices.types import TieredPrices

    snapshot = get_snapshot()
    provider, _, model_ref = name.partition("/") if "/" in name else (None, "", name)
    try:
        _, model = snapshot.find_provider_model(model_ref, None, provider, None)
    except LookupError:
        ids = {model.id for each in snapshot.providers for model in each.models}
        hint = suggest(name.lower(), ids)
        remedy = f" ({hint})" if hint.endswith("?") else ""
        raise LookupError(f"genai-prices has no rates for the model {name}{remedy}") from None
    listed = model.get_prices(when or datetime.now(UTC))
    prices = {bucket: getattr(listed, key) for bucket, key in _PRICE_KEYS.items()}
    if prices["input"] is None or prices["output"] is None:
        raise LookupError(f"genai-prices has no input and output rates for the model {name}")

    def rate(price: Any, input_tokens: int) -> Any:
        if not isinstance(price, TieredPrices):
            return None if price is None else float(price)
        return float([price.base, *(tier.price for tier in price.tiers if input_tokens > tier.start)][-1])

    def at(input_tokens: int) -> dict[str, Any]:
        return {bucket: rate(price, input_tokens) for bucket, price in prices.items()}

    starts = {tier.start for price in prices.values() if isinstance(price, TieredPrices) for tier in price.tiers}
    tiers = tuple(Tier(start, Rates(**at(start + 1))) for start in sorted(starts))
    return Listing(model.id, Rates(**at(0), tiers=tiers))
