"""Drawing a step's reaction for each episode."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from costmodel._scenario.inputs import Recorded, StepInputs
from costmodel._simulate.draws import Draws
from costmodel._waits.reaction import Reaction


def draw_reaction(step: StepInputs, draws: Draws, act_s: Any, key: tuple[object, ...]) -> Reaction:
    reaction = _one_of(step.recorded, draws, key) if step.recorded else _as_described(step, draws, act_s, key)
    return reaction if step.stretch == 1 else reaction.stretched(draws.value(step.stretch, "stretch", *key))


def _as_described(step: StepInputs, draws: Draws, act_s: Any, key: tuple[object, ...]) -> Reaction:
    churn: dict[str, Any] = {}
    if step.churn_every_s:
        # The churn was there before the action, so its first tick can fall inside the act.
        first_tick_s = draws.uniform("churn", *key) * step.churn_every_s - act_s
        churn = {
            "churn_from_s": first_tick_s,
            "churn_every_s": step.churn_every_s,
            "churn_share": step.churn_share,
        }
    if not step.reacts:
        return Reaction(ready_s=-np.inf, **churn)
    ready_s = draws.value(step.ready_s, "ready", *key)
    changes_s: tuple[Any, ...] = (ready_s,)
    if step.first_change_s is not None:
        changes_s = (np.minimum(draws.value(step.first_change_s, "first change", *key), ready_s), ready_s)
    share = draws.value(step.changed_share, "share", *key)
    repaints = tuple((at_s, share) for at_s in changes_s)
    return Reaction(ready_s, changes_s, repaints, ready_s if step.opens_window else np.inf, **churn)


def _one_of(recorded: Sequence[Recorded], draws: Draws, key: tuple[object, ...]) -> Reaction:
    """A whole recorded reaction for each episode, so that its times keep their relation to each other."""
    choice = (draws.uniform("recorded", *key) * len(recorded)).astype(int) if len(recorded) > 1 else 0

    def pick(values: Sequence[float | None], never: float = np.inf) -> Any:
        return np.array([never if value is None else value for value in values])[choice]

    def spells(name: str) -> tuple[tuple[Any, Any], ...]:
        nths = zip_longest(*(sorted(each.busy_s.get(name, ())) for each in recorded), fillvalue=(np.inf, np.inf))
        return tuple((pick([start for start, _ in nth]), pick([end for _, end in nth])) for nth in nths)

    repaints = zip_longest(*(each.repaints for each in recorded), fillvalue=(np.inf, 0.0))
    return Reaction(
        ready_s=pick([each.ready_s for each in recorded], -np.inf),
        readable_s=pick([each.readable_s for each in recorded], -np.inf),
        changes_s=tuple(pick(nth) for nth in zip_longest(*(each.changes_s for each in recorded))),
        repaints=tuple((pick([at for at, _ in nth]), pick([share for _, share in nth])) for nth in repaints),
        window_s=pick([each.window_s for each in recorded]),
        churn_from_s=pick([each.churn_from_s for each in recorded]),
        churn_every_s=pick([each.churn_every_s for each in recorded]),
        churn_share=pick([each.churn_share for each in recorded]),
        busy_s={name: spells(name) for name in {name for each in recorded for name in each.busy_s}},
    )
