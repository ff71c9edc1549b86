"""A table of episodes as the figures that `report`, `replay` and `profile` all print."""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from costmodel._inputs.arrays import Floats
from costmodel._trace.episodes import COUNTS, TIMES, EpisodeTable, figure

_MEANS = (*COUNTS, *TIMES, "cost_usd")
_SPREAD_OF = ("time_s", "device_s", "model_calls", "stale_looks", "cost_usd")


class Spread(Struct):
    """The median and 95th percentile of a figure, and the standard error of each and of the mean."""

    p50: float | None = None
    p95: float | None = None
    mean_se: float | None = None
    p50_se: float | None = None
    p95_se: float | None = None


class MeanTokens(Struct):
    """The tokens of a mean episode. The buckets do not overlap, and `cache_write` has the writes of either lifetime."""

    input: float | None
    cache_write: float | None
    cache_read: float | None
    output: float | None


class Bases(Struct):
    """Where a variant's figures came from, such as `measured`, `scripted` or `modelled`. None if it has none."""

    agent_s: str | None
    device_s: str | None
    tokens: str | None


class Summary(Struct, kw_only=True):
    """One variant's figures, as means for one episode. None is unknown."""

    name: str
    episodes: int
    failed: int
    model_calls: float | None
    actions: float | None
    stale_looks: float | None
    forced_looks: float | None
    time_s: float | None
    agent_s: float | None
    device_s: float | None
    act_s: float | None
    wait_s: float | None
    observe_s: float | None
    human_s: float | None
    other_s: float | None
    cost_usd: float | None
    lower_bounds: list[str]
    """The figures above of which only a part is known, so that the true one is at least as large."""
    tokens: MeanTokens
    cache_write_1h_tokens: float | None
    success_rate: float | None
    failed_cost_usd: float | None
    """What all the failed episodes cost together."""
    cost_per_success_usd: float | None
    time_per_success_s: float | None
    spread: dict[str, Spread]
    time_ratio: float | None = None
    """This and the next three are over the first variant's figure."""
    cost_ratio: float | None = None
    time_per_success_ratio: float | None = None
    cost_per_success_ratio: float | None = None
    first_saves_share: float | None = None
    """The share of this variant's cost that the first one saves."""


def mean(values: ArrayLike) -> int | float | None:
    return figure(np.mean(np.asarray(values))) if np.size(values) else None


def summarize(name: str, table: EpisodeTable, *, of_passed: bool = False, exact: bool = False) -> Summary:
    """Means over every episode, since one that failed was paid for too.

    A prediction's are `of_passed`, because its failures end wherever a budget was set. `exact` says that every episode
    would be the same.
    """
    shown, successes = table.passed() if of_passed else table, int((~table.failed).sum())
    means = {key: shown.over_all(key) for key in _MEANS}

    def tokens(*buckets: str) -> float | None:
        counts = [shown.over_all(f"{bucket}_tokens").value for bucket in buckets]
        return None if counts[0] is None else figure(sum(count or 0 for count in counts))

    def per_success(key: str) -> float | None:
        return table.over_all(key, lambda values: values.sum() / successes).value if successes else None

    return Summary(
        name=name,
        episodes=len(table),
        failed=len(table) - successes,
        **{key: each.value for key, each in means.items()},
        lower_bounds=[key for key, each in means.items() if each.at_least],
        tokens=MeanTokens(
            tokens("input"), tokens("cache_write", "cache_write_1h"), tokens("cache_read"), tokens("output")
        ),
        cache_write_1h_tokens=tokens("cache_write_1h"),
        success_rate=mean(~table.failed),
        failed_cost_usd=table.where(table.failed).over_all("cost_usd", np.sum).value if table.failed.any() else 0,
        cost_per_success_usd=per_success("cost_usd"),
        time_per_success_s=per_success("time_s"),
        spread={key: _spread(shown.whole(key), exact) for key in _SPREAD_OF},
    )


def _spread(values: Floats, exact: bool) -> Spread:
    """Of the episodes whose figure is whole."""
    values = values[~np.isnan(values)]
    if not (count := len(values)):
        return Spread()

    def quantile(share: float) -> tuple[float | None, float | None]:
        # The number of values below a quantile is binomial, so its error is read off the neighbouring ranks.
        reach = 1.96 * math.sqrt(share * (1 - share) / count)
        low, middle, high = np.quantile(values, np.clip([share - reach, share, share + reach], 0, 1))
        return figure(middle), figure((high - low) / (2 * 1.96)) if exact or share + reach < 1 else None

    (p50, p50_se), (p95, p95_se) = quantile(0.5), quantile(0.95)
    mean_se = 0 if exact else figure(np.std(values, ddof=1) / math.sqrt(count)) if count > 1 else None
    return Spread(p50, p95, mean_se, p50_se, p95_se)
