"""The monitor's own process. It reads a setup and then requests, a line each, and answers each with a report."""

import os
import sys
from typing import IO, Protocol

import msgspec

from costmodel._disturbance.events import Blind, MonitorReport, Request, Setup, unmeasured


class Watcher(Protocol):
    def check(self) -> MonitorReport:
        """Says what it can measure."""

    def watch_until(self, requests: IO[bytes]) -> None:
        """Returns when there is a request to read, or at once if it watches from a thread."""

    def prepare(self) -> None: ...

    def begin(self) -> None: ...

    def finish(self) -> MonitorReport: ...


def _watcher(setup: Setup) -> Watcher:
    if sys.platform == "darwin":
        from costmodel._disturbance import macos, polling

        return polling.PollingWatcher(macos.Sampler().sample, "macOS", setup.overlay)
    elif sys.platform == "win32":  # noqa: RET505 (a type checker skips another platform's branch only in this form)
        from costmodel._disturbance import polling, windows

        return polling.PollingWatcher(windows.sample, "Windows", setup.overlay)
    else:
        if os.environ.get("WAYLAND_DISPLAY"):
            raise Blind("this is a Wayland desktop, which lets no program watch the others")
        if not os.environ.get("DISPLAY"):
            raise Blind("there is no desktop to watch (DISPLAY is not set)")
        from costmodel._disturbance.x11 import X11Watcher

        return X11Watcher(setup)


def serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    def answer(report: MonitorReport) -> None:
        answers.write(msgspec.json.encode(report) + b"\n")
        answers.flush()

    try:
        watcher = _watcher(msgspec.json.decode(requests.readline(), type=Setup))
        answer(watcher.check())
    except Exception as error:
        cause = str(error) if isinstance(error, Blind) else f"the monitor cannot start ({type(error).__name__})"
        answer(MonitorReport(warnings=[unmeasured(cause)]))
        return
    while True:
        watcher.watch_until(requests)
        if not (line := requests.readline()):
            return
        request: Request = msgspec.json.decode(line)
        answer(getattr(watcher, request)() or MonitorReport())


if __name__ == "__main__":
    # python-xlib prints its warnings, which must not pass for answers.
    channel, sys.stdout = sys.stdout.buffer, sys.stderr
    serve(sys.stdin.buffer, channel)
