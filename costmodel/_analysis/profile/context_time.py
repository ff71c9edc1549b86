"""What the context costs in seconds, by the latency that was fitted to the run's own calls."""

from functools import cached_property

import numpy as np

from costmodel._analysis.profile.latency_fit import Column, Flags, speeds_of
from costmodel._analysis.profile.rounds import Rounds, before
from costmodel._models.latency import Terms, work_in, work_of


class ContextTime:
    """Each figure has a value for each call, and is 0 where the calls do not show the term that it needs."""

    def __init__(self, rounds: Rounds) -> None:
        self._rounds, self._tokens = rounds, rounds.bills.tokens

    @cached_property
    def _each_s(self) -> Terms:
        return speeds_of(self._rounds)

    @property
    def knows_reading(self) -> Flags:
        known: Flags = (self._each_s.input > 0) | (self._each_s.input_by_context > 0)
        return known

    def reading_s(self, tokens: Column) -> Column:
        """To read that many tokens, which follow those in the cache."""
        seconds: Column = self._each_s.seconds(work_of(self._tokens.cache_read, tokens, 0))
        return seconds

    def saved_without_s(self, added: Column, restarts: Flags) -> Column:
        """If the tokens that each call's tools `added` had never entered the context."""
        prompt, read = self._rounds.bills.prompt, self._tokens.cache_read
        new = before(added) * ~restarts
        total = np.cumsum(new)
        held = np.minimum(total - np.maximum.accumulate(total * restarts), prompt)
        cached = np.clip((held - new) * np.minimum(1, read / np.maximum(before(prompt), 1)), 0, read)
        lighter = work_of(read - cached, np.maximum(prompt - read - (held - cached), 0), self._tokens.output)
        saved_s: Column = self._each_s.seconds(work_in(self._tokens)) - self._each_s.seconds(lighter)
        return saved_s
