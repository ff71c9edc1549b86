"""A variant's counts and sums, and the figures that follow from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from costmodel._score.trials import RULES, Trial, VariantTrials
from costmodel._trace.episodes import bounded, figure
from costmodel._trace.records import DISTURBANCES
from costmodel._trace.statistics import wilson


class Count(NamedTuple):
    passed: int
    trials: int
    unmeasured: int = 0
    """Among the trials of a full pass, which they fail. Beside the trials of a single rule."""

    @property
    def rate(self) -> float | None:
        return self.passed / self.trials if self.trials else None

    def figures(self) -> dict[str, Any]:
        return {
            "passed": self.passed if self.trials else None,
            "trials": self.trials,
            "interval": [figure(end) for end in wilson(self.passed, self.trials)] if self.trials else None,
            "rate": figure(self.rate),
            "unmeasured": self.unmeasured,
        }


class Spent(NamedTuple):
    """Seconds or dollars."""

    mean: float | None = None
    total: float | None = None
    per_success: float | None = None
    floor: bool = False
    """Some trials' share is missing from the total."""


@dataclass
class Tally:
    name: str
    basis: dict[str, str]
    tasks: int
    trials: int | None
    score: float | None
    """On the measure that the board is ranked by."""
    full_pass: Count | None
    """None for partial credit."""
    rules: dict[str, Count]
    time: Spent
    cost: Spent
    turns: float | None = None
    timed_out: int | None = None
    disturbance: dict[str, float | None] = field(default_factory=dict)
    floors: list[str] = field(default_factory=list)
    """The disturbance totals that leave out unmeasured trials."""

    def figures(self) -> dict[str, Any]:
        uncounted = dict.fromkeys(Count(0, 0).figures()) | {"trials": self.trials}
        return {
            "name": self.name,
            **(self.full_pass.figures() if self.full_pass else uncounted),
            "score": figure(self.score),
            **{rule: self.rules[rule].figures() if rule in self.rules else None for rule in RULES},
            "tasks": self.tasks,
            "timed_out": self.timed_out,
            "turns": figure(self.turns),
            "time_s": figure(self.time.mean),
            "time_per_success_s": figure(self.time.per_success),
            "time_is_floor": self.time.floor,
            "cost_usd": figure(self.cost.mean),
            "cost_per_success_usd": figure(self.cost.per_success),
            "total_cost_usd": figure(self.cost.total),
            "cost_is_floor": self.cost.floor,
            "disturbance": {key: figure(self.disturbance.get(key)) for key in DISTURBANCES},
            "disturbance_floors": self.floors,
            "basis": self.basis,
        }


def count(trials: Sequence[Trial], measure: str, rules: tuple[str, ...]) -> Count:
    outcomes = [trial.outcome(measure, rules) for trial in trials]
    unmeasured = outcomes.count(None)
    if measure == "full_pass":
        gaps = sum(any(trial.checks.get(rule) is None for rule in rules) for trial in trials)
        return Count(outcomes.count(True), len(trials), gaps)
    return Count(outcomes.count(True), len(trials) - unmeasured, unmeasured)


def _known(values: Sequence[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _spent(trials: Sequence[Trial], key: str, measure: str, rules: tuple[str, ...]) -> Spent:
    """A success carries the cost of the failures, but not of the trials that nothing judged."""
    values = np.array([getattr(trial, key) for trial in trials], dtype=float)
    floors = np.array([key in trial.floors for trial in trials], dtype=bool)
    judged = np.array([trial.outcome(measure, rules) is not None for trial in trials], dtype=bool)
    successes, (mean, at_least) = count(trials, measure, rules).passed, bounded(values, floors)
    of_judged = bounded(values[judged], floors[judged], np.sum).value
    per_success = of_judged / successes if successes and of_judged is not None else None
    return Spent(mean, bounded(values, floors, np.sum).value, per_success, at_least)


def tally(variant: VariantTrials, measure: str, rules: tuple[str, ...]) -> Tally:
    trials = variant.trials
    turns, timeouts = _known([trial.turns for trial in trials]), _known([trial.timed_out for trial in trials])
    seen = {key: _known([trial.disturbance.get(key) for trial in trials]) for key in DISTURBANCES}
    return Tally(
        variant.name,
        variant.basis,
        tasks=len({trial.task for trial in trials}),
        trials=len(trials),
        score=count(trials, measure, rules).rate,
        full_pass=count(trials, "full_pass", rules),
        rules={rule: count(trials, rule, rules) for rule in rules},
        time=_spent(trials, "time_s", measure, rules),
        cost=_spent(trials, "cost_usd", measure, rules),
        turns=fmean(turns) if turns else None,
        timed_out=int(sum(timeouts)) if timeouts else None,
        disturbance={key: math.fsum(values) for key, values in seen.items() if values},
        floors=[key for key, values in seen.items() if 0 < len(values) < len(trials)],
    )
