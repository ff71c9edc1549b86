"""Limits on a profile's figures, for CI: `mean_cost=0.20`, `p95_time=30s`, `failed=0`."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from costmodel._inputs.errors import InputError
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import AMOUNT, SECONDS
from costmodel._trace.records import Episode, Trace
from costmodel._trace.summary import figure
from costmodel._trace.totals import totals_of

_MEASURES = {"time": "time_s", "cost": "cost_usd", "calls": "model_calls", "device": "device_s", "failed": "failed"}
_BUDGET = re.compile(rf"(?:(mean|median|max|total|p\d\d?)[_ .-])?({'|'.join(_MEASURES)})(?:_s|_usd)?\s*<?=\s*\$?(.+)")


class ProfileBudget(NamedTuple):
    statistic: str
    measure: str
    limit: float


class BudgetCheck(TypedDict):
    variant: str
    statistic: str
    measure: str
    limit: float
    value: float | None
    """None if any episode lacks the figure or is damaged, since a missing cost or time would pass for a low one."""
    met: bool


def parse_budget(text: str) -> ProfileBudget:
    if not (match := _BUDGET.fullmatch(text.strip().lower())):
        raise InputError(
            f"--budget {text}: give mean, median, max, total or a percentile, of time, cost, calls, device or failed, "
            "and a limit, as in mean_cost=0.20 or p95_time=30s"
        )
    statistic, measure, limit = match.groups()
    quantity = SECONDS if _MEASURES[measure].endswith("_s") else AMOUNT
    usual = "total" if measure == "failed" else "mean"
    return ProfileBudget(statistic or usual, measure, float(checked(f"--budget {text}", limit, quantity)))


def _lacks_cost(episode: Episode) -> bool:
    """Whether a logged episode's cost is only a lower bound."""
    return any(span.tokens.total and not span.rates if span.tokens else span.kind == "model" for span in episode.spans)


def check_budgets(trace: Trace, budgets: Sequence[ProfileBudget]) -> list[BudgetCheck]:
    """Over every episode of each variant, as one that failed was paid for too."""
    checks = []
    for name, variant in trace.variants.items():
        episodes = trace.episodes_of(name)
        totals = totals_of(episodes, variant.rates)
        if variant.origin == "log" and episodes:
            totals["cost_usd"][[_lacks_cost(each) for each in episodes]] = np.nan
        whole = episodes and not trace.lost_episodes and not any(each.incomplete for each in episodes)
        for statistic, measure, limit in budgets:
            values = totals[_MEASURES[measure]] if whole else np.array([np.nan])
            if statistic in ("mean", "total"):
                value = figure(values.mean() if statistic == "mean" else values.sum())
            else:
                value = figure(np.percentile(values, {"median": 50, "max": 100}.get(statistic) or int(statistic[1:])))
            met = value is not None and value <= limit * (1 + 1e-9)
            checks.append(
                BudgetCheck(variant=name, statistic=statistic, measure=measure, limit=limit, value=value, met=met)
            )
    return checks
