"""A variant's counts and sums, and the figures that follow from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from costmodel._score.trials import RULES, Trial, VariantTrials
from costmodel._trace.episodes import bounded, figure
from costmodel._trace.records import DISTURBANCES
from costmodel._trace.statistics import wilson


class Passes(Struct):
    """How many trials passed. None where there was no trial to count."""

    passed: int | None = None
    trials: int | None = None
    interval: list[float] | None = None
    """The ends of the 95% Wilson interval of the rate."""
    rate: float | None = None
    unmeasured: int | None = None


class ScoredVariant(Struct, kw_only=True):
    """A row of the scoreboard. The five figures after its name are its full passes, as `Passes` has them."""

    name: str
    passed: int | None
    trials: int | None
    interval: list[float] | None
    rate: float | None
    unmeasured: int | None
    score: float | None
    """On the measure that the board is ranked by."""
    completed: Passes | None
    """This and the next two are None if the rule is not applied, or its count is not published."""
    gui_only: Passes | None
    undisturbed: Passes | None
    tasks: int
    timed_out: int | None
    turns: float | None
    time_s: float | None
    time_per_success_s: float | None
    time_is_floor: bool
    cost_usd: float | None
    cost_per_success_usd: float | None
    total_cost_usd: float | None
    cost_is_floor: bool
    disturbance: dict[str, float | None]
    disturbance_floors: list[str]
    basis: dict[str, str]
    cost_ratio: float | None
    """Its total cost over the leader's, if it ran the leader's tasks about as often."""
    ratio_rests_on_floors: bool | None

    def passes(self, measure: str) -> Passes:
        """Under one rule, or in full for any other measure."""
        if measure in RULES:
            return getattr(self, measure) or Passes()
        return Passes(self.passed, self.trials, self.interval, self.rate, self.unmeasured)


class Count(NamedTuple):
    passed: int
    trials: int
    unmeasured: int = 0
    """Among the trials of a full pass, which they fail. Beside the trials of a single rule."""

    @property
    def rate(self) -> float | None:
        return self.passed / self.trials if self.trials else None

    def figures(self) -> Passes:
        if not self.trials:
            return Passes(trials=0, unmeasured=self.unmeasured)
        interval = [figure(end) or 0 for end in wilson(self.passed, self.trials)]
        return Passes(self.passed, self.trials, interval, figure(self.rate), self.unmeasured)


class Spent(NamedTuple):
    """What a variant's trials spent, in seconds or in dollars."""

    mean: float | None = None
    total: float | None = None
    per_success: float | None = None
    floor: bool = False
    """Some trials' share is missing from the total."""


@dataclass
class Tally:
    """A variant's counts and sums before they are rounded, from its trials or from a published board."""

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

    def figures(self, cost_ratio: float | None, ratio_rests_on_floors: bool | None) -> ScoredVariant:
        full = self.full_pass.figures() if self.full_pass else Passes(trials=self.trials)
        by_rule = {rule: count.figures() for rule, count in self.rules.items()}
        return ScoredVariant(
            name=self.name,
            **structs.asdict(full),
            score=figure(self.score),
            completed=by_rule.get("completed"),
            gui_only=by_rule.get("gui_only"),
            undisturbed=by_rule.get("undisturbed"),
            tasks=self.tasks,
            timed_out=self.timed_out,
            turns=figure(self.turns),
            time_s=figure(self.time.mean),
            time_per_success_s=figure(self.time.per_success),
            time_is_floor=self.time.floor,
            cost_usd=figure(self.cost.mean),
            cost_per_success_usd=figure(self.cost.per_success),
            total_cost_usd=figure(self.cost.total),
            cost_is_floor=self.cost.floor,
            disturbance={key: figure(self.disturbance.get(key)) for key in DISTURBANCES},
            disturbance_floors=self.floors,
            basis=self.basis,
            cost_ratio=cost_ratio,
            ratio_rests_on_floors=ratio_rests_on_floors,
        )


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
    """The trials' time or cost.

    A success carries the cost of the failures, but not of the trials that nothing judged.
    """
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
