"""What the monitor sees, and what it says to the process that started it."""

import math
import threading
import time
from typing import Literal

from msgspec import Struct

# What the monitor sees, and what it says to the process that started it.

OVERLAY = "overlay"
"""The kind of a disturbance of the driver's own overlay, which is noted and not counted."""
SHARED_DESKTOP = (
    "on your own desktop the monitor has no self-check, and counts what you and your other programs do as well as "
    "what the driver does"
)


class Disturbance(Struct):
    kind: str
    """The count that it adds one to."""
    at_s: float
    """By `perf_counter`, which every process on a machine shares."""
    travel_px: float = 0


class Setup(Struct):
    private: bool
    """The desktop is ours, so the monitor may put windows on it and move its pointer."""
    typing: bool
    overlay: str | None
    """A pattern for the names of the driver's own windows."""


Request = Literal["prepare", "begin", "finish"]


class MonitorReport(Struct):
    """The answer to the setup, and to each request."""

    measured: list[str] = []
    """The counts that the disturbances can be trusted for."""
    disturbances: list[Disturbance] = []
    warnings: list[str] = []


def unmeasured(cause: str) -> str:
    return f"{cause}, so disturbance is unmeasured"


class Blind(Exception):
    """There is no desktop that can be watched. The message says why."""


# Turning the pointer's positions into moves.

Point = tuple[float, float]
_PAUSE_S = 0.1


class PointerPath:
    """A move lasts until the pointer has rested for a tenth of a second. It may be fed from another thread."""

    def __init__(self, position: Point) -> None:
        self.position = position
        self._moves: list[Disturbance] = []
        self._last_s = -math.inf
        self._lock = threading.Lock()

    def add(self, position: Point, stamp_s: float) -> None:
        """`stamp_s` is on any clock, so the source's own can be used, which a busy machine does not delay."""
        with self._lock:
            if position == self.position:
                return
            if not self._moves or abs(stamp_s - self._last_s) > _PAUSE_S:
                self._moves.append(Disturbance("cursor_moves", time.perf_counter()))
            self._moves[-1].travel_px += math.dist(self.position, position)
            self.position, self._last_s = position, stamp_s

    def take(self) -> list[Disturbance]:
        with self._lock:
            moves, self._moves = self._moves, []
        return moves
