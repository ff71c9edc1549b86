"""Changes to how the prompt cache is used."""

import math
from collections.abc import Sequence
from itertools import groupby

from costmodel._inputs.errors import InputError
from costmodel._inputs.quantities import SECONDS
from costmodel._models.cache import Part
from costmodel._models.vendors import FIVE_MINUTES_S, ONE_HOUR_S
from costmodel._show.words import some
from costmodel._whatif.base import Change, DoesNotApply
from costmodel._whatif.run import Call, Measured, Run, Thread

_NO_CACHE = "the agent does not use the cache; add prompt_caching"


class PromptCaching(Change):
    name = "prompt_caching"
    what = "Turn on prompt caching"

    def apply(self, run: Run) -> str:
        changed = False
        for thread in run.threads:
            # One with a mark beyond its first prompt caches its history already.
            first = max((part.order for part in thread.parts if part.first == 0), default=-1)
            if any(order > first for call in thread.calls for order, _ in call.marks):
                continue
            for call in filter(_has_a_cache, thread.calls):
                call.marks, changed = thread.usual_marks(call.marks[-1][1] if call.marks else None), True
        if not changed:
            raise DoesNotApply(
                "the cache is in use already"
                if any(call.marks for call in run.calls)
                else "no cheaper rate is known for reading from a cache"
            )
        unseen = any("cache_losses" in each.start.unknown for each in run.measured.rounds.episodes)
        check = " The log gives no cache counts, so check that it is not on already." if unseen else ""
        return f"Each request marks the end of its system prompt and its newest message.{check}"

    def settings(self) -> dict[str, object]:
        return {"model.cache.enabled": True, "model.prefix_cached": False}


def _has_a_cache(call: Call) -> bool:
    return call.rates is not None and call.rates.billed().cache_read < call.rates.input


class StablePrefix(Change):
    """Undoes the rewriting of earlier text, such as a clock in the system prompt. Pruning has changes of its own."""

    name = "stable_prefix"
    what = "Keep the earlier prompt unchanged from call to call"

    def apply(self, run: Run) -> str:
        if not any(call.marks for call in run.calls):
            raise DoesNotApply(_NO_CACHE)
        rewritten = sum(map(_undo_rewrites, run.threads)) + _join_afresh(run.threads)
        spans = run.measured.rounds.calls
        for thread in (each for each in run.threads if each.is_recorded):
            # How much of an opening that differs is still found is the vendor's affair, and no longer matters.
            changes = [(call, spans[call.round].changed) for call in thread.calls]
            edited = [call for call, changed in changes if changed and changed.part in ("tools", "system")]
            for call in [thread.calls[0], *edited] if edited else ():
                call.missed_from = math.inf
        # A miss of a prompt that is known to be unchanged was the vendor's doing, which no agent can mend.
        missed = [
            call
            for thread in run.threads
            for call in thread.calls[1:]
            if call.missed_from < math.inf and not thread.is_recorded
            if not (changed := spans[call.round].changed) or changed.part != "nothing"
        ]
        if not rewritten and not missed:
            raise DoesNotApply("the agent rewrites nothing that it has sent, unless by pruning or compaction")
        for call in missed:
            call.missed_from = math.inf
        if all(spans[call.round].changed for call in missed):
            return "The agent does as well when what it now rewrites stays as it was first sent."
        return (
            f"The misses that have no other cause ({some(run.each_episode(len(missed)), 'call')} an episode) come from "
            "edits to the prompt, and not from the vendor's side. A log cannot show which."
        )

    def settings(self) -> dict[str, object]:
        return {"model.cache.miss_rate": 0}


def _undo_rewrites(thread: Thread) -> int:
    """The first version of a rewritten part stays for as long as any version did. Gives how many there were."""
    originals: dict[tuple[str, float], Part] = {}
    kept, outputs = [], [part for part in thread.parts if part.kind == "output"]

    def is_history(part: Part) -> bool:
        """With no answer after it, a message is the newest state or a summary, which the agent cannot do without."""
        return any(output.order > part.order and output.first <= part.first < output.until for output in outputs)

    for part in thread.parts:
        original = originals.setdefault((part.kind, part.order), part)
        is_rewrite = part is not original and part.is_edit
        if is_rewrite and (part.kind in ("tools", "system") or (part.kind == "user" and is_history(part))):
            original.until, original.identity = part.until, f"{part.kind} {part.order}"
        elif not (part.is_edit and part.kind in ("tools", "system")):
            kept.append(part)
    count, thread.parts = len(thread.parts) - len(kept), kept
    return count


