"""Which of the driver's calls changed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from costmodel._compare.launches import Place, Sample, Side
from costmodel._compare.sides import Sides
from costmodel._trace.statistics import holm
from costmodel._trace.summary import figure

# A wait of `none` takes some microseconds, whose ratio is noise.
_LEAST_S = 0.0005


class _Call(NamedTuple):
    kind: str
    name: str


def call_rows(trial: Sides) -> list[dict[str, Any]]:
    """The call that added the most time comes first."""
    rows = [row for call, places in _calls(trial).items() if (row := _row(trial, call, places))]
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        changed = p is not None and p <= trial.alpha
        row["p"] = None if p is None else float(f"{p:.3g}")
        row["change"] = None if p is None else ("slower" if row["ratio"] > 1 else "faster") if changed else "unclear"
    return sorted(rows, key=lambda row: -row["added_s"])


def _name(side: Side, place: Place) -> str:
    acting = side.tools.get(Place("act", place.step), ()) if place.kind == "observe" else ()
    return " + ".join(f"state from {tool}" if tool in acting else tool for tool in sorted(side.tools[place]))


def _calls(trial: Sides) -> dict[_Call, tuple[list[Place], list[Place]]]:
    """Where each side makes each call. On one task, calls that serve the same step are compared, by any name."""
    sides = trial.baseline, trial.candidate
    same_task = sides[0].variant.task_hash and sides[0].variant.task_hash == sides[1].variant.task_hash
    calls: dict[_Call, tuple[list[Place], list[Place]]] = defaultdict(lambda: ([], []))
    for position, side in enumerate(sides):
        for place in side.tools:
            names = [_name(each, place) for each in (sides if same_task else [side]) if place in each.tools]
            calls[_Call(place.kind, " → ".join(dict.fromkeys(names)))][position].append(place)
    return calls


def _sum(field: str, places: Sequence[Place], sample: Sample) -> float | None:
    if sample.device_s is None:
        return None
    return float(sum(getattr(sample.timings[place], field) for place in places if place in sample.timings))


def _each_s(places: Sequence[Place], sample: Sample) -> float | None:
    total_s, count = _sum("total_s", places, sample), _sum("calls", places, sample)
    return total_s / count if total_s and count else None


def _row(trial: Sides, call: _Call, places: tuple[list[Place], list[Place]]) -> dict[str, Any] | None:
    total_s, counts = (trial.values(*(partial(_sum, field, own) for own in places)) for field in ("total_s", "calls"))
    if not all(total_s):
        return None
    each_s = [sum(times) / sum(made) if any(made) else None for times, made in zip(total_s, counts, strict=True)]
    if max(seconds or 0 for seconds in each_s) < _LEAST_S:
        return None
    estimate = trial.log_ratio(*(partial(_each_s, own) for own in places))
    return {
        "call": call.name,
        "kind": call.kind,
        "baseline_s": each_s[0] and figure(each_s[0]),
        "candidate_s": each_s[1] and figure(each_s[1]),
        "baseline_calls": figure(fmean(counts[0])),
        "candidate_calls": figure(fmean(counts[1])),
        "added_s": figure(fmean(total_s[1]) - fmean(total_s[0])),
        "ratio": estimate and figure(estimate.ratio),
        "interval": estimate and [figure(end) for end in estimate.interval],
        "p": estimate and estimate.p,
    }
