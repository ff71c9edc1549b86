"""Limits on a profile's figures, for CI: `mean_cost=0.20`, `p95_time=30s`, `failed=0`."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from costmodel._inputs.arrays import Floats
from costmodel._inputs.errors import InputError
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import AMOUNT, SECONDS
from costmodel._show.document import Block, Column, Table, answer
from costmodel._trace.episodes import EpisodeTable

_MEASURES = {"time": "time_s", "cost": "cost_usd", "calls": "model_calls", "device": "device_s", "failed": "failed"}
_BUDGET = re.compile(rf"(?:(mean|median|max|total|p\d\d?)[_ .-])?({'|'.join(_MEASURES)})(?:_s|_usd)?\s*<?=\s*\$?(.+)")


class ProfileBudget(NamedTuple):
    statistic: str
    measure: str
    limit: float


class BudgetCheck(Struct):
    variant: str
    statistic: str
    measure: str
    limit: float
    value: float | None
    at_least: bool
    """The value is only a lower bound, which can break a budget but never meet one."""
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


def check_budgets(
    tables: Mapping[str, EpisodeTable], budgets: Sequence[ProfileBudget], lost: bool
) -> list[BudgetCheck]:
    """Over every episode of each variant. `lost` says that some are missing altogether, so that none can be met."""
    checks = []
    for name, table in tables.items():
        for statistic, measure, limit in budgets:
            value, at_least = table.over_all(_MEASURES[measure], _statistic(statistic))
            if lost:
                # A missing episode can only add to a total or a maximum, but it can move the others either way.
                value, at_least = (value, True) if statistic in ("total", "max") else (None, False)
            met = value is not None and not at_least and value <= limit * (1 + 1e-9)
            checks.append(BudgetCheck(name, statistic, measure, limit, value, at_least, met))
    return checks


def _statistic(name: str) -> Callable[[Floats], object]:
    if name in ("mean", "total"):
        return np.mean if name == "mean" else np.sum
    return partial(np.percentile, q={"median": 50, "max": 100}.get(name) or int(name[1:]))


def budget_blocks(checks: Sequence[BudgetCheck]) -> list[Block]:
    if not checks:
        return []
    rows = []
    for check in checks:
        shape = {"time": "{:,.2f} s", "device": "{:,.2f} s", "cost": "${:,.4f}"}.get(check.measure, "{:,.4g}")
        over = check.value is not None and check.value > check.limit
        rows.append(
            {
                "variant": check.variant,
                "budget": f"{check.statistic} {check.measure}",
                "found": None if check.value is None else "at least " * check.at_least + shape.format(check.value),
                "limit": shape.format(check.limit),
                "result": "met" if check.met else "over" if over else "not met: an episode lacks it",
            }
        )
    missed = [f"{row['budget']} of {row['variant']}" for row in rows if row["result"] != "met"]
    columns = [Column(key.capitalize(), key) for key in rows[0]]
    found = answer(f"Not within budget: {', '.join(missed)}." if missed else "Every budget is met.")
    return [found, Table(columns, rows, "Budgets, over all episodes, failed ones too")]
