"""Reading many large logs on several cores, and saying how far the reading has got."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import msgspec

from costmodel._logs.base import LogFile, Logged, Usages
from costmodel._models.usage import Usage
from costmodel._progress import tell
from costmodel._trace.records import Span

_Job = TypeVar("_Job")
_Done = TypeVar("_Done")
_WORTH_PROCESSES_BYTES = 30_000_000
_MOST_PROCESSES = 8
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


def _processes(size: int, jobs: int) -> int:
    """Only a fork starts quickly enough to pay, and it is safe only on Linux, in a program with one thread."""
    if sys.platform != "linux" or size < _WORTH_PROCESSES_BYTES or threading.active_count() > 1:
        return 1
    import multiprocessing

    return 1 if multiprocessing.current_process().daemon else min(len(os.sched_getaffinity(0)), jobs, _MOST_PROCESSES)


def _map(work: Callable[[_Job], _Done], jobs: Sequence[_Job], processes: int) -> Iterator[_Done]:
    if processes == 1:
        yield from map(work, jobs)
        return
    import multiprocessing
    import signal
    from concurrent.futures import ProcessPoolExecutor

    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), signal.signal, ignore_ctrl_c)
    try:
        results = pool.map(work, jobs, chunksize=max(1, len(jobs) // (16 * processes)))
        # The prices take a while to load, and this process has nothing else to do yet.
        import genai_prices.data  # noqa: F401

        yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def each_done(work: Callable[[_Job], _Done], jobs: Sequence[_Job], sizes: Sequence[int]) -> Iterator[_Done]:
    """The results in order. `sizes` has the bytes that each job reads."""
    processes = _processes(sum(sizes), len(jobs))
    return with_progress(_map(work, jobs, processes), sizes)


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
