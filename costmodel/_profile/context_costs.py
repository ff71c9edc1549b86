"""What the context costs: each loss of the cache, and each part of the prompt over its whole life."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from costmodel._inputs.arrays import Flags, Floats
from costmodel._models.cache import Part, Prompts
from costmodel._models.vendors import ONE_HOUR_S
from costmodel._trace.conversations import Conversation
from costmodel._trace.episodes import figure
from costmodel._trace.looks import looks_of
from costmodel._trace.rounds import Rounds, after, before, rule_of

_OWNERS = {"result": "results", "image": "images", "output": "output"}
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


def _fresh_price(rounds: Rounds) -> Floats:
    """What each call paid for a token that it did not read from the cache."""
    tokens, prices = rounds.bills.tokens, rounds.bills.prices
    written = tokens.cache_write + tokens.cache_write_1h
    write_usd = tokens.cache_write * prices.cache_write + tokens.cache_write_1h * prices.cache_write_1h
    found: Floats = np.where(written > 0, write_usd / np.maximum(written, 1), prices.input)
    return found


class CacheLosses(NamedTuple):
    """A value for each round."""

    tokens: Floats
    """What the call before left in the cache, and this one paid for again."""
    usd: Floats
    """Over what reading them would have cost."""
    cause: NDArray[np.int64]
    """An index into CAUSES."""
    idle_s: Floats
    """From the start of the call before, which is when the cache was last renewed."""
    known: Flags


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
    return CacheLosses(lost, lost * (_fresh_price(rounds) - bills.prices.cache_read), cause, idle_s, known)


class ResultCosts(NamedTuple):
    """A value for each tool call."""

    sized: Flags
    """The run shows what it returned, and the tokens of the calls around it."""
    images: Floats
    tokens: Floats
    """With its images."""
    usd: Floats
    """Over all the calls that carried it."""


class CostParts(Struct):
    """Who owns a mean episode's bill. A part's dollars include every later call that carried it, and they add up."""

    first_prompt: float
    """The tool definitions, the system prompt and the task."""
    results: float
    """The text that tools returned."""
    images: float
    output: float
    """What the model wrote."""
    other: float
    """Later messages of a person or of the agent's own code, summaries, calls on the side, and fees."""


def owner_of(part: Part) -> str:
    """The field of `CostParts` that a part belongs to."""
    if part.kind in ("tools", "system") or (part.kind == "user" and not part.first):
        return "first_prompt"
    return _OWNERS.get(part.kind, "other")


class Costs:
    """Everything that is worked out from a variant's rounds and the parts of their prompts."""

    def __init__(self, rounds: Rounds, conversations: Sequence[Conversation]) -> None:
        self.rounds, self.losses, self.looks = rounds, cache_losses(rounds), looks_of(rounds, conversations)
        bills, tools = rounds.bills, len(rounds.tools)
        fresh_tokens = bills.prompt - bills.tokens.cache_read
        fresh_usd = bills.usd_by_bucket[:3].sum(axis=0) / np.maximum(fresh_tokens, 1e-9)
        prices = np.column_stack([bills.prompt, bills.tokens.cache_read, fresh_usd, bills.prices.cache_read]).tolist()
        parts = [part for each in conversations for part in each.parts]
        usd = np.array([cost for each in conversations for cost in lifetime_costs(each, prices)])
        owners = np.array([*map(owner_of, parts)], dtype=str)
        self.owned_usd = {name: float(usd[owners == name].sum()) for name in CostParts.__struct_fields__}
        """In all, and of the prompts alone."""
        tool = np.array([part.tool for part in parts], dtype=int) % (tools + 1)
        tokens = np.array([0 if part.is_edit else part.tokens for part in parts], dtype=float)
        self.image_tokens = float(tokens[owners == "images"].sum())
        returned = [span.returned for span in rounds.tools]
        held = np.bincount(tool, minlength=tools + 1)[:-1] > 0
        self.results = ResultCosts(
            held & rounds.per_result(bills.counted),
            np.array([len(each.images) if each else 0 for each in returned], dtype=float),
            np.bincount(tool, tokens, tools + 1)[:-1].astype(float),
            np.bincount(tool, usd, tools + 1)[:-1].astype(float),
        )

    def parts(self, cost_usd: float | None) -> CostParts | None:
        """`cost_usd` is the bill of a mean episode."""
        if cost_usd is None:
            return None
        rounds = self.rounds
        owned = self.owned_usd | {"output": self.owned_usd["output"] + float(rounds.bills.usd_by_bucket[-1].sum())}
        named = [figure(owned[name] / len(rounds.episodes)) or 0 for name in CostParts.__struct_fields__[:-1]]
        return CostParts(*named, other=max(0, figure(round(cost_usd - sum(named), 10)) or 0))  # type: ignore[misc]


def lifetime_costs(conversation: Conversation, prices: Sequence[tuple[float, float, float, float]]) -> list[float]:
    """What each part cost over all the calls that carried it. Together they cost what the prompts did.

    `prices` has, for each of the run's rounds, its prompt, what it read of that, and the price of a token that it did
    not read and of one that it did.
    """
    prompts = Prompts(conversation.parts, len(conversation.rounds))
    fresh_so_far, saved = [0.0], defaultdict[int, float](float)
    # Reading a prefix saves something on each of its parts. That is noted at the last of them, and passed back to the
    # ones before when the part leaves its place.
    held: list[Part] = []
    discounts = [0.0]

    def settle(kept: int) -> None:
        while len(held) > kept:
            part, discount = held.pop(), discounts.pop()
            saved[id(part)] += part.tokens * discount
            discounts[-1] += discount

    for round, kept in zip(conversation.rounds, prompts, strict=True):
        if kept < len(held):
            settle(kept)
        held += prompts.parts[kept:]
        discounts += [0.0] * (len(held) - kept)
        prompt, read, fresh_usd, read_usd = prices[round]
        scale = prompt / prompts.ends[-1] if prompts.ends[-1] else 0
        fresh_so_far.append(fresh_so_far[-1] + fresh_usd * scale)
        if read and scale:
            whole = min(bisect_right(prompts.ends, read / scale) - 1, len(held) - 1)
            discounts[whole] += (fresh_usd - read_usd) * scale
            saved[id(held[whole])] += (read - prompts.ends[whole] * scale) * (fresh_usd - read_usd)
    settle(0)
    return [
        part.tokens * (fresh_so_far[max(part.until, part.first)] - fresh_so_far[part.first]) - saved[id(part)]
        for part in conversation.parts
    ]
