"""Which of the driver's calls changed."""

from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any

from costmodel._analysis.regression.launches import Call, Sample, Side, Timing
from costmodel._analysis.regression.trial import Reading, Trial
from costmodel._analysis.scoring.statistics import ALPHA, holm
from costmodel._trace.summary import figure

# A wait of `none` takes some microseconds, whose ratio is noise.
_LEAST_S = 0.0005


def call_rows(trial: Trial) -> list[dict[str, Any]]:
    """The call that added the most time comes first."""
    rows = [row for before, after in _counterparts(trial).items() if (row := _row(trial, before, after))]
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        changed = p is not None and p <= ALPHA
        row["p"] = None if p is None else float(f"{p:.3g}")
        row["change"] = None if p is None else ("slower" if row["ratio"] > 1 else "faster") if changed else "unclear"
    return sorted(rows, key=lambda row: -row["added_s"])


def _calls(side: Side) -> list[Call]:
    return list(dict.fromkeys(call for sample in side.samples for call in sample.calls))


def _counterparts(trial: Trial) -> dict[Call, Call]:
    """Two drivers may name a call differently. On one task, the calls that serve the same step are the same call."""
    baseline, candidate = trial.baseline, trial.candidate
    renamed = {}
    if baseline.variant.task_hash and baseline.variant.task_hash == candidate.variant.task_hash:
        shared = [place for place in baseline.tools if place in candidate.tools]
        renamed = {Call(place[0], baseline.tools[place]): Call(place[0], candidate.tools[place]) for place in shared}
    return {call: renamed.get(call, call) for call in _calls(baseline)}


def _read(call: Call, of: Callable[[Timing], float], sample: Sample) -> float | None:
    timing = sample.calls.get(call)
    return of(timing) if timing and timing.total_s else None


def _row(trial: Trial, before: Call, after: Call) -> dict[str, Any] | None:
    def readings(of: Callable[[Timing], float]) -> list[Reading]:
        return [partial(_read, call, of) for call in (before, after)]

    per_call = readings(lambda timing: timing.total_s / timing.count)
    each_s = trial.values(*per_call)
    counts = trial.values(*readings(lambda timing: timing.count))
    total_s = trial.values(*readings(lambda timing: timing.total_s))
    if not all(each_s) or max(map(fmean, each_s)) < _LEAST_S:
        return None
    estimate = trial.log_ratio(*per_call)
    return {
        "call": before.tool if before == after else f"{before.tool} → {after.tool}",
        "kind": before.kind,
        "baseline_s": figure(fmean(each_s[0])),
        "candidate_s": figure(fmean(each_s[1])),
        "baseline_calls": figure(fmean(counts[0])),
        "candidate_calls": figure(fmean(counts[1])),
        "added_s": figure(fmean(total_s[1]) - fmean(total_s[0])),
        "ratio": estimate and figure(estimate.ratio),
        "interval": estimate and [figure(end) for end in estimate.interval],
        "p": estimate and estimate.p,
    }
