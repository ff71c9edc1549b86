"""The t-intervals and exact tests that compare two sides."""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc, stdtr, stdtrit

from costmodel._trace.statistics import ALPHA, Samples, rank_sum_p

MOST_PAIRS_ADVISED = 500
_POWER = 0.8


class LogRatio(NamedTuple):
    """An estimate of the logarithm of candidate over baseline."""

    mean: float
    error: float
    freedom: float
    size: float
    """The pairs, or the launches on each side, that it rests on."""
    alpha: float = ALPHA
    """The chance that this one interval misses. It is smaller where a run is judged again and again."""

    @property
    def ratio(self) -> float:
        return math.exp(self.mean)

    @property
    def interval(self) -> tuple[float, float]:
        reach = float(stdtrit(self.freedom, 1 - self.alpha / 2)) * self.error
        return math.exp(self.mean - reach), math.exp(self.mean + reach)

    @property
    def change(self) -> Literal["better", "worse", "unclear"]:
        low, high = (round(end, 9) for end in self.interval)
        return "better" if high < 1 else "worse" if low > 1 else "unclear"

    def verdict(self, margin: float) -> Literal["slower", "pass", "inconclusive"]:
        low, high = self.interval
        return "slower" if low > 1 + margin else "pass" if high <= 1 + margin else "inconclusive"

    @property
    def p(self) -> float:
        """Two-sided, against there being no difference."""
        return 2 * float(stdtr(self.freedom, -abs(self.mean) / self.error)) if self.error else float(not self.mean)

    def size_to_clear(self, limit: float) -> int | None:
        """How large a new trial must be to leave `limit` outside its interval four times in five, if this is right."""
        gap, spread = abs(self.mean - math.log(limit)), self.error * math.sqrt(self.size)
        for size in range(math.floor(self.size) + 1, MOST_PAIRS_ADVISED + 1):
            freedom = self.freedom * (size - 1) / (self.size - 1)
            if (stdtrit(freedom, 1 - ALPHA / 2) + stdtrit(freedom, _POWER)) * spread / math.sqrt(size) <= gap:
                return size
        return None


def paired_t(baseline: Sequence[float], candidate: Sequence[float]) -> LogRatio | None:
    logs = [math.log(after / before) for before, after in zip(baseline, candidate, strict=True)]
    if len(logs) < 2:
        return None
    return LogRatio(fmean(logs), math.sqrt(variance(logs) / len(logs)), len(logs) - 1, len(logs))


def welch_t(baseline: Sequence[float], candidate: Sequence[float]) -> LogRatio | None:
    """For launches that were not paired (Welch 1947)."""
    before, after = sides = [[math.log(value) for value in side] for side in (baseline, candidate)]
    if min(map(len, sides)) < 2:
        return None
    parts = [(variance(side) / len(side), len(side) - 1) for side in sides]
    total = sum(part for part, _ in parts)
    freedom = 1 / sum((part / total) ** 2 / free for part, free in parts) if total else min(map(len, sides)) - 1
    return LogRatio(fmean(after) - fmean(before), math.sqrt(total), freedom, min(map(len, sides)))


def stratified_t(tasks: Sequence[Samples]) -> LogRatio | None:
    """Least squares on logarithms, with a level for each task and an error that allows for unequal spreads.

    The error is HC2 (MacKinnon and White 1985). With one run of each task on each side this is the paired t test, and
    with one task it has Welch's error. The degrees of freedom are those of the smaller side, which is cautious.
    """
    size = min(sum(len(task[side]) for task in tasks) for side in (0, 1))
    if size < 2:
        return None
    sides, logs, shares = [], [], []
    for before, after in tasks:
        side, log = np.repeat([0.0, 1.0], [len(before), len(after)]), np.log([*before, *after])
        sides.append(side - side.mean())
        logs.append(log - log.mean())
        shares.append(np.full(len(side), 1 / len(side)))
    x, y, share = map(np.concatenate, (sides, logs, shares))
    weight = float(x @ x)
    slope = float(x @ y) / weight
    leverage = share + x * x / weight
    error = math.sqrt(float(np.sum((x * (y - slope * x)) ** 2 / (1 - leverage)))) / weight
    return LogRatio(slope, error, size - 1, size)


def sign_test_p(worse: int, better: int) -> float:
    """One-sided and exact. On failures, this is McNemar's exact test."""
    return float(bdtrc(worse - 1, worse + better, 0.5)) if worse else 1.0


def rank_test_p(baseline: Sequence[float], candidate: Sequence[float]) -> float:
    """One-sided, that the candidate's values are higher. On failures, this is Fisher's exact test."""
    doubled = rank_sum_p([(candidate, baseline)])
    return doubled / 2 if doubled < 1 else 1.0
