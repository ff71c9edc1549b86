"""Two sides' launches, and how a figure of theirs is compared: in pairs only if they were timed in pairs."""

from collections.abc import Callable
from dataclasses import dataclass

from costmodel._compare.launches import Sample, Side
from costmodel._compare.sequential import ALPHA_EACH_TIME
from costmodel._compare.statistics import LogRatio, paired_t, welch_t
from costmodel._trace.statistics import ALPHA

Reading = Callable[[Sample], float | None]


@dataclass(frozen=True)
class Sides:
    baseline: Side
    candidate: Side
    paired: bool
    planned_pairs: int | None = None
    sequential: bool = False
    """Pairs were added until the answer was clear."""
    lost_episodes: int = 0
    """Those that were damaged, unfinished or short of actions. Nobody knows how slow they were."""
    same_actions: bool = True

    @property
    def alpha(self) -> float:
        return ALPHA_EACH_TIME if self.sequential else ALPHA

    @property
    def pairs(self) -> list[tuple[Sample, Sample]]:
        others = {sample.pair: sample for sample in self.candidate.samples} if self.paired else {}
        return [(sample, others[sample.pair]) for sample in self.baseline.samples if sample.pair in others]

    def values(self, read: Reading, read_candidate: Reading | None = None) -> tuple[list[float], list[float]]:
        """Those that are known. A pair counts only if both of its values are."""
        read_other = read_candidate or read
        if self.paired:
            read_pairs = [(read(one), read_other(other)) for one, other in self.pairs]
            known = [(x, y) for x, y in read_pairs if x is not None and y is not None]
            return [x for x, _ in known], [y for _, y in known]
        before, after = map(read, self.baseline.samples), map(read_other, self.candidate.samples)
        return [x for x in before if x is not None], [y for y in after if y is not None]

    def log_ratio(self, read: Reading, read_candidate: Reading | None = None) -> LogRatio | None:
        estimate = (paired_t if self.paired else welch_t)(*self.values(read, read_candidate))
        return estimate and estimate._replace(alpha=self.alpha)
