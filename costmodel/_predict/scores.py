"""The few figures by which a search compares many variants."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate.draws import Source
from costmodel._simulate.predict import actions_simulated, predict, source_for, spread

EPISODES_AT_A_POINT = 2000
"""By default, in a sweep and in the charts that show the same figures."""
MEANS = ("time_s", "agent_s", "device_s", "model_calls", "stale_looks", "blind_actions", "cost_usd")
SCORES = (*MEANS, "success_rate", "time_per_success_s", "cost_per_success_usd", "time_se_s", "cost_se_usd")
PER_SUCCESS = {"time": "time_per_success_s", "cost": "cost_per_success_usd"}
"""The scores that variants are ranked by."""
ERRORS = {"time": "time_se_s", "cost": "cost_se_usd"}
"""The standard error of each of those."""
Scores = dict[str, float]
"""A figure for each of `SCORES`. NaN is unknown."""
ScoreAll = Callable[[Sequence[ScenarioVariant]], list[Scores]]


def score(variant: ScenarioVariant, episodes: int, seed: int, source: Source | None = None) -> Scores:
    """A variant's scores. It simulates that many episodes only if they would differ."""
    totals, _, exact = predict(variant, seed=seed, if_random=episodes, source=source)
    passed = totals["failed"] == 0
    successes = int(passed.sum())
    scores = dict.fromkeys(SCORES, math.nan) | {"success_rate": successes / len(passed)}
    if not successes:
        return scores
    scores |= {key: float(totals[key][passed].mean()) for key in MEANS}
    for key, per_success, error in (
        ("time_s", "time_per_success_s", "time_se_s"),
        ("cost_usd", "cost_per_success_usd", "cost_se_usd"),
    ):
        scores[per_success] = ratio = float(totals[key].sum()) / successes
        # The delta method's error for a ratio of sums. With no failures it is the error of the mean.
        residuals = totals[key] - ratio * passed
        if exact or successes > 1:
            scores[error] = 0.0 if exact else float(np.sqrt(np.sum(residuals**2))) / successes
    return scores


def scorer(episodes: int, seed: int) -> ScoreAll:
    """A function that scores many variants. It can be pickled, and so sent to a cluster."""
    return partial(_score_each, episodes=episodes, seed=seed)


def _score_each(variants: Sequence[ScenarioVariant], episodes: int, seed: int) -> list[Scores]:
    source = source_for(len(variants), episodes)
    actions = sum(actions_simulated(variant, episodes) for variant in variants)
    return list(spread(lambda variant: score(variant, episodes, seed, source), variants, actions, "Simulating point"))
