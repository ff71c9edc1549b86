from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec import UNSET

from costmodel._compare.ranking import add_ratios, leaders
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import TOKENS, WHOLE
from costmodel._predict.calibration_wording import CalibrationData
from costmodel._predict.report import ReportData, predicted, report_document, report_sections
from costmodel._profile.export import span_rows
from costmodel._profile.steps import step_rows
from costmodel._scenario.loading import Scenario, load_scenario
from costmodel._scenario.provenance import input_rows
from costmodel._show.document import Row
from costmodel._simulate.predict import EPISODES, predict, predict_all, spell_out
from costmodel._trace.episodes import Totals
from costmodel.api._result import Result, frame, plain, several

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts


ScenarioSource = StrPath | Row | Result[CalibrationData]
"""A bundled name, a path, the content of a scenario file, or what `calibrate` gave."""


class Report(Result[ReportData]):
    """A prediction. Every figure in it is modelled."""

    def __init__(self, data: ReportData, scenario: Scenario, episodes: int | None, kept: dict[str, Totals]) -> None:
        charts, has_steps = partial(_charts, scenario=scenario, kept=kept), data.steps is not UNSET
        rows = "steps" if has_steps else "variants"
        super().__init__(data, report_document, rows, charts, in_detail=has_steps, sections=report_sections)
        self._scenario, self._episodes = scenario, episodes

    @property
    def variants(self) -> "pd.DataFrame":
        """A row for each variant, indexed by its name."""
        return frame(self.data.variants, "name")

    @property
    def inputs(self) -> "pd.DataFrame":
        """Each variant's inputs, with their basis and source."""
        import pandas as pd

        return pd.DataFrame(plain(self.data.inputs))

    @property
    def episodes(self) -> "pd.DataFrame":
        """The totals of every episode. They are not kept, so each use simulates them again."""
        import pandas as pd

        parts = []
        for variant in self._scenario.variants:
            part = pd.DataFrame(predict(variant, self._episodes, self.data.seed).totals)
            part.insert(0, "episode", part.index + 1)
            part.insert(0, "variant", variant.name)
            parts.append(part.astype({"failed": bool}))
        return pd.concat(parts, ignore_index=True)

    def trace(self, episode: int = 1) -> "pd.DataFrame":
        """The spans of one episode, counted from 1, for each variant."""
        number = int(checked("episode", episode, EPISODES))
        return frame(span_rows(spell_out(self._scenario.variants, number, self.data.seed))).assign(episode=number)


def report(
    scenario: ScenarioSource,
    *,
    set: Mapping[str, object] | None = None,
    wait: str | Sequence[str] = (),
    episodes: int | str | None = None,
    seed: int | str = 0,
    steps_of: int | str | None = None,
    tasks_a_day: float | str | None = None,
) -> Report:
    """Predicts the time and cost of each variant of a scenario.

    Args:
        scenario: A bundled name, a path, the content of a scenario file, or what `calibrate` gave.
        set: Inputs to change in every variant, such as `{"model.latency_s": 2}`.
        wait: Wait policies. Each makes a variant.
        episodes: How many to simulate. By default one if nothing varies, and 10,000 otherwise.
        seed: The same seed gives the same result.
        steps_of: Also show this episode, counted from 1, step by step.
        tasks_a_day: Also give each variant's hours and dollars in a month of 30 days.
    """
    count = None if episodes is None else int(checked("episodes", episodes, EPISODES))
    seed = int(checked("seed", seed, WHOLE))
    shown = None if steps_of is None else int(checked("steps_of", steps_of, EPISODES))
    tasks = None if tasks_a_day is None else checked("tasks_a_day", tasks_a_day, TOKENS)
    loaded = load_scenario(scenario_of(scenario), set, several(wait))
    warnings = loaded.warnings()
    variants, kept = [], {}
    for variant, prediction in zip(loaded.variants, predict_all(loaded.variants, count, seed), strict=True):
        kept[variant.name] = {key: prediction.totals[key] for key in ("failed", "time_s", "cost_usd")}
        variants.append(predicted(variant, prediction, tasks))
    possible = [each for each in variants if not each.impossible]
    add_ratios([] if variants[0].impossible else possible)
    inputs = [row for variant in loaded.variants for row in input_rows(variant)]
    data = ReportData(variants, *leaders(possible), loaded.name, loaded.title, loaded.about, seed, inputs, warnings)
    if shown:
        data.steps = [{**row, "episode": shown} for row in step_rows(spell_out(loaded.variants, shown, seed))]
    return Report(data, loaded, count, kept)


def _charts(data: ReportData, scenario: Scenario, kept: dict[str, Totals]) -> "Charts":
    from costmodel._predict.charts import report_charts

    return report_charts(data, scenario.variants, kept)


def scenario_of(given: ScenarioSource) -> StrPath | Row:
    return given.data.scenario if isinstance(given, Result) else given
