"""The race after each action between the app and the wait."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from costmodel._predict.scores import ScoreAll, Scores
from costmodel._profile.steps import app_ready_s, by_step, policy_waits
from costmodel._scenario.distributions import typical
from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate.draws import Draws, draw_reaction
from costmodel._trace.records import Trace
from costmodel._waits.reaction import TIE_S, ProbeTimes

# The wait alone: how it fares against each step's reaction, and what a longer or shorter sleep would do.

_DRAWS = 2000
_EVEN_SLEEPS = 10
_MARKED_PERCENTILES = (10, 25, 40, 55, 70, 80, 87, 92, 96, 99)


class Draw(NamedTuple):
    """One step, many times over. The times count from the end of the act."""

    step: int
    label: str | None
    own_s: Any
    ends_s: Any
    ready_s: Any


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


# The race after each action: when the app is ready, against when the wait ends. Both count from the act's end.

MOST_ROWS = 24


class Race(NamedTuple):
    variant: str
    step: str | None
    """None for all of the variant's steps together."""
    own_s: float
    """The median of the driver's own wait."""
    ends_s: list[float]
    """The 5th, 50th and 95th percentiles."""
    ready_s: list[float]
    early_share: float
    """Of the waits, those that ended before the app was ready."""


def modelled_races(variants: Sequence[ScenarioVariant], seed: int) -> list[Race]:
    return _races({variant.name: draw_races(variant, seed) for variant in variants})


def measured_races(trace: Trace) -> list[Race]:
    """Only for the steps at which the app logged when it was ready."""
    draws = {}
    for name, variant in trace.variants.items():
        seen = defaultdict(list)
        for episode in trace.episodes_of(name):
            logged = app_ready_s(episode)
            steps = by_step(episode) if logged else {}
            for step, ready_s in logged.items():
                if acts := [span for span in steps[step] if span.kind == "act"]:
                    end_s = max(span.end_s for span in [acts[-1], *policy_waits(steps[step])])
                    seen[step].append((0, end_s - acts[-1].end_s, max(0, ready_s - acts[-1].end_s)))
        labels = dict(enumerate(variant.steps, 1))
        draws[name] = [Draw(step, labels.get(step), *np.array(seen[step]).T) for step in sorted(seen)]
    return _races(draws)


def _races(draws: dict[str, list[Draw]]) -> list[Race]:
    """Nothing if the app is always ready at once. A row for each step, where that stays readable."""
    every = [draw for own in draws.values() for draw in own]
    if not any(draw.ready_s.any() for draw in every):
        return []
    if len(every) > MOST_ROWS or all(len(own) < 2 for own in draws.values()):
        return [_race(name, None, own) for name, own in draws.items() if own]
    return [
        _race(name, f"{draw.step}. {draw.label}" if draw.label else f"step {draw.step}", [draw])
        for name, own in draws.items()
        for draw in own
    ]


def _race(variant: str, step: str | None, draws: Sequence[Draw]) -> Race:
    own_s, ends_s, ready_s = np.hstack([[draw.own_s, draw.ends_s, draw.ready_s] for draw in draws])

    def middle(values: Any) -> Any:
        return np.percentile(values, (5, 50, 95)).tolist()

    early = float(np.mean(ends_s + TIE_S < ready_s))
    return Race(variant, step, float(np.median(own_s)), middle(ends_s), middle(ready_s), early)
