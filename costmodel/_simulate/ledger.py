"""The running totals of a block of simulated episodes, and the spans of one that is being watched."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, TypeVar

import numpy as np

from costmodel._inputs.arrays import Flags, Floats, Ints, Numbers
from costmodel._models.rates import Buckets, Rates
from costmodel._trace.episodes import KEYS, TIME_KEYS, TOKENS, Totals
from costmodel._trace.records import Kind, Span, Tokens

# Working on a few episodes of a block without paying for the rest.
# A class marked `per_episode` promises that each array it holds, directly or in a dict, has the episodes on its last
# axis.

_T = TypeVar("_T")


@contextmanager
def subset(state: _T, positions: Ints) -> Iterator[_T]:
    """A copy that holds only those episodes. What it has become is written back at the end."""
    part = _take(state, positions)
    yield part
    _put(state, positions, part)


def _take(whole: Any, positions: Ints) -> Any:
    if isinstance(whole, np.ndarray):
        return whole.take(positions, axis=-1)
    if isinstance(whole, dict):
        return {key: _take(value, positions) for key, value in whole.items()}
    if not hasattr(type(whole), "per_episode"):
        return whole
    part = copy(whole)
    part.__dict__ = _take(vars(whole), positions)
    return part


def _put(whole: Any, positions: Ints, part: Any) -> Any:
    if isinstance(whole, np.ndarray):
        whole[..., positions] = part
    elif isinstance(whole, dict):
        whole.update({key: _put(value, positions, part[key]) for key, value in whole.items()})
    elif hasattr(type(whole), "per_episode"):
        _put(vars(whole), positions, vars(part))
    else:
        return part
    return whole


EXTRAS = ("slept_s", "repeated_actions", "refusals", "blind_actions")


class Ledger:
    per_episode = True

    def __init__(self, episodes: int, rates: Rates | None, watched: int | None) -> None:
        self._totals = {key: np.zeros(episodes) for key in (*KEYS, *EXTRAS)}
        self._rates, self._watched = rates, watched
        self.step = 1
        self.spans: list[Span] = []

    @property
    def now_s(self) -> Floats:
        return self._totals["time_s"]

    @property
    def calls(self) -> Floats:
        return self._totals["model_calls"]

    @property
    def is_watching(self) -> bool:
        return self._watched is not None

    def count(self, key: str, amount: Numbers | Flags) -> None:
        self._totals[key] += amount

    def spend(self, kind: Kind, duration_s: Numbers, on: bool | Flags, purpose: str | None = None) -> Span | None:
        """Adds time of one kind. Gives the watched episode's span, if it has one, for the caller to add to."""
        span = None
        if self.is_watching and self.watched(on):
            start_s, seconds = self.watched(self.now_s), float(self.watched(duration_s))
            span = Span(0, self.step, kind, start_s, seconds, "modelled", purpose=purpose)
            self.spans.append(span)
        if np.ndim(duration_s) or duration_s:
            spent_s = duration_s * on
            self._totals["time_s"] += spent_s
            self._totals[TIME_KEYS[kind]] += spent_s
        return span

    def bill(self, tokens: Buckets, span: Span | None) -> None:
        for key, amount in zip(TOKENS, tokens, strict=True):
            if np.ndim(amount):
                self._totals[key] += amount
        if self._rates and self._rates.tiers:
            self._totals["cost_usd"] += self._rates.usd(tokens)
        if span:
            span.tokens = Tokens(*map(self.watched, tokens))

    def watched(self, values: Numbers | Ints | Flags) -> Any:
        return np.broadcast_to(values, self.now_s.shape)[self._watched].item()

    def close(self, failed: Flags) -> Totals:
        totals = self._totals
        totals["failed"] += failed
        totals["device_s"] += totals["act_s"] + totals["wait_s"] + totals["observe_s"]
        if self._rates is None:
            totals["cost_usd"] += np.nan
        elif not self._rates.tiers:
            # Without tiers the bill is linear, so it is worked out once and not on every call.
            totals["cost_usd"] += self._rates.usd(Buckets(*(totals[key] for key in TOKENS)))
        return totals
