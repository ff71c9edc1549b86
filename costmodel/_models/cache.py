"""What each call of a conversation reads from a vendor's prompt cache, and writes to it.

A prompt is a list of parts. A cache holds prefixes of prompts, so a call can read only as far as its prompt is the same
as an earlier one. Vendors find that earlier one in two ways:

- Anthropic writes an entry only where a request has a mark. A request finds an entry that ends at one of its own marks,
  or fewer than 20 content blocks before it.
- OpenAI, Gemini and DeepSeek find any prefix of an earlier prompt, unasked.

Either way, a short prompt is not cached, and an entry lasts for its lifetime from the start of the last call to use it.
The sources are in `data/vendors.yaml`.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from math import inf
from operator import attrgetter

from msgspec import Struct

from costmodel._models.vendors import FIVE_MINUTES_S, CacheRule

Usage = tuple[float, float, float, float]
"""A prompt's tokens: uncached, written, written for an hour, and read."""
Marks = tuple[tuple[float, float | None], ...]
"""For each mark, the `order` of the last part before it, and its lifetime if that is not the vendor's default."""
_ORDER = attrgetter("order")


class Part(Struct, gc=False):
    """One piece of a conversation, which is in the prompt of each call from `first` up to, but not in, `until`."""

    kind: str
    """`tools`, `system`, `user`, `output`, `result` or `image`."""
    tokens: float
    order: float
    """Its place in any prompt that holds it."""
    first: int
    until: int
    identity: str | None = None
    """The same for equal parts of different conversations. None if that cannot be told."""
    blocks: int = 1
    """The content blocks that it counts as. An image inside a result is none."""
    size: tuple[int, int] | None = None
    """Of an image, in pixels."""
    round: int = -1
    """The model call that wrote it or asked for it, counted over the whole run."""
    tool: int = -1
    """The tool call that returned it, counted over the whole run."""
    is_edit: bool = False
    """It was put into history that had been sent before, such as the note in place of a dropped result."""


class Request(Struct, gc=False):
    """What a cache needs to know of a call, besides its parts."""

    start_s: float
    model: str | None
    rule: CacheRule
    marks: Marks
    """None at all means that the call does not use the cache. Only their presence matters where marks are not needed.
    """
    unmarked_tokens: float = 0
    """The few tokens that the vendor adds after the last mark."""
    warm_to: float = -inf
    """The parts up to this order are in the cache already, from outside the run."""
    missed_from: float = inf
    """No part from this order on was found in the cache, whatever the rules say."""


class Prompts:
    """The prompt of each call in turn. Iterating gives how many parts each keeps from the start of the one before.

    A call costs only as much work as it changes, so a long conversation takes no more than linear time.
    """

    def __init__(self, parts: Sequence[Part], calls: int) -> None:
        self.parts: list[Part] = []
        self.orders: list[float] = []
        self.ends: list[float] = [0.0]
        """The tokens before each part, and last those of the whole prompt."""
        self._arriving: list[list[Part]] = [[] for _ in range(calls)]
        self._edited_at = [inf] * (calls + 1)
        for part in sorted(parts, key=_ORDER):
            if part.first < part.until:
                self._arriving[part.first].append(part)
                if part.order < self._edited_at[part.until]:
                    self._edited_at[part.until] = part.order

    def __iter__(self) -> Iterator[int]:
        parts, orders, ends = self.parts, self.orders, self.ends
        for call, new in enumerate(self._arriving):
            kept, edited_at = len(parts), self._edited_at[call]
            if new and new[0].order < edited_at:
                edited_at = new[0].order
            if orders and edited_at <= orders[-1]:
                kept = bisect_left(orders, edited_at)
                new = sorted([part for part in parts[kept:] if part.until > call] + new, key=_ORDER)
                del parts[kept:], orders[kept:], ends[kept + 1 :]
            parts += new
            for part in new:
                orders.append(part.order)
                ends.append(ends[-1] + part.tokens)
            yield kept


