"""The tokens of one model call."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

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
