"""The monitor, as a replay or a recording sees it. It watches from a process of its own, so it delays neither."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import msgspec

from costmodel._disturbance.sightings import MonitorReport, Request, Setup, unmeasured

_ANSWER_S = 30


class Monitor:
    """It never raises. Whatever goes wrong leaves the counts unmeasured, and says why."""

    def __init__(self, blind: str | None = None) -> None:
        """`blind` says why there is nothing to watch."""
        self._process: subprocess.Popen[bytes] | None = None
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.warnings = [unmeasured(blind)] if blind else []

    def start(self, setup: Setup, env: Mapping[str, str]) -> None:
        try:
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "costmodel._disturbance.watcher"],
                env={**env, "PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            self.warnings.append(unmeasured(f"the monitor cannot start ({error.strerror})"))
            return

        def read() -> None:
            assert process.stdout
            with process.stdout as lines:
                for line in lines:
                    self._answers.put(line)
            self._answers.put(b"")

        threading.Thread(target=read, daemon=True).start()
        report = self._ask(setup)
        self.warnings += report.warnings
        if not report.measured:
            self.close()

    def _ask(self, message: Setup | Request) -> MonitorReport:
        if not (self._process and self._process.stdin):
            return MonitorReport()
        try:
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")
            self._process.stdin.flush()
            return msgspec.json.decode(self._answers.get(timeout=_ANSWER_S), type=MonitorReport)
        except (OSError, queue.Empty, msgspec.DecodeError):
            self.close()
            self.warnings.append(unmeasured("the monitor stopped"))
            return MonitorReport()

    def prepare(self) -> None:
        """On the private desktop, puts the user's window in front of the app."""
        self._ask("prepare")

    def begin(self) -> None:
        self._ask("begin")

    def finish(self) -> MonitorReport:
        """What was seen since `begin`."""
        report = self._ask("finish")
        return MonitorReport(report.measured, report.sightings, [*self.warnings, *report.warnings])

    def close(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()


@contextmanager
def monitoring(setup: Setup, env: Mapping[str, str]) -> Iterator[Monitor]:
    """The watcher also ends by itself when its input closes, as it does if we are killed."""
    monitor = Monitor()
    try:
        monitor.start(setup, env)
        yield monitor
    finally:
        monitor.close()
