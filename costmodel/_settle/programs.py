"""The programs on a desktop, and what Linux tells of each: its use of the processor, and the timer that it sleeps on.

Each function here gives nothing where there is no /proc, the process has gone, or it may not be read.
"""

import os
import struct
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

_FUTEX_WAIT_BITSET, _FUTEX_REALTIME, _TIMER_ABSOLUTE = 9, 256, 1


class _Sleep(NamedTuple):
    """Where a system call has its timeout."""

    name: str
    argument: int
    fraction_s: float | None = None
    """The unit of the second field of the structure that the argument points to. None if it is milliseconds itself."""


_POLL, _EPOLL, _SELECT = _Sleep("poll", 2), _Sleep("epoll_wait", 3), _Sleep("select", 4, 1e-6)
_PPOLL, _PSELECT = _Sleep("ppoll", 2, 1e-9), _Sleep("pselect6", 4, 1e-9)
_FUTEX, _NANOSLEEP = _Sleep("futex", 3, 1e-9), _Sleep("clock_nanosleep", 2, 1e-9)
# By their numbers in the kernel's syscall_64.tbl and asm-generic/unistd.h.
_SLEEPS = {
    "x86_64": {
        7: _POLL,
        23: _SELECT,
        202: _FUTEX,
        230: _NANOSLEEP,
        232: _EPOLL,
        270: _PSELECT,
        271: _PPOLL,
        281: _EPOLL,
    },
    "aarch64": {22: _EPOLL, 72: _PSELECT, 73: _PPOLL, 98: _FUTEX, 115: _NANOSLEEP},
}


