"""Searching the wait policies and their parameters for the best one."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from costmodel._predict.scores import PER_SUCCESS, Scores, score, scorer
from costmodel._scenario.distributions import Distribution, Uniform, typical
from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate.draws import shared_source
from costmodel._simulate.predict import spread
from costmodel._trace.episodes import figure
from costmodel._waits.base import Policy
from costmodel._waits.policies import POLICIES

MARGIN = 0.1
"""The search takes each reaction to be up to this much slower than the scenario says."""
_COARSE_S = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.3, 1.6, 2, 2.5, 3.2, 4, 5, 7, 10, 15, 30)
_FINE = (0.8, 0.85, 0.9, 0.95, 1.05, 1.1, 1.15, 1.2)
_SEARCH_EPISODES = 1500
_SEARCH_SEED = 2**63
"""Added to the user's seed, which is kept for the fresh draws, so that `report` gives the same figures."""
_SEARCH_ACTIONS = 12
_LEAST_SAVING = 0.001
_MOST_ON_FRONTIER = 10
_TIME, _COST = PER_SUCCESS["time"], PER_SUCCESS["cost"]

Goal = Callable[[Scores], float]


class Choice(NamedTuple):
    """A wait to try, after the driver's own or in its place."""

    wait: Policy
    replaces_own_wait: bool = False

    def applied_to(self, variant: ScenarioVariant) -> ScenarioVariant:
        inputs = variant.inputs
        driver = inputs.driver.model_copy(update={"own_wait": None}) if self.replaces_own_wait else inputs.driver
        return variant.holding(inputs.model_copy(update={"wait": self.wait, "driver": driver}))


class ScoredWait(Struct):
    """A wait and its scores, on draws that the search never saw, with the app as the scenario has it."""

    policy: str | None = None
    """As `--wait` takes it. None, like all the rest, where no wait can be recommended."""
    time_s: float | None = None
    agent_s: float | None = None
    device_s: float | None = None
    model_calls: float | None = None
    stale_looks: float | None = None
    blind_actions: float | None = None
    cost_usd: float | None = None
    success_rate: float | None = None
    time_per_success_s: float | None = None
    cost_per_success_usd: float | None = None
    time_se_s: float | None = None
    cost_se_usd: float | None = None
    replaces_own_wait: bool | None = None


class TunedVariant(Struct):
    name: str
    best: ScoredWait
    current: ScoredWait
    policies: list[ScoredWait]
    """The best of each kind, with the best of all first."""
    frontier: list[ScoredWait]
    tried: int


class TuneData(Struct):
    variants: list[TunedVariant]
    objective: str
    usd_per_hour: float | None
    margin: float
    seed: int
    warnings: list[str]


def _scored(choice: Choice, scores: Scores) -> ScoredWait:
    figures = {key: figure(value) for key, value in scores.items()}
    return ScoredWait(choice.wait.briefly(), **figures, replaces_own_wait=choice.replaces_own_wait)


def objective(name: str, usd_per_hour: float) -> Goal:
    if name == "mix":
        return lambda scores: scores[_COST] + scores[_TIME] * usd_per_hour / 3600
    return lambda scores: scores[_TIME if name == "time" else _COST]


def episodes_simulated(fresh_episodes: int) -> int:
    """The most episodes of full length that tuning one variant simulates."""
    return (len(POLICIES) + _MOST_ON_FRONTIER + 1) * fresh_episodes


def _for_search(variant: ScenarioVariant) -> ScenarioVariant:
    """The variant as the search meets it, with a margin on every reaction.

    A task that only repeats its steps is cut to the middle few of them. The earlier ones become part of the prefix,
    so that a wasted model call costs what it does on average.
    """
    inputs, steps = variant.inputs, variant.inputs.steps()
    changes: dict[str, object] = {}
    if not isinstance(stretch := inputs.app.stretch, Distribution):
        changes["app"] = inputs.app.model_copy(update={"stretch": Uniform(stretch, stretch * (1 + MARGIN))})
    actions, kept = inputs.task.typical_actions, len(steps) * math.ceil(_SEARCH_ACTIONS / len(steps))
    if actions > 2 * kept:
        task, model, share = inputs.task, inputs.model, kept / actions
        # A budget leaves the same room for each action, and for the answer.
        turns = task.budget_turns and math.ceil((task.budget_turns - 1) * share) + 1
        budget_s = task.budget_s and typical(task.budget_s) * (kept + 1) / (actions + 1)
        changes["task"] = task.model_copy(update={"actions": kept, "budget_turns": turns, "budget_s": budget_s})
        images = [variant.billing.images.count(*step.screenshot) for step in steps if step.screenshot]
        looks = sum(typical(step.observation_tokens or 0) for step in steps) + sum(images)
        earlier = (actions - kept) / 2 * (typical(model.output_tokens) + looks / len(steps))
        changes["model"] = model.model_copy(update={"prefix_tokens": typical(model.prefix_tokens) + earlier})
    return variant.holding(inputs.model_copy(update=changes))


