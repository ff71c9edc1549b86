"""Episodes as columns of rounds: a round is one model call and the tool calls that follow it.

The rounds of one agent are consecutive, so a column shifted by one gives each call's predecessor.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from costmodel._inputs.arrays import Flags, Floats
from costmodel._models.rates import Buckets, Rates
from costmodel._models.vendors import CacheRule, cache_rule
from costmodel._trace.episodes import NOT_ACTIONS, token_table
from costmodel._trace.records import Episode, Span, Tokens, Variant

_NO_TOKENS = Tokens()
_Column = TypeVar("_Column", bound=NDArray[Any])


@cache
def rule_of(model: str | None) -> CacheRule:
    return cache_rule(model or "") or CacheRule()


def unit_prices(tokens: Buckets, rates: Rates) -> Floats:
    """USD for one token: a row for each bucket and a column for each call, by the call's tier."""
    prompt: Any = sum(tokens[:-1])
    return np.array([np.broadcast_to(price, prompt.shape) for price in rates.usd_per_token(prompt)])


class Bills:
    """The tokens and prices of some spans. What has no count or no price is 0 here, and marked."""

    def __init__(self, spans: Sequence[Span], default: Rates | None) -> None:
        table = token_table([span.tokens or _NO_TOKENS for span in spans]).T
        self.tokens = Buckets(*table)
        self.prompt = table[:-1].sum(axis=0)
        self.counted: Flags = np.asarray(table.any(axis=0))
        self.priced = np.zeros(len(spans), dtype=bool)
        prices = np.zeros_like(table)
        identities = np.array([id(span.rates) for span in spans], dtype=np.int64)
        for identity, first in zip(*np.unique(identities, return_index=True), strict=True):
            if rates := spans[first].rates or default:
                own = identities == identity
                prices[:, own] = unit_prices(Buckets(*table[:, own]), rates)
                self.priced |= own
        self.priced &= self.counted
        self.prices = Buckets(*prices)
        self.usd_by_bucket = table * prices
        self.usd = self.usd_by_bucket.sum(axis=0)
        """Of the tokens alone."""
        self.fees = np.array([span.fees_usd for span in spans], dtype=float)
        codes: dict[str | None, int] = {}
        self.model: NDArray[np.int64] = np.array(
            [codes.setdefault(span.model, len(codes)) for span in spans], dtype=int
        )
        self.models = list(codes)


def before(column: _Column, fill: float = 0) -> _Column:
    """Each round's predecessor's value."""
    return cast(_Column, np.concatenate([[fill], column[:-1]]).astype(column.dtype)[: len(column)])


def after(column: _Column, fill: float = 0) -> _Column:
    return cast(_Column, before(column[::-1], fill)[::-1])


