"""Which inputs matter most: all of them near the scenario's own values, and the swept ones over their ranges."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Struct

from costmodel._inputs.arrays import Floats
from costmodel._inputs.errors import InputError
from costmodel._predict.grid import GridAxis, Surface
from costmodel._predict.scores import PER_SUCCESS, ScoreAll, Scores
from costmodel._scenario.layers import Given
from costmodel._scenario.loading import ScenarioVariant
from costmodel._scenario.provenance import input_rows
from costmodel._trace.episodes import figure

NUDGE = 0.2
_OF_THE_DRIVER = ("act_s", "observe_s", "observation_tokens", "ack_tokens")
_NOT_AMOUNTS = ("screenshot", "tiers", "lifetime_s", "min_tokens", "measured_episodes")
"""Sizes, lists and the vendor's rules, which come in steps."""


class Swing(Struct):
    """How far a variant's time and cost move with one input, as shares of what they are."""

    variant: str
    input: str
    time_swing: float | None
    cost_swing: float | None

    def of(self, measure: str) -> float:
        """The swing in time or in cost, or 0 if it is unknown."""
        return (self.time_swing if measure == "time" else self.cost_swing) or 0


class VarianceShare(Struct):
    """How much of the variance over a grid one swept input explains alone. None if the figure does not vary."""

    variant: str
    input: str
    time_share: float | None
    cost_share: float | None


def scaled(value: Any, factor: float, name: str) -> Any:
    """An input's value times a factor, within its range. Of a recorded reaction only the times are scaled."""
    if isinstance(value, dict):
        return {key: scaled(inner, factor, key) for key, inner in value.items()}
    if name == "repaints":
        return [[at_s * factor, share] for at_s, share in value]
    if isinstance(value, list):
        return [scaled(item, factor, name) for item in value]
    if value is None or name == "churn_share":
        return value
    if isinstance(value, int) or (name == "actions" and not value % 1):
        return round(value * factor)
    return min(1, value * factor) if name.endswith(("_rate", "_share")) else value * factor


def _inputs(variant: ScenarioVariant) -> dict[str, dict[str, object]]:
    """The numeric inputs. What the steps say of one thing is one input, and moves together."""
    groups: dict[str, dict[str, object]] = {}
    for row in input_rows(variant):
        key, value, name = row.key, row.value, row.key.rpartition(".")[2]
        if not value or isinstance(value, bool | str) or name in _NOT_AMOUNTS:
            continue
        group = key
        if re.match(r"task\.steps\.\d+\.", key):
            group = (
                f"driver.{name}" if name in _OF_THE_DRIVER else "app.ready_s" if name == "recorded" else f"app.{name}"
            )
            group = "model.latency_s" if name == "think_s" else group
        groups.setdefault(group, {})[key] = value
    return groups


def _nudged(variant: ScenarioVariant, values: dict[str, object], factor: float) -> ScenarioVariant:
    changes = {key: Given(scaled(value, factor, key.rpartition(".")[2])) for key, value in values.items()}
    nudged = replace(variant, layer=variant.layer | changes)
    try:
        nudged.inputs  # noqa: B018
    except InputError:
        return variant  # already at the end of its range
    return nudged


def _stretch(name: str, values: dict[str, object]) -> float:
    """The factor on an input's swing.

    A rate near 1 cannot rise by the whole nudge, so its swing is scaled up to the others' range.
    """
    value = values.get(name)
    if name.endswith(("_rate", "_share")) and isinstance(value, float):
        return 2 * NUDGE / (NUDGE + min(NUDGE, 1 / value - 1))
    return 1


def rank_inputs(variant: ScenarioVariant, score_all: ScoreAll) -> list[Swing]:
    """The change from each input at 20% below its value to 20% above, as a share of the unchanged result."""
    groups = _inputs(variant)
    nudged = [_nudged(variant, values, factor) for values in groups.values() for factor in (1 - NUDGE, 1 + NUDGE)]
    base, *scores = score_all([variant, *nudged])

    def swing(name: str, low: Scores, high: Scores, key: str) -> float | None:
        return figure((high[key] - low[key]) / base[key] * _stretch(name, groups[name])) if base[key] else None

    swings = [
        Swing(variant.name, name, *(swing(name, low, high, key) for key in PER_SUCCESS.values()))
        for name, low, high in zip(groups, scores[::2], scores[1::2], strict=True)
    ]
    return sorted(swings, key=lambda each: -max(abs(each.of(measure)) for measure in PER_SUCCESS))


def variance_shares(name: str, surface: Surface, axes: Sequence[GridAxis]) -> list[VarianceShare]:
    """First-order Sobol indices. On a full grid they are exact: the variance of the means along one axis."""

    def share(values: Floats, position: int) -> float | None:
        variance = values.var()
        means = values.mean(axis=tuple(other for other in range(len(axes)) if other != position))
        return figure(np.round(means.var() / variance, 9)) if variance > (1e-9 * values.flat[0]) ** 2 else None

    shares = [
        VarianceShare(name, axis.key, *(share(surface[key], position) for key in PER_SUCCESS.values()))
        for position, axis in enumerate(axes)
    ]
    return sorted(shares, key=lambda each: -max(each.time_share or 0, each.cost_share or 0))
