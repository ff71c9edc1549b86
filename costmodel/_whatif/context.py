"""Changes to what stays in the context: pruning old screenshots and results, and compaction."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import pairwise
from statistics import median
from typing import ClassVar, NamedTuple

from costmodel._inputs.quantities import NATURAL, TOKENS, WHOLE
from costmodel._models.cache import Part, Prompts
from costmodel._show.words import counted, some
from costmodel._whatif.base import Change, DoesNotApply
from costmodel._whatif.run import Measured, Run, Thread
from costmodel._whatif.sizes import NoScreenshots

_NOTE_TOKENS = 15
"""The block that stands in for a dropped result, with a few words in it."""
_FEW_WORDS_TOKENS = 4 * _NOTE_TOKENS
_SUMMARY_TOKENS = 1000
_DOES_AS_WELL = "The agent does as well without them, and takes no more calls."


class Pruning(NamedTuple):
    kind: str
    """`image`, or `result`, which takes its images with it."""
    keep: int | None
    """How many of the newest stay. None for all."""
    every: int = 1
    """The older ones are dropped before every so-many calls."""
    chunk: int | None = None
    """If given, they are instead dropped whenever this many are due, as in Anthropic's computer-use demo."""

    def dropped_at(self, parts: Sequence[Part]) -> Iterator[tuple[Part, int]]:
        """Of the parts of its kind, oldest first, each that goes and the first call without it."""
        if self.keep is None:
            return
        for place, part in enumerate(parts):
            newer = place + self.keep + -(place + 1) % (self.chunk or 1)
            if newer < len(parts):
                due = parts[newer].first
                yield part, due if self.chunk else due + -(due + 1) % self.every


def _originals(thread: Thread, kind: str) -> list[Part]:
    return sorted((part for part in thread.parts if part.kind == kind and not part.is_edit), key=lambda p: p.order)


def _turn_ends(thread: Thread) -> dict[int, int]:
    """For each round, the call at which its output left the context. A part that left earlier was pruned."""
    ends: dict[int, int] = {}
    for part in thread.parts:
        if part.kind == "output":
            ends[part.round] = max(part.until, ends.get(part.round, 0))
    # What the first prompt showed stays as long as the first turn does.
    return {-1: next(iter(ends.values()), len(thread.calls))} | ends


def _pruned(thread: Thread) -> list[Part]:
    """The images and results that were dropped from a turn that stayed."""
    ends = _turn_ends(thread)
    originals = (part for part in thread.parts if part.kind in ("image", "result") and not part.is_edit)
    return [part for part in originals if part.first < part.until < ends.get(part.round, 0)]


def _loses_text(thread: Thread, pruned: Sequence[Part]) -> bool:
    """A result that is only rewritten when its image goes, to say so, does not count as dropped itself."""
    left = {part.order: part.tokens for part in thread.parts if part.is_edit}
    return any(part.kind == "result" and part.tokens - left.get(part.order, 0) > _FEW_WORDS_TOKENS for part in pruned)


def own_pruning(threads: Sequence[Thread]) -> Pruning | None:
    """How the measured agent prunes, if it does."""
    pruned = [(thread, parts) for thread in threads if (parts := _pruned(thread))]
    if not pruned:
        return None
    loses_text = any(_loses_text(thread, parts) for thread, parts in pruned)
    kind = "result" if loses_text or all(part.kind == "result" for _, parts in pruned for part in parts) else "image"
    kept, gaps, chunks = Counter[int](), Counter[int](), set[int]()
    for thread, parts in pruned:
        dropped = Counter(part.until for part in parts if part.kind == kind)
        calls, own = sorted(dropped), _originals(thread, kind)
        chunks.update(dropped.values())
        kept.update(sum(part.first <= call < part.until for part in own) for call in calls[:3])
        gaps.update(later - earlier for earlier, later in pairwise(calls))
        # An agent that looks on every other call and prunes at once also drops on every other call, but one at a time.
        if len(calls) == sum(part.kind == kind for part in parts):
            gaps[1] += len(calls)
        elif len(calls) == 1:
            gaps[calls[0] + 1] += 1
    if not kept:
        return None
    by_calls = Pruning(kind, kept.most_common(1)[0][0], gaps.most_common(1)[0][0])
    if len(chunks) > 1 or chunks == {1}:
        return by_calls

    def mistakes(pruning: Pruning) -> int:
        return sum(
            part.until != min(due, len(thread.calls))
            for thread, _ in pruned
            for part, due in pruning.dropped_at(_originals(thread, kind))
        )

    by_chunks = by_calls._replace(chunk=chunks.pop())
    at_once = by_calls._replace(every=1)
    return min(by_calls, at_once, by_chunks, key=mistakes)