class Rounds:
    def __init__(self, variant: Variant, episodes: Sequence[Episode]) -> None:
        self.variant, self.episodes = variant, episodes
        self.calls: list[Span] = []
        self.tools: list[Span] = []
        """The device spans."""
        self.side_calls: list[Span] = []
        self._owners: list[int] = []
        self.openers: dict[int, int] = {}
        """For a tool that ran before any call was seen, the round whose prompt first held its result."""
        self._marks: dict[str, list[int]] = defaultdict(list)
        self._between_s: dict[int, float] = defaultdict(float)
        counts = []
        for episode in episodes:
            for thread in _threads(episode.spans):
                self._add_thread(thread)
            counts.append(len(self.calls))
        self.count = len(self.calls)
        self.episode: NDArray[np.int64] = np.searchsorted(counts, np.arange(self.count), side="right")
        """Each round's position in `episodes`."""
        self.owner = np.array(self._owners, dtype=int)
        """Each tool's round. One that came before any call has `count`, which is no round."""
        self.owner[self.owner < 0] = self.count
        self.first, self.compacted, self.prompted = (
            self._marked("first"),
            self._marked("compaction"),
            self._marked("human"),
        )
        """The first of its agent; the first since a compaction; the first since a person wrote."""
        self.bills = Bills(self.calls, variant.rates)
        self.start_s = np.array([span.start_s for span in self.calls], dtype=float)
        self.think_s = np.array([span.duration_s for span in self.calls], dtype=float)
        self.think_s[list(self._between_s)] += list(self._between_s.values())
        self.tool_s = np.array([span.duration_s for span in self.tools], dtype=float)
        codes: dict[tuple[str, str | None, str | None], int] = {}
        self.tool: NDArray[np.int64] = np.array(
            [codes.setdefault((s.kind, s.purpose, s.tool), len(codes)) for s in self.tools], dtype=int
        )
        self.tool_keys = list(codes)
        """The kind, purpose and name that each code in `tool` stands for."""

    def _add_thread(self, spans: list[Span]) -> None:
        calls, tools, owners, current, between_s = self.calls, self.tools, self._owners, -1, 0.0
        self._marks["first"].append(len(calls))
        for span in spans:
            kind = span.kind
            if kind == "model":
                if span.purpose == "gap" and not span.tokens:
                    between_s += span.duration_s
                    continue
                current = len(calls)
                calls.append(span)
                if between_s:
                    self._between_s[current], between_s = between_s, 0.0
            elif kind == "human" or kind == "other":
                if span.tokens:
                    self.side_calls.append(span)
                self._marks[kind if kind == "human" else span.purpose or kind].append(len(calls))
            else:
                if current < 0:
                    self.openers[len(tools)] = len(calls)
                tools.append(span)
                owners.append(current)

    def _marked(self, name: str) -> Flags:
        flags = np.zeros(self.count + 1, dtype=bool)
        flags[self._marks[name]] = True
        return flags[:-1]

    def tools_that(self, kind: str, *purposes: str | None, but: Sequence[str] = ()) -> Flags:
        chosen = [k == kind and p not in but and (p in purposes or not purposes) for k, p, _ in self.tool_keys]
        return np.array(chosen, dtype=bool)[self.tool]

    def per_round(self, values: Floats | Flags) -> Floats:
        """The sum over each round's tools."""
        return np.bincount(self.owner, values, self.count + 1)[:-1].astype(float)

    def per_tool(self, values: _Column) -> _Column:
        """The value of each tool's round."""
        return cast(_Column, np.append(values, np.zeros(1, values.dtype))[self.owner])

    def per_result(self, values: _Column) -> _Column:
        """As `per_tool`, but a tool with no round takes the value of the one that follows it."""
        spread = self.per_tool(values)
        spread[list(self.openers)] = np.append(values, 0)[list(self.openers.values())]
        return spread

    def by_rule(self, field: str, unknown: float) -> Floats:
        """A figure of each round's vendor cache rule, or the run's own setting of it."""
        given = self.variant.settings.get(f"model.cache.{field}")
        values = [getattr(rule_of(model), field) if given is None else given for model in self.bills.models]
        return np.array([unknown if value is None else value for value in values], dtype=float)[self.bills.model]

    def of_episode(self, flags: Sequence[bool]) -> Flags:
        return np.array(flags, dtype=bool)[self.episode]

    @cached_property
    def is_look(self) -> Flags:
        return self.tools_that("observe", but=("read",))

    @cached_property
    def shows_screen(self) -> Flags:
        """The looks, and any other tool that returned an image."""
        pictured = [bool(span.returned and span.returned.images) for span in self.tools]
        found: Flags = self.is_look | np.array(pictured, dtype=bool)
        return found

    @cached_property
    def acts(self) -> Flags:
        """The rounds that hold an action."""
        return self.per_round(self.tools_that("act", but=NOT_ACTIONS)) > 0

    @cached_property
    def only_looks(self) -> Flags:
        """The rounds that do nothing but look at the screen."""
        found: Flags = (self.per_round(self.is_look) > 0) & (self.per_round(~self.is_look) == 0)
        return found

    @cached_property
    def continues(self) -> Flags:
        """The rounds that follow straight on from the one before."""
        return ~(self.first | self.prompted | self.compacted)

    @cached_property
    def is_main(self) -> Flags:
        return np.array([span.agent is None for span in self.calls], dtype=bool)

    @cached_property
    def timed(self) -> Flags:
        """The rounds of the episodes whose time is known."""
        return self.of_episode([not math.isnan(episode.wall_s) for episode in self.episodes])

    @cached_property
    def apportioned(self) -> Flags:
        return self.of_episode([bool(each.spans) and each.spans[0].basis == "apportioned" for each in self.episodes])

    @cached_property
    def device_s(self) -> Floats:
        """Each round's time on the device, with the overlap of its tools counted once."""
        starts = np.array([span.start_s for span in self.tools], dtype=float)
        first, last = np.full(self.count + 1, np.inf), np.zeros(self.count + 1)
        np.minimum.at(first, self.owner, starts)
        np.maximum.at(last, self.owner, starts + self.tool_s)
        outside_call = last[:-1] - np.maximum(first[:-1], self.start_s + [span.duration_s for span in self.calls])
        found: Floats = np.clip(outside_call, 0, self.per_round(self.tool_s))
        return found

    def mean_over(self, total: float, known: Flags) -> float:
        """A total as a mean for one episode. NaN if no round is marked as known."""
        return total / len(self.episodes) if known.any() else math.nan

    def mean_usd(self, total: float) -> float:
        return self.mean_over(total, self.bills.priced)


def _threads(spans: list[Span]) -> list[list[Span]]:
    agents = {span.agent: None for span in spans}
    if len(agents) == 1:
        return [spans]
    threads = defaultdict(list)
    for span in spans:
        threads[span.agent].append(span)
    return list(threads.values())
