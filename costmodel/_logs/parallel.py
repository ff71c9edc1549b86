"""Reading many large logs on several cores, and saying how far the reading has got."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple, TypeVar

import msgspec

from costmodel._logs.base import LogFile, Logged, Usages
from costmodel._models.usage import Usage
from costmodel._progress import on_each_core, tell
from costmodel._trace.records import Span

_Job = TypeVar("_Job")
_Done = TypeVar("_Done")
_WORTH_PROCESSES_BYTES = 30_000_000
_NEEDED_NEXT = ("genai_prices.data", "costmodel._scenario.inputs", "costmodel._trace.looks")
"""The prices, and what the figures and the advice stand on. They are slow to load, so they load as files are read."""
_SPANS = msgspec.msgpack.Decoder(list[Span])


class Packed(NamedTuple):
    """An episode on its way between processes. Pickle takes several times as long over the spans."""

    rest: Logged
    spans: bytes
    usages: dict[int, Usage]
    """By the position of the span."""

    @classmethod
    def of(cls, logged: Logged) -> "Packed":
        usages = logged.usages
        placed = {at: usages[id(span)] for at, span in enumerate(logged.spans) if id(span) in usages} if usages else {}
        return cls(replace(logged, spans=[], usages=Usages()), msgspec.msgpack.encode(logged.spans), placed)

    def unpack(self) -> Logged:
        spans = _SPANS.decode(self.spans)
        return replace(self.rest, spans=spans, usages=Usages({id(spans[at]): each for at, each in self.usages.items()}))


def each_done(work: Callable[[_Job], _Done], jobs: Sequence[_Job], sizes: Sequence[int]) -> Iterator[_Done]:
    """The results in order. `sizes` has the bytes that each job reads."""
    if sum(sizes) < _WORTH_PROCESSES_BYTES:
        return map(work, jobs)
    return with_progress(on_each_core(work, jobs, lambda: [*map(import_module, _NEEDED_NEXT)]), sizes)


def with_progress(results: Iterator[_Done], sizes: Sequence[int]) -> Iterator[_Done]:
    total, done = sum(sizes), 0
    for result, size in zip(results, sizes, strict=True):
        if total >= _WORTH_PROCESSES_BYTES:
            tell(f"Reading logs: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB")
        done += size
        yield result


def in_turn(files: Sequence[LogFile]) -> Iterator[LogFile]:
    """For a reader that takes one file after another."""
    return with_progress(iter(files), [file.path.stat().st_size for file in files])