def prune(run: Run, pruning: Pruning, own: Pruning | None) -> None:
    """Undoes the agent's own pruning of the same kind, and then prunes as asked."""
    for thread in run.threads:
        if own and own.kind == pruning.kind:
            _restore(thread)
        due = list(pruning.dropped_at(_originals(thread, pruning.kind)))
        if pruning.kind == "result":
            _clear_results(thread, due)
        else:
            for image, call in due:
                image.until = min(image.until, call)


def _restore(thread: Thread) -> None:
    """Puts back what was pruned, with any caption that left with an image, and takes out what stood in for it."""
    ends, restored = _turn_ends(thread), _pruned(thread)
    left = {(part.round, part.until) for part in restored}
    captions = [
        part
        for part in _originals(thread, "user")
        if (part.round, part.until) in left and part.tokens <= _FEW_WORDS_TOKENS
    ]
    for part in restored + captions:
        part.until = ends[part.round]
    rounds = {round for round, _ in left}
    thread.parts = [
        part for part in thread.parts if not (part.is_edit and part.round in rounds and part.kind in ("result", "user"))
    ]


def _clear_results(thread: Thread, due: Sequence[tuple[Part, int]]) -> None:
    """From its call on, a note stands in for each result, in any version, and for the images inside it."""
    contents: dict[float, list[Part]] = defaultdict(list)
    holder = None
    for part in sorted(thread.parts, key=lambda part: part.order):
        if part.kind == "result":
            holder = part.order
        if holder is not None and (part.kind == "result" or (part.kind == "image" and not part.blocks)):
            contents[holder].append(part)
    for result, call in due:
        until = max(part.until for part in contents[result.order])
        if call < until:
            note = copy(result)
            note.tokens, note.first, note.until, note.is_edit = min(result.tokens, _NOTE_TOKENS), call, until, True
            note.identity = result.identity and f"note for {result.identity}"
            thread.parts.append(note)
            for part in contents[result.order]:
                part.until = min(part.until, call)


class PruneEvery(Change):
    name, example = "prune_every", "10"

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self._calls = int(self._read(NATURAL))

    @property
    def what(self) -> str:
        return f"Prune the context once in {counted(self._calls, 'call')}, so that the cache lasts in between"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        longest = max(len(thread.calls) for thread in measured.threads)
        return [str(calls) for calls in (10, 25) if calls < longest] if own_pruning(measured.threads) else []

    def apply(self, run: Run) -> str:
        own = own_pruning(run.measured.threads)
        if not own and not {KeepScreenshots.name, KeepResults.name} & set(run.names):
            raise DoesNotApply("the agent prunes nothing; add keep_screenshots or keep_results")
        run.prune_every = self._calls
        if own:
            prune(run, own._replace(every=self._calls, chunk=None), own)
        return f"Older parts are dropped only before every {self._calls} calls, and the agent does as well with them."

    def settings(self) -> dict[str, object]:
        return {"model.cache.prune_every": self._calls}


