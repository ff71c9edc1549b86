"""How a model call's time depends on its tokens.

A model reads what is not in its cache, then writes its output. It attends to the whole context for each token, so both
slow down as the context grows. The time is a sum of terms, each an amount of work times its seconds, so that the
simulator, the closed form and the fit share one formula.
"""

from typing import Any, NamedTuple

from costmodel._models.rates import Buckets

_THOUSAND_BY_THOUSAND = 1e6


class Terms(NamedTuple):
    """The amounts of work in a call, or the seconds that one of each takes. Numbers, or arrays of them."""

    input: Any = 0
    """Tokens that are not read from the cache."""
    input_by_context: Any = 0
    """Thousands of those tokens, times the thousands of tokens that come before each, on average."""
    output: Any = 0
    output_by_context: Any = 0
    """Thousands of output tokens, times the thousands of tokens in the prompt."""

    def seconds(self, work: "Terms") -> Any:
        return sum(each_s * amount for each_s, amount in zip(self, work, strict=True))


def work_of(cached: Any, uncached: Any, output: Any) -> Terms:
    """For example, 1,000 new tokens after 4,000 cached ones have a mean context of 4,500: `input_by_context` is 4.5."""
    return Terms(
        uncached,
        uncached * (cached + uncached / 2) / _THOUSAND_BY_THOUSAND,
        output,
        output * (cached + uncached) / _THOUSAND_BY_THOUSAND,
    )


def work_in(tokens: Buckets) -> Terms:
    return work_of(tokens.cache_read, tokens.input + tokens.cache_write + tokens.cache_write_1h, tokens.output)
