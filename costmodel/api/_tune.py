from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

from msgspec import structs

from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.model import checked, plain_key
from costmodel._inputs.quantities import AMOUNT, WHOLE
from costmodel._predict import tune as tuning
from costmodel._predict.search_wording import tune_document
from costmodel._predict.tune import ScoredWait, TuneData, TunedVariant
from costmodel._scenario.loading import ScenarioVariant, load_scenario
from costmodel._show.document import Row
from costmodel._simulate.predict import DEFAULT_EPISODES, EPISODES, check_size
from costmodel._waits.policies import POLICIES
from costmodel.api._report import ScenarioSource, scenario_of
from costmodel.api._result import Result, frame, several

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._show.chart import Charts

Objective = Literal["time", "cost", "mix"]


class Tuning(Result[TuneData]):
    """The best waits for a scenario. Every figure in it is modelled."""

    @property
    def best(self) -> dict[str, str | None]:
        """For each variant, the best policy as `--wait` takes it. None if the scenario has no app reactions."""
        return {variant.name: variant.best.policy for variant in self.data.variants}

    @property
    def policies(self) -> "pd.DataFrame":
        """The best of each kind of policy, best first."""
        return self.to_frame()

    @property
    def frontier(self) -> "pd.DataFrame":
        """The policies that no other beats on both time and cost, fastest first."""
        return frame([_row(each, wait) for each in self.data.variants for wait in each.frontier])


def tune(
    scenario: ScenarioSource,
    *,
    objective: Objective = "time",
    usd_per_hour: float | str = 10,
    policy: str | Sequence[str] = (),
    set: Mapping[str, object] | None = None,
    episodes: int | str | None = None,
    seed: int | str = 0,
) -> Tuning:
    """Finds the best wait policy and parameters for each variant of a scenario.

    Args:
        scenario: A bundled name, a path, the content of a scenario file, or what `calibrate` gave.
        objective: What to make least, for each success: time, cost, or a mix.
        usd_per_hour: What an hour is worth in a mix.
        policy: The kinds to search. By default all but `until`, which a live agent cannot use, and those
            that watch a web page, unless the scenario has a recording of one.
        set: Inputs to change in every variant.
        episodes: How many fresh episodes score each finalist. By default 10,000.
        seed: `report` with this seed gives the same figures.
    """
    if objective not in get_args(Objective):
        raise InputError(f"objective is {objective}; {suggest(objective, get_args(Objective))}")
    kinds = [plain_key(kind).replace("_", "-") for kind in several(policy)]
    for kind in kinds:
        if kind not in POLICIES:
            raise InputError(f"policy is {kind}; {suggest(kind, POLICIES)}")
    hourly = checked("usd_per_hour", usd_per_hour, AMOUNT)
    count = int(checked("episodes", DEFAULT_EPISODES if episodes is None else episodes, EPISODES))
    seed = int(checked("seed", seed, WHOLE))
    loaded = load_scenario(scenario_of(scenario), set)
    kinds = list(dict.fromkeys(kinds)) or [
        kind
        for kind, each in POLICIES.items()
        if not (each.needs_expect or any(variant.inputs.lacks_signal_of(each) for variant in loaded.variants))
    ]
    warnings = loaded.warnings()
    for variant in loaded.variants:
        check_size(variant, tuning.episodes_simulated(count))
        if objective != "time" and variant.billing.rates is None:
            raise InputError(f"{variant.origin}: tuning for {objective} needs model.name or model.prices")
    goal = tuning.objective(objective, hourly)
    variants = [tuning.tune(variant, kinds, goal, count, seed) for variant in loaded.variants]
    for tuned in variants:
        if tuned.best.success_rate == 0:
            warnings.append(f"{tuned.name}: no episode succeeds under any wait, so none is best")
        if tuned.best.blind_actions:
            warnings.append(f"{tuned.name}: the best wait leaves blind actions, and their harm is not priced")
    data = TuneData(variants, objective, hourly if objective == "mix" else None, tuning.MARGIN, seed, warnings)
    return Tuning(data, tune_document, _rows, partial(_charts, variants=loaded.variants))


def _rows(data: TuneData) -> Sequence[Row]:
    return [_row(each, wait) for each in data.variants for wait in each.policies or [each.best]]


def _row(variant: TunedVariant, wait: ScoredWait) -> Row:
    return {"variant": variant.name, **structs.asdict(wait)}


def _charts(data: TuneData, variants: list[ScenarioVariant]) -> "Charts":
    from costmodel._predict.charts import tune_charts

    return tune_charts(data, variants)
