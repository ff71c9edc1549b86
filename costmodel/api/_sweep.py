from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from costmodel._inputs.model import checked
from costmodel._inputs.quantities import WHOLE
from costmodel._predict.grid import (
    GridAxis,
    Range,
    Surface,
    at_point,
    break_evens,
    leave_out_overflows,
    read_axes,
    score_grid,
    scoring,
)
from costmodel._predict.scores import EPISODES_AT_A_POINT, SCORES
from costmodel._predict.search_wording import MOST_POINTS_SHOWN, SweepData, sweep_document
from costmodel._predict.sensitivity import rank_inputs, variance_shares
from costmodel._scenario.loading import load_scenario
from costmodel._show.document import Row
from costmodel._simulate.predict import EPISODES
from costmodel._trace.episodes import figure
from costmodel.api._report import ScenarioSource, scenario_of
from costmodel.api._result import Result, frame, several

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts


class Sweep(Result[SweepData]):
    """Predictions over a grid. Every figure in it is modelled."""

    def __init__(self, data: SweepData, axes: list[GridAxis], surfaces: dict[str, Surface]) -> None:
        self._axes, self._surfaces = axes, surfaces
        # A million rows are only spelt out when they are asked for.
        if data.point_count <= MOST_POINTS_SHOWN:
            data.points = self._rows()
        super().__init__(data, sweep_document, "points", partial(_charts, axes=axes, surfaces=surfaces))

    def _columns(self, name: str) -> Surface:
        grid = np.meshgrid(*(axis.values for axis in self._axes), indexing="ij")
        inputs = {axis.key: values.ravel() for axis, values in zip(self._axes, grid, strict=True)}
        return inputs | {key: self._surfaces[name][key].ravel() for key in SCORES}

    def _rows(self) -> Sequence[Row]:
        rows = []
        for name in self._surfaces:
            columns = self._columns(name)
            cells = zip(*([figure(value) for value in column.tolist()] for column in columns.values()), strict=True)
            rows += [{"variant": name, **dict(zip(columns, row, strict=True))} for row in cells]
        return rows

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"points": self._rows()}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        parts = [pd.DataFrame({"variant": name, **self._columns(name)}) for name in self._surfaces]
        return pd.concat(parts, ignore_index=True)

    @property
    def points(self) -> "pd.DataFrame":
        """A row for each variant at each point."""
        return self.to_frame()

    @property
    def break_even(self) -> "pd.DataFrame":
        """Where one variant overtakes another."""
        return frame(self.data.break_even)

    @property
    def ranking(self) -> "pd.DataFrame":
        """Each variant's inputs, those that matter most first."""
        return frame(self.data.ranking)


def sweep(
    scenario: ScenarioSource,
    *,
    vary: Mapping[str, Range],
    set: Mapping[str, object] | None = None,
    wait: str | Sequence[str] = (),
    episodes: int | str | None = None,
    seed: int | str = 0,
    scheduler: str | None = None,
) -> Sweep:
    """Predicts over a grid of inputs, and finds the break-even points and the inputs that matter most.

    Args:
        scenario: A bundled name, a path, the content of a scenario file, or what `calibrate` gave.
        vary: For each input, `"START:STOP:COUNT"`, the same as a tuple, or a list of values. An input written
            `"VARIANT:KEY"` changes in that variant alone.
        set: Inputs to change in every variant.
        wait: Wait policies. Each makes a variant.
        episodes: How many to simulate at a point where something varies. By default 2,000.
        seed: Every point meets the same draws.
        scheduler: The address of a Dask scheduler to simulate on. The result is the same without.
    """
    count = int(checked("episodes", EPISODES_AT_A_POINT if episodes is None else episodes, EPISODES))
    seed = int(checked("seed", seed, WHOLE))
    loaded = load_scenario(scenario_of(scenario), set, several(wait))
    warnings = loaded.warnings()
    axes = read_axes(vary, loaded.variants)
    first_layers: dict[str, str] = {}
    variants = []
    for variant in loaded.variants:
        corner = at_point(variant, axes, [axis.values[0] for axis in axes])
        swept = [axis.input_in(variant) for axis in axes]
        twin = first_layers.setdefault(repr((corner.inputs, swept)), variant.name)
        if twin == variant.name:
            variants.append(variant)
        else:
            warnings.append(f"{variant.name} is left out: on this grid it is the same as {twin}")
    with scoring(scheduler, count, seed) as score_all:
        surfaces = score_grid(variants, axes, count, score_all)
        warnings += [
            each for variant in variants for each in leave_out_overflows(variant, axes, surfaces[variant.name])
        ]
        data = SweepData(
            scenario=loaded.name,
            title=loaded.title,
            variant_names=list(surfaces),
            axes=[axis.key for axis in axes],
            seed=seed,
            break_even=break_evens(variants, axes, surfaces, score_all),
            variance=[row for name, surface in surfaces.items() for row in variance_shares(name, surface, axes)],
            ranking=[row for variant in variants for row in rank_inputs(variant, score_all)],
            warnings=warnings,
            point_count=sum(surface["time_s"].size for surface in surfaces.values()),
            points=[],
        )
    return Sweep(data, axes, surfaces)


def _charts(data: SweepData, axes: list[GridAxis], surfaces: dict[str, Surface]) -> "Charts":
    from costmodel._predict.charts import sweep_charts

    return sweep_charts(data, axes, surfaces)
