"""A prediction for each variant of a scenario: its figures, and its document."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import UNSET, Struct, UnsetType, structs

from costmodel._compare.ranking import by_speed
from costmodel._predict.validation import Intervals, intervals
from costmodel._profile.summary_wording import (
    VARIANT,
    failure_lines,
    failure_table,
    figures_sentence,
    main_table,
    spread_table,
    step_table,
    token_table,
)
from costmodel._scenario.distributions import typical
from costmodel._scenario.inputs import Inputs
from costmodel._scenario.loading import ScenarioVariant
from costmodel._show.document import (
    COUNT,
    Block,
    Column,
    Heading,
    Note,
    Row,
    Sections,
    Table,
    answer,
    as_shown,
    in_role,
    where_any,
    with_page_forms,
)
from costmodel._show.inputs import InputRow, input_tables
from costmodel._show.words import SECONDS, USD, joined
from costmodel._simulate.ledger import EXTRAS
from costmodel._simulate.predict import Prediction
from costmodel._trace.episodes import EpisodeTable
from costmodel._trace.summary import Bases, Summary, mean, summarize
from costmodel.formula import DAYS_A_MONTH, in_a_month

_RACE = (
    Column("Forced looks", "forced_looks", COUNT),
    Column("Repeated actions", "repeated_actions", COUNT),
    Column("Refusals", "refusals", COUNT),
    Column("Blind actions", "blind_actions", COUNT),
    Column("Asked-for sleep s", "slept_s", SECONDS),
)
_MOST_COMPARED = 4


class Month(Struct):
    """What 30 days of tasks that succeed come to, with the failed tries paid for."""

    tasks_a_day: float
    time_h: float | None
    cost_usd: float | None


class PredictedVariant(Summary, kw_only=True):
    """A variant that was modelled. Its means are over the episodes that did not fail."""

    slept_s: float | None
    repeated_actions: float | None
    refusals: float | None
    blind_actions: float | None
    policy: str
    model: str | None
    basis: Bases
    method: str
    exact: bool
    """Nothing was left to chance, so there is no sampling error."""
    never_looks: bool
    impossible: bool
    """Its context outgrows the model's window, so it is in no ranking and has no ratio."""
    interval: Intervals | None
    """For a calibrated scenario, where each mean is expected to lie."""
    month: Month | UnsetType = UNSET
    never_succeeds_because: str | UnsetType = UNSET


class ReportData(Struct):
    variants: list[PredictedVariant]
    fastest: str | None
    cheapest: str | None
    least_device: str | None
    scenario: str
    title: str | None
    about: str | None
    seed: int
    inputs: list[InputRow]
    warnings: list[str]
    steps: list[Row] | UnsetType = UNSET


def predicted(variant: ScenarioVariant, prediction: Prediction, tasks_a_day: float | None = None) -> PredictedVariant:
    table = EpisodeTable(prediction.totals)
    summary = summarize(variant.name, table, of_passed=True, exact=prediction.exact)
    month: Month | UnsetType = UNSET
    if tasks_a_day is not None:
        month = Month(tasks_a_day, *in_a_month(tasks_a_day, summary.time_per_success_s, summary.cost_per_success_usd))
    return PredictedVariant(
        **structs.asdict(summary),
        **{key: mean(table[key][~table.failed]) for key in EXTRAS},  # type: ignore[arg-type]
        policy=str(variant.inputs.wait),
        model=variant.billing.model_id,
        basis=Bases("modelled", "modelled", "modelled"),
        method=prediction.method,
        exact=prediction.exact,
        never_looks=variant.inputs.never_looks(),
        impossible=variant.overflows_at() is not None,
        interval=intervals(summary, variant.inputs.task.measured_episodes),
        month=month,
        never_succeeds_because=(not summary.success_rate and _why_none_succeeds(variant.inputs)) or UNSET,
    )


def _why_none_succeeds(inputs: Inputs) -> str:
    task, causes = inputs.task, []
    if not typical(task.success_rate):
        return "the task's success rate is 0"
    if ready_s := max(typical(step.ready_s) for step in inputs.steps()):
        looks = inputs.agent.second_looks
        causes.append(f"the app takes {ready_s:,g} s to be ready, and the agent gives up after {looks} second looks")
    if task.budget_s is not None or task.budget_turns is not None:
        causes.append("the task runs over its budget")
    return ", or where ".join(causes)


def _time_error_s(variant: PredictedVariant) -> float:
    """One standard error of the time of a success: that of the mean, with that of the number of successes."""
    if variant.exact:
        return 0
    from_failures = math.sqrt(variant.failed / variant.episodes / (variant.episodes - variant.failed))
    return math.hypot(variant.spread["time_s"].mean_se or 0, (variant.time_per_success_s or 0) * from_failures)


def _close_to_the_fastest(variants: Sequence[PredictedVariant]) -> list[str]:
    ranked = by_speed([each for each in variants if not each.impossible])
    close = [
        each.name
        for each in ranked[1:]
        if (each.time_per_success_s or 0) - (ranked[0].time_per_success_s or 0)
        < 2 * math.hypot(_time_error_s(ranked[0]), _time_error_s(each))
    ]
    return [f"Its lead in time over {joined(close)} may be chance."] if close else []


