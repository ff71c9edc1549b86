"""Scoring variants at every point of a grid of inputs, and finding where one overtakes another."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import combinations, product

import numpy as np
from msgspec import Struct

from costmodel._inputs.arrays import Flags, Floats
from costmodel._inputs.errors import DriverError, InputError, suggest
from costmodel._inputs.limits import (
    AXES,
    COMPARED_VARIANTS,
    GRID_POINTS,
    SIMULATED_ACTIONS,
    SIMULATED_POINTS,
    SIMULATED_VALUES,
)
from costmodel._inputs.model import checked, plain_key
from costmodel._inputs.quantities import NATURAL
from costmodel._predict.scores import ERRORS, MEANS, PER_SUCCESS, SCORES, ScoreAll, Scores, scorer
from costmodel._scenario.layers import size_of
from costmodel._scenario.loading import ScenarioVariant
from costmodel._scenario.provenance import understood
from costmodel._simulate import closed_form
from costmodel._simulate.predict import actions_simulated
from costmodel._trace.episodes import figure

Range = str | tuple[float | str, float | str, int] | Sequence[float | str]
"""`START:STOP:COUNT`, as text or as a tuple. A list gives the values themselves."""
Surface = dict[str, Floats]
"""Each score as an array with one dimension for each axis."""


@dataclass(frozen=True)
class GridAxis:
    key: str
    """An input, after `VARIANT:` if it changes in that variant alone."""
    values: Floats
    whole: bool

    def input_in(self, variant: ScenarioVariant) -> str | None:
        owner, colon, name = self.key.rpartition(":")
        return name if not colon or owner == variant.name else None


def _plain(key: str) -> str:
    owner, colon, name = key.rpartition(":")
    return f"{owner.strip()}{colon}{plain_key(name)}"


def read_axes(vary: Mapping[str, Range], variants: Sequence[ScenarioVariant]) -> list[GridAxis]:
    if not vary:
        raise InputError("give at least one --vary KEY=START:STOP:COUNT")
    ranges = {_plain(key): _range(key, spec) for key, spec in vary.items()}
    if len(ranges) < len(vary):
        raise InputError("--vary: an input is given twice; keep one")
    AXES.check(len(ranges), "--vary")
    GRID_POINTS.check(math.prod(count for _, count in ranges.values()), "--vary")
    return [_axis(key, given, count, isinstance(given, tuple), variants) for key, (given, count) in ranges.items()]


def _range(key: str, spec: Range) -> tuple[Sequence[object], int]:
    if isinstance(spec, str | tuple):
        parts = spec.split(":") if isinstance(spec, str) else spec
        if len(parts) != 3:
            raise InputError(f"--vary {key}={spec}: give START:STOP:COUNT, such as 0:1:11")
        return (parts[0], parts[1]), int(checked(f"--vary {key}: COUNT", parts[2], NATURAL))
    if not 0 < np.size(spec) <= SIMULATED_POINTS.most:
        raise InputError(f"--vary {key}: list from 1 to {SIMULATED_POINTS.most:,} values, or give START:STOP:COUNT")
    return list(np.ravel(spec).tolist()), int(np.size(spec))


def _axis(
    key: str, given: Sequence[object], count: int, is_range: bool, variants: Sequence[ScenarioVariant]
) -> GridAxis:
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
    settings: dict[str, float] = {}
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
    """Refuses a grid that is too much to simulate. `points` has, for each variant, how many the closed form left."""
    SIMULATED_POINTS.check(sum(points), "--vary")
    corners = [at_point(variant, axes, [axis.values[-1] for axis in axes]) for variant in variants]
    counted = list(zip(corners, points, strict=True))
    SIMULATED_VALUES.check(sum(size_of(corner.layer) * count for corner, count in counted), "--vary")
    SIMULATED_ACTIONS.check(sum(actions_simulated(corner, episodes) * count for corner, count in counted), "--vary")


def _solve_at_once(variant: ScenarioVariant, axes: Sequence[GridAxis], shape: tuple[int, ...]) -> tuple[Surface, Flags]:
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


# Where many variants are scored: in this process, or on a Dask cluster. The results are the same.

_CONNECT_S = 10
_TASKS_FOR_EACH_THREAD = 4


@contextmanager
def scoring(scheduler: str | None, episodes: int, seed: int) -> Iterator[ScoreAll]:
    work = scorer(episodes, seed)
    if scheduler is None:
        yield work
        return
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs the dask extra; in costmodel's folder: pip install '.[dask]'")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise InputError(
            f"--scheduler is {scheduler}; give an address such as tcp://127.0.0.1:8786 ({error})"
        ) from None
    except OSError:
        raise DriverError(f"no Dask scheduler answered at {scheduler} within {_CONNECT_S} s") from None

    def on_cluster(variants: Sequence[ScenarioVariant]) -> list[Scores]:
        size = -(-len(variants) // (threads * _TASKS_FOR_EACH_THREAD)) or 1
        parts = [variants[start : start + size] for start in range(0, len(variants), size)]
        try:
            results = client.gather(client.map(work, parts, pure=False))  # type: ignore[no-untyped-call]
        except InputError:
            raise
        except Exception as error:
            raise DriverError(f"the cluster failed; does it have this version of costmodel? ({error})") from None
        return [scores for part in results for scores in part]

    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_S)
        except TimeoutError:
            raise DriverError(f"the Dask scheduler at {scheduler} has no workers") from None
        threads = sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        yield on_cluster


# A grid seen along one axis.

_MOST_POINTS = 200


def along(
    axis: GridAxis, axes: Sequence[GridAxis], surfaces: Mapping[str, Surface]
) -> tuple[dict[str, list[dict[str, float | None]]], dict[str, float]]:
    """Each variant's scores, evenly thinned; and where the other axes are held, which is as for a break-even."""
    kept = np.unique(np.linspace(0, len(axis.values) - 1, _MOST_POINTS).round().astype(int))
    line = tuple(kept if each is axis else len(each.values) // 2 for each in axes)
    lines = {}
    for name, surface in surfaces.items():
        columns = {axis.key: axis.values[kept]} | {key: values[line] for key, values in surface.items()}
        rows = np.column_stack(list(columns.values())).tolist()
        lines[name] = [dict(zip(columns, map(figure, row), strict=True)) for row in rows]
    return lines, {each.key: float(each.values[at]) for each, at in zip(axes, line, strict=True) if each is not axis}


# Where, along each axis of a grid, one variant overtakes another.

_EXACT_HALVINGS, _SAMPLED_HALVINGS = 20, 10
_MOST_CROSSINGS = 3


class BreakEven(Struct):
    """The value of an input at which the lead in time or in cost passes from one variant to another."""

    input: str
    value: float
    measure: str
    exact: bool
    """There was no sampling error on either side of it."""
    others: dict[str, float | None]
    """Where the other swept inputs were held."""
    better_below: str
    better_above: str


def break_evens(
    variants: Sequence[ScenarioVariant], axes: Sequence[GridAxis], surfaces: dict[str, Surface], score_all: ScoreAll
) -> list[BreakEven]:
    """Along each axis, with the others at their middle values. A lead within the sampling error counts as a tie."""
    middle = [len(axis.values) // 2 for axis in axes]
    held = [axis.values[index] for axis, index in zip(axes, middle, strict=True)]
    found = []
    for position, axis in enumerate(axes):
        line: tuple[int | slice, ...] = (*middle[:position], slice(None), *middle[position + 1 :])
        others = {other.key: figure(value) for other, value in zip(axes, held, strict=True) if other is not axis}
        for pair in combinations(variants, 2):
            first, second = (surfaces[variant.name] for variant in pair)
            for measure, key in PER_SUCCESS.items():
                lead = second[key][line] - first[key][line]
                error = np.hypot(first[ERRORS[measure]][line], second[ERRORS[measure]][line])
                clear = np.flatnonzero(np.abs(lead) > 2 * error + 1e-9 * first[key][line])
                flips = np.flatnonzero(np.diff(np.sign(lead[clear])))[:_MOST_CROSSINGS]
                for low, high in zip(clear[flips], clear[flips + 1], strict=True):
                    below, above = pair if lead[low] > 0 else pair[::-1]
                    exact = not error[low] and not error[high]
                    bounds = (axis.values[low], axis.values[high])
                    value = _bisect(below, above, key, axes, held, position, bounds, exact, score_all)
                    found.append(BreakEven(axis.key, value, measure, exact, others, below.name, above.name))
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
) -> float:
    """The least value at which `below` no longer leads. Bisection also finds a jump, which a line would miss."""
    (low, high), whole = bounds, axes[position].whole
    for _ in range(_EXACT_HALVINGS if exact or whole else _SAMPLED_HALVINGS):
        value = (low + high) // 2 if whole else (low + high) / 2
        if value == low:
            break
        point = [*held[:position], value, *held[position + 1 :]]
        leader, follower = score_all([at_point(variant, axes, point) for variant in (below, above)])
        low, high = (value, high) if leader[key] < follower[key] else (low, value)
    # A sampled crossing is given no more finely than a thousandth of the stretch that it lies in.
    digits = (4 if exact else 3) - math.ceil(math.log10(bounds[1] - bounds[0]))
    # A lead at the first point alone still holds below something.
    return figure(high if whole else max(round((low + high) / 2, digits), bounds[0] + 10**-digits)) or 0


_MOST_POINTS_CHECKED = 2000


def leave_out_overflows(variant: ScenarioVariant, axes: Sequence[GridAxis], surface: Surface) -> list[str]:
    """Makes the time and cost unknown wherever the context outgrows the model's window, and gives a warning if so."""

    def overflows(values: Sequence[float]) -> bool:
        return at_point(variant, axes, values).overflows_at() is not None

    if not variant.billing.window_tokens or not any(
        map(overflows, product(*({each.values[0], each.values[-1]} for each in axes)))
    ):
        return []
    shape = surface["time_s"].shape
    # On a large grid, a block of points goes if any of its corners does.
    step = math.ceil((math.prod(shape) / _MOST_POINTS_CHECKED) ** (1 / len(axes)))
    marks = [np.unique([*range(0, size, step), size - 1]) for size in shape]
    points = product(*(axis.values[own] for axis, own in zip(axes, marks, strict=True)))
    over = np.reshape([*map(overflows, points)], [*map(len, marks)])
    for position, (own, size) in enumerate(zip(marks, shape, strict=True)):
        below, above = np.searchsorted(own, range(size), "right") - 1, np.searchsorted(own, range(size))
        over = over.take(below, position) | over.take(above, position)
    surface |= {key: np.where(over, np.nan, surface[key]) for key in SCORES if key.endswith(("_s", "_usd"))}
    return [
        f"{variant.name}: the context would overflow the model's window at {over.sum():,} of {over.size:,} points, so "
        "they have no time or cost"
    ]
