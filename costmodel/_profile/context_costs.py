"""What the context costs: each loss of the cache, and each tool result over its whole life."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from costmodel._models.latency import Terms, work_in, work_of
from costmodel._models.vendors import BYTES_PER_TOKEN, ONE_HOUR_S
from costmodel._profile.latency_fit import Column, Flags, speeds_of
from costmodel._profile.rounds import Rounds, after, before, image_tokens, rule_of

# What the context costs in seconds, by the latency that was fitted to the run's own calls.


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


CAUSES = (
    "compaction",
    "model changed",
    "tools changed",
    "system changed",
    "expired",
    "history edited",
    "history shortened",
    "prefix changed or missed",
)
"""The first that applies is named. Only a recording of the model's requests shows which part of a prompt changed."""
# A prompt this much shorter than the last is a new context, and not the old one with a little dropped.
_NEW_CONTEXT_SHARE = 0.7
# Markup and reminders reach the prompt beside a result. A token is never less than a byte of the result itself.
_UNLOGGED_TOKENS = 500


def fresh_price(rounds: Rounds) -> Any:
    """What each call paid for a token that it did not read from the cache."""
    tokens, prices = rounds.bills.tokens, rounds.bills.prices
    written = tokens.cache_write + tokens.cache_write_1h
    write_usd = tokens.cache_write * prices.cache_write + tokens.cache_write_1h * prices.cache_write_1h
    return np.where(written > 0, write_usd / np.maximum(written, 1), prices.input)


def restarts(rounds: Rounds) -> Any:
    """The rounds whose context holds none of the earlier results."""
    prompt = rounds.bills.prompt
    return rounds.first | rounds.compacted | (rounds.bills.counted & (prompt < _NEW_CONTEXT_SHARE * before(prompt)))


class CacheLosses(NamedTuple):
    """A value for each round."""

    tokens: Any
    """What the call before left in the cache, and this one paid for again."""
    usd: Any
    """Over what reading them would have cost."""
    cause: Any
    """An index into CAUSES."""
    idle_s: Any
    """From the start of the call before, which is when the cache was last renewed."""
    known: Any
    changed: Any
    """The `part` of each call's `PromptChange`, or an empty string."""


def cache_losses(rounds: Rounds) -> CacheLosses:
    bills, tokens = rounds.bills, rounds.bills.tokens
    block = rounds.by_rule("block_tokens", 1)
    changed = np.array([span.changed.part if span.changed else "" for span in rounds.calls], dtype=str)
    free = rounds.by_rule("free_writes", 0) > 0
    if tokens.cache_read.any() and not (tokens.cache_write + tokens.cache_write_1h).any():
        # A server of unknown rules that caches without reporting writes is taken to have held what was edited.
        unknown = np.array([not rule_of(model).models for model in bills.models], dtype=bool)[bills.model]
        free |= unknown & after(np.isin(changed, ("tools", "system", "history")), False)
    stored = np.where(free, bills.prompt, bills.prompt - tokens.input)
    stored *= stored >= rounds.by_rule("min_tokens", 0)
    expected = np.floor(np.minimum(before(stored), bills.prompt) / block) * block
    known = bills.counted & rounds.of_episode(["cache_losses" not in each.start.unknown for each in rounds.episodes])
    lost = expected - tokens.cache_read
    # A vendor that caches in blocks may stop one short of the last.
    lost *= (lost > np.where(free, block, 0)) & known & ~rounds.first
    idle_s = rounds.start_s - before(rounds.start_s)
    written = np.flatnonzero(tokens.cache_write + tokens.cache_write_1h)
    latest_write = np.zeros(rounds.count, dtype=int)
    latest_write[written] = written
    one_hour = before(tokens.cache_write_1h[np.maximum.accumulate(latest_write)] > 0)
    lifetime_s = np.where(one_hour, ONE_HOUR_S, rounds.by_rule("lifetime_s", np.inf))
    # Expiry takes all that this agent had cached. A prefix that it shares with others may outlive it.
    shared = tokens.cache_read[np.flatnonzero(rounds.first)][np.cumsum(rounds.first) - 1]
    expired = (idle_s > lifetime_s) & (lost >= (expected - shared) / 2)
    reasons = [
        rounds.compacted,
        bills.model != before(bills.model),
        changed == "tools",
        changed == "system",
        expired,
        changed == "history",
        bills.prompt < before(bills.prompt),
    ]
    cause = np.select(reasons, list(range(len(reasons))), len(reasons))
    return CacheLosses(lost, lost * (fresh_price(rounds) - bills.prices.cache_read), cause, idle_s, known, changed)


def life_price(rounds: Rounds) -> Any:
    """What one token costs that a round adds to the context, by its output or by its tools."""
    return after(_entry_price(rounds) * ~restarts(rounds))


