"""Searching the wait policies and their parameters for the best one."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate.draws import shared_source
from costmodel._simulate.scores import Scores, score, scorer
from costmodel._waits.base import Policy
from costmodel._waits.policies import POLICIES

_COARSE_S = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.3, 1.6, 2, 2.5, 3.2, 4, 5, 7, 10, 15, 30)
_FINE = (0.8, 0.85, 0.9, 0.95, 1.05, 1.1, 1.15, 1.2)
_SEARCH_EPISODES = 1500
_SEARCH_SEED = 2**63
"""Added to the user's seed, which is kept for the fresh draws, so that `report` gives the same figures."""
_MOST_ON_FRONTIER = 10
_TIME, _COST = "time_per_success_s", "cost_per_success_usd"

Objective = Callable[[Scores], float]


class Tuned(NamedTuple):
    best: Policy
    best_of_each: list[Policy]
    frontier: list[Policy]
    scores: dict[Policy, Scores]
    """On draws that the search never saw."""
    tried: int


def objective(name: str, usd_per_hour: float) -> Objective:
    if name == "mix":
        return lambda scores: scores[_COST] + scores[_TIME] * usd_per_hour / 3600
    return lambda scores: scores[_TIME if name == "time" else _COST]


def episodes_simulated(fresh_episodes: int) -> int:
    """An upper bound for one variant."""
    tried = sum(len(policy.searched) for policy in POLICIES.values()) * (2 * len(_COARSE_S) + len(_FINE))
    return 3 * tried * _SEARCH_EPISODES + (len(POLICIES) + _MOST_ON_FRONTIER + 1) * fresh_episodes


def under(variant: ScenarioVariant, policy: Policy) -> ScenarioVariant:
    return variant.changed({"wait": str(policy)})


class _Search:
    """Every policy meets the same draws, so a small difference between two is not luck."""

    def __init__(self, variant: ScenarioVariant, goal: Objective, seed: int, scores: dict[Policy, Scores]) -> None:
        self._variant, self._goal, self._seed = variant, goal, seed + _SEARCH_SEED
        self._source = shared_source(_SEARCH_EPISODES)
        self.scores = scores

    def rank(self, policy: Policy) -> tuple[float, float]:
        """Many waits cost the same, so a tie goes to the faster."""
        if policy not in self.scores:
            self.scores[policy] = score(under(self._variant, policy), _SEARCH_EPISODES, self._seed, self._source)
        value = self._goal(self.scores[policy])
        return (math.inf, math.inf) if math.isnan(value) else (_rounded(value), _rounded(self.scores[policy][_TIME]))

    def best_of(self, kind: str) -> Policy:
        """One parameter at a time: twice over a coarse scale, then once close by."""
        best = POLICIES[kind].usual()
        self.rank(best)
        for coarse in (True, True, False):
            for name in best.searched:
                values = _COARSE_S if coarse else [float(f"{getattr(best, name) * step:.2g}") for step in _FINE]
                best = min([best, *(best.adjusted(**{name: value}) for value in values)], key=self.rank)
        return best


def _rounded(value: float) -> float:
    return float(f"{value:.9g}")


def pareto(policies: Iterable[Policy], scores: dict[Policy, Scores]) -> list[Policy]:
    """From fastest to cheapest: those that no other beats on both. A saving under 0.1% does not count."""
    known = [policy for policy in policies if not math.isnan(scores[policy][_TIME] + scores[policy][_COST])]
    frontier: list[Policy] = []
    for policy in sorted(known, key=lambda each: (_rounded(scores[each][_TIME]), _rounded(scores[each][_COST]))):
        if not frontier or scores[policy][_COST] < 0.999 * scores[frontier[-1]][_COST]:
            frontier.append(policy)
    return frontier


def tune(variant: ScenarioVariant, kinds: Sequence[str], goal: Objective, episodes: int, seed: int) -> Tuned:
    tried: dict[Policy, Scores] = {}
    # The fastest and the cheapest are the two ends of the frontier, whatever the goal.
    for end in ("time", "cost") if variant.billing.rates else ():
        for kind in [kind for kind in kinds if POLICIES[kind].trades_time_for_cost] or kinds:
            _Search(variant, objective(end, 0), seed, tried).best_of(kind)
    search = _Search(variant, goal, seed, tried)
    for kind in kinds:
        search.best_of(kind)
    winners = sorted((min((p for p in tried if p.kind == kind), key=search.rank) for kind in kinds), key=search.rank)
    frontier = pareto([*winners, *tried], tried)
    if len(frontier) > _MOST_ON_FRONTIER:
        step = (len(frontier) - 1) / (_MOST_ON_FRONTIER - 1)
        frontier = [frontier[round(position * step)] for position in range(_MOST_ON_FRONTIER)]
    finalists = dict.fromkeys([*winners, *frontier, variant.inputs.wait])
    fresh = dict(zip(finalists, scorer(episodes, seed)([under(variant, each) for each in finalists]), strict=True))
    return Tuned(winners[0], winners, pareto([*winners, *frontier], fresh), fresh, len(tried))
