"""Waiting for the app after each action, in place of blind sleeps and second looks."""

from typing import TYPE_CHECKING, Any

import numpy as np

from costmodel._profile.context_costs import Costs
from costmodel._profile.rounds import after, before
from costmodel._profile.steps import app_ready_s
from costmodel._waits.policies import parse_policy
from costmodel._whatif.base import SETTLED_S, Advised, Change, Saving, Settings, mean_count, without_calls

if TYPE_CHECKING:
    from costmodel._scenario.loading import ScenarioVariant


def _saving(costs: Costs) -> Saving | None:
    rounds = costs.rounds
    policy = rounds.variant.policy
    if policy and parse_policy(policy).kind == "until":
        return None
    stale = np.array([span.outcome == "stale" for span in rounds.tools], dtype=bool)
    if any(app_ready_s(episode) for episode in rounds.episodes):
        return _wait_until_ready(costs, stale)
    # A second look that shows the same as the first gives no sign that waiting would have helped.
    changed = rounds.per_round(costs.looks.compared & ~costs.looks.unchanged) > 0
    too_soon = rounds.per_round(stale) > 0
    too_soon |= (rounds.per_round(costs.looks.unchanged) > 0) & after(changed, False)
    again = rounds.only_looks & rounds.continues & before(too_soon)
    waits = rounds.tools_that("wait", "sleep", "until")
    only_waits = rounds.continues & (rounds.per_round(waits) > 0) & (rounds.per_round(~waits) == 0)
    only_waits &= before(rounds.acts)
    seconds, usd = without_calls(costs, again | only_waits)
    assumptions = []
    if again.any():
        seconds += (rounds.device_s - rounds.think_s / 2)[again].sum()
        usd += _superseded_usd(costs, again)
        assumptions.append(
            f"the second looks ({mean_count(rounds, again)}) are not needed, and the app was ready half-way to each"
        )
    if only_waits.any():
        assumptions.append(f"the calls that only asked to wait ({mean_count(rounds, only_waits)}) are not made")
    blind = rounds.tools_that("wait", "sleep") & ~rounds.per_tool(rounds.apportioned)
    if policy and parse_policy(policy).kind == "fixed":
        blind |= rounds.tools_that("wait", None)
    if (spare_s := np.maximum(rounds.tool_s[blind] - SETTLED_S, 0).sum()) > 0:
        seconds += spare_s
        assumptions.append(f"the app settles within {SETTLED_S:g} s of each blind sleep's start")
    if not assumptions:
        return None
    assumption = "; ".join(assumptions)
    what = "Have each action wait until the app settles"
    return Saving(what, seconds, usd, f"{assumption[0].upper()}{assumption[1:]}.", (again | only_waits).sum())


def _superseded_usd(costs: Costs, again: Any) -> float:
    """The looks that came too soon would not be in the context."""
    rounds = costs.rounds
    return float(costs.results.usd[rounds.per_tool(after(again, False)) & rounds.is_look].sum())


def _wait_until_ready(costs: Costs, stale: Any) -> Saving:
    """The app logged when it was ready, so the wait that each step needed is known."""
    rounds = costs.rounds
    ready = {(each.start.episode, step): at_s for each in rounds.episodes for step, at_s in app_ready_s(each).items()}
    logged = np.array([(span.episode, span.step) in ready for span in rounds.calls], dtype=bool)
    again = rounds.only_looks & rounds.continues & before(rounds.per_round(stale) > 0) & logged
    seconds, usd = without_calls(costs, again)
    seconds += rounds.device_s[again].sum()
    for position in np.flatnonzero(rounds.tools_that("wait", None)):
        wait = rounds.tools[position]
        seconds += wait.end_s - max(wait.start_s, ready.get((wait.episode, wait.step), wait.end_s))
    return Saving(
        "Wait until the expected state is there (--wait until)",
        seconds,
        usd + _superseded_usd(costs, again),
        "Each wait ends when the app's own log says that it was ready, so no look is stale. Polling takes no time.",
        again.sum(),
    )


def _settings(variant: "ScenarioVariant", advice: Advised) -> Settings:
    return {"wait": "until"} if variant.inputs.task.steps else {}


CHANGE = Change("wait", _saving, _settings)