def _entry_price(rounds: Rounds) -> Any:
    """What one token that is new in a call's prompt costs, summed over every call that carries it.

    A call reads a prefix of its context from the cache, and pays in full for whatever lies beyond.
    """
    if not rounds.count:
        return np.zeros(0)
    bills, starts = rounds.bills, restarts(rounds)
    context = np.cumsum(starts)
    # One ascending scale for all contexts, on which a single search finds where each call's prefix ends.
    offset = context * (bills.prompt.max() + 1)
    middle = np.maximum.accumulate(offset + np.where(starts, bills.prompt, (before(bills.prompt) + bills.prompt) / 2))
    calls = np.arange(rounds.count)
    first = np.flatnonzero(starts)[context - 1]
    beyond = np.clip(np.searchsorted(middle, offset + bills.tokens.cache_read, side="right"), first, calls)
    read, fresh = bills.prices.cache_read * bills.counted, fresh_price(rounds) * bills.counted
    size = rounds.count + 1
    steps = (
        np.bincount(first, read, size) + np.bincount(beyond, fresh - read, size) - np.bincount(calls + 1, fresh, size)
    )
    return np.maximum(np.cumsum(steps)[:-1], 0)


class ResultCosts(NamedTuple):
    """A value for each tool call."""

    sized: Any
    """The log shows what it returned, and the tokens of the calls around it."""
    whole: Any
    """What the log holds of it is large enough to be what the model saw."""
    images: Any
    image_tokens: Any
    tokens: Any
    """With its images."""
    price: Any
    """For one of its tokens, over the result's life."""

    @property
    def usd(self) -> Any:
        return self.tokens * self.price


def result_costs(rounds: Rounds) -> ResultCosts:
    """A round's results are as large as the prompt grew. Where that cannot be seen, their bytes give an estimate."""
    returned = [span.returned for span in rounds.tools]
    text_bytes = np.array([each.text_bytes if each else -1 for each in returned], dtype=float)
    sized = text_bytes >= 0
    text = np.maximum(text_bytes, 0) / rounds.variant.settings.get("model.bytes_per_token", BYTES_PER_TOKEN)
    images, pictured = np.zeros(len(returned)), np.zeros(len(returned))
    for position, sizes in [(position, each.images) for position, each in enumerate(returned) if each and each.images]:
        owner = rounds.owner[position]
        model = rounds.calls[owner].model if owner < rounds.count else rounds.variant.model
        images[position], pictured[position] = len(sizes), sum(image_tokens(model, size) for size in sizes)

    bills = rounds.bills
    growth = after(bills.prompt) - bills.prompt - bills.tokens.output
    comparable = after(rounds.continues & bills.counted & (bills.model == before(bills.model)), False)
    seen = rounds.per_tool(comparable & bills.counted & (growth > 0)) & sized
    growth, all_images = rounds.per_tool(growth), rounds.per_tool(rounds.per_round(pictured))
    weight = (text + 1) * sized
    text_share = weight / np.maximum(rounds.per_tool(rounds.per_round(weight)), 1)
    text = np.where(seen, np.maximum(growth - all_images, 0) * text_share, text)
    whole = text <= text_bytes + _UNLOGGED_TOKENS
    pictured = np.where(seen, pictured * np.minimum(1, growth / np.maximum(all_images, 1)), pictured)
    price = rounds.per_tool(life_price(rounds))
    if rounds.openers:
        price = np.where(rounds.owner < rounds.count, price, rounds.per_result(_entry_price(rounds)))
    return ResultCosts(sized & rounds.per_result(bills.counted), whole, images, pictured, text + pictured, price)


class Looks(NamedTuple):
    """A value for each tool call."""

    compared: Any
    """A look whose content is known."""
    unchanged: Any
    """It returned what the same agent's last look with that tool had."""
    repeated: Any
    """An action that is the same as the one before it, after a look that showed no change."""


def looks(rounds: Rounds, results: ResultCosts) -> Looks:
    compared, unchanged = np.zeros((2, len(rounds.tools)), dtype=bool)
    last: dict[tuple[object, ...], str] = {}
    for position in np.flatnonzero(rounds.is_look).tolist():
        span = rounds.tools[position]
        key = span.episode, span.agent, span.tool
        if not results.whole[position]:
            last.pop(key, None)
        elif span.returned and span.returned.hash:
            compared[position], unchanged[position] = True, last.get(key) == span.returned.hash
            last[key] = span.returned.hash
    return Looks(compared, unchanged, _repeats(rounds, unchanged))


def _repeats(rounds: Rounds, unchanged: Any) -> Any:
    repeated = np.zeros(len(rounds.tools), dtype=bool)
    acts = np.flatnonzero(rounds.tools_that("act", None))
    # For each action, the tool just before it, and the action before that.
    for position in np.flatnonzero(unchanged[acts[1:] - 1]).tolist():
        first, again = rounds.tools[acts[position]], rounds.tools[acts[position + 1]]
        same = [(span.episode, span.agent, span.tool, span.arguments_hash) for span in (first, again)]
        repeated[acts[position + 1]] = same[0] == same[1] and again.arguments_hash is not None and first.outcome is None
    return repeated


class Costs(NamedTuple):
    rounds: Rounds
    losses: CacheLosses
    results: ResultCosts
    looks: Looks
    time: ContextTime

    @classmethod
    def of(cls, rounds: Rounds) -> "Costs":
        results = result_costs(rounds)
        return cls(rounds, cache_losses(rounds), results, looks(rounds, results), ContextTime(rounds))
