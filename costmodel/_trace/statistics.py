"""Intervals and tests, under their textbook names.

They do not use scipy.stats, which takes a second to import, and whose exact permutation tests list every arrangement.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from costmodel._inputs.arrays import Floats

ALPHA = 0.05
Samples = tuple[Sequence[float], Sequence[float]]
"""Two variants' values on one task."""

_NORMAL = NormalDist()
_MOST_TASKS_ENUMERATED = 32
_MOST_TRIALS_ENUMERATED = 60
_MOST_SUMS_ENUMERATED = 20_000


def wilson(passed: float, trials: int) -> tuple[float, float]:
    """The 95% score interval (Wilson 1927), with no continuity correction."""
    z = _NORMAL.inv_cdf(1 - ALPHA / 2)
    centre = (passed + z * z / 2) / (trials + z * z)
    reach = z * math.sqrt(passed * (trials - passed) / trials + z * z / 4) / (trials + z * z)
    return 0.0 if passed == 0 else centre - reach, 1.0 if passed == trials else centre + reach


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted so that the chance of any false alarm among them is at most the level (Holm 1979)."""
    tested = sorted((p, position) for position, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, position) in enumerate(tested):
        adjusted[position] = highest = max(highest, min(1.0, p * (len(tested) - rank)))
    return adjusted


def tasks_needed(pairs: int) -> int:
    """With fewer, even a variant that wins every task cannot pass the sign-flip test after correction."""
    return math.ceil(math.log2(2 * pairs / ALPHA))


def sign_flip_p(differences: Sequence[float]) -> float:
    """Two-sided: the share of all ways to sign the differences whose sum is as far from zero as theirs."""
    kept = np.array([each for each in differences if abs(each) > 1e-12])
    observed = abs(float(kept.sum()))
    if len(kept) > _MOST_TASKS_ENUMERATED:
        z = (observed - float(np.abs(kept).min())) / math.sqrt(float(np.sum(kept**2)))
        return min(1.0, 2 * _NORMAL.cdf(-z))
    # Meeting in the middle counts 2^32 signings with two arrays of 2^16.
    left, right = _signed_sums(kept[::2]), np.sort(_signed_sums(kept[1::2]))
    below = int(np.searchsorted(right, observed - left - 1e-9).sum())
    return min(1.0, 2 * (left.size * right.size - below) / (left.size * right.size))


def _signed_sums(values: Floats) -> Floats:
    sums = np.zeros(1)
    for value in values:
        sums = np.concatenate([sums + value, sums - value])
    return sums


def fisher_p(tables: Sequence[tuple[int, int, int, int]]) -> float:
    """Fisher's exact test, stratified: twice the chance that the first variant passes at least so often.

    Each table is one task's passes and trials for the first variant, then for the second.
    """
    chances, observed = np.ones(1), 0
    for passed, trials, other_passed, other_trials in tables:
        both = passed + other_passed
        least = max(0, both - other_trials)
        ways = np.array(
            [_log_ways(trials, k) + _log_ways(other_trials, both - k) for k in range(least, min(trials, both) + 1)]
        )
        chances = np.convolve(chances, np.exp(ways - _log_ways(trials + other_trials, both)))
        observed += passed - least
    return min(1.0, 2 * float(chances[observed:].sum()))


def _log_ways(items: int, chosen: int) -> float:
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)


def rank_sum_p(tasks: Sequence[Samples]) -> float:
    """Wilcoxon's rank-sum test, stratified: twice the chance that the first variant ranks at least so high."""
    ranked = [(_doubled_ranks([*first, *second]), len(first)) for first, second in tasks]
    observed = sum(sum(ranks[:count]) for ranks, count in ranked)
    largest = max(len(ranks) for ranks, _ in ranked)
    if largest <= _MOST_TRIALS_ENUMERATED and sum(sum(ranks) for ranks, _ in ranked) <= _MOST_SUMS_ENUMERATED:
        chances = np.ones(1)
        for ranks, count in ranked:
            chances = np.convolve(chances, _subset_sums(ranks, count))
        return min(1.0, 2 * float(chances[observed:].sum()))
    mean = sum(count * float(np.mean(ranks)) for ranks, count in ranked)
    variance = sum(count * (len(ranks) - count) / (len(ranks) - 1) * float(np.var(ranks)) for ranks, count in ranked)
    return min(1.0, 2 * _NORMAL.cdf((mean + 1 - observed) / math.sqrt(variance))) if variance else 1.0


def _doubled_ranks(values: Sequence[float]) -> list[int]:
    """Ties share the mean of their ranks, which doubling keeps whole."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") + 1
    return [int(rank) for rank in ranks]


def _subset_sums(ranks: Sequence[int], count: int) -> Floats:
    """The chance of each sum when `count` of the ranks are drawn."""
    ways = np.zeros((count + 1, sum(ranks) + 1))
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] = ways[1:, rank:] + ways[:-1, :-rank]
    chances: Floats = ways[count] / ways[count].sum()
    return chances


@lru_cache(4096)
def t_quantile(freedom: float, share: float) -> float:
    """Of Student's t. From 30 degrees of freedom a series is right to five digits (Abramowitz and Stegun 26.7.5)."""
    if freedom < 30:
        from scipy.special import stdtrit  # takes a quarter of a second, and most logs are long enough to do without

        return float(stdtrit(freedom, share))
    z = _NORMAL.inv_cdf(share)
    terms = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))
