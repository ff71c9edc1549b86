"""Long work: telling whoever listens how far it has come, and spreading its jobs over several cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from costmodel._inputs.secrets import hide

# Telling whoever listens how far long work has come.

Listener = Callable[[str, bool], None]
"""Takes a line of text, and whether that line should outlast the next."""
_Item = TypeVar("_Item")
_LISTENER: ContextVar[Listener | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    """With None, whoever listens already goes on listening."""
    earlier = _LISTENER.set(listener or _LISTENER.get())
    try:
        yield
    finally:
        _LISTENER.reset(earlier)


def tell(text: str, lasting: bool = False) -> None:
    if listener := _LISTENER.get():
        listener(hide(text), lasting)


def counting(items: Collection[_Item], what: str) -> Iterator[_Item]:
    """Yields the items, and tells of each as in `Simulating point 3 of 40`, unless there is only one."""
    for number, item in enumerate(items, 1):
        if len(items) > 1:
            tell(f"{what} {number:,} of {len(items):,}")
        yield item


# Doing independent jobs on several cores.

_Job = TypeVar("_Job")
_Done = TypeVar("_Done")
_MOST_PROCESSES = 8
_inherited: list[Any] = []
"""In a worker, the work and the jobs. They come through the fork, so they need not be pickled."""


def _processes(jobs: int) -> int:
    """Only a fork starts quickly enough to pay, and it is safe only on Linux, in a program with one thread."""
    if sys.platform != "linux" or _inherited or threading.active_count() > 1:
        return 1
    import multiprocessing

    return 1 if multiprocessing.current_process().daemon else min(len(os.sched_getaffinity(0)), jobs, _MOST_PROCESSES)


def _start(*work_and_jobs: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _inherited[:] = work_and_jobs


def _do(position: int) -> Any:
    work, jobs = _inherited
    with reporting_to(lambda text, lasting: None):
        return work(jobs[position])


def on_each_core(
    work: Callable[[_Job], _Done], jobs: Sequence[_Job], meanwhile: Callable[[], object] = lambda: None
) -> Iterator[_Done]:
    """The results in order. `meanwhile` is called if other processes do the work, while this one has none."""
    processes = _processes(len(jobs))
    if processes <= 1:
        yield from map(work, jobs)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start, (work, jobs))
    try:
        results = pool.map(_do, range(len(jobs)), chunksize=max(1, len(jobs) // (16 * processes)))
        meanwhile()
        yield from results
    finally:
        pool.shutdown(cancel_futures=True)
