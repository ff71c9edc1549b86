"""The wait alone: how it fares against each step's reaction, and what a longer or shorter sleep would do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from costmodel._predict.scores import ScoreAll, Scores
from costmodel._profile.lanes import Draw, Race, races_of
from costmodel._scenario.distributions import typical
from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate.draws import Draws, draw_reaction
from costmodel._waits.reaction import ProbeTimes

_DRAWS = 2000
_EVEN_SLEEPS = 10
_MARKED_PERCENTILES = (10, 25, 40, 55, 70, 80, 87, 92, 96, 99)


def draw_races(variant: ScenarioVariant, seed: int) -> list[Draw]:
    """For the steps that have something to wait for."""
    inputs, draws = variant.inputs, Draws(seed, 0, _DRAWS)
    driver, steps = inputs.driver, inputs.steps()
    probes = {name: draws.value(value, "probe", name) for name, value in driver.probes}
    races = []
    for number, step in enumerate(steps):
        reaction = draw_reaction(step, draws, draws.value(step.act_s or 0, "act", number), (number,))
        own_s = driver.own_wait.predict(reaction, ProbeTimes()).duration_s if driver.own_wait else 0.0
        slower_s = max(0, typical(step.observe_s or 0) - typical(driver.observe_s))
        waited = inputs.wait.predict(reaction.later_by(own_s), ProbeTimes(**probes, ready_tree_extra_s=slower_s))
        if np.isfinite(reaction.ready_s).any():
            times = (own_s, own_s + waited.duration_s, np.maximum(reaction.ready_s, 0))
            races.append(Draw(number + 1, step.label, *(np.broadcast_to(each, _DRAWS) for each in times)))
    return races


class WaitCurve(NamedTuple):
    sleeps: dict[float, Scores]
    best_s: float
    now: dict[str, Scores]
    """The variants that differ only in their wait, each under its own."""


def wait_curves(variants: Sequence[ScenarioVariant], seed: int, score_all: ScoreAll) -> list[WaitCurve]:
    """None for an app that is always ready at once, where no wait is plainly best."""
    alike: dict[str, list[ScenarioVariant]] = {}
    for variant in variants:
        alike.setdefault(repr(variant.changed({"wait": "none"}).inputs), []).append(variant)
    racing = [(group, marks_s) for group in alike.values() if (marks_s := _reaction_marks_s(group[0], seed))]
    fixed_s = [sleep_s for variant in variants if (sleep_s := variant.inputs.wait.blind_s)]
    longest_s = max([0, *fixed_s, *(1.5 * marks_s[-1] for _, marks_s in racing)])
    curves = []
    for group, marks_s in racing:
        # The best sleep ends just after a reaction, so those times are tried as well as even steps.
        hundredths = np.ceil(np.round(100 * np.append(np.linspace(0, longest_s, _EVEN_SLEEPS + 1), marks_s), 6))
        seconds = sorted({*(hundredths / 100).tolist(), *fixed_s})
        scores = score_all([group[0].changed({"wait": f"fixed:{each}"}) for each in seconds])
        if sleeps := {each: score for each, score in zip(seconds, scores, strict=True) if score["success_rate"]}:
            best_s = min(sleeps, key=lambda each: sleeps[each]["time_per_success_s"])
            now = {each.name: score for each, score in zip(group, score_all(group), strict=True)}
            curves.append(
                WaitCurve(sleeps, best_s, {name: score for name, score in now.items() if score["success_rate"]})
            )
    return curves


def _reaction_marks_s(variant: ScenarioVariant, seed: int) -> list[float]:
    """Some of the times, in order, that the app needs after the driver's own wait."""
    left_s = np.concatenate([[], *(race.ready_s - race.own_s for race in draw_races(variant, seed))])
    left_s = left_s[left_s > 0]
    return np.percentile(left_s, _MARKED_PERCENTILES, method="higher").tolist() if len(left_s) else []


def modelled_races(variants: Sequence[ScenarioVariant], seed: int) -> list[Race]:
    return races_of({variant.name: draw_races(variant, seed) for variant in variants})
