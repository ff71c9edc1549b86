"""Scoring variants at every point of a grid of inputs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from costmodel._errors import InputError, suggest
from costmodel._input.model import checked, plain_key
from costmodel._input.quantities import NATURAL
from costmodel._limits import (
    AXES,
    COMPARED_VARIANTS,
    GRID_POINTS,
    SIMULATED_ACTIONS,
    SIMULATED_POINTS,
    SIMULATED_VALUES,
)
from costmodel._scenario.layers import size_of
from costmodel._scenario.loading import ScenarioVariant
from costmodel._scenario.provenance import understood
from costmodel._simulate import closed_form
from costmodel._simulate.predict import actions_simulated
from costmodel._simulate.scores import MEANS, SCORES, ScoreAll

Surface = dict[str, Any]
"""Each score as an array with one dimension for each axis."""


@dataclass(frozen=True)
class GridAxis:
    key: str
    """An input, after `VARIANT:` if it changes in that variant alone."""
    values: Any
    whole: bool

    def input_in(self, variant: ScenarioVariant) -> str | None:
        owner, colon, name = self.key.rpartition(":")
        return name if not colon or owner == variant.name else None


def _plain(key: str) -> str:
    owner, colon, name = key.rpartition(":")
    return f"{owner.strip()}{colon}{plain_key(name)}"


def read_axes(vary: Mapping[str, Any], variants: Sequence[ScenarioVariant]) -> list[GridAxis]:
    """A range is `START:STOP:COUNT`, as text or as a tuple. A list gives the values themselves."""
    if not vary:
        raise InputError("give at least one --vary KEY=START:STOP:COUNT")
    ranges = {_plain(key): _range(key, spec) for key, spec in vary.items()}
    if len(ranges) < len(vary):
        raise InputError("--vary: an input is given twice; keep one")
    AXES.check(len(ranges), "--vary")
    GRID_POINTS.check(math.prod(count for _, count in ranges.values()), "--vary")
    return [_axis(key, given, count, isinstance(given, tuple), variants) for key, (given, count) in ranges.items()]


def _range(key: str, spec: Any) -> tuple[tuple[Any, Any] | list[Any], int]:
    if isinstance(spec, str | tuple):
        parts = spec.split(":") if isinstance(spec, str) else spec
        if len(parts) != 3:
            raise InputError(f"--vary {key}={spec}: give START:STOP:COUNT, such as 0:1:11")
        return (parts[0], parts[1]), int(checked(f"--vary {key}: COUNT", parts[2], NATURAL))
    if not 0 < np.size(spec) <= SIMULATED_POINTS.most:
        raise InputError(f"--vary {key}: list from 1 to {SIMULATED_POINTS.most:,} values, or give START:STOP:COUNT")
    return list(np.ravel(spec).tolist()), int(np.size(spec))


def _axis(key: str, given: Sequence[Any], count: int, is_range: bool, variants: Sequence[ScenarioVariant]) -> GridAxis:
    owner, colon, name = key.rpartition(":")
    named = {variant.name: variant for variant in variants}
    if colon and owner not in named:
        raise InputError(f"--vary {key}: no variant is named {owner}; {suggest(owner, named)}")
    variant = named[owner] if colon else variants[0]
    # Each value is read by its own field, which knows its units and its range.
    numbers = [understood(variant.changed({name: value}), name) for value in given]
    if any(isinstance(number, bool) or not isinstance(number, int | float) for number in numbers):
        raise InputError(f"--vary {key}: only numbers can be swept; make a variant for each other kind of value")
    whole = isinstance(numbers[0], int) or (name == "task.actions" and not any(number % 1 for number in numbers))
    values = np.linspace(numbers[0], numbers[1], count) if is_range else np.array(numbers, dtype=float)
    values = np.sort(np.round(values, 0 if whole else 12))
    return GridAxis(key, values[np.diff(values, prepend=-1) > 0], whole)


def at_point(variant: ScenarioVariant, axes: Sequence[GridAxis], values: Sequence[float]) -> ScenarioVariant:
    settings: dict[str, Any] = {}
    for axis, value in zip(axes, values, strict=True):
        if name := axis.input_in(variant):
            settings[name] = int(value) if axis.whole else float(value)
    return variant.changed(settings)


def score_grid(
    variants: Sequence[ScenarioVariant], axes: Sequence[GridAxis], episodes: int, score_all: ScoreAll
) -> dict[str, Surface]:
    shape = tuple(len(axis.values) for axis in axes)
    COMPARED_VARIANTS.check(len(variants), "sweep")
    GRID_POINTS.check(math.prod(shape) * len(variants), "--vary")
    solved = [_solve_at_once(variant, axes, shape) for variant in variants]
    _check_simulated(variants, axes, [int(np.count_nonzero(left)) for _, left in solved], episodes)
    for variant, (surface, left) in zip(variants, solved, strict=True):
        if left.any():
            indices = np.argwhere(left)
            points = [[axis.values[i] for axis, i in zip(axes, index, strict=True)] for index in indices]
            scores = score_all([at_point(variant, axes, point) for point in points])
            for key in SCORES:
                surface[key] = np.array(surface[key], dtype=float)
                surface[key][left] = [each[key] for each in scores]
    return {variant.name: surface for variant, (surface, _) in zip(variants, solved, strict=True)}


def _check_simulated(
    variants: Sequence[ScenarioVariant], axes: Sequence[GridAxis], points: list[int], episodes: int
) -> None:
    """`points` has, for each variant, how many the closed form left."""
    SIMULATED_POINTS.check(sum(points), "--vary")
    corners = [at_point(variant, axes, [axis.values[-1] for axis in axes]) for variant in variants]
    counted = list(zip(corners, points, strict=True))
    SIMULATED_VALUES.check(sum(size_of(corner.layer) * count for corner, count in counted), "--vary")
    SIMULATED_ACTIONS.check(sum(actions_simulated(corner, episodes) * count for corner, count in counted), "--vary")


def _solve_at_once(variant: ScenarioVariant, axes: Sequence[GridAxis], shape: tuple[int, ...]) -> tuple[Surface, Any]:
    """The closed form over the whole grid, and the points that are left for the simulator."""
    corner = at_point(variant, axes, [axis.values[0] for axis in axes])
    grids = zip(axes, np.ix_(*(axis.values for axis in axes)), strict=True)
    swept = {key: values for axis, values in grids if (key := axis.input_in(variant))}
    if not closed_form.covers(corner) or not swept.keys() <= {*closed_form.NUMBERS, "wait.seconds"}:
        return dict.fromkeys(SCORES, np.broadcast_to(np.nan, shape)), np.broadcast_to(True, shape)
    inputs = corner.inputs
    for key, values in swept.items():
        section, name = key.split(".")
        inputs = inputs.model_copy(update={section: getattr(inputs, section).model_copy(update={name: values})})
    totals, holds = closed_form.solve(inputs, corner.billing)
    scores = {key: totals.get(key, 0) for key in MEANS} | {
        "success_rate": 1,
        "time_per_success_s": totals["time_s"],
        "cost_per_success_usd": totals["cost_usd"],
        "time_se_s": 0,
        "cost_se_usd": 0 if corner.billing.rates else np.nan,
    }
    return {key: np.broadcast_to(values, shape) for key, values in scores.items()}, np.broadcast_to(~holds, shape)
