"""A trace's whole profile: each variant's figures, where they went, and what to change."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import UNSET, Struct, UnsetType, field, structs

from costmodel._compare.ranking import Lead, add_ratios, lead_of, leaders
from costmodel._inputs.arrays import Floats
from costmodel._profile.breakdown import Breakdown, breakdown
from costmodel._profile.budgets import BudgetCheck, ProfileBudget, check_budgets
from costmodel._profile.context_costs import CostParts, Costs
from costmodel._profile.disturbance import disturbance_of
from costmodel._profile.steps import audit, policy_waits
from costmodel._progress import on_each_core
from costmodel._show.document import Row
from costmodel._trace.episodes import EpisodeTable, episode_table, figure
from costmodel._trace.records import Episode, Trace, Variant
from costmodel._trace.summary import Bases, Summary, mean, summarize
from costmodel._waits.base import OUTCOMES
from costmodel._whatif.savings import Advice, Savings


class Failure(Struct):
    episode: int
    step: int | None
    cause: str | None
    source: str | None


class ProfiledVariant(Summary, kw_only=True):
    """A variant that was measured. Its means are over all of its episodes, failed ones too."""

    of_passed: dict[str, float | None]
    """The main means over only the episodes that did not fail."""
    over_waited_s: float | None
    late_looks: float | None
    calls_per_action: float | None
    first_token_s: float | None
    wait_outcomes: dict[str, float | None]
    failures: list[Failure]
    disturbance: dict[str, float | None]
    basis: Bases
    origin: str | None
    log_formats: list[str]
    limits: list[str]
    driver: str | None
    driver_version: str | None
    policy: str | None
    task: str | None
    model: str | None
    tool_definition_bytes: int | None
    settings: Mapping[str, object]
    cost_parts: CostParts | None = None
    breakdown: Breakdown | None = None
    advice: list[Advice] = field(default_factory=list)
    advice_episodes: int = 0
    """How many of its episodes the advice was worked out on."""


class ProfileData(Struct):
    variants: list[ProfiledVariant]
    fastest: str | None
    cheapest: str | None
    least_device: str | None
    lead: Lead | None
    warnings: list[str]
    budgets: list[BudgetCheck] | UnsetType = UNSET
    steps: list[Row] | UnsetType = UNSET


def profile_trace(
    trace: Trace, budgets: Sequence[ProfileBudget] = (), other_model: str | None = None, advise: bool = True
) -> ProfileData:
    """`other_model` is the one whose prices the advice tries."""
    tables = {name: episode_table(variant, trace.episodes_of(name)) for name, variant in trace.variants.items()}
    variants = []
    for name, variant in trace.variants.items():
        variants.append(figures := _summarize(variant, episodes := trace.episodes_of(name), tables[name]))
        if episodes:
            savings = Savings(trace, name, tables[name])
            jobs: list[Callable[[], Any]] = [partial(_explain, savings, figures.cost_usd)]
            jobs.append(partial(savings.ranking, other_model) if advise else list)
            # A long run's advice is worked out on a sample, so the two jobs then have no work in common.
            each = on_each_core if advise and savings.sample is not savings else map
            (figures.breakdown, figures.cost_parts), figures.advice = each(lambda job: job(), jobs)
            figures.advice_episodes = len(savings.sample.episodes) if advise else 0
    add_ratios(variants)
    data = ProfileData(variants, *leaders(variants), lead_of(trace, variants), trace.all_warnings())
    if budgets:
        data.budgets = check_budgets(tables, budgets, bool(trace.lost_episodes))
    return data


def _explain(savings: Savings, cost_usd: float | None) -> tuple[Breakdown, CostParts | None]:
    costs = Costs(savings.rounds, savings.conversations)
    return breakdown(costs), costs.parts(cost_usd)


def _basis(episodes: Sequence[Episode], kinds: Sequence[str], of_whole: str) -> str | None:
    """`of_whole` is the basis of a total that was shared evenly among its spans."""
    bases = {span.basis for episode in episodes for span in episode.spans if span.kind in kinds}
    return " and ".join(sorted({of_whole if basis == "apportioned" else basis for basis in bases})) or None


def _audits(episodes: Sequence[Episode]) -> dict[str, Floats]:
    audits = [audit(episode) for episode in episodes]
    return {key: np.array([each[key] for each in audits]) for key in ("over_waited_s", "late_looks")}


def _summarize(variant: Variant, episodes: list[Episode], table: EpisodeTable) -> ProfiledVariant:
    origin = {"log": "logs", "driver recording": "recording"}.get(variant.origin or "", variant.origin)
    waited = episodes and origin != "logs"
    outcomes = Counter(wait.outcome for episode in episodes if waited for wait in policy_waits(episode.spans))
    summary, audits = summarize(variant.name, table), _audits(episodes)
    calls, actions = summary.model_calls, summary.actions
    return ProfiledVariant(
        **structs.asdict(summary),
        of_passed={
            key: table.passed().over_all(key).value for key in ("time_s", "device_s", "model_calls", "cost_usd")
        },
        over_waited_s=mean(audits["over_waited_s"][~np.isnan(audits["over_waited_s"])]),
        late_looks=mean(audits["late_looks"][~np.isnan(audits["late_looks"])]),
        calls_per_action=figure(calls / actions) if calls is not None and actions else None,
        first_token_s=mean([s.first_token_s for each in episodes for s in each.spans if s.first_token_s is not None]),
        wait_outcomes={key: figure(outcomes[key] / len(episodes)) if waited else None for key in OUTCOMES},
        failures=[_failure(episode) for episode in episodes if episode.failed],
        disturbance=disturbance_of(variant, episodes),
        basis=Bases(
            _basis(episodes, ["model"], "reported"),
            _basis(episodes, ["act", "observe"], "inferred"),
            variant.tokens_basis,
        ),
        origin=origin,
        log_formats=variant.log_formats,
        limits=variant.limits,
        driver=variant.driver,
        driver_version=variant.driver_version,
        policy=variant.policy,
        task=variant.task,
        model=variant.model,
        tool_definition_bytes=variant.tool_definition_bytes,
        settings=variant.settings,
    )


def _failure(episode: Episode) -> Failure:
    if episode.end and episode.end.failed:
        step, cause = episode.end.step, episode.end.cause
    elif episode.end:
        step, cause = None, "cut off: its log lacks some of what the agent did"
    else:
        step, cause = episode.spans[-1].step if episode.spans else None, "unfinished: the run stopped here"
    return Failure(episode.start.episode, step, cause, episode.start.source)


def episode_rows(trace: Trace) -> list[Row]:
    """The table of episodes, a row each, with the marks of its lower bounds."""
    rows: list[Row] = []
    for name, variant in trace.variants.items():
        episodes = trace.episodes_of(name)
        table = episode_table(variant, episodes)
        columns = table.columns | _audits(episodes)
        for row, episode in enumerate(episodes):
            rows.append(
                {"variant": name, "episode": episode.start.episode}
                | {key: figure(values[row]) for key, values in columns.items()}
                | {"failed": episode.failed, "source": episode.start.source}
                | {
                    "time_is_floor": bool(table.floors["time_s"][row]),
                    "cost_is_floor": bool(table.floors["cost_usd"][row]),
                }
            )
    return sorted(rows, key=lambda row: row["episode"])
