"""Which differences between variants are more than chance.

Each pair is tested twice. Across tasks, a task is one observation however often it was tried, so the answer carries
over to other tasks like these. Within tasks, a trial is one, so the answer holds for these tasks only.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from costmodel._score.tally import Count, Tally
from costmodel._score.trials import VariantTrials
from costmodel._trace.statistics import ALPHA, fisher_p, holm, rank_sum_p, sign_flip_p, wilson
from costmodel._trace.summary import figure

_SAME_RATIO = 1.005
"""Estimated bills this close differ by a few bytes of screen text, and do so in every trial."""

_ByTask = dict[str, list[float]]


@dataclass
class _Difference:
    ahead: str
    behind: str
    shared_tasks: int | None
    size: float | None = None
    across: float | None = None
    within: float | None = None


def between_trials(entrants: Sequence[VariantTrials], measure: str, rules: tuple[str, ...]) -> list[dict[str, Any]]:
    rows = []
    for of in ("score", "time", "cost"):
        values = {entrant.name: _values(entrant, of, measure, rules) for entrant in entrants}
        if any(values.values()):
            rows += _judged(of, [_paired(of, *pair, values) for pair in combinations(values, 2)])
    return rows


def between_counts(tallies: Sequence[Tally]) -> list[dict[str, Any]]:
    """The tallies come best first. Counts hide the tasks, so only one trial of each makes trials independent."""
    differences = []
    for ahead, behind in combinations(tallies, 2):
        if (first := ahead.full_pass) and (second := behind.full_pass):
            p = fisher_p([(first.passed, first.trials, second.passed, second.trials)])
            once_each = first.trials == ahead.tasks and second.trials == behind.tasks
            gap = first.passed / first.trials - second.passed / second.trials
            differences.append(_Difference(ahead.name, behind.name, None, gap, p if once_each else None, p))
    return _judged("score", differences)


def overlap(one: Count | None, other: Count | None) -> bool | None:
    if not (one and other and one.trials and other.trials):
        return None
    lows, highs = zip(wilson(one.passed, one.trials), wilson(other.passed, other.trials), strict=True)
    return bool(max(lows) <= min(highs))


def _values(entrant: VariantTrials, of: str, measure: str, rules: tuple[str, ...]) -> _ByTask:
    """More is better. Time and cost are those of passing trials, so that giving up early does not look fast."""
    values = defaultdict(list)
    key = "time_s" if of == "time" else "cost_usd"
    for trial in entrant.trials:
        passed = trial.outcome(measure, rules)
        if of == "score" and passed is not None:
            values[trial.task].append(float(passed))
        elif of != "score" and passed and (spent := getattr(trial, key)) and key not in trial.floors:
            values[trial.task].append(-math.log(spent))
    return values


def _paired(of: str, ahead: str, behind: str, values: dict[str, _ByTask]) -> _Difference:
    tasks = [(own, values[behind][task]) for task, own in values[ahead].items() if task in values[behind]]
    if not tasks:
        return _Difference(ahead, behind, 0)
    gaps = [fmean(first) - fmean(second) for first, second in tasks]
    if (gap := fmean(gaps)) < -1e-12:
        return _paired(of, behind, ahead, values)
    size = gap if of == "score" else math.exp(gap)
    if gap < (1e-12 if of == "score" else math.log(_SAME_RATIO)):
        return _Difference(ahead, behind, len(tasks), size, 1, 1)
    if of == "score":
        within = fisher_p([(int(sum(first)), len(first), int(sum(second)), len(second)) for first, second in tasks])
    else:
        within = rank_sum_p(tasks)
    return _Difference(ahead, behind, len(tasks), size, sign_flip_p(gaps), within)


def _verdict(across: float | None, within: float | None) -> str:
    if across is not None and across <= ALPHA:
        return "significant"
    if within is None:
        return "untested"
    return "these_tasks_only" if within <= ALPHA else "not_significant"


def _p(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.6g}")


def _judged(of: str, differences: Sequence[_Difference]) -> list[dict[str, Any]]:
    corrected = holm([each.across for each in differences]), holm([each.within for each in differences])
    return [
        {
            "of": of,
            "ahead": each.ahead,
            "behind": each.behind,
            "gap": figure(each.size) if of == "score" else None,
            "ratio": None if of == "score" else figure(each.size),
            "shared_tasks": each.shared_tasks,
            "p_across_tasks": _p(across),
            "p_within_tasks": _p(within),
            "verdict": _verdict(across, within),
        }
        for each, across, within in zip(differences, *corrected, strict=True)
    ]
