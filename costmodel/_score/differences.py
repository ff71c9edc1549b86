"""Which differences between variants are more than chance.

Each pair is tested twice. Across tasks, a task is one observation however often it was tried, so the answer carries
over to other tasks like these. Within tasks, a trial is one, so the answer holds for these tasks only. For time
and cost that second test is the one of `compare`, and a lead across tasks needs it too.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Literal

from msgspec import Struct

from costmodel._compare.pairing import difference, paired
from costmodel._compare.ratio import NEGLIGIBLE
from costmodel._compare.samples import Sample
from costmodel._score.tally import Count, Tally
from costmodel._score.trials import VariantTrials
from costmodel._trace.episodes import figure
from costmodel._trace.statistics import ALPHA, fisher_p, holm, sign_flip_p, wilson

Verdict = Literal["significant", "these_tasks_only", "not_significant", "untested"]


class Difference(Struct, kw_only=True):
    """One variant's lead over another in score, time or cost."""

    of: str
    ahead: str
    behind: str
    gap: float | None
    """In score, the difference between the two rates."""
    ratio: float | None
    """In time and cost, the mean of the one behind over that of the one ahead."""
    ahead_mean: float | None
    behind_mean: float | None
    shared_tasks: int | None
    """None on a published board, whose counts hide the tasks."""
    p_across_tasks: float | None
    """This and the next are corrected for the number of pairs."""
    p_within_tasks: float | None
    verdict: Verdict
    intervals_overlap: bool | None = None


@dataclass
class _Tested:
    """A pair's lead and its two p-values, before the correction."""

    ahead: str
    behind: str
    shared_tasks: int | None
    size: float | None = None
    across: float | None = None
    within: float | None = None
    means: tuple[float | None, float | None] = (None, None)
    """Of the one ahead and the one behind. For time and cost, `size` is the second over the first."""


def between_trials(variants: Sequence[VariantTrials], measure: str, rules: tuple[str, ...]) -> list[Difference]:
    judged = {each.name: _outcomes(each, measure, rules) for each in variants}
    samples = {each.name: [trial.sample(measure, rules) for trial in each.trials] for each in variants}
    rows = (
        _judged("score", [_in_score(*pair, judged) for pair in combinations(judged, 2)]) if any(judged.values()) else []
    )
    for of in ("time", "cost"):
        if any(of in sample.figures for own in samples.values() for sample in own):
            rows += _judged(of, [_in_spending(of, *pair, samples) for pair in combinations(variants, 2)])
    return rows


def _outcomes(variant: VariantTrials, measure: str, rules: tuple[str, ...]) -> dict[str, list[bool]]:
    """Whether each judged trial passed, by task."""
    outcomes = defaultdict(list)
    for trial in variant.trials:
        if (passed := trial.outcome(measure, rules)) is not None:
            outcomes[trial.task].append(passed)
    return outcomes


def between_counts(tallies: Sequence[Tally]) -> list[Difference]:
    """The tallies come best first. Counts hide the tasks, so only one trial of each makes trials independent."""
    differences = []
    for ahead, behind in combinations(tallies, 2):
        if (first := ahead.full_pass) and (second := behind.full_pass):
            p = fisher_p([(first.passed, first.trials, second.passed, second.trials)])
            once_each = first.trials == ahead.tasks and second.trials == behind.tasks
            gap = first.passed / first.trials - second.passed / second.trials
            differences.append(_Tested(ahead.name, behind.name, None, gap, p if once_each else None, p))
    return _judged("score", differences)


def overlap(one: Count | None, other: Count | None) -> bool | None:
    if not (one and other and one.trials and other.trials):
        return None
    lows, highs = zip(wilson(one.passed, one.trials), wilson(other.passed, other.trials), strict=True)
    return bool(max(lows) <= min(highs))


def _in_score(ahead: str, behind: str, outcomes: Mapping[str, Mapping[str, list[bool]]]) -> _Tested:
    tasks = [(own, outcomes[behind][task]) for task, own in outcomes[ahead].items() if task in outcomes[behind]]
    if not tasks:
        return _Tested(ahead, behind, 0)
    gaps = [fmean(first) - fmean(second) for first, second in tasks]
    if (gap := fmean(gaps)) < -1e-12:
        return _in_score(behind, ahead, outcomes)
    if gap < 1e-12:
        return _Tested(ahead, behind, len(tasks), gap, 1, 1)
    within = fisher_p([(sum(first), len(first), sum(second), len(second)) for first, second in tasks])
    return _Tested(ahead, behind, len(tasks), gap, sign_flip_p(gaps), within)


def _in_spending(of: str, ahead: VariantTrials, behind: VariantTrials, samples: Mapping[str, list[Sample]]) -> _Tested:
    groups, paired_by = paired(samples[behind.name], samples[ahead.name])
    alpha = ahead.alpha if paired_by == "launch" else ALPHA
    found = difference(groups if paired_by else [], of, alpha)
    if not found.means or min(found.means) <= 0:
        return _Tested(ahead.name, behind.name, 0)
    if found.means[1] > found.means[0]:
        return _in_spending(of, behind, ahead, samples)
    by_task: dict[str | None, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for group in found.groups:
        for side, own in enumerate(group):
            by_task[own[0].task][side].extend(sample.figures[of] for sample in own)
    gaps = [math.log(fmean(slow) / fmean(quick)) for slow, quick in by_task.values() if any(slow) and any(quick)]
    estimates = [each for each in (found.estimate, found.among_passed) if each]
    # Where `compare` would not call it better, as with a missing bill, no test may either.
    holds = len(estimates) == 2 and estimates[1].ratio < 1 and not found.unknown
    within = min(1.0, max(each.p for each in estimates) * ALPHA / alpha) if holds else 1.0
    across = sign_flip_p(gaps) if sum(gaps) > NEGLIGIBLE * len(gaps) else 1.0
    size = found.means[0] / found.means[1]
    return _Tested(ahead.name, behind.name, len(by_task), size, across, within, found.means[::-1])


def _verdict(across: float | None, within: float | None) -> Verdict:
    if across is not None and across <= ALPHA:
        return "significant"
    if within is None:
        return "untested"
    return "these_tasks_only" if within <= ALPHA else "not_significant"


def _p(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.6g}")


def _judged(of: str, differences: Sequence[_Tested]) -> list[Difference]:
    corrected = holm([each.across for each in differences]), holm([each.within for each in differences])
    return [
        Difference(
            of=of,
            ahead=each.ahead,
            behind=each.behind,
            gap=figure(each.size) if of == "score" else None,
            ratio=None if of == "score" else figure(each.size),
            ahead_mean=figure(each.means[0]),
            behind_mean=figure(each.means[1]),
            shared_tasks=each.shared_tasks,
            p_across_tasks=_p(across),
            p_within_tasks=_p(within),
            verdict=_verdict(across if of == "score" or (within or 0) <= ALPHA else None, within),
        )
        for each, across, within in zip(differences, *corrected, strict=True)
    ]