class Cache:
    """A vendor's cache, which the conversations of a run share. Give them in the order in which they began."""

    def __init__(self, matches_anywhere: bool = False) -> None:
        """`matches_anywhere` gives the best case: every prefix is found, as if there were a mark after every part."""
        self._matches_anywhere = matches_anywhere
        self._entries: dict[tuple[str | None, int], tuple[float, float, float]] = {}
        """By model and prefix: when it was written, when it was last used, and its lifetime."""
        self._unnamed = 0

    def serve(self, parts: Sequence[Part], requests: Sequence[Request]) -> list[Usage]:
        """The usage of each call of one conversation."""
        prompts, prefixes, blocks, usages = Prompts(parts, len(requests)), [0], [0], []
        self._unnamed += 1
        last: Request | None = None
        for request, kept in zip(requests, prompts, strict=True):
            del prefixes[kept + 1 :], blocks[kept + 1 :]
            for part in prompts.parts[kept:]:
                prefixes.append(hash((prefixes[-1], part.identity or (self._unnamed, id(part)))))
                blocks.append(blocks[-1] + part.blocks)
            if not request.marks:
                usages.append((prompts.ends[-1], 0.0, 0.0, 0.0))
                continue
            least, places = request.rule.min_tokens or 0, []
            for order, lifetime_s in request.marks if request.rule.lookback_blocks else ((inf, None),):
                if prompts.ends[place := bisect_right(prompts.orders, order)] >= least:
                    places.append((place, lifetime_s))
            if request.rule.lookback_blocks and not self._matches_anywhere:
                found = self._found_from_marks(request, places, prefixes, blocks)
            else:
                found = self._found_anywhere(request, last, kept, prefixes)
            usages.append(_usage(request, prompts, places, found))
            last = request
        if last and not last.rule.lookback_blocks and prompts.parts and prompts.parts[0].identity:
            self._use(last, prefixes, None)
        return usages

    def _holds(self, request: Request, prefix: int) -> bool:
        entry = self._entries.get((request.model, prefix))
        return entry is not None and entry[0] <= request.start_s <= entry[1] + entry[2]

    def _use(self, request: Request, prefixes: Sequence[int], lifetime_s: float | None) -> None:
        """Writes each entry, or renews it."""
        now_s, lifetime_s = request.start_s, _lifetime_s(request.rule, lifetime_s)
        for prefix in prefixes:
            entry = self._entries.get(key := (request.model, prefix))
            if entry and now_s <= entry[1] + entry[2]:
                if now_s > entry[1]:
                    self._entries[key] = entry[0], now_s, entry[2]
                elif now_s < entry[0]:
                    self._entries[key] = now_s, entry[1], entry[2]
            else:
                self._entries[key] = now_s, now_s, lifetime_s

    def _found_from_marks(
        self, request: Request, places: Sequence[tuple[int, float | None]], prefixes: list[int], blocks: list[int]
    ) -> int:
        """How many parts are read. Also writes the entries of this request's own marks."""
        found, lookback = 0, request.rule.lookback_blocks or 0
        for place, _ in reversed(places):
            at = place
            while at > found and blocks[place] - blocks[at] < lookback:
                if self._holds(request, prefixes[at]):
                    found = at
                at -= 1
        if found:
            self._use(request, (prefixes[found],), None)
        for place, lifetime_s in places:
            self._use(request, (prefixes[place],), lifetime_s)
        return found

    def _found_anywhere(self, request: Request, last: Request | None, kept: int, prefixes: list[int]) -> int:
        """What the call before left, or else as much as another conversation has in common with this one."""
        lasts_s = _lifetime_s(request.rule, last.marks[-1][1]) if last else 0
        found = kept if last and last.model == request.model and request.start_s - last.start_s <= lasts_s else 0
        while found + 1 < len(prefixes) and self._holds(request, prefixes[found + 1]):
            found += 1
        if not last:
            self._use(request, prefixes, request.marks[-1][1])
        return found


def _lifetime_s(rule: CacheRule, asked_s: float | None) -> float:
    return asked_s if asked_s is not None else inf if rule.lifetime_s is None else rule.lifetime_s


def _usage(request: Request, prompts: Prompts, places: Sequence[tuple[int, float | None]], found: int) -> Usage:
    """`places` has the marks that are far enough in to be cached, each as the number of parts before it."""
    rule, ends = request.rule, prompts.ends
    if not places:
        return ends[-1], 0.0, 0.0, 0.0
    if request.warm_to > -inf:
        found = max(found, bisect_right(prompts.orders, request.warm_to))
    if request.missed_from < inf:
        found = min(found, bisect_left(prompts.orders, request.missed_from))
    stored = min(ends[places[-1][0]], ends[-1] - request.unmarked_tokens)
    read = min(ends[found], stored)
    if rule.block_tokens > 1:
        read = read // rule.block_tokens * rule.block_tokens
    if read < (rule.min_tokens or 0):
        read = 0.0
    if rule.free_writes:
        return ends[-1] - read, 0.0, 0.0, read
    long = 0.0
    for place, lifetime_s in places:
        if lifetime_s and lifetime_s > FIVE_MINUTES_S:
            long = max(0.0, min(ends[place], stored) - read)
    return ends[-1] - stored, stored - read - long, long, read
