"""Keeping track of every process that we start, and of all that those start, so that none is left behind.

Each carries a random mark in its environment, which its children inherit even if they detach. Run as a
program, this is the watchdog that ends them if costmodel itself is killed.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

MARK = "COSTMODEL_FAMILY_"
_GRACE_S = 1.0


class Family:
    """Processes that end together, with a scratch folder that goes when they do."""

    def __init__(self, env: Mapping[str, str], scratch: Path) -> None:
        self.mark = f"{MARK}{secrets.token_hex(8).upper()}"
        self.env = {**env, self.mark: "1"}
        self.scratch = scratch
        self._children: list[subprocess.Popen[bytes]] = []

    def start(self, command: Sequence[str], log: str, **options: Any) -> "subprocess.Popen[bytes]":
        """Its output goes to the scratch file `log`. In a session of its own, it does not get our Ctrl-C."""
        with (self.scratch / log).open("ab") as output:
            child = subprocess.Popen(
                command,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )
        self._children.append(child)
        return child

    def log_tail(self, log: str) -> str:
        """The end of a log, as a suffix for a message."""
        lines = (self.scratch / log).read_bytes()[-4000:].decode(errors="replace").strip().splitlines()[-8:]
        return "".join(["\nThe end of its output:", *(f"\n  {line[:300]}" for line in lines)]) if lines else ""

    def child(self) -> "Family":
        """A family within this one, with an environment and a scratch folder of its own."""
        child = Family(self.env, Path(tempfile.mkdtemp(dir=self.scratch)))
        child._children = self._children
        return child

    @contextmanager
    def branch(self) -> Iterator["Family"]:
        """A family within this one, which ends sooner."""
        branch = Family(self.env, Path(tempfile.mkdtemp(dir=self.scratch)))
        try:
            yield branch
        finally:
            branch.end()

    def end(self) -> None:
        end_marked(self.mark, {child.pid for child in self._children if child.poll() is None})
        for child in self._children:
            child.kill()
            child.wait()


def _running(processes: Sequence[psutil.Process]) -> list[psutil.Process]:
    alive = []
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def end_marked(mark: str, started: Container[int] = ()) -> None:
    """`started` are known without the mark, as macOS can hide the environment of a system program."""
    marked = set()
    for process in map(_process, psutil.pids()):
        with suppress(psutil.Error, OSError):
            if process and (process.pid in started or mark in process.environ()):
                # Chromium's helpers write over their environment, so they are found by descent.
                marked |= {process, *process.children(recursive=True)}
    left = list(marked)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in left:
            with suppress(psutil.Error):
                stop(process)
        deadline = time.monotonic() + _GRACE_S
        while (left := _running(left)) and time.monotonic() < deadline:
            time.sleep(0.01)


def _process(pid: int) -> psutil.Process | None:
    try:
        return psutil.Process(pid)
    except psutil.Error:
        return None


@contextmanager
def family() -> Iterator[Family]:
    # On macOS the temporary folder is behind a link, which a driver that checks its paths would resolve.
    root = Family(os.environ, Path(tempfile.mkdtemp(prefix="costmodel-")).resolve())
    watchdog = subprocess.Popen(
        [sys.executable, "-P", __file__, root.mark, root.scratch],
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield root
    finally:
        root.end()
        watchdog.kill()
        watchdog.communicate()
        shutil.rmtree(root.scratch, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    end_marked(sys.argv[1])
    shutil.rmtree(sys.argv[2], ignore_errors=True)
