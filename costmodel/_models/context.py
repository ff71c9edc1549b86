"""The growing context of many episodes at once, and what each call reads from and writes to the cache.

This is `cache.py` for the one kind of agent that a scenario describes: it marks its prefix and its newest message, and
edits its history only by dropping screenshots. A property test holds the two to the same tokens.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from costmodel._models.rates import Buckets
from costmodel._models.vendors import CacheRule


@dataclass(frozen=True)
class Caching:
    """A vendor's rule, with the choices that an agent makes on top of it."""

    rule: CacheRule
    enabled: bool = True
    one_hour: bool = False
    """Writes go to the one-hour bucket."""
    keep_screenshots: int | None = None
    prune_every: int = 1
    """Older screenshots are dropped before every this-many calls."""

    def buckets(self, uncached: Any, written: Any, read: Any, output: Any) -> Buckets:
        if self.rule.free_writes:
            return Buckets(uncached + written, 0, 0, read, output)
        if self.one_hour:
            return Buckets(uncached, 0, written, read, output)
        return Buckets(uncached, written, 0, read, output)


class Context:
    """Arguments are numbers, or arrays with a value for each episode. `on` marks the episodes concerned."""

    per_episode = True

    def __init__(self, episodes: int, caching: Caching, prefix_tokens: Any, prefix_cached: bool) -> None:
        self._caching = caching
        self._length = np.zeros(episodes) + prefix_tokens
        self._cached = self._length * prefix_cached
        self._last_call_s = np.zeros(episodes)
        self._prefix = self._length.copy()
        self._screenshots = None
        if caching.keep_screenshots is not None:
            self._screenshots = _Screenshots(episodes, caching.keep_screenshots, caching.prune_every)

    def add(self, text_tokens: Any, image_tokens: float = 0, on: Any = True) -> None:
        self._length += text_tokens * on
        if image_tokens:
            if self._screenshots:
                self._screenshots.add(self._length, image_tokens, on)
            self._length += image_tokens * on

    def call(self, start_s: Any, output_tokens: Any, on: Any = True, missed: Any = False) -> Buckets:
        """The tokens of one model call. Its output joins the context, for the next call to write."""
        if self._screenshots:
            dropped_tokens, edited_at = self._screenshots.prune(on)
            self._length -= dropped_tokens
            # With marks, every entry but the prefix's ended on a screenshot that was sent with the one now dropped.
            still_found = self._prefix if self._caching.rule.lookback_blocks else edited_at
            self._cached = np.where(edited_at < self._cached, np.minimum(self._cached, still_found), self._cached)
        rule = self._caching.rule
        prompt = self._length * on
        hit = on & np.logical_not(missed)
        if rule.lifetime_s is not None:
            hit = hit & (start_s - self._last_call_s <= rule.lifetime_s)
            np.copyto(self._last_call_s, start_s, where=on)
        least = (rule.min_tokens or 0) if self._caching.enabled else np.inf
        read = self._cached * hit
        if rule.block_tokens > 1:
            read = np.floor(read / rule.block_tokens) * rule.block_tokens
        stored = prompt
        if least:
            read, stored = read * (read >= least), prompt * (prompt >= least)
        np.copyto(self._cached, stored, where=on)
        output = output_tokens * on
        self._length += output
        return self._caching.buckets(prompt - stored, stored - read, read, output)


class _Screenshots:
    """Where the screenshots are in each context. Only the newest few need a position of their own."""

    per_episode = True

    def __init__(self, episodes: int, keep: int, prune_every: int) -> None:
        self._prune_every = prune_every
        self._calls = np.zeros(episodes, dtype=int)
        self._kept_at = np.full((keep, episodes), np.inf)
        self._kept_tokens = np.zeros((keep, episodes))
        self._old_from = np.full(episodes, np.inf)
        self._old_tokens = np.zeros(episodes)

    def add(self, position: Any, tokens: float, on: Any) -> None:
        at = np.vstack([self._kept_at, position])
        size = np.vstack([self._kept_tokens, np.full_like(position, tokens)])
        self._old_from = np.where(on, np.minimum(self._old_from, at[0]), self._old_from)
        self._old_tokens += size[0] * on
        self._kept_at = np.where(on, at[1:], self._kept_at)
        self._kept_tokens = np.where(on, size[1:], self._kept_tokens)

    def prune(self, on: Any) -> tuple[Any, Any]:
        """Drops what is due. Gives the tokens dropped, and the position from which the cache is lost."""
        self._calls += on
        due = on & (self._calls % self._prune_every == 0)
        dropped, edited_at = self._old_tokens * due, np.where(due, self._old_from, np.inf)
        self._kept_at -= dropped
        self._old_tokens -= dropped
        self._old_from = np.where(due, np.inf, self._old_from)
        return dropped, edited_at
