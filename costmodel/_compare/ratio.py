"""The one estimate behind every comparison: the ratio of two means, with its interval.

A user pays the mean, so that is what is compared. Each value is divided by the mean of its side, and the error of the
difference between those is the error of the ratio's logarithm (the delta method).
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from costmodel._trace.statistics import ALPHA, Samples, t_quantile

Finding = Literal["better", "worse", "unclear"]
Verdict = Literal["slower", "pass", "inconclusive"]
NEGLIGIBLE = 0.005
"""A smaller change is no finding, however sure. Estimated bills differ by that much through a few bytes of text."""
MOST_RUNS_ADVISED = 500
_POWER = 0.8


class Ratio(NamedTuple):
    """The candidate's mean over the baseline's."""

    baseline: float
    candidate: float
    error: float
    """The standard error of the ratio's logarithm."""
    freedom: float
    size: int
    """The pairs, or the runs on the smaller side, that it rests on."""
    alpha: float = ALPHA
    """The chance that this one interval misses. It is smaller where a run is judged again and again."""

    @property
    def ratio(self) -> float:
        return self.candidate / self.baseline

    @property
    def interval(self) -> tuple[float, float]:
        reach = math.exp(min(t_quantile(self.freedom, 1 - self.alpha / 2) * self.error, 50))
        return self.ratio / reach, self.ratio * reach

    @property
    def change(self) -> Finding:
        low, high = (round(end, 9) for end in self.interval)
        if abs(math.log(self.ratio)) < NEGLIGIBLE:
            return "unclear"
        return "better" if high < 1 else "worse" if low > 1 else "unclear"

    def verdict(self, margin: float) -> Verdict:
        low, high = self.interval
        return "slower" if low > 1 + margin else "pass" if high <= (1 + margin) * (1 + 1e-9) else "inconclusive"

    @property
    def p(self) -> float:
        """Two-sided, against there being no difference that matters. It is 1 for a negligible one."""
        from scipy.special import stdtr

        if (size := abs(math.log(self.ratio))) < NEGLIGIBLE:
            return 1.0
        return 2 * float(stdtr(self.freedom, -size / self.error)) if self.error else 0.0

    def size_to_clear(self, limit: float) -> int | None:
        """How large a new trial must be to leave `limit` outside its interval four times in five, if this is right."""
        gap, spread = abs(math.log(self.ratio / limit)), self.error * math.sqrt(self.size)
        for size in range(self.size + 1, MOST_RUNS_ADVISED + 1):
            freedom = self.freedom * (size - 1) / (self.size - 1)
            if (t_quantile(freedom, 1 - ALPHA / 2) + t_quantile(freedom, _POWER)) * spread / math.sqrt(size) <= gap:
                return size
        return None


def weighted_means(groups: Sequence[Samples]) -> tuple[float, float]:
    """Each group has the same weight on both sides, so that running more of the short tasks is no saving."""
    weights = [len(before) * len(after) / (len(before) + len(after)) for before, after in groups]
    before, after = (fmean([fmean(group[side]) for group in groups], weights) for side in (0, 1))
    return before, after


def ratio_of_means(groups: Sequence[Samples], alpha: float = ALPHA) -> Ratio | None:
    """A group is a task or a pair of launches, with its values on each side. None with fewer than two on a side.

    The error is that of a least-squares fit with a level for each group, allowing for unequal spreads (HC2, MacKinnon
    and White 1985). For pairs that is the paired t test's, and for one group it is Welch's.
    """
    size = min(sum(len(group[side]) for group in groups) for side in (0, 1))
    if size < 2 or min(means := weighted_means(groups)) <= 0:
        return None
    counts = np.array([[len(before), len(after)] for before, after in groups])
    cell = np.repeat(np.arange(counts.size), counts.ravel())
    group, side = np.divmod(cell, 2)
    values = np.array([value for each in groups for own in each for value in own]) / np.array(means)[side]
    sizes = counts.sum(axis=1)
    x, y = (each - (np.bincount(group, each) / sizes)[group] for each in (side, values))
    weight = float(x @ x)
    variances = np.bincount(cell, (x * y) ** 2 / (1 - 1 / sizes[group] - x * x / weight)) / weight**2
    error, freedom = math.sqrt(variances.sum()), float(size - 1)
    if error < 1e-12:
        return Ratio(*means, 0.0, freedom, size, alpha)
    if sizes.max() > 2:
        # A few long tasks can hold most of the variance, which few runs then estimate (Satterthwaite 1946).
        freedom = min(freedom, error**4 / float((variances**2 / np.maximum(counts.ravel() - 1, 1)).sum()))
    return Ratio(*means, error, freedom, size, alpha)
