"""Whether the candidate fails more, or looks too soon more often. Either would let it pass for fast."""

import math
from collections.abc import Sequence
from itertools import count

from msgspec import Struct

from costmodel._compare.pairing import among, values_in
from costmodel._compare.ratio import Verdict, weighted_means
from costmodel._compare.sides import Sides
from costmodel._trace.episodes import figure
from costmodel._trace.statistics import Samples, fisher_p, rank_sum_p

# Three pairs against the candidate and none for it: no proof, but no ground for a pass either.
_SUSPICIOUS_P = 1 / 8
_SUSPICIOUS_FAILURES, _SUSPICIOUS_SHARE = 2, 0.1


class Check(Struct):
    """One part of a verdict."""

    name: str
    verdict: Verdict
    baseline: float | None = None
    candidate: float | None = None
    p: float | None = None
    pairs_needed: int | None = None


def worse_p(groups: Sequence[Samples]) -> float:
    """One-sided and within groups, that the candidate's values are higher.

    For values of 0 and 1 it is Fisher's exact test, and otherwise Wilcoxon's. For pairs, either is the sign test.
    """
    if all(value in (0, 1) for group in groups for side in group for value in side):
        doubled = fisher_p([(int(sum(after)), len(after), int(sum(before)), len(before)) for before, after in groups])
    else:
        doubled = rank_sum_p([(after, before) for before, after in groups])
    return doubled / 2 if doubled < 1 else 1.0


def reliability_checks(sides: Sides, of_looks: bool) -> list[Check]:
    """The measure takes half of the 5% of false alarms, and these share the other half.

    A check on which the samples do not differ cannot raise one, so it takes no share (Tarone's correction).
    """
    values = {"failures": values_in(sides.groups, lambda each: float(each.failed))}
    for name in ("stale_looks", "forced_looks") if of_looks else ():
        passed = among(sides.groups, lambda each: not each.failed)
        values[name] = values_in(passed, lambda each: each.figures.get(name, 0))  # noqa: B023
    differing = sum(any(len({*before, *after}) > 1 for before, after in groups) for groups in values.values())
    checks = [_check(name, groups, sides.alpha / 2 / max(1, differing)) for name, groups in values.items()]
    # What damage took from the baseline must not excuse the candidate's failures.
    excused = [
        ([float(each.failed and not each.cut_off) for each in before], [float(each.failed) for each in after])
        for before, after in sides.groups
    ]
    if checks[0].verdict == "pass" and _is_suspicious("failures", excused, worse_p(excused)):
        checks[0].verdict = "inconclusive"
    return checks


def _is_suspicious(name: str, groups: Sequence[Samples], p: float) -> bool:
    (before, after), runs = weighted_means(groups), sum(len(own) for _, own in groups)
    more_failures = round((after - before) * runs, 6) if name == "failures" else 0
    always_worse = all(min(own) > max(other) for other, own in groups)
    return p <= _SUSPICIOUS_P or always_worse or more_failures >= max(_SUSPICIOUS_FAILURES, _SUSPICIOUS_SHARE * runs)


def _check(name: str, groups: Sequence[Samples], level: float) -> Check:
    if not groups:
        return Check(name, "inconclusive")
    p, (before, after) = worse_p(groups), weighted_means(groups)
    verdict: Verdict = "slower" if p <= level else "inconclusive" if _is_suspicious(name, groups, p) else "pass"
    needed = _pairs_needed(groups, level) if verdict == "inconclusive" else None
    return Check(name, verdict, figure(before), figure(after), float(f"{p:.3g}"), needed)


def _pairs_needed(groups: Sequence[Samples], level: float) -> int | None:
    """At which the sign test would be sure, if as large a share of the pairs went each way."""
    signs = [after[0] - before[0] for before, after in groups if len(before) == len(after) == 1]
    worse, better = sum(sign > 0 for sign in signs), sum(sign < 0 for sign in signs)
    if len(signs) < len(groups) or worse <= better:
        return None

    def p(pairs: int) -> float:
        against, others = worse * pairs // len(signs), better * pairs // len(signs)
        return sum(math.comb(against + others, k) for k in range(others + 1)) / (1 << against + others)

    return next(pairs for pairs in count(len(signs) + 1) if p(pairs) <= level)
