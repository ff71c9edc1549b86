"""A model's rates, and the one place where tokens become dollars."""

from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

# The tokens of one model call.

# These ranges are checked when a file is read.
Amount = Annotated[float, Meta(ge=0, le=1e12)]
Count = Annotated[int, Meta(ge=0, le=10**12)]


class Buckets(NamedTuple):
    """Tokens, or their dollars, in disjoint buckets. Each is a number or an array with one for each call."""

    input: Any
    cache_write: Any
    cache_write_1h: Any
    cache_read: Any
    output: Any


class Tokens(Struct, frozen=True, omit_defaults=True, gc=False):
    """One call's tokens. The buckets are disjoint."""

    input: Count | Amount = 0
    """Neither read from the cache nor billed as a write to it."""
    cache_write: Count | Amount = 0
    """Written with the vendor's standard lifetime."""
    cache_write_1h: Count | Amount = 0
    cache_read: Count | Amount = 0
    output: Count | Amount = 0
    """Includes reasoning."""

    @classmethod
    def from_prompt(cls, prompt: float, written: float, read: float, output: float) -> "Tokens":
        """For a count of the prompt that includes the cache. One that is smaller than the cache must exclude it."""
        cached = written + read
        return cls(prompt - cached if prompt >= cached else prompt, written, 0, read, output)

    @property
    def prompt(self) -> float:
        """All the input, cached or not: the size of the call's context."""
        return self.input + self.cache_write + self.cache_write_1h + self.cache_read

    @property
    def total(self) -> float:
        return self.prompt + self.output

    def buckets(self) -> Buckets:
        return Buckets(self.input, self.cache_write, self.cache_write_1h, self.cache_read, self.output)

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*(mine + theirs for mine, theirs in zip(self.buckets(), other.buckets(), strict=True)))

    def beyond(self, part: "Tokens") -> "Tokens":
        """What this total holds that `part` does not. Writes are compared as a whole, as either may lack lifetimes."""
        written = max(0, self.cache_write + self.cache_write_1h - part.cache_write - part.cache_write_1h)
        long = min(written, max(0, self.cache_write_1h - part.cache_write_1h))
        read, output = max(0, self.cache_read - part.cache_read), max(0, self.output - part.output)
        return Tokens(max(0, self.input - part.input), written - long, long, read, output)

    def fullest(self, other: "Tokens") -> "Tokens":
        """The larger count of each bucket, from two reports of one call."""
        long = max(self.cache_write_1h, other.cache_write_1h)
        written = max(self.cache_write + self.cache_write_1h, other.cache_write + other.cache_write_1h)
        read, output = max(self.cache_read, other.cache_read), max(self.output, other.output)
        return Tokens(max(self.input, other.input), written - long, long, read, output)


# The choices, besides the model, that change what a call costs.

# What the vendors write where the standard price applies.
_STANDARD = ("", "standard", "standard_only", "default", "auto", "global", "not_available", "on_demand", "unspecified")


class Modifiers(Struct, frozen=True, omit_defaults=True, gc=False):
    """None is the standard choice. For example, `Modifiers(service_tier="flex")` halves the rates of gpt-5.5."""

    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None
    provider: str | None = None


@lru_cache(256)
def modifiers_of(
    speed: str | None = None, service_tier: str | None = None, region: str | None = None, provider: str | None = None
) -> Modifiers | None:
    """From the words of a log, a response or a scenario. None if they all mean the standard price."""
    words = [(word or "").strip().lower() for word in (speed, service_tier, region, provider)]
    # A log whose text was blanked out for sharing says no more than one that has no such field.
    chosen = [None if word in _STANDARD or not word.strip("x* ") else word for word in words]
    return Modifiers(*chosen) if any(chosen) else None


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
            import numpy as np  # slow to import, and reading a log does not need it

            above = prompt_tokens > tier.above_tokens
            if np.any(above):
                rates = Buckets(*(np.where(above, *pair) for pair in zip(tier.rates.billed(), rates, strict=True)))
        return Buckets(*(rate / 1e6 for rate in rates))

    def usd_by_bucket(self, tokens: Buckets) -> Buckets:
        prices = self.usd_per_token(sum(tokens[:-1]) if self.tiers else 0)
        return Buckets(*(count * price for count, price in zip(tokens, prices, strict=True)))

    def usd(self, tokens: Buckets) -> Any:
        return sum(self.usd_by_bucket(tokens))
