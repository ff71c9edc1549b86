"""A run in the form that changes work on, and what it takes and costs once they have.

`Measured` holds the run as it was. `Measured.copy()` gives a `Run`, which a change edits in place: it drops, shrinks,
merges or retimes calls and parts. `Measured.outcome(run)` prices the result with the one cache function.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from costmodel._inputs.arrays import Floats
from costmodel._models.cache import Cache, Marks, Part, Prompts, Request
from costmodel._models.latency import Terms, work_in
from costmodel._models.rates import Buckets, Rates
from costmodel._models.vendors import ONE_HOUR_S, CacheRule, cache_rule
from costmodel._trace.conversations import Conversation
from costmodel._trace.latency_fit import speeds_of
from costmodel._trace.rounds import Rounds

_FEW_TOKENS = 50
"""A vendor adds no more than this after the last mark."""
_DOUBT_AFTER_AN_EDIT = 0.2
"""The tokens before an edit are a sum of estimates, so a read that is this much short of them is no sign of a miss."""
_FAR_APART_S = 1e7


class Call(Request, gc=False, kw_only=True):
    round: int
    """Its position among the measured rounds. A call that a change adds has that of the one it was modelled on."""
    rates: Rates | None
    """None if it has no count or no price, which leaves it out of the bill."""
    output: float
    think_s: float
    gap_s: float
    """From its end to the start of the next call: its tools, and any other time."""
    pace: float = 1
    """How many times as long the model takes as it did."""
    is_added: bool = False


@dataclass
class Thread:
    """One agent's calls in one episode, and the parts of their prompts."""

    calls: list[Call]
    parts: list[Part]
    is_main: bool
    is_recorded: bool
    """Its parts and marks were seen, and not rebuilt from the usage."""
    episode: int

    def copy(self) -> "Thread":
        calls, parts = [*map(replace, self.calls)], [*map(replace, self.parts)]
        return Thread(calls, parts, self.is_main, self.is_recorded, self.episode)

    @property
    def opening(self) -> list[Part]:
        """The parts that every prompt begins with: the tool definitions and the system prompt, in any version."""
        return [part for part in self.parts if part.kind in ("tools", "system")]

    def usual_marks(self, lifetime_s: float | None = None) -> Marks:
        """After the system prompt and after the newest message, as the vendor advises."""
        return (*((part.order, lifetime_s) for part in self.opening[-1:]), (math.inf, lifetime_s))

    def drop_calls(self, rounds: Collection[int], with_parts: Callable[[Part], bool]) -> int:
        """The calls of those rounds are not made, but their tools still take their time. Gives how many there were."""
        stays = [call.round not in rounds or not place for place, call in enumerate(self.calls)]
        kept: list[Call] = []
        for call, is_kept in zip(self.calls, stays, strict=True):
            if is_kept:
                kept.append(call)
            else:
                kept[-1].gap_s += call.gap_s
        places = [0, *accumulate(stays)]
        self.calls, self.parts = kept, [part for part in self.parts if not with_parts(part)]
        for part in self.parts:
            part.first, part.until = places[part.first], places[part.until]
        return len(stays) - len(kept)

    def add_call(self, place: int, call: Call) -> None:
        """Puts a call before the one at that place. It has the prompt that that one had."""
        call.is_added = True
        self.calls.insert(place, call)
        for part in self.parts:
            part.first, part.until = part.first + (part.first > place), part.until + (part.until > place)


@dataclass
class Run:
    """What a change edits."""

    measured: "Measured"
    threads: list[Thread]
    names: Collection[str] = ()
    """Of all the changes that are being made together."""
    prune_every: int | None = None
    """Set by the change of that name, for those that prune."""

    @property
    def calls(self) -> Iterator[Call]:
        return chain.from_iterable(thread.calls for thread in self.threads)

    @property
    def parts(self) -> Iterator[Part]:
        return chain.from_iterable(thread.parts for thread in self.threads)

    def each_episode(self, count: float) -> float:
        return count / len(self.measured.rounds.episodes)


class Outcome(NamedTuple):
    """What a changed run adds to the measured one, as means for an episode. A saving is negative."""

    time_s: float
    cost_usd: float
    model_calls: float
    call_s: float
    """The time of one more model call, with the tools after it."""
    call_usd: float
    """Each is 0 if the run does not show it."""
    longest_prompts: dict[str | None, float]
    """By model."""


class _Priced(NamedTuple):
    """A value for each call of a run, in order."""

    tokens: Buckets
    prompt_usd: Floats
    output_usd: Floats


