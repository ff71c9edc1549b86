"""Random numbers named for what they decide, so that every variant meets the same luck."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest

import numpy as np

from costmodel._inputs.arrays import Flags, Floats, Numbers
from costmodel._scenario.distributions import Distribution, Lognormal, Varying
from costmodel._scenario.inputs import Recorded, StepInputs
from costmodel._waits.reaction import Reaction

Source = Callable[[str, int, Lognormal | None], Floats]
"""Takes a name, a count and a shape, and gives that many draws: uniform ones where there is no shape."""
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_MOST_KEPT = 4_000_000
"""Draws, of 8 bytes each."""


def _drawn(name: str, count: int, shape: Lognormal | None) -> Floats:
    entropy = hashlib.blake2b(name.encode(), digest_size=16).digest()
    shares = np.random.Generator(np.random.SFC64(int.from_bytes(entropy))).random(count)
    return shape.quantile(shares) if shape else shares


def shared_source(episodes: int) -> Source:
    """A source that keeps its draws for the next variant. Drawing the same numbers anew is a third of the work."""
    return lru_cache(_MOST_KEPT // max(episodes, 1000))(_drawn)


class LeftToChance(Exception):
    pass


def no_chance(name: str, count: int, shape: Lognormal | None) -> Floats:
    """A source that ends a simulation as soon as its episodes could differ."""
    raise LeftToChance


class Draws:
    """One block of episodes. An episode's draws depend on the seed and its number, and on nothing else."""

    per_episode = True

    def __init__(self, seed: int, block: int, episodes: int, source: Source | None = None) -> None:
        self.used = False
        """Whether anything was left to chance."""
        self._stream, self._source, self._in_block = (seed, block), source, episodes
        self._members = np.arange(episodes)

    @property
    def episodes(self) -> int:
        return len(self._members)

    def _draw(self, key: tuple[object, ...], shape: Lognormal | None = None) -> Floats:
        self.used = True
        name, source = repr((self._stream, key)), self._source
        if self.episodes == self._in_block:
            return source(name, self._in_block, shape).copy() if source else _drawn(name, self._in_block, shape)
        shares = source(name, self._in_block, None) if source else _drawn(name, self._members[-1] + 1, None)
        return shape.quantile(shares[self._members]) if shape else shares[self._members]

    def uniform(self, *key: object) -> Floats:
        return self._draw(key)

    def value(self, varying: Varying, *key: object) -> Numbers:
        """A draw of an input. It is by quantile, so an episode that is unlucky under one shape is so under another."""
        if isinstance(varying, Lognormal):
            return self._draw(key, varying)
        return varying.quantile(self.uniform(*key)) if isinstance(varying, Distribution) else varying

    def happens(self, chance: Numbers, *key: object) -> np.bool_ | Flags:
        if np.ndim(chance) == 0 and chance in (0, 1):
            return np.bool_(chance)
        return self.uniform(*key) < chance

    def happens_evenly(self, chance: Numbers, *key: object) -> np.bool_ | Flags:
        """Like `happens`, but in almost exactly that share of any run of episodes.

        Steps of the golden ratio spread most evenly. A figure for each success divides by that share, so plain luck in
        it would move every break-even.
        """
        if np.ndim(chance) == 0 and chance in (0, 1):
            return np.bool_(chance)
        self.uniform(*key)  # it is still left to chance
        return (_drawn(repr((self._stream, key)), 1, None) + self._members * _GOLDEN_RATIO) % 1 < chance


def draw_reaction(step: StepInputs, draws: Draws, act_s: Numbers, key: tuple[object, ...]) -> Reaction:
    reaction = _one_of(step.recorded, draws, key) if step.recorded else _as_described(step, draws, act_s, key)
    return reaction if step.stretch == 1 else reaction.stretched(draws.value(step.stretch, "stretch", *key))


def _as_described(step: StepInputs, draws: Draws, act_s: Numbers, key: tuple[object, ...]) -> Reaction:
    """A reaction drawn from the step's own times."""
    idle = Reaction(ready_s=-np.inf)
    if step.churn_every_s:
        # The churn was there before the action, so its first tick can fall inside the act.
        first_tick_s = draws.uniform("churn", *key) * step.churn_every_s - act_s
        idle = replace(idle, churn_from_s=first_tick_s, churn_every_s=step.churn_every_s, churn_share=step.churn_share)
    if not step.reacts:
        return idle
    ready_s = draws.value(step.ready_s, "ready", *key)
    changes_s: tuple[Numbers, ...] = (ready_s,)
    if step.first_change_s is not None:
        changes_s = (np.minimum(draws.value(step.first_change_s, "first change", *key), ready_s), ready_s)
    share = draws.value(step.changed_share, "share", *key)
    repaints = tuple((at_s, share) for at_s in changes_s)
    window_s = ready_s if step.opens_window else np.inf
    return replace(idle, ready_s=ready_s, changes_s=changes_s, repaints=repaints, window_s=window_s)


def _one_of(recorded: Sequence[Recorded], draws: Draws, key: tuple[object, ...]) -> Reaction:
    """A whole recorded reaction for each episode, so that its times keep their relation to each other."""
    choice = (draws.uniform("recorded", *key) * len(recorded)).astype(int) if len(recorded) > 1 else 0

    def pick(values: Sequence[float | None], never: float = np.inf) -> Numbers:
        chosen: Numbers = np.array([never if value is None else value for value in values])[choice]
        return chosen

    def spells(name: str) -> tuple[tuple[Numbers, Numbers], ...]:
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
