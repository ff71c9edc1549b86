"""The gate: the whole interval against the margin, and the checks that keep a hasty driver from passing."""

import math
from statistics import fmean
from typing import Any

from costmodel._analysis.regression.calls import call_rows
from costmodel._analysis.regression.launches import Sample, Side
from costmodel._analysis.regression.reliability import reliability_checks
from costmodel._analysis.regression.sides import Sides
from costmodel._analysis.regression.statistics import LogRatio
from costmodel._trace.summary import figure


def _device_s(sample: Sample) -> float | None:
    return sample.device_s


def _pairs_needed(trial: Sides, estimate: LogRatio, limit: float) -> int | None:
    """Allows for as large a share failing again."""
    timed, run = estimate.size_to_clear(limit), min(len(trial.baseline.samples), len(trial.candidate.samples))
    return timed and math.ceil(timed * run / estimate.size)


def judge(trial: Sides, margin: float) -> dict[str, Any]:
    estimate, limit = trial.log_ratio(_device_s), 1 + margin
    timed = trial.values(_device_s)
    timing = "inconclusive"
    if estimate:
        low, high = estimate.interval
        timing = "slower" if low > limit else "pass" if high <= limit else timing
    means = [figure(fmean(values)) if values else None for values in timed]
    checks = [
        {
            "name": "device_time",
            "verdict": timing,
            "baseline": means[0],
            "candidate": means[1],
            "p": None,
            "pairs_needed": _pairs_needed(trial, estimate, limit) if estimate and timing == "inconclusive" else None,
        },
        *reliability_checks(trial),
    ]
    # A run that was stopped may have been stopped because of how it looked.
    finished = len(trial.pairs) >= (trial.planned_pairs or 0)
    verdicts = {check["verdict"] for check in checks} if finished else {"inconclusive"}
    verdict = next(each for each in ("slower", "inconclusive", "pass") if each in verdicts)
    needs = [check["pairs_needed"] for check in checks if check["verdict"] == "inconclusive"]
    calls = call_rows(trial)
    return {
        "verdict": verdict,
        "ratio": estimate and figure(estimate.ratio),
        "interval": estimate and [figure(end) for end in estimate.interval],
        "margin": margin,
        "paired": trial.paired,
        "pairs": len(trial.pairs) if trial.paired else None,
        "finished": finished,
        "pairs_needed": max(needs) if verdict == "inconclusive" and needs and all(needs) else None,
        "slower_call": next(
            (row["call"] for row in calls[:1] if row["change"] == "slower" and row["added_s"] > 0), None
        ),
        "baseline": _described(trial.baseline, means[0], len(timed[0])),
        "candidate": _described(trial.candidate, means[1], len(timed[1])),
        "checks": checks,
        "calls": calls,
        "launches": _launch_rows(trial),
    }


def _described(side: Side, device_s: float | None, timed: int) -> dict[str, Any]:
    variant = side.variant
    return {
        "name": variant.name,
        "driver": variant.driver,
        "driver_version": variant.driver_version,
        "task": variant.task,
        "policy": variant.policy,
        "launches": len(side.samples),
        "timed_launches": timed,
        "failed_launches": sum(sample.failures > 0 for sample in side.samples),
        "device_s": device_s,
        "settings": variant.settings,
    }


def _launch_rows(trial: Sides) -> list[dict[str, Any]]:
    """In the order in which they ran."""
    sides = {"baseline": trial.baseline, "candidate": trial.candidate}
    named = [(name, sample) for name, side in sides.items() for sample in side.samples]
    if trial.paired:
        named.sort(key=lambda each: each[1].first_episode)
    return [
        {
            "side": name,
            "pair": sample.pair if trial.paired else None,
            "device_s": sample.device_s and figure(sample.device_s),
            "failed": sample.failures > 0,
            "stale_steps": sample.stale_steps,
        }
        for name, sample in named
    ]
