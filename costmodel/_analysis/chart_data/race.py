"""The race after each action: when the app is ready, against when the wait ends. Both count from the act's end."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from costmodel._analysis.steps import app_ready_s, by_step, policy_waits
from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate.races import Draw, draw_races
from costmodel._trace.records import Trace
from costmodel._waits.reaction import TIE_S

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
