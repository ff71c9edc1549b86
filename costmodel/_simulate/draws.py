"""Random numbers named for what they decide, so that every variant meets the same luck."""

import hashlib
from typing import Any

import numpy as np

from costmodel._scenario.distributions import Distribution, Varying


class Draws:
    """One block of episodes. An episode's draws depend on the seed and its number, and on nothing else."""

    def __init__(self, seed: int, block: int, episodes: int) -> None:
        self.episodes = episodes
        self.used = False
        """Whether anything was left to chance."""
        self._stream = (seed, block)

    def _generator(self, key: tuple[object, ...]) -> np.random.Generator:
        self.used = True
        entropy = hashlib.blake2b(repr((self._stream, key)).encode(), digest_size=16).digest()
        return np.random.Generator(np.random.SFC64(int.from_bytes(entropy)))

    def value(self, varying: Varying, *key: object) -> Any:
        if isinstance(varying, Distribution):
            return varying.draw(self._generator(key), self.episodes)
        return varying

    def uniform(self, *key: object) -> Any:
        return self._generator(key).random(self.episodes)

    def happens(self, chance: Any, *key: object) -> Any:
        if np.ndim(chance) == 0 and chance in (0, 1):
            return np.bool_(chance)
        return self.uniform(*key) < chance
