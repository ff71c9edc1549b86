"""Changes to what stays in the context: pruning old screenshots and results, and compaction."""

from collections.abc import Sequence
from copy import copy
from statistics import median
from typing import ClassVar

from costmodel._inputs.quantities import NATURAL, TOKENS, WHOLE
from costmodel._models.cache import Part, Prompts
from costmodel._show.words import counted, some
from costmodel._whatif.base import Change, DoesNotApply
from costmodel._whatif.pruning import Pruning, own_pruning, prune
from costmodel._whatif.run import Measured, Run, Thread
from costmodel._whatif.sizes import NoScreenshots

_SUMMARY_TOKENS = 1000
_DOES_AS_WELL = "The agent does as well without them, and takes no more calls."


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
        pruning = (own or Pruning("image", None)).spaced(self._calls)
        if own:
            prune(run, pruning, own)
        return f"Older parts are dropped {pruning.when}, and the agent does as well with them until then."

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
        pruning = same._replace(keep=self.keep) if same else Pruning(self.kind, self.keep)
        pruning = pruning.spaced(run.prune_every) if run.prune_every else pruning
        prune(run, pruning, own)
        does_as_well = f"The agent does as well with the older {self.noun}s in its context."
        if self.keep is None:
            return does_as_well
        does_as_well = does_as_well if same and self.keep > (same.keep or 0) else _DOES_AS_WELL
        return f"Older {self.noun}s are dropped {pruning.when}, and the cache is lost from there on. {does_as_well}"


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
        if self.keep and any(part.kind == "image" and part.first for part in run.parts):
            return f"{assumption} A result's screenshot goes with it, even one that is sent in a message of its own."
        return assumption


def compactions(thread: Thread) -> list[int]:
    """The calls whose prompt has a new text in place of all the turns so far."""
    outputs = [part for part in thread.parts if part.kind == "output"]
    ends = {part.until for part in outputs if part.until - part.first > 1} - {len(thread.calls)}
    return [
        place
        for place in sorted(ends)
        if not any(part.first < place < part.until for part in outputs) and _summary(thread, place)
    ]


def _summary(thread: Thread, place: int) -> list[Part]:
    return [part for part in thread.parts if part.kind == "user" and part.first == place]


def _undo_compactions(run: Run, thread: Thread) -> None:
    """The history stays, and neither the summary nor the call that wrote it is there."""
    asks_for_tools = set(run.measured.rounds.owner.tolist())
    for place in reversed(compactions(thread)):
        writer, summary = thread.calls[place - 1], {id(part) for part in _summary(thread, place)}
        # A log does not show the call that writes the summary.
        written = {writer.round} - asks_for_tools if thread.is_recorded else set()
        if written:
            summary |= {id(part) for part in _summary(thread, place - 1)}
        for part in thread.parts:
            if part.until == place and part.kind not in ("tools", "system"):
                part.until = len(thread.calls)
        thread.drop_calls(written, lambda part: id(part) in summary)  # noqa: B023


class CompactAt(Change):
    """When a prompt passes the limit, one more call reads it and writes a summary, which replaces the history.

    The limit takes the place of the agent's own, if the run shows it compacting.
    """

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
        summaries = [
            sum(part.tokens for part in _summary(thread, place))
            for thread in run.threads
            for place in compactions(thread)
        ]
        summary = median(summaries) if summaries else _SUMMARY_TOKENS
        first = max(sum(part.tokens for part in each.parts if part.first == 0) for each in run.threads)
        if first + summary >= self._limit:
            raise DoesNotApply(f"the first prompt and a summary take {first + summary:,.0f} tokens by themselves")
        for thread in run.threads:
            _undo_compactions(run, thread)
        count = sum(self._compact(thread, summary) for thread in run.threads)
        if not count and not summaries:
            raise DoesNotApply("no prompt is that long")
        if not count:
            return "No prompt gets that long, so nothing is compacted. The agent does as well with its whole history."
        return (
            "Before a prompt would pass that size, one more call replaces the history with a summary of "
            f"{summary:,.0f} tokens ({some(run.each_episode(count), 'time')} an episode). The agent does as well with "
            "that, and does not read things again."
        )

    def _compact(self, thread: Thread, summary: float) -> int:
        count, start = 0, 1
        while True:
            prompts = Prompts(thread.parts, len(thread.calls))
            over = (place for place, _ in enumerate(prompts) if place >= start and prompts.ends[-1] > self._limit)
            if (place := next(over, None)) is None:
                return count
            history = [
                part
                for part in prompts.parts
                if part.round >= 0 or part.kind == "image" or (part.first and not part.is_edit)
            ]
            if not history:
                return count
            summarising = copy(thread.calls[place])
            summarising.output, summarising.gap_s = summary, 0
            thread.add_call(place, summarising)
            orders = {part.order for part in history}
            for part in thread.parts:
                if part.order in orders:
                    part.until = min(part.until, place + 1)
            thread.parts.append(Part("user", summary, history[0].order, place + 1, len(thread.calls)))
            count, start = count + 1, place + 2