class _Keep(Change):
    kind: ClassVar[str]
    noun: ClassVar[str]
    usual: ClassVar[str]

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self.keep = None if (value or "").lower() == "all" else int(self._read(WHOLE))
        self.needs_trial = self.keep is not None

    @property
    def what(self) -> str:
        if self.keep is None:
            return f"Stop pruning {self.noun}s, so that the cache keeps the history"
        return f"Keep only the last {counted(self.keep, self.noun)}"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        own = own_pruning(measured.threads)
        return ["all"] if own and own.kind == cls.kind else [cls.usual]

    def apply(self, run: Run) -> str:
        own = own_pruning(run.measured.threads)
        same = own if own and own.kind == self.kind else None
        most = max(sum(part.kind == self.kind and not part.is_edit for part in each.parts) for each in run.threads)
        if not most:
            raise DoesNotApply(f"the prompts hold no {self.noun}s")
        if not same and (self.keep is None or self.keep >= most):
            raise DoesNotApply(
                f"the agent prunes no {self.noun}s" if self.keep is None else f"no episode has more than {most}"
            )
        if same and same.keep == self.keep and not run.prune_every:
            raise DoesNotApply("the agent keeps that many already")
        pruning = Pruning(self.kind, self.keep, run.prune_every or 1)
        if same and not run.prune_every:
            pruning = same._replace(keep=self.keep)
        prune(run, pruning, own)
        does_as_well = f"The agent does as well with the older {self.noun}s in its context."
        if self.keep is None:
            return does_as_well
        when = "before each call" if pruning.every == 1 else f"before every {pruning.every} calls"
        when = f"{pruning.chunk} at a time, as now" if pruning.chunk else when
        does_as_well = does_as_well if same and self.keep > (same.keep or 0) else _DOES_AS_WELL
        return f"Older {self.noun}s are dropped {when}, and the cache is lost from there on. {does_as_well}"


class KeepScreenshots(_Keep):
    name, example, kind, noun, usual = "keep_screenshots", "3", "image", "screenshot", "3"

    def apply(self, run: Run) -> str:
        return NoScreenshots().apply(run) if self.keep == 0 else super().apply(run)

    def settings(self) -> dict[str, object]:
        return {"model.cache.keep_screenshots": self.keep}


class KeepResults(_Keep):
    name, example, kind, noun, usual = "keep_results", "10", "result", "result", "10"

    def apply(self, run: Run) -> str:
        if self.keep == 0:
            raise DoesNotApply("an agent that keeps no result never sees what its tools return")
        assumption = super().apply(run)
        if self.keep and any(part.kind == "image" and part.blocks and part.first for part in run.parts):
            return f"{assumption} Screenshots that are sent outside a result stay; keep_screenshots drops those."
        return assumption


class CompactAt(Change):
    """When a prompt passes the limit, one more call reads it and writes a summary, which replaces the history."""

    name, example, needs_trial = "compact_at", "100k", True

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self._limit = self._read(TOKENS)

    @property
    def what(self) -> str:
        return f"Compact the context at {self._limit:,.0f} tokens"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        return ["100k"] if measured.rounds.bills.prompt.max() > 120_000 else []

    def apply(self, run: Run) -> str:
        rounds = run.measured.rounds
        summaries = [
            part.tokens
            for each in run.threads
            for part in each.parts
            if part.kind == "user" and part.first < len(each.calls) and rounds.compacted[each.calls[part.first].round]
        ]
        summary = median(summaries) if summaries else _SUMMARY_TOKENS
        first = max(sum(part.tokens for part in each.parts if part.first == 0) for each in run.threads)
        if first + summary >= self._limit:
            raise DoesNotApply(f"the first prompt and a summary take {first + summary:,.0f} tokens by themselves")
        count = sum(self._compact(thread, summary) for thread in run.threads)
        if not count:
            raise DoesNotApply("no prompt is that long")
        return (
            f"The history is replaced by a summary of {summary:,.0f} tokens {some(run.each_episode(count), 'time')} an "
            f"episode, at one more call each. The agent does as well with that, and does not read things again."
        )

    def _compact(self, thread: Thread, summary: float) -> int:
        count, start = 0, 1
        while True:
            prompts = Prompts(thread.parts, len(thread.calls))
            over = (place for place, _ in enumerate(prompts) if place >= start and prompts.ends[-1] > self._limit)
            if (place := next(over, None)) is None:
                return count
            summarising = copy(thread.calls[place])
            summarising.output, summarising.gap_s = summary, 0
            thread.add_call(place, summarising)
            # Where the agent itself compacted later on, its own summary takes over.
            until = max((part.until for part in prompts.parts if part.round >= 0), default=len(thread.calls))
            last = prompts.orders[-1]
            for part in thread.parts:
                if part.order <= last and (
                    part.round >= 0 or part.kind == "image" or (part.first and not part.is_edit)
                ):
                    part.until = min(part.until, place + 1)
            thread.parts.append(Part("user", summary, last + 0.5, place + 1, until))
            count, start = count + 1, place + 2