def _join_afresh(threads: Sequence[Thread]) -> int:
    """Gives one opening to an agent that sends no history. Gives how many calls had another.

    With a clock in its system prompt, its calls have nothing in common but their tools, so each is a thread of its own.
    """
    count = 0
    for _, own in groupby((each for each in threads if each.is_recorded), key=lambda each: each.episode):
        first, *later = own
        alike = [each for each in later if len(each.calls) == len(first.calls) == 1 and _is_version_of(each, first)]
        for thread in [first, *alike] if alike else ():
            thread.calls[0].missed_from = math.inf
            for part in thread.opening:
                part.identity = f"{part.kind} {part.order}"
        count += len(alike)
    return count


def _is_version_of(thread: Thread, first: Thread) -> bool:
    """It has the same tools, and another system prompt of about the same size."""
    if len(thread.opening) != len(first.opening):
        return False
    differing = [
        (new, old) for new, old in zip(thread.opening, first.opening, strict=True) if new.identity != old.identity
    ]
    return bool(differing) and all(
        new.kind == old.kind == "system" and math.isclose(new.tokens, old.tokens, rel_tol=0.1) for new, old in differing
    )


def _is_shared(threads: Sequence[Thread]) -> bool:
    """Every episode is seen to cache the same opening, so only the time between them can have lost it."""
    openings = set()
    for thread in (each for each in threads if each.is_main):
        opening = [part for part in thread.opening if part.first == 0]
        if not (thread.is_recorded and opening and opening[-1].order in dict(thread.calls[0].marks)):
            return False
        openings.add(tuple(part.identity for part in opening))
    return len(openings) == 1


class SharedPrefix(Change):
    name = "shared_prefix"
    what = "Keep the first prompt cached from one episode to the next"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        """The first episode of any run finds the cache empty, so one alone shows no fault."""
        return [None] if measured.rounds.episodes[1:] and not _is_shared(measured.threads) else []

    def apply(self, run: Run) -> str:
        if not any(call.marks for call in run.calls):
            raise DoesNotApply(_NO_CACHE)
        read = run.measured.rounds.bills.tokens.cache_read
        threads = sorted(
            (each for each in run.threads if each.is_main and each.opening), key=lambda each: each.calls[0].start_s
        )
        # The first episode of several has to write it. One alone stands for any that comes after another.
        later = threads[1:] or threads
        fixed = [[part for part in thread.opening if part.first == 0] for thread in later]
        if all(
            read[t.calls[0].round] >= 0.95 * sum(part.tokens for part in own)
            for t, own in zip(later, fixed, strict=True)
        ):
            raise DoesNotApply("each episode finds its first prompt in the cache already")
        for thread in threads:
            for part in thread.opening if thread.is_recorded else ():
                part.identity = part.identity if part.is_edit else f"{part.kind} {part.order}"
        for thread, own in zip(later, fixed, strict=True):
            thread.calls[0].warm_to = max([thread.calls[0].warm_to, *(part.order for part in own)])
            thread.calls[0].missed_from = math.inf
        if threads[1:] and _is_shared(run.measured.threads):
            return "Episodes follow each other within the cache's lifetime. They begin with the same prompt already."
        what = (
            "tool definitions and the system prompt are"
            if run.measured.is_recorded
            else "first prompt, but for a short task, is"
        )
        return f"The {what} the same in every episode, and episodes follow each other within the cache's lifetime."

    def settings(self) -> dict[str, object]:
        return {"model.prefix_cached": True}


class CacheLifetime(Change):
    name, example = "cache_lifetime", "5min"

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self._seconds = self._read(SECONDS)
        if self._seconds not in (FIVE_MINUTES_S, ONE_HOUR_S):
            raise InputError(f"--change cache_lifetime is {value}; give 5min or 1h, the two lifetimes that are sold")

    @property
    def what(self) -> str:
        return "Cache for one hour" if self._seconds == ONE_HOUR_S else "Cache for five minutes, not an hour"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        return ["5min" if measured.rounds.bills.tokens.cache_write_1h.any() else "1h"]

    def apply(self, run: Run) -> str:
        calls = [call for call in run.calls if call.marks and call.rule.lookback_blocks]
        if not calls:
            raise DoesNotApply(
                "this vendor sells no choice of lifetime" if any(c.marks for c in run.calls) else _NO_CACHE
            )
        if all((lifetime_s or FIVE_MINUTES_S) == self._seconds for call in calls for _, lifetime_s in call.marks):
            raise DoesNotApply("that is the lifetime already")
        for call in calls:
            call.marks = tuple((order, self._seconds) for order, _ in call.marks)
        return "The pauses between calls are as in this run, and what other runs kept in the cache is still there."

    def settings(self) -> dict[str, object]:
        return {"model.cache.lifetime_s": self._seconds}