def _answer(data: ReportData) -> list[str]:
    variants, fastest, cheapest = data.variants, data.fastest, data.cheapest
    others = comparisons(variants) if len(variants) <= _MOST_COMPARED else unseeing(variants)
    others += [
        f"{each.name} outgrows the model's window, so no run could have its figures."
        for each in variants
        if each.impossible
    ]
    if len(variants) == 1 or not fastest:
        first = f"As modelled, {figures_sentence(variants[0], ('takes', 'costs'))}"
    elif cheapest == fastest:
        first = f"As modelled, {fastest} is the fastest, and as cheap as any."
    else:
        first = f"As modelled, {fastest} is the fastest{f', and {cheapest} the cheapest' if cheapest else ''}."
    causes = [each.never_succeeds_because for each in variants]
    failures = [f"No episode succeeds where {cause}." for cause in dict.fromkeys(causes) if cause is not UNSET]
    return [
        " ".join([first, *_close_to_the_fastest(variants)]),
        *others,
        *failure_lines(variants, in_means=False),
        *failures,
    ]


def _figures(variants: Sequence[PredictedVariant]) -> list[Block]:
    table, month = main_table(variants), variants[0].month
    if month is UNSET:
        return [table, *interval_table(variants)]
    columns = [Column("Hours a month", "month.time_h", "{:,.1f}"), Column("USD a month", "month.cost_usd", "{:,.2f}")]
    paid = ", with the failed tries paid for" if any(each.failed for each in variants) else ""
    note = Note(f"A month is {DAYS_A_MONTH} days of {month.tasks_a_day:,.0f} tasks{paid}.")
    return [Table([*table.columns, *columns], variants), note, *interval_table(variants)]


def report_sections(data: ReportData) -> Sections:
    variants = as_shown(data.variants)
    return {
        "figures": lambda: _figures(variants),
        "basis": lambda: [Note(_basis(data))],
        "spread": lambda: [*spread_table(variants), *failure_table(variants)],
        "tokens": lambda: [token_table(variants)],
        "inputs": lambda: input_tables(as_shown(data.inputs), plain=True),
    }


def _basis(data: ReportData) -> str:
    inputs = {(row.key, str(row.value), row.basis or "of no stated basis") for row in data.inputs}
    counts = Counter(sorted(basis for _, _, basis in inputs)).most_common()
    return f"{_method(data)}. Inputs: {joined([f'{count} {basis}' for basis, count in counts])}."


def report_document(data: ReportData) -> Iterator[Block]:
    variants = data.variants
    yield answer(*_answer(data))
    yield Note("To ask what if, change an input with --set KEY=VALUE, or try a wait with --wait.", role="hint")
    yield Heading(data.title or data.scenario)
    yield from [Note(data.about)] if data.about else []
    yield from (*_figures(variants), *failure_table(variants))
    detail: list[Block] = [Note(f"{_method(data)}, from the inputs below."), *spread_table(variants)]
    if len(variants) > _MOST_COMPARED and (
        lines := [line for line in comparisons(variants) if line not in unseeing(variants)]
    ):
        detail.insert(0, Note("\n".join(lines)))
    if race := where_any(_RACE, variants):
        detail.append(Table([VARIANT, *race], variants, "What else the agent did, in an episode"))
    detail += [
        token_table(variants),
        *with_page_forms(input_tables(data.inputs), input_tables(data.inputs, plain=True)),
    ]
    yield from in_role("detail", detail + step_table(data.steps or []))


def interval_table(variants: Sequence[PredictedVariant]) -> list[Block]:
    columns = [Column("Total s", "time_s", SECONDS), Column("Device s", "device_s", SECONDS)]
    columns.append(Column("Cost USD", "cost_usd", USD))
    rows = [
        {"name": each.name, **{column.key: written_interval(column, each.interval) for column in columns}}
        for each in variants
        if each.interval
    ]
    title = "90% intervals for the mean, with the app and the machine as they were measured"
    return [Table([VARIANT, *(column._replace(pattern="{}") for column in columns)], rows, title)] if rows else []


def written_interval(column: Column, intervals: Intervals | None, between: str = " to ") -> str | None:
    ends = (intervals or {}).get(column.key)
    return between.join(column.cell({column.key: end}) for end in ends) if ends else None


def comparisons(variants: Sequence[PredictedVariant]) -> list[str]:
    return [_comparison(variants[0], other) for other in variants[1:] if other.time_ratio] + unseeing(variants)


def unseeing(variants: Sequence[PredictedVariant]) -> list[str]:
    faults = {
        each.name: "never looks at what its actions did"
        if each.never_looks
        else f"acts on a stale screen {each.blind_actions:.2f} times a task"
        for each in variants
        if each.never_looks or each.blind_actions
    }
    return [f"{name} {fault}, and the harm of that is not priced." for name, fault in faults.items()]


def _comparison(first: PredictedVariant, other: PredictedVariant) -> str:
    if first.failed or other.failed:
        # The means leave the failures out, so by those a variant would gain from failing.
        time, cost = other.time_per_success_ratio, other.cost_per_success_ratio
        text = f"For each success, with the failed tries paid for, {other.name} takes {time:.2f}× the time of "
        return f"{text}{first.name}{f' and costs {cost:.2f}× as much' if cost else ''}."
    text = f"{other.name} takes {other.time_ratio:.2f}× the time of {first.name}"
    if other.cost_ratio is None or other.first_saves_share is None:
        return f"{text}."
    saves = other.first_saves_share
    verdict = f" ({first.name} is {abs(saves):.0%} {'cheaper' if saves > 0 else 'dearer'})"
    return f"{text} and costs {other.cost_ratio:.2f}× as much{verdict if abs(saves) >= 0.005 else ''}."


def _method(data: ReportData) -> str:
    def method(variant: PredictedVariant) -> str:
        if not variant.exact:
            return f"simulating {variant.episodes:,} episodes with seed {data.seed}"
        return "the closed form" if variant.method == "closed form" else "a simulation with nothing left to chance"

    methods = " or ".join(dict.fromkeys(map(method, data.variants)))
    return f"Every figure is modelled, by {methods}"
