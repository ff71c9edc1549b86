"""How an agent drops old screenshots, results and turns: telling that from a run, undoing it and doing it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple

from costmodel._models.cache import Part
from costmodel._whatif.run import Run, Thread

_NOTE_TOKENS = 15
"""The block that stands in for a dropped result, with a few words in it."""
FEW_WORDS_TOKENS = 4 * _NOTE_TOKENS
_THREADS_READ = 20
"""An agent's way of pruning is told from this many of the conversations in which it prunes."""


class Pruning(NamedTuple):
    kind: str
    """`image`, or `result`, which takes its images with it."""
    keep: int | None
    """How many of the newest stay. None for all."""
    every: int = 1
    """The older ones are dropped before every so-many calls."""
    at: int = -1
    """One of the calls before which they are, counted from 0."""
    chunk: int | None = None
    """If given, they are instead dropped whenever this many are due, as in Anthropic's computer-use demo."""

    @property
    def when(self) -> str:
        if self.chunk:
            return f"{self.chunk} at a time"
        return "before each call" if self.every == 1 else f"once in {self.every} calls"

    def spaced(self, every: int) -> "Pruning":
        """An agent that prunes in chunks has only their size to set."""
        return self._replace(chunk=every) if self.chunk else self._replace(every=every, at=0 if self.at == 0 else -1)

    def dropped_at(self, parts: Sequence[Part]) -> Iterator[tuple[Part, int]]:
        """Of the parts of its kind, oldest first, each that goes and the first call without it."""
        if self.keep is None:
            return
        for place, part in enumerate(parts):
            newer = place + self.keep + -(place + 1) % (self.chunk or 1)
            if newer < len(parts):
                due = parts[newer].first
                yield part, due + (self.at - due) % self.every


def own_pruning(threads: Sequence[Thread]) -> Pruning | None:
    """How the measured agent prunes, if it does: of the ways that its drops suggest, the one that explains most."""
    found = ((thread, parts) for thread in threads if (parts := _pruned(thread)))
    pruned = [each for _, each in zip(range(_THREADS_READ), found, strict=False)]
    if not pruned:
        return None
    loses_text = any(_loses_text(thread, parts) for thread, parts in pruned)
    kind = "result" if loses_text or all(part.kind == "result" for _, parts in pruned for part in parts) else "image"
    originals = [(_originals(thread, kind), len(thread.calls)) for thread, _ in pruned]
    kept, gaps, chunks = Counter[int](), Counter[tuple[int, int]](), Counter[int]()
    for (_, parts), (own, _) in zip(pruned, originals, strict=True):
        dropped = Counter(part.until for part in parts if part.kind == kind)
        calls = sorted(dropped)
        chunks.update(dropped.values())
        kept.update(sum(part.first <= call < part.until for part in own) for call in calls[:3])
        gaps.update((later - earlier, later % (later - earlier)) for earlier, later in pairwise(calls))
        if len(calls) == 1:
            gaps[calls[0] + 1, -1] += 1
    if not kept:
        return None

    def mistakes(pruning: Pruning) -> int:
        return sum(part.until != min(due, end) for own, end in originals for part, due in pruning.dropped_at(own))

    at_once = Pruning(kind, kept.most_common(1)[0][0])
    by_calls = [at_once._replace(every=every, at=at) for (every, at), _ in gaps.most_common(2)]
    by_chunks = at_once._replace(chunk=chunks.most_common(1)[0][0])
    # With an image a call, chunks look like a count of calls. Of equals, the commoner way comes first.
    return min(at_once, *(each._replace(at=-1) for each in by_calls), by_chunks, *by_calls, key=mistakes)


def prune(run: Run, pruning: Pruning, own: Pruning | None) -> None:
    """Undoes the agent's own pruning of the same kind, and then prunes as asked."""
    for thread in run.threads:
        if own and own.kind == pruning.kind:
            _restore(thread, own)
        due = list(pruning.dropped_at(_originals(thread, pruning.kind)))
        if pruning.kind == "result":
            _clear_results(thread, due)
        else:
            for image, call in due:
                image.until = min(image.until, call)


def prune_again(run: Run) -> None:
    """After calls were taken out: the agent's own pruning goes by what is in the context, which that has changed."""
    own = own_pruning(run.measured.threads)
    for measured, thread in zip(run.measured.threads, run.threads, strict=True):
        if turns := _window(measured):
            if own:
                _restore(thread, own)
            for part in thread.parts:
                if part.round >= 0 and part.kind != "user" and not part.is_edit:
                    part.until = min(part.first + turns, len(thread.calls))
    if own:
        prune(run, own, own)


