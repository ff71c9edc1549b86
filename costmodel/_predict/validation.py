"""Predictions beside the measurements that they never saw."""

import math
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from costmodel._inputs.errors import InputError
from costmodel._predict.from_replays import fit_replayed, is_replay, is_until, same_setup
from costmodel._predict.scores import EPISODES_AT_A_POINT
from costmodel._scenario.loading import load_scenario
from costmodel._simulate.predict import predict
from costmodel._trace.episodes import EpisodeTable, episode_table, figure
from costmodel._trace.records import Trace, Variant
from costmodel._trace.statistics import t_quantile
from costmodel._trace.summary import Summary, summarize

CONFIDENCE = 0.9
_DEVICE_DOUBT = 0.05
"""The model's own error, as a share of device time. It is about the median on the suite's development tasks."""
Intervals = dict[str, list[float | None]]
"""For each figure, the two ends between which its mean is expected to lie."""
_T = TypeVar("_T")


class Compared(Struct, Generic[_T]):
    """Something for each of the figures that a prediction is judged on."""

    time_s: _T
    model_calls: _T
    cost_usd: _T
    device_s: _T
    stale_looks: _T

    def of(self, key: str) -> _T:
        found: _T = getattr(self, key)
        return found


class Error(Struct):
    """A predicted figure less the measured one. None if either is unknown."""

    difference: float | None
    share: float | None
    within: bool


class ValidatedVariant(Struct):
    """One wait, as it was predicted and as it was measured."""

    name: str
    task: str | None
    driver: str | None
    policy: str | None
    episodes: int
    failed: int
    predicted: Compared[float | None]
    measured: Compared[float | None]
    error: Compared[Error]
    interval: Intervals | None
    within: bool
    """Every error is within its tolerance, and no episode failed."""


class ValidationData(Struct):
    variants: list[ValidatedVariant]
    within: bool
    warnings: list[str]


def intervals(predicted: Summary, fitted: int | None, measured: float = math.inf) -> Intervals | None:
    """90% intervals for the mean of `measured` new episodes, by a scenario that was fitted to `fitted` of them.

    Three doubts add up: the scatter between episodes, the model's own error, and a stale look too rare to have been
    seen, whose chance is taken as one in `fitted` + 1.
    """
    passed = predicted.episodes - predicted.failed
    if not fitted or fitted < 2 or not passed or not measured:
        return None
    reach = t_quantile(fitted - 1, (1 + CONFIDENCE) / 2)
    rare = 1 / (fitted + 1) / max(predicted.model_calls or 0, 1)
    device_s = _DEVICE_DOUBT * (predicted.device_s or 0)
    doubts = {
        "time_s": (device_s, rare * (predicted.agent_s or 0)),
        "device_s": (device_s,),
        "cost_usd": (rare * (predicted.cost_usd or 0),),
    }
    found = {}
    for key, others in doubts.items():
        if (mean := getattr(predicted, key)) is not None:
            scatter = (predicted.spread[key].mean_se or 0) * math.sqrt(passed * (1 / fitted + 1 / measured))
            half = reach * math.hypot(scatter, *others)
            found[key] = [figure(max(0, mean - half)), figure(mean + half)]
    return found


def allowed_error(key: str, measured: float, steps: int) -> float:
    if key == "stale_looks":
        return 0.5
    if key == "device_s":
        return max(0.10 * measured, 0.05 * steps)
    return 0.05 * measured


def validate_trace(trace: Trace) -> ValidationData:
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
    return ValidationData(rows, all(row.within for row in rows), warnings)


def own_misses(trace: Trace, group: Sequence[Variant], scenario: Mapping[str, object]) -> list[str]:
    """Warnings, if the scenario does not even give the episodes that it was fitted to."""
    warnings = []
    for variant in [each for each in group if is_until(each)] or group:
        row = compare(trace, variant, scenario, EPISODES_AT_A_POINT)
        misses = [
            f"{row.predicted.of(key):.2f} {unit} for the {row.measured.of(key):.2f} that were measured"
            for key, unit in (("device_s", "s of device time"), ("model_calls", "model calls"))
            if row.error.of(key).difference is not None and not row.error.of(key).within
        ]
        if misses:
            warnings.append(
                f"the scenario misses the episodes of {variant.name} that it was fitted to: it gives "
                f"{', and '.join(misses)}, so its predictions may be as far off"
            )
    return warnings


def compare(
    trace: Trace, variant: Variant, scenario: Mapping[str, object], episodes: int | None = None
) -> ValidatedVariant:
    budgets = {key: value for key, value in variant.settings.items() if key.startswith("task.budget")}
    (modelled,) = load_scenario(scenario, {"wait": variant.policy, **budgets}).variants
    summary = summarize(variant.name, EpisodeTable(predict(modelled, episodes).totals), of_passed=True)
    table = episode_table(variant, trace.episodes_of(variant.name))
    found = summarize(variant.name, table, of_passed=True)
    keys = Compared.__struct_fields__
    predicted, measured = (Compared(*(getattr(side, key) for key in keys)) for side in (summary, found))
    errors = [_error(key, predicted.of(key), measured.of(key), len(variant.steps)) for key in keys]
    return ValidatedVariant(
        name=variant.name,
        task=variant.task,
        driver=variant.driver,
        policy=variant.policy,
        episodes=found.episodes,
        failed=found.failed,
        predicted=predicted,
        measured=measured,
        error=Compared(*errors),
        interval=intervals(summary, modelled.inputs.task.measured_episodes, found.episodes - found.failed),
        within=all(error.within for error in errors) and not found.failed,
    )


def _error(key: str, predicted: float | None, measured: float | None, steps: int) -> Error:
    if predicted is None or measured is None:
        return Error(None, None, False)
    difference = predicted - measured
    share = figure(difference / measured) if measured else None
    return Error(figure(difference), share, abs(difference) <= allowed_error(key, measured, steps))