@dataclass
class Measured:
    """The run as it was."""

    rounds: Rounds
    conversations: Sequence[Conversation]
    threads: list[Thread] = field(init=False)
    misses: int = field(init=False, default=0)
    """The calls that found less in the cache than the rules allow. They miss in every what-if too."""
    matches_anywhere: bool = field(init=False, default=False)
    """The run does not show its marks, and its reads are those of an agent that has one wherever it helps."""

    def __post_init__(self) -> None:
        self.threads = [*map(self._thread, self.conversations)]
        if not self.threads:
            return
        modelled, real = self._price(self.threads).tokens.cache_read, self.rounds.bills.tokens.cache_read
        if not self.is_recorded and any(call.rule.lookback_blocks for each in self.threads for call in each.calls[:1]):
            anywhere = self._price(self.threads, matches_anywhere=True).tokens.cache_read
            if np.abs(anywhere - real).sum() < np.abs(modelled - real).sum() / 2:
                self.matches_anywhere, modelled = True, anywhere
        self._note_surprises(modelled, real)

    def copy(self, names: Collection[str] = ()) -> Run:
        return Run(self, [thread.copy() for thread in self.threads], names)

    @property
    def is_recorded(self) -> bool:
        return all(thread.is_recorded for thread in self.threads)

    @property
    def bill_usd(self) -> float:
        """What the model calls cost, in all."""
        return float(self.rounds.bills.usd.sum())

    @property
    def modelled_usd(self) -> float:
        """The same by the cache function, with nothing changed."""
        return float(self._unchanged.prompt_usd.sum() + self._unchanged.output_usd.sum())

    def outcome(self, run: Run, at_best: bool = False) -> Outcome:
        """Each thread's real bill is scaled as its modelled one is, so nothing changed gives back the real bill.

        `at_best` takes there to be a mark wherever one would help, both before the change and after it.
        """
        rounds, new = self.rounds, self._price(run.threads, at_best)
        old = self._price(self.threads, at_best) if at_best else self._unchanged
        calls = list(run.calls)
        origins = np.array([call.round for call in calls], dtype=int)
        thread_of = np.cumsum(rounds.first) - 1
        real = np.bincount(thread_of, rounds.bills.usd - old.output_usd, len(self.threads))
        before = np.bincount(thread_of, old.prompt_usd, len(self.threads))
        scale = np.divide(real, before, out=np.ones(len(before)), where=before > 0)
        usd = new.prompt_usd * scale[thread_of[origins]] + new.output_usd

        each_s = Terms(*(term[origins] for term in self._speeds))
        more_work_s = each_s.seconds(work_in(new.tokens)) - self._speeds.seconds(work_in(old.tokens))[origins]
        think_s, gap_s, pace = (np.array([(c.think_s, c.gap_s, c.pace) for c in calls]).reshape(-1, 3)).T
        seconds = np.maximum(think_s + more_work_s * rounds.bills.counted[origins], 0) * pace + gap_s
        main = rounds.is_main[origins] & rounds.timed[origins]
        was_s = sum(
            c.think_s + c.gap_s for each in self.threads if each.is_main for c in each.calls if rounds.timed[c.round]
        )

        # The first call writes the whole first prompt, so it says nothing of what one more would cost.
        later = ~rounds.first[origins] if (~rounds.first[origins]).any() else np.ones(len(calls), dtype=bool)
        round_s = seconds - gap_s + np.minimum(gap_s, rounds.device_s[origins])
        prompts, models = np.sum(new.tokens[:-1], axis=0), np.array([call.model or "" for call in calls])
        return Outcome(
            _beyond_rounding(float(seconds[main].sum()), was_s) / len(rounds.episodes),
            _beyond_rounding(float(usd.sum()), float((before * scale).sum() + old.output_usd.sum()))
            / len(rounds.episodes),
            (len(calls) - rounds.count) / len(rounds.episodes),
            float(round_s[later & main].mean()) if (later & main).any() else 0,
            float(usd[later].sum()) / max(1, int(np.count_nonzero(usd[later]))),
            {model or None: float(prompts[models == model].max()) for model in set(models.tolist())},
        )

    @cached_property
    def _speeds(self) -> Terms:
        return speeds_of(self.rounds)

    @cached_property
    def _unchanged(self) -> _Priced:
        return self._price(self.threads)

    def _price(self, threads: Sequence[Thread], matches_anywhere: bool = False) -> _Priced:
        cache = Cache(matches_anywhere or self.matches_anywhere)
        usages = {}
        for place in sorted(range(len(threads)), key=lambda each: threads[each].calls[0].start_s):
            calls = threads[place].calls
            for call, following in pairwise(calls):
                following.start_s = call.start_s + call.think_s * call.pace + call.gap_s
            usages[place] = cache.serve(threads[place].parts, calls)
        calls = [call for thread in threads for call in thread.calls]
        prompts = np.array([usage for place in range(len(threads)) for usage in usages[place]]).reshape(-1, 4)
        tokens = Buckets._make([*prompts.T, np.array([call.output for call in calls])])
        places: dict[Rates, list[int]] = defaultdict(list)
        by_identity = {
            id(call.rates): places[call.rates] for call in {id(c.rates): c for c in calls}.values() if call.rates
        }
        for place, call in enumerate(calls):
            if call.rates:
                by_identity[id(call.rates)].append(place)
        usd = np.zeros((len(tokens), len(calls)))
        for rates, own in places.items():
            usd[:, own] = rates.usd_by_bucket(Buckets(*(bucket[own] for bucket in tokens)))
        return _Priced(tokens, usd[:-1].sum(axis=0), usd[-1])

    def _thread(self, conversation: Conversation) -> Thread:
        rounds, own = self.rounds, conversation.rounds
        episode = int(rounds.episode[own[0]])
        date = rounds.episodes[episode].start.date
        zero_s = date.timestamp() if date else episode * _FAR_APART_S
        thread = Thread([], conversation.parts, bool(rounds.is_main[own[0]]), conversation.marks is not None, episode)
        spans = [rounds.calls[round] for round in own]
        caches = any(span.tokens and span.tokens.prompt > span.tokens.input for span in spans)
        shows_cache = "cache_losses" not in rounds.episodes[episode].start.unknown
        writes = any(span.tokens and span.tokens.cache_write + span.tokens.cache_write_1h for span in spans)
        rules = {model: self._rule(model, writes) for model in {span.model for span in spans}}
        inferred = self._inferred_marks(thread, own) if conversation.marks is None and caches else []
        usual = thread.usual_marks()
        starts_s, think_s = rounds.start_s[own].tolist(), rounds.think_s[own].tolist()
        for place, (round, span) in enumerate(zip(own, spans, strict=True)):
            rule, tokens = rules[span.model], span.tokens
            if not rule.lookback_blocks:
                marks = usual if caches or (rule.models and rule.free_writes and shows_cache) else ()
            else:
                marks = tuple(conversation.marks[place]) if conversation.marks else inferred[place] if caches else ()
            is_last = place + 1 == len(own)
            call = Call(
                zero_s + starts_s[place],
                span.model,
                rule,
                marks,
                tokens.input if tokens and marks and tokens.input <= _FEW_TOKENS else 0,
                round=round,
                rates=(span.rates or rounds.variant.rates) if tokens else None,
                output=tokens.output if tokens else 0,
                think_s=think_s[place],
                gap_s=rounds.device_s[round]
                if is_last
                else max(0, starts_s[place + 1] - starts_s[place] - think_s[place]),
            )
            thread.calls.append(call)
        return thread

    def _rule(self, model: str | None, writes: bool) -> CacheRule:
        """The vendor's, with the run's own settings. An unknown vendor is taken to find any prefix."""
        variant = self.rounds.variant
        given = {key: variant.settings.get(f"model.cache.{key}") for key in ("lifetime_s", "min_tokens")}
        rule = cache_rule(model or variant.model or "") or CacheRule(free_writes=not writes)
        return replace(rule, **{key: value for key, value in given.items() if value is not None})

    def _inferred_marks(self, thread: Thread, own: Sequence[int]) -> list[Marks]:
        """A log does not show marks. Each call's last is where its stored tokens end, and one ends the fixed prompt."""
        tokens, prompts = self.rounds.bills.tokens, Prompts(thread.parts, len(own))
        found: list[Marks] = []
        opening, lifetime_s = thread.opening, None
        columns = (column[own].tolist() for column in (tokens.input, tokens.cache_write, tokens.cache_write_1h))
        for _, uncached, short, long in zip(prompts, *columns, strict=True):
            lifetime_s = ONE_HOUR_S if long > short else None if short else lifetime_s
            last = math.inf if uncached <= _FEW_TOKENS else _order_at(prompts, prompts.ends[-1] - uncached)
            fixed = [part.order for part in opening[:-1] or opening if part.order < last]
            found.append(tuple((order, lifetime_s) for order in (*fixed, last)))
        return found

    def _note_surprises(self, modelled: Floats, real: Floats) -> None:
        """Notes where the cache held what the run did not put there, and where it missed for no reason that shows."""
        surprising = (np.abs(modelled - real) > _FEW_TOKENS) & self.rounds.bills.counted
        for thread in self.threads:
            if not surprising[thread.calls[0].round : thread.calls[-1].round + 1].any():
                continue
            prompts, first_tokens = Prompts(thread.parts, len(thread.calls)), 0.0
            held = 0
            for call, kept in zip(thread.calls, prompts, strict=True):
                doubt = _DOUBT_AFTER_AN_EDIT * modelled[call.round] if kept < held else 0
                held = len(prompts.parts)
                first_tokens, read = first_tokens or prompts.ends[-1], real[call.round]
                if not surprising[call.round] or not call.marks:
                    continue
                if modelled[call.round] < read <= first_tokens:
                    call.warm_to = _order_at(prompts, read)
                elif modelled[call.round] - read > max(call.rule.block_tokens, 0.01 * prompts.ends[-1], doubt):
                    call.missed_from = math.nextafter(_order_at(prompts, read), math.inf)
                    self.misses += 1


def _order_at(prompts: Prompts, tokens: float) -> float:
    """Of the part that ends nearest to that many tokens into the prompt."""
    place = min(bisect_left(prompts.ends, tokens), len(prompts.orders))
    if place and tokens - prompts.ends[place - 1] < prompts.ends[place] - tokens:
        place -= 1
    return prompts.orders[place - 1] if place else -math.inf


def _beyond_rounding(after: float, before: float) -> float:
    return 0.0 if math.isclose(after, before, rel_tol=1e-9) else after - before
