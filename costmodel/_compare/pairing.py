"""Which samples of two sides are compared with each other, and what they say of one measure."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from costmodel._compare.ratio import Finding, Ratio, Verdict, ratio_of_means, weighted_means
from costmodel._compare.samples import Sample
from costmodel._trace.statistics import ALPHA, Samples

Group = tuple[list[Sample], list[Sample]]
"""The baseline's samples and the candidate's, of one task or one pair of launches."""
PairedBy = Literal["launch", "task", "file name"]
_REPEAT = r"(?<![a-z])(?:run|trial|rep|repeat|attempt|try|seed|episode|session)[\W_]*\d+|(?<![^/])\d+$"
_SIDE = r"(?<![a-z])(?:before|after|baseline|candidate)(?![a-z])"


def paired(before: Sequence[Sample], after: Sequence[Sample]) -> tuple[list[Group], PairedBy | None]:
    """By pair of launches, by task, by file name, or else all together."""
    everything = [*before, *after]

    def by(key: Callable[[Sample], object]) -> list[Group]:
        groups: dict[object, Group] = defaultdict(lambda: ([], []))
        for position, side in enumerate((before, after)):
            for sample in side:
                groups[key(sample)][position].append(sample)
        return [group for group in groups.values() if all(group)]

    if all(each.pair is not None for each in everything) and (groups := by(lambda each: each.pair)):
        return groups, "launch"
    if all(each.task for each in everything) and (groups := by(lambda each: each.task)):
        return groups, "task"
    # `login-run3` is a run of `login`. So is `login-3`, unless that makes every file one task, as `task-3` would.
    names: list[Callable[[Sample], str]] = [
        lambda each: _words(each.file, _REPEAT),
        lambda each: _words(each.file, _REPEAT, r"\d+$"),
    ]
    groups = max((by(name) for name in names if len(set(map(name, everything))) > 1), key=size_of, default=[])
    if groups and (2 * size_of(groups) >= len(everything) or len(groups) > 2):
        return groups, "file name"
    return by(lambda each: None), None


def _words(file: str, *dropped: str) -> str:
    text = file.casefold()
    for pattern in (_SIDE, *dropped):
        text = re.sub(pattern, "", text)
    return " ".join(re.findall(r"[^\W_]+", text))


def size_of(groups: Sequence[Group]) -> int:
    return sum(len(before) + len(after) for before, after in groups)


def among(groups: Sequence[Group], counts: Callable[[Sample], bool]) -> list[Group]:
    """A group is left out once either side has nothing in it."""
    kept = [
        ([each for each in before if counts(each)], [each for each in after if counts(each)])
        for before, after in groups
    ]
    return [group for group in kept if all(group)]


def values_in(groups: Sequence[Group], read: Callable[[Sample], float]) -> list[Samples]:
    return [([*map(read, before)], [*map(read, after)]) for before, after in groups]


class Difference(NamedTuple):
    """What two sides say of one measure."""

    groups: list[Group]
    """The samples that the means are of."""
    means: tuple[float, float] | None
    estimate: Ratio | None
    among_passed: Ratio | None
    """The same without the samples that failed. A saving must show there too, or giving up early would be one."""
    unknown: int
    """How many samples ran to their end but lack the figure. Any of them may have been the dearest."""

    @property
    def change(self) -> Finding:
        change = self.estimate.change if self.estimate else "unclear"
        holds = self.among_passed and self.among_passed.change == "better" and not self.unknown
        return "unclear" if change == "better" and not holds else change

    def verdict(self, margin: float) -> Verdict:
        verdicts = [each.verdict(margin) if each else "inconclusive" for each in (self.estimate, self.among_passed)]
        if verdicts[0] == "slower":
            return "slower"
        return "pass" if verdicts == ["pass", "pass"] and not self.unknown else "inconclusive"


def difference(groups: Sequence[Group], measure: str, alpha: float = ALPHA) -> Difference:
    """Cost is over all samples, as failures are paid for too. The rest are over those that passed."""

    def counts(sample: Sample) -> bool:
        return not sample.cut_off and (measure == "cost" or not sample.failed)

    def figures(own: Sequence[Group]) -> list[Samples]:
        return values_in(own, lambda each: each.figures[measure])

    compared = among(groups, lambda each: counts(each) and measure in each.figures)
    passed = among(compared, lambda each: not each.failed)
    estimate = ratio_of_means(figures(compared), alpha)
    return Difference(
        compared,
        weighted_means(figures(compared)) if compared else None,
        estimate,
        estimate if size_of(passed) == size_of(compared) else ratio_of_means(figures(passed), alpha),
        sum(counts(each) and measure not in each.figures for group in groups for side in group for each in side),
    )