class _Search:
    """The choices tried for one variant. All meet the same draws, so a small difference between two is not luck."""

    def __init__(self, variant: ScenarioVariant, seed: int) -> None:
        self._variant, self._seed = _for_search(variant), seed + _SEARCH_SEED
        self._source = shared_source(_SEARCH_EPISODES)
        self.scores: dict[Choice, Scores] = {}

    def rank(self, choice: Choice, goal: Goal) -> tuple[float, float]:
        """A key to sort by, best first. Many waits cost the same, so a tie goes to the faster."""
        if choice not in self.scores:
            self.scores[choice] = score(choice.applied_to(self._variant), _SEARCH_EPISODES, self._seed, self._source)
        value = goal(self.scores[choice])
        return (math.inf, math.inf) if math.isnan(value) else (_rounded(value), _rounded(self.scores[choice][_TIME]))

    def explore(self, best: Choice, goal: Goal) -> None:
        """Tries one parameter at a time: twice over a coarse scale, then twice close by."""
        self.rank(best, goal)
        for coarse in (True, True, False, False):
            for name in best.wait.searched:
                values = _COARSE_S if coarse else [float(f"{getattr(best.wait, name) * step:.2g}") for step in _FINE]
                near = [best._replace(wait=best.wait.adjusted(**{name: value})) for value in values]
                best = min([best, *near], key=lambda choice: self.rank(choice, goal))


def _rounded(value: float) -> float:
    return float(f"{value:.9g}")


def pareto(choices: Iterable[Choice], scores: dict[Choice, Scores]) -> list[Choice]:
    """From fastest to cheapest: those that no other beats on both. A saving under 0.1% does not count."""
    known = [choice for choice in choices if not math.isnan(scores[choice][_TIME] + scores[choice][_COST])]
    frontier: list[Choice] = []
    for choice in sorted(known, key=lambda each: (_rounded(scores[each][_TIME]), _rounded(scores[each][_COST]))):
        if not frontier or scores[choice][_COST] < (1 - _LEAST_SAVING) * scores[frontier[-1]][_COST]:
            frontier.append(choice)
    return frontier


def tune(variant: ScenarioVariant, kinds: Sequence[str], goal: Goal, episodes: int, seed: int) -> TunedVariant:
    """The best wait of each kind. An app whose reactions are not known has none."""
    now = Choice(variant.inputs.wait)
    if not variant.inputs.has_reactions:
        return TunedVariant(variant.name, ScoredWait(), _scored(now, score(variant, episodes, seed)), [], [], 0)
    search, own = _Search(variant, seed), variant.inputs.driver.own_wait
    starts = [
        Choice(POLICIES[kind].usual(), flag) for flag in (False, True)[: 1 + bool(own and own.waits)] for kind in kinds
    ]
    trading = [start for start in starts if start.wait.trades_time_for_cost] or starts

    def explored(start: Choice) -> dict[Choice, Scores]:
        search.scores = {}
        # The fastest and the cheapest are the two ends of the frontier, whatever the goal.
        ends = ("time", "cost") if variant.billing.rates and start in trading else ()
        for each in (*(objective(end, 0) for end in ends), goal):
            search.explore(start, each)
        return search.scores

    actions = len(starts) * len(_COARSE_S) * _SEARCH_EPISODES * _SEARCH_ACTIONS
    found = spread(explored, starts, actions, f"{variant.name}: searching wait")
    search.scores = {choice: scores for own in found for choice, scores in own.items()}
    ranked = sorted(search.scores, key=lambda choice: search.rank(choice, goal))
    winners = list({choice.wait.kind: None for choice in ranked})
    best, *_ = best_of_each = [next(each for each in ranked if each.wait.kind == kind) for kind in winners]
    frontier = pareto(ranked, search.scores)
    if len(frontier) > _MOST_ON_FRONTIER:
        step = (len(frontier) - 1) / (_MOST_ON_FRONTIER - 1)
        frontier = [frontier[round(position * step)] for position in range(_MOST_ON_FRONTIER)]
    finalists = dict.fromkeys([*best_of_each, *frontier, now])
    fresh = dict(zip(finalists, scorer(episodes, seed)([each.applied_to(variant) for each in finalists]), strict=True))
    # One that seems to beat the best, or to be as cheap as the cheapest, does so by luck or by having no margin.
    kept = [best, *frontier[-1:]]
    trades = [
        each
        for each in frontier
        if goal(fresh[each]) > goal(fresh[best])
        and not any(
            math.isclose(fresh[each][_COST], fresh[end][_COST], rel_tol=_LEAST_SAVING) for end in kept if end != each
        )
    ]
    scored = {choice: _scored(choice, scores) for choice, scores in fresh.items()}
    return TunedVariant(
        variant.name,
        scored[best],
        scored[now],
        [scored[choice] for choice in best_of_each],
        [scored[choice] for choice in pareto([best, *trades], fresh)],
        len(search.scores),
    )
