"""Watching a desktop by asking it afresh, where its events cannot be followed from outside."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from costmodel._disturbance.events import (
    OVERLAY,
    SHARED_DESKTOP,
    Disturbance,
    MonitorReport,
    Point,
    PointerPath,
    unmeasured,
)
from costmodel._trace.records import POINTER_COUNTS, WINDOW_COUNTS

_EVERY_S = 0.025


class DesktopState(NamedTuple):
    focus: object
    """None while nothing has it."""
    pointer: Point
    windows: dict[int, str]
    """The name of each that is on the screen, from the front to the back."""


def window_changes(before: DesktopState, after: DesktopState, overlay: str | None) -> Iterator[str]:
    exempt = {id for id, name in after.windows.items() if overlay and re.search(overlay, name)}
    for id in after.windows.keys() - before.windows.keys():
        yield OVERLAY if id in exempt else "popups"
    lasting = (before.windows.keys() & after.windows.keys()) - exempt
    if [id for id in before.windows if id in lasting] != [id for id in after.windows if id in lasting]:
        yield "windows_raised"


class PollingWatcher:
    def __init__(self, sample: Callable[[], DesktopState], system: str, overlay: str | None) -> None:
        self._sample, self._system, self._overlay = sample, system, overlay
        self._last = sample()
        self._focus, self._path = self._last.focus, PointerPath(self._last.pointer)
        self._disturbances: list[Disturbance] = []
        self._failed = False
        self._lock = threading.Lock()
        self._polling: threading.Thread | None = None

    def check(self) -> MonitorReport:
        caveat = (
            f"the monitor has never been run on {self._system} by its authors; there it looks every "
            f"{_EVERY_S * 1000:g} ms or so, and misses what is briefer"
        )
        return MonitorReport([*WINDOW_COUNTS, *POINTER_COUNTS], warnings=[caveat, SHARED_DESKTOP])

    def poll(self) -> None:
        with self._lock:
            try:
                now = self._sample()
            except Exception:
                self._failed = True
                return
            at_s, kinds = time.perf_counter(), list(window_changes(self._last, now, self._overlay))
            if now.focus not in (None, self._focus):
                self._focus = now.focus
                kinds.append("focus_switches")
            self._disturbances += [Disturbance(kind, at_s) for kind in kinds]
            self._path.add(now.pointer, at_s)
            self._last = now

    def watch_until(self, requests: IO[bytes]) -> None:
        def keep_polling() -> None:
            while True:
                time.sleep(_EVERY_S)
                self.poll()

        if not self._polling:
            self._polling = threading.Thread(target=keep_polling, daemon=True)
            self._polling.start()

    def prepare(self) -> None:
        """The desktop is the user's, so it is left as it is."""

    def begin(self) -> None:
        self.finish()

    def finish(self) -> MonitorReport:
        self.poll()
        with self._lock:
            disturbances, self._disturbances = self._disturbances + self._path.take(), []
            failed, self._failed = self._failed, False
        if failed:
            return MonitorReport(warnings=[unmeasured(f"{self._system} did not answer one of the monitor's queries")])
        return MonitorReport([*WINDOW_COUNTS, *POINTER_COUNTS], disturbances)
