"""Whether the candidate fails more, or looks too soon more often. Either would let it pass for fast."""

from itertools import count
from statistics import fmean
from typing import Any

from costmodel._compare.sides import Reading, Sides
from costmodel._compare.statistics import rank_test_p, sign_test_p
from costmodel._trace.summary import figure

_CHECKS: dict[str, Reading] = {
    "failures": lambda sample: sample.failures,
    "stale_looks": lambda sample: sample.stale_steps,
    "forced_looks": lambda sample: sample.forced_steps,
}
# Three pairs against the candidate and none for it: no proof, but no ground for a pass either.
SUSPICIOUS_P = 1 / 8
SUSPICIOUS_FAILURES = 2


def reliability_checks(trial: Sides) -> list[dict[str, Any]]:
    """The timing takes half of the 5% of false alarms, and these share the other half.

    A check on which the launches do not differ cannot raise one, so it takes no share (Tarone's correction).
    """
    values = {name: trial.values(read) for name, read in _CHECKS.items()}
    differing = sum(
        before != after if trial.paired else len({*before, *after}) > 1 for before, after in values.values()
    )
    level = trial.alpha / 2 / max(1, differing)
    return [{"name": name, **_check(name, *both, trial.paired, level)} for name, both in values.items()]


def _check(name: str, before: list[float], after: list[float], paired: bool, level: float) -> dict[str, Any]:
    if not (before and after):
        return {"verdict": "inconclusive", "baseline": None, "candidate": None, "p": None, "pairs_needed": None}
    if paired:
        worse = sum(y > x for x, y in zip(before, after, strict=True))
        better = sum(y < x for x, y in zip(before, after, strict=True))
        p, always_worse = sign_test_p(worse, better), worse == len(before)
    else:
        p, always_worse = rank_test_p(before, after), min(after) > max(before)
    more_failures = (fmean(after) - fmean(before)) * len(after) if name == "failures" else 0
    suspicious = p <= SUSPICIOUS_P or always_worse or round(more_failures, 6) >= SUSPICIOUS_FAILURES
    verdict = "slower" if p <= level else "inconclusive" if suspicious else "pass"
    needed = None
    if verdict == "inconclusive" and paired and worse > better:
        needed = next(
            pairs
            for pairs in count(len(before) + 1)
            if sign_test_p(worse * pairs // len(before), better * pairs // len(before)) <= level
        )
    return {
        "verdict": verdict,
        "baseline": figure(fmean(before)),
        "candidate": figure(fmean(after)),
        "p": float(f"{p:.3g}"),
        "pairs_needed": needed,
    }
