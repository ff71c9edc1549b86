"""Random numbers named for what they decide, so that every variant meets the same luck."""

import hashlib
from typing import Any

import numpy as np

from costmodel._scenario.distributions import Distribution, Varying


class Draws:
    """One block of episodes. An episode's draws depend on the seed and its number, and on nothing else."""

    per_episode = True

    def __init__(self, seed: int, block: int, episodes: int) -> None:
        self.used = False
        """Whether anything was left to chance."""
        self._stream = (seed, block)
        self._members = np.arange(episodes)

    @property
    def episodes(self) -> int:
        return len(self._members)

    def uniform(self, *key: object) -> Any:
        self.used = True
        entropy = hashlib.blake2b(repr((self._stream, key)).encode(), digest_size=16).digest()
        drawn = np.random.Generator(np.random.SFC64(int.from_bytes(entropy))).random(self._members[-1] + 1)
        return drawn if len(drawn) == self.episodes else drawn[self._members]

    def value(self, varying: Varying, *key: object) -> Any:
        """By quantile, so an episode that is unlucky under one distribution is as unlucky under another."""
        return varying.quantile(self.uniform(*key)) if isinstance(varying, Distribution) else varying

    def happens(self, chance: Any, *key: object) -> Any:
        if np.ndim(chance) == 0 and chance in (0, 1):
            return np.bool_(chance)
        return self.uniform(*key) < chance
