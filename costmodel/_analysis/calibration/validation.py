"""Predictions beside the measurements that they never saw."""

from collections.abc import Sequence
from typing import Any

from costmodel._analysis.calibration.from_replays import fit_replayed, is_replay, is_until, same_setup
from costmodel._analysis.calibration.intervals import intervals
from costmodel._errors import InputError
from costmodel._scenario.loading import load_scenario
from costmodel._simulate.predict import predict
from costmodel._simulate.scores import EPISODES_AT_A_POINT
from costmodel._trace.records import Trace, Variant
from costmodel._trace.summary import figure, summarize
from costmodel._trace.totals import totals_of

_COMPARED = ("time_s", "model_calls", "cost_usd", "device_s", "stale_looks")


def allowed_error(key: str, measured: float, steps: int) -> float:
    if key == "stale_looks":
        return 0.5
    if key == "device_s":
        return max(0.10 * measured, 0.05 * steps)
    return 0.05 * measured


def validate_trace(trace: Trace) -> dict[str, Any]:
    rows, warnings = [], []
    for group in same_setup(filter(is_replay, trace.variants.values())):
        unseen = [variant for variant in group if not is_until(variant)]
        if unseen and len(unseen) < len(group):
            fit = fit_replayed(trace, group)
            warnings += [*fit.warnings, *own_misses(trace, group, fit.content)]
            rows += [compare(trace, variant, fit.content) for variant in unseen]
        elif unseen:
            warnings.append(f"not judged, for want of an until run: {', '.join(each.name for each in unseen)}")
    if not rows:
        raise InputError("validation needs an until run and a run of another policy, with the same task and settings")
    return {"variants": rows, "within": all(row["within"] for row in rows), "warnings": warnings}


def own_misses(trace: Trace, group: Sequence[Variant], scenario: dict[str, Any]) -> list[str]:
    """Warnings, if the scenario does not even give the episodes that it was fitted to."""
    warnings = []
    for variant in [each for each in group if is_until(each)] or group:
        row = compare(trace, variant, scenario, EPISODES_AT_A_POINT)
        misses = [
            f"{row['predicted'][key]:.2f} {unit} for the {row['measured'][key]:.2f} that were measured"
            for key, unit in (("device_s", "s of device time"), ("model_calls", "model calls"))
            if row["error"][key]["difference"] is not None and not row["error"][key]["within"]
        ]
        if misses:
            warnings.append(
                f"the scenario misses the episodes of {variant.name} that it was fitted to: it gives "
                f"{', and '.join(misses)}, so its predictions may be as far off"
            )
    return warnings


def compare(trace: Trace, variant: Variant, scenario: dict[str, Any], episodes: int | None = None) -> dict[str, Any]:
    budgets = {key: value for key, value in variant.settings.items() if key.startswith("task.budget")}
    (modelled,) = load_scenario(scenario, {"wait": variant.policy, **budgets}).variants
    predicted = summarize(variant.name, predict(modelled, episodes).totals)
    measured = summarize(variant.name, totals_of(trace.episodes_of(variant.name), variant.rates))
    errors: dict[str, Any] = {}
    for key in _COMPARED:
        if predicted[key] is None or measured[key] is None:
            errors[key] = {"difference": None, "share": None, "within": False}
            continue
        difference = predicted[key] - measured[key]
        errors[key] = {
            "difference": figure(difference),
            "share": figure(difference / measured[key]) if measured[key] else None,
            "within": abs(difference) <= allowed_error(key, measured[key], len(variant.steps)),
        }
    return {
        "name": variant.name,
        "task": variant.task,
        "driver": variant.driver,
        "policy": variant.policy,
        "episodes": measured["episodes"],
        "failed": measured["failed"],
        "predicted": {key: predicted[key] for key in _COMPARED},
        "measured": {key: measured[key] for key in _COMPARED},
        "error": errors,
        "interval": intervals(
            predicted, modelled.inputs.task.measured_episodes, measured["episodes"] - measured["failed"]
        ),
        "within": all(error["within"] for error in errors.values()) and not measured["failed"],
    }
