from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from costmodel._compare.ranking import leaders, with_ratios
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import WHOLE
from costmodel._predict.report_brief import report_brief
from costmodel._predict.report_wording import report_document
from costmodel._predict.validation import intervals
from costmodel._profile.run_summary import span_rows
from costmodel._profile.steps import step_rows
from costmodel._scenario.loading import Scenario, load_scenario
from costmodel._scenario.provenance import input_rows
from costmodel._show.document import Block
from costmodel._simulate.predict import EPISODES, predict, predict_all, spell_out
from costmodel._trace.summary import summarize
from costmodel._trace.totals import Totals
from costmodel.api._result import Result, frame, several

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts


class Report(Result):
    """A prediction. Every figure in it is modelled."""

    def __init__(self, data: dict[str, Any], scenario: Scenario, episodes: int | None, kept: dict[str, Totals]) -> None:
        super().__init__(data, report_document, "steps" if "steps" in data else "variants", report_brief)
        self._scenario, self._episodes, self._kept = scenario, episodes, kept

    @property
    def variants(self) -> "pd.DataFrame":
        """A row for each variant, indexed by its name."""
        return frame(self._data["variants"], "name")

    @property
    def inputs(self) -> "pd.DataFrame":
        """Each variant's inputs, with their basis and source."""
        import pandas as pd

        return pd.DataFrame(self._data["inputs"])

    @property
    def episodes(self) -> "pd.DataFrame":
        """The totals of every episode. They are not kept, so each use simulates them again."""
        import pandas as pd

        parts = []
        for variant in self._scenario.variants:
            part = pd.DataFrame(predict(variant, self._episodes, self._data["seed"]).totals)
            part.insert(0, "episode", part.index + 1)
            part.insert(0, "variant", variant.name)
            parts.append(part.astype({"failed": bool}))
        return pd.concat(parts, ignore_index=True)

    def trace(self, episode: int = 1) -> "pd.DataFrame":
        """The spans of one episode, counted from 1, for each variant."""
        number = int(checked("episode", episode, EPISODES))
        return frame(span_rows(spell_out(self._scenario.variants, number, self._data["seed"]))).assign(episode=number)

    def _charts(self) -> "Charts":
        from costmodel.api._charts import report_charts

        return report_charts(self._data, self._scenario.variants, self._kept)

    def _answer(self) -> list[str]:
        from costmodel._profile.answers import report_answer

        return report_answer(self._data)

    def _page(self) -> list[Block]:
        return report_document(self._data, plain=True)


def report(
    scenario: StrPath | Mapping[str, Any],
    *,
    set: Mapping[str, Any] | None = None,
    wait: str | Sequence[str] = (),
    episodes: int | str | None = None,
    seed: int | str = 0,
    steps_of: int | str | None = None,
) -> Report:
    """Predicts the time and cost of each variant of a scenario.

    Args:
        scenario: A bundled name, a path, or the content of a scenario file.
        set: Inputs to change in every variant, such as `{"model.latency_s": 2}`.
        wait: Wait policies. Each makes a variant.
        episodes: How many to simulate. By default one if nothing varies, and 10,000 otherwise.
        seed: The same seed gives the same result.
        steps_of: Also show this episode, counted from 1, step by step.
    """
    count = None if episodes is None else int(checked("episodes", episodes, EPISODES))
    seed = int(checked("seed", seed, WHOLE))
    shown = None if steps_of is None else int(checked("steps_of", steps_of, EPISODES))
    loaded = load_scenario(scenario, set, several(wait))
    warnings = loaded.warnings()
    variants, kept = [], {}
    for variant, (totals, method, exact) in zip(
        loaded.variants, predict_all(loaded.variants, count, seed), strict=True
    ):
        kept[variant.name] = {key: totals[key] for key in ("failed", "time_s", "cost_usd")}
        basis = dict.fromkeys(("agent_s", "device_s", "tokens"), "modelled")
        described: dict[str, Any] = {
            "policy": str(variant.inputs.wait),
            "model": variant.billing.model_id,
            "basis": basis,
        }
        described |= {"method": method, "exact": exact, "never_looks": variant.inputs.never_looks()}
        summary = summarize(variant.name, totals, exact)
        variants.append(summary | described | {"interval": intervals(summary, variant.inputs.task.measured_episodes)})
    data = {
        "variants": with_ratios(variants),
        **leaders(variants),
        "scenario": loaded.name,
        "title": loaded.title,
        "about": loaded.about,
        "seed": seed,
        "inputs": [row for variant in loaded.variants for row in input_rows(variant)],
        "warnings": warnings,
    }
    if shown:
        data["steps"] = [row | {"episode": shown} for row in step_rows(spell_out(loaded.variants, shown, seed))]
    return Report(data, loaded, count, kept)