def _read(path: str, size: int = 1024, offset: int = 0) -> bytes:
    try:
        descriptor = os.open(f"/proc/{path}", os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.pread(descriptor, size, offset)
    except (OSError, OverflowError):
        return b""
    finally:
        os.close(descriptor)


def _numbered(folder: str) -> set[int]:
    with suppress(OSError):
        return {int(name) for name in os.listdir(folder) if name.isdigit()}  # noqa: PTH208 (a poll must be cheap)
    return set()


def all_pids() -> set[int]:
    return _numbered("/proc")


def last_pid() -> bytes:
    """It changes whenever a process or a thread starts, and is far cheaper to read than their list."""
    return _read("loadavg").rpartition(b" ")[2]


def _status(path: str) -> list[bytes]:
    return _read(f"{path}/stat").rpartition(b")")[2].split()[:2]


def parent_of(pid: int) -> int:
    return int(status[1]) if (status := _status(str(pid))) else 0


def name_of(pid: int) -> str:
    return _read(f"{pid}/comm").decode(errors="replace").strip() or "a program"


def display_of(pid: int) -> str | None:
    """None if its environment cannot be read, as for a moment while it starts."""
    environment = _read(f"{pid}/environ", 1 << 17)
    value = (b"\0" + environment).partition(b"\0DISPLAY=")[2].partition(b"\0")[0]
    return value.decode(errors="replace").partition(".")[0] if environment else None


def used_s(pid: int) -> float | None:
    """Processor time, over all its threads. The clock's id is the one that clock_getcpuclockid(3) would give."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        return None


def is_runnable(pid: int) -> bool:
    """Whether a thread is running, or waits for a core or a disk. On a busy machine that takes no processor time."""
    return any(_status(f"{pid}/task/{thread}")[:1] in ([b"R"], [b"D"]) for thread in _numbered(f"/proc/{pid}/task"))


def timer_s(pid: int) -> float | None:
    """The timeout of the call in which its main thread sleeps. Only one who may trace the process can read this."""
    words = _read(f"{pid}/syscall").split()
    if len(words) < 7 or not (sleep := _SLEEPS.get(os.uname().machine, {}).get(int(words[0]))):
        return None
    arguments = [int(word, 16) for word in words[1:7]]
    given = arguments[sleep.argument]
    if sleep.fraction_s is None:
        return None if given & 1 << 31 else (given & 0xFFFFFFFF) / 1000
    if not given or len(fields := _read(f"{pid}/mem", 16, given)) != 16:
        return None
    whole, fraction = struct.unpack("qq", fields)
    seconds: float = whole + fraction * sleep.fraction_s
    if sleep is _FUTEX and arguments[1] & 127 == _FUTEX_WAIT_BITSET:
        return seconds - (time.time() if arguments[1] & _FUTEX_REALTIME else time.monotonic())
    if sleep is _NANOSLEEP and arguments[1] & _TIMER_ABSOLUTE:
        return seconds - (time.monotonic() if arguments[0] else time.time())
    return seconds


class Programs:
    """The X server's clients, what they start, and what the action starts. It never counts this process."""

    _WORKING = 0.2
    """The share of a core above which a program is at work. Drawing a spinner takes less."""

    def __init__(self, display: str) -> None:
        self._display = display.partition(".")[0]
        self._parents: dict[int, int] = {}
        self._last_pid = b""
        self._unread: list[int] = []
        self._used_s: dict[int, float] = {}
        """For each that is watched, at the last count."""
        self._counted_s = time.perf_counter()
        self._before_s: dict[int, float] = {}
        self.usual: dict[int, float] = {}
        """The share of a core that each was using before the action."""
        self.started: set[int] = set()
        """Since the action began."""

    def _new_pids(self) -> list[int]:
        if (last := last_pid()) == self._last_pid:
            return []
        self._last_pid, pids = last, all_pids()
        new = sorted(pids - self._parents.keys())
        self._parents = {pid: self._parents[pid] if pid in self._parents else parent_of(pid) for pid in pids}
        return new

    def watch(self, clients: Iterable[int]) -> None:
        """Those and their descendants, from now on."""
        self._new_pids()
        found = set(clients)
        while more := {pid for pid, parent in self._parents.items() if parent in found} - found - {os.getpid()}:
            found |= more
        self._used_s = {
            pid: used
            for pid in found
            if (used := self._used_s[pid] if pid in self._used_s else used_s(pid)) is not None
        }

    def shares(self) -> dict[int, float]:
        """The share of a core that each has used since the last call, for those that used any."""
        before_s, self._counted_s = self._counted_s, time.perf_counter()
        shares = {}
        for pid, before in list(self._used_s.items()):
            if (used := used_s(pid)) is None:
                del self._used_s[pid]
            elif used != before:
                self._used_s[pid], shares[pid] = used, (used - before) / (self._counted_s - before_s)
        return shares

    def begin(self, usual: dict[int, float]) -> None:
        self.usual, self.started, self._before_s, self._unread = usual, set(), dict(self._used_s), []

    def is_busy_anyway(self, pid: int) -> bool:
        return self.usual.get(pid, 0) > self._WORKING

    def _adopt(self) -> None:
        """A busy program's siblings are left out, as they would be the next steps of a build."""
        new, self._unread = [*self._unread, *self._new_pids()], []
        if not new:
            return
        busy = [pid for pid in self.usual if self.is_busy_anyway(pid)]
        unrelated = {*busy, *(self._parents.get(pid) for pid in busy)} - {os.getpid()}
        for pid in new:
            parent = self._parents.get(pid, 0)
            is_child = parent not in unrelated and (parent in self._used_s or parent == os.getpid())
            # A launcher lets go of what it starts, which is then known only by its display.
            display = display_of(pid) if not is_child and self._takes_orphans(parent) else ""
            if is_child or display == self._display:
                self._used_s[pid] = 0.0
                self.started.add(pid)
            elif display is None:
                self._unread.append(pid)

    def _takes_orphans(self, pid: int) -> bool:
        """Init does, and so may a service manager or any other process that this one descends from."""
        ancestor = self._parents.get(os.getppid(), 0)
        while ancestor not in (0, pid):
            ancestor = self._parents.get(ancestor, 0)
        return pid == 1 or (pid > 0 and (ancestor == pid or name_of(pid) == "systemd"))

    def working(self) -> list[int]:
        """Those that have worked since the last call, and more than they did before the action."""
        self._adopt()
        shares = self.shares()
        self.started &= self._used_s.keys()
        return [
            pid
            for pid, share in shares.items()
            if share > self._WORKING + 2 * self.usual.get(pid, 0) and not self.is_busy_anyway(pid)
        ]

    def woken(self) -> list[int]:
        """Those that have run at all since the action began, but for any that were busy anyway."""
        ran = (pid for pid, used in self._used_s.items() if used != self._before_s.get(pid))
        return [pid for pid in ran if not self.is_busy_anyway(pid)]
