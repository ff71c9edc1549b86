"""Random numbers named for what they decide, so that every variant meets the same luck."""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from costmodel._scenario.distributions import Distribution, Lognormal, Varying

Source = Callable[[str, int, Lognormal | None], Any]
"""Takes a name, a count and a shape, and gives that many draws: uniform ones where there is no shape."""
_MOST_KEPT = 4_000_000
"""Draws, of 8 bytes each."""


def _drawn(name: str, count: int, shape: Lognormal | None) -> Any:
    entropy = hashlib.blake2b(name.encode(), digest_size=16).digest()
    shares = np.random.Generator(np.random.SFC64(int.from_bytes(entropy))).random(count)
    return shape.quantile(shares) if shape else shares


def shared_source(episodes: int) -> Source:
    """For variants that are simulated one after another. Drawing the same numbers anew is a third of the work."""
    return lru_cache(_MOST_KEPT // max(episodes, 1000))(_drawn)


class LeftToChance(Exception):
    pass


def no_chance(name: str, count: int, shape: Lognormal | None) -> Any:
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

    def _draw(self, key: tuple[object, ...], shape: Lognormal | None = None) -> Any:
        self.used = True
        name, source = repr((self._stream, key)), self._source
        if self.episodes == self._in_block:
            return source(name, self._in_block, shape).copy() if source else _drawn(name, self._in_block, shape)
        shares = source(name, self._in_block, None) if source else _drawn(name, self._members[-1] + 1, None)
        return shape.quantile(shares[self._members]) if shape else shares[self._members]

    def uniform(self, *key: object) -> Any:
        return self._draw(key)

    def value(self, varying: Varying, *key: object) -> Any:
        """By quantile, so an episode that is unlucky under one distribution is as unlucky under another."""
        if isinstance(varying, Lognormal):
            return self._draw(key, varying)
        return varying.quantile(self.uniform(*key)) if isinstance(varying, Distribution) else varying

    def happens(self, chance: Any, *key: object) -> Any:
        if np.ndim(chance) == 0 and chance in (0, 1):
            return np.bool_(chance)
        return self.uniform(*key) < chance
