"""Where, along each axis of a grid, one variant overtakes another."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate.grid import GridAxis, Surface, at_point
from costmodel._simulate.scores import ScoreAll
from costmodel._trace.summary import figure

_MEASURES = {"time": ("time_per_success_s", "time_se_s"), "cost": ("cost_per_success_usd", "cost_se_usd")}
_EXACT_HALVINGS, _SAMPLED_HALVINGS = 20, 6
_MOST_CROSSINGS = 3


def break_evens(
    variants: Sequence[ScenarioVariant], axes: Sequence[GridAxis], surfaces: dict[str, Surface], score_all: ScoreAll
) -> list[dict[str, Any]]:
    """The other axes are held at their middle values. A lead within the sampling error counts as a tie."""
    middle = [len(axis.values) // 2 for axis in axes]
    held = [axis.values[index] for axis, index in zip(axes, middle, strict=True)]
    found = []
    for position, axis in enumerate(axes):
        line = (*middle[:position], slice(None), *middle[position + 1 :])
        others = {other.key: figure(value) for other, value in zip(axes, held, strict=True) if other is not axis}
        for pair in combinations(variants, 2):
            first, second = (surfaces[variant.name] for variant in pair)
            for measure, (key, error_key) in _MEASURES.items():
                lead = second[key][line] - first[key][line]
                error = np.hypot(first[error_key][line], second[error_key][line])
                clear = np.flatnonzero(np.abs(lead) > 2 * error + 1e-9 * first[key][line])
                flips = np.flatnonzero(np.diff(np.sign(lead[clear])))[:_MOST_CROSSINGS]
                for low, high in zip(clear[flips], clear[flips + 1], strict=True):
                    below, above = pair if lead[low] > 0 else pair[::-1]
                    exact = not error[low] and not error[high]
                    bounds = (axis.values[low], axis.values[high])
                    value = _bisect(below, above, key, axes, held, position, bounds, exact, score_all)
                    found.append(
                        {"input": axis.key, "value": value, "measure": measure, "exact": exact, "others": others}
                        | {"better_below": below.name, "better_above": above.name}
                    )
    return found


def _bisect(
    below: ScenarioVariant,
    above: ScenarioVariant,
    key: str,
    axes: Sequence[GridAxis],
    held: list[float],
    position: int,
    bounds: tuple[float, float],
    exact: bool,
    score_all: ScoreAll,
) -> float | None:
    """The least value at which `below` no longer leads. Bisection also finds a jump, which a line would miss."""
    (low, high), whole = bounds, axes[position].whole
    for _ in range(_EXACT_HALVINGS if exact or whole else _SAMPLED_HALVINGS):
        value = (low + high) // 2 if whole else (low + high) / 2
        if value == low:
            break
        point = [*held[:position], value, *held[position + 1 :]]
        leader, follower = score_all([at_point(variant, axes, point) for variant in (below, above)])
        low, high = (value, high) if leader[key] < follower[key] else (low, value)
    # A sampled crossing is given no more finely than a hundredth of the stretch that it lies in.
    digits = (4 if exact else 2) - math.ceil(math.log10(bounds[1] - bounds[0]))
    # A lead at the first point alone still holds below something.
    return figure(high if whole else max(round((low + high) / 2, digits), bounds[0] + 10**-digits))
