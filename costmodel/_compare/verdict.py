"""The gate: the whole interval against the margin, and the checks that keep a hasty driver from passing."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from costmodel._compare.calls import call_rows
from costmodel._compare.launches import Sample, Side
from costmodel._compare.reliability import reliability_checks
from costmodel._compare.sides import Sides
from costmodel._compare.statistics import LogRatio
from costmodel._trace.summary import figure


def _device_s(sample: Sample) -> float | None:
    return sample.device_s


def _pairs_needed(trial: Sides, estimate: LogRatio, limit: float) -> int | None:
    """Allows for as large a share failing again."""
    timed, run = estimate.size_to_clear(limit), min(len(trial.baseline.samples), len(trial.candidate.samples))
    return timed and math.ceil(timed * run / estimate.size)


def overall(checks: Sequence[Mapping[str, object]], lost_episodes: int) -> str:
    """The worst of the checks' verdicts. What is left of a damaged run can be slower, but cannot pass."""
    verdicts = {check["verdict"] for check in checks} | {"inconclusive" if lost_episodes else "pass"}
    return next(each for each in ("slower", "inconclusive", "pass") if each in verdicts)


def is_settled(trial: Sides, margin: float) -> bool:
    """Whether a gate should stop: it has its answer, or neither driver can do the task."""
    estimate, others = trial.log_ratio(_device_s), reliability_checks(trial)
    if not any(sample.device_s for side in (trial.baseline, trial.candidate) for sample in side.samples):
        return True
    timing = {"verdict": estimate.verdict(margin) if estimate else "inconclusive"}
    return overall([timing, *others], 0) != "inconclusive"


def judge(trial: Sides, margin: float) -> dict[str, Any]:
    estimate, limit = trial.log_ratio(_device_s), 1 + margin
    timed = trial.values(_device_s)
    timing = estimate.verdict(margin) if estimate else "inconclusive"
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
    verdict = overall(checks, trial.lost_episodes) if finished and trial.same_actions else "inconclusive"
    trusted = finished and trial.same_actions and not trial.lost_episodes
    needs = [check["pairs_needed"] for check in checks if check["verdict"] == "inconclusive"]
    calls = call_rows(trial)
    return {
        "verdict": verdict,
        "on": "device",
        "change": estimate.change if estimate and trusted else "unclear",
        "ratio": estimate and figure(estimate.ratio),
        "interval": estimate and [figure(end) for end in estimate.interval],
        "margin": margin,
        "paired": trial.paired,
        "pairs": len(trial.pairs) if trial.paired else None,
        "finished": finished,
        "sequential": trial.sequential,
        "lost_episodes": trial.lost_episodes,
        "same_actions": trial.same_actions,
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
