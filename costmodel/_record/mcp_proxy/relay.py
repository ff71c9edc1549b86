"""Moving lines between the agent and the driver, on threads that do nothing else."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, NamedTuple

BUFFER_BYTES = 1 << 20
_LAG_S = 0.002


class RelayedLine(NamedTuple):
    from_agent: bool
    data: bytes
    """Empty when that side has closed."""
    at_s: float
    passed: bool
    """Whether it has gone on to the other side already."""


def in_background(work: Callable[[], object]) -> None:
    """A daemon, because a thread that is blocked on a pipe cannot be told to stop."""
    threading.Thread(target=work, name="costmodel-record", daemon=True).start()


class Outlet:
    """An unbuffered pipe that takes whole lines from several threads. Once it breaks, lines are dropped."""

    def __init__(self, file: IO[bytes], on_broken: Callable[[], None] = lambda: None) -> None:
        self._file, self._on_broken = file, on_broken
        self._lock = threading.Lock()
        self._posted: SimpleQueue[bytes] = SimpleQueue()
        self._posts = self._posts_done = 0
        in_background(self._write_posted)

    @property
    def busy(self) -> bool:
        return self._posts_done < self._posts or self._lock.locked()

    def write(self, line: bytes) -> None:
        with self._lock:
            left = memoryview(line)
            try:
                while left:
                    left = left[self._file.write(left) :]
            except (OSError, ValueError):
                self._on_broken()

    def post(self, line: bytes) -> None:
        """Writes without blocking the event loop."""
        self._posts += 1
        self._posted.put(line)

    def close(self) -> None:
        """After whatever has been posted."""
        self._posted.put(b"")

    def _write_posted(self) -> None:
        while line := self._posted.get():
            self.write(line)
            self._posts_done += 1
        with self._lock, suppress(OSError):
            self._file.close()


class Relay:
    """Hands every line to `on_line` on the event loop, in the order that they were read.

    A line is forwarded first, unless `keeps` says that the loop must decide about it. If it `only_listens`, the
    loop hears of lines a little later, so that recording a question does not hold up a quick answer.
    """

    def __init__(
        self, on_line: Callable[[RelayedLine], None], keeps: Callable[[bytes], bool], only_listens: bool
    ) -> None:
        self._on_line, self._keeps, self._only_listens = on_line, keeps, only_listens
        self._is_due = False
        self._loop = asyncio.get_running_loop()
        self._lines: deque[RelayedLine] = deque()

    def pump(self, source: IO[bytes], outlet: Outlet, from_agent: bool) -> None:
        def run() -> None:
            with suppress(OSError), source:
                for data in source:
                    line = RelayedLine(from_agent, data, time.perf_counter(), not self._keeps(data))
                    # Queued before the write, so that no answer can get ahead of its question. The loop is
                    # woken after it, so that recording does not compete with the write for the interpreter.
                    self._lines.append(line)
                    if line.passed:
                        outlet.write(data)
                    self._wake()
            self._lines.append(RelayedLine(from_agent, b"", time.perf_counter(), True))
            self.soon(self.catch_up)

        in_background(run)

    def _wake(self) -> None:
        if not self._only_listens:
            self.soon(self.catch_up)
        elif not self._is_due:
            self._is_due = True
            self.soon(lambda: self._loop.call_later(_LAG_S, self.catch_up))

    def soon(self, callback: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(callback)

    def catch_up(self) -> None:
        self._is_due = False
        for _ in range(len(self._lines)):
            self._on_line(self._lines.popleft())