def _window(thread: Thread) -> int | None:
    """How many turns the context holds, if each leaves it after as many calls."""
    left = [part for part in thread.parts if part.kind == "output" and part.until < len(thread.calls)]
    stays = {part.until - part.first for part in left}
    return stays.pop() if len(stays) == 1 and left[0].until < left[-1].until else None


def _originals(thread: Thread, kind: str) -> list[Part]:
    return sorted((part for part in thread.parts if part.kind == kind and not part.is_edit), key=lambda p: p.order)


def _turn_ends(thread: Thread) -> dict[int, int]:
    """For each round, the call at which its output left the context. A part that left earlier was pruned."""
    ends: dict[int, int] = {}
    for part in thread.parts:
        if part.kind == "output":
            ends[part.round] = max(part.until, ends.get(part.round, 0))
    # What a call that is no longer made had asked for belongs to the turn before.
    for round in range(min(ends, default=0), max([part.round for part in thread.parts]) + 1) if ends else ():
        if round not in ends:
            ends[round] = ends[round - 1]
    # What the first prompt showed stays as long as the first turn does.
    return {-1: next(iter(ends.values()), len(thread.calls))} | ends


def _pruned(thread: Thread) -> list[Part]:
    """The images and results that were dropped from a turn that stayed."""
    calls = len(thread.calls)
    left = [part for part in thread.parts if part.until < calls and part.kind in ("image", "result")]
    ends = _turn_ends(thread) if left else {}
    return [part for part in left if not part.is_edit and part.first <= part.until < ends.get(part.round, 0)]


def _loses_text(thread: Thread, pruned: Sequence[Part]) -> bool:
    """A result that is only rewritten when its image goes, to say so, does not count as dropped itself."""
    left = {part.order: part.tokens for part in thread.parts if part.is_edit}
    return any(part.kind == "result" and part.tokens - left.get(part.order, 0) > FEW_WORDS_TOKENS for part in pruned)


def _restore(thread: Thread, own: Pruning) -> None:
    """Puts back what was pruned, with any caption that left with an image, and takes out what stood in for it."""
    ends, restored = _turn_ends(thread), _pruned(thread)
    left = {(part.round, part.until) for part in restored}
    captions = [
        part
        for part in _originals(thread, "user")
        if (part.round, part.until) in left and part.tokens <= FEW_WORDS_TOKENS
    ]
    for part in restored + captions:
        part.until = ends[part.round]
    rounds = {round for round, _ in left}
    thread.parts = [
        part for part in thread.parts if not (part.is_edit and part.round in rounds and part.kind in ("result", "user"))
    ]
    if own.kind == "image" and (own.keep or 0) > 1:
        thread.parts += _never_sent(thread, own.keep or 0)


def _never_sent(thread: Thread, keep: int) -> list[Part]:
    """Where one turn's last results fill the quota with an image each, those before them had lost theirs already."""
    images, found = _images_by_result(thread), []
    for results in _by_round(_originals(thread, "result")).values():
        if len(results) > keep and all(images[result.order] for result in results[-keep:]):
            for result in (each for each in results if not images[each.order]):
                image = copy(images[results[-1].order][0])
                image.order, image.identity = result.order + 0.5, None
                found.append(image)
    return found


def _by_round(parts: Sequence[Part]) -> dict[int, list[Part]]:
    found: dict[int, list[Part]] = defaultdict(list)
    for part in parts:
        found[part.round].append(part)
    return found


def _images_by_result(thread: Thread) -> dict[float, list[Part]]:
    """By the result's `order`. Images that follow a turn's results, in a message of their own, go to the last ones."""
    found: dict[float, list[Part]] = defaultdict(list)
    results = _by_round(_originals(thread, "result"))
    for round, images in _by_round(_originals(thread, "image")).items():
        for place, image in enumerate(images, -len(images)):
            if earlier := [result.order for result in results[round] if result.order < image.order]:
                found[earlier[max(place, -len(earlier)) if image.blocks else -1]].append(image)
    return found


def _clear_results(thread: Thread, due: Sequence[tuple[Part, int]]) -> None:
    """From its call on, a note stands in for each result, in any version, and for its images."""
    contents = _images_by_result(thread)
    for part in thread.parts:
        if part.kind == "result":
            contents[part.order].append(part)
    for result, call in due:
        until = max(part.until for part in contents[result.order])
        if call < until:
            note = copy(result)
            note.tokens, note.first, note.until, note.is_edit = min(result.tokens, _NOTE_TOKENS), call, until, True
            note.identity = result.identity and f"note for {result.identity}"
            thread.parts.append(note)
            for part in contents[result.order]:
                part.until = min(part.until, call)
