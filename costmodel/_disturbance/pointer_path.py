"""Turning the pointer's positions into moves."""

import math
import threading
import time

from costmodel._disturbance.sightings import Sighting

Point = tuple[float, float]
_PAUSE_S = 0.1


class PointerPath:
    """A move lasts until the pointer has rested for a tenth of a second. It may be fed from another thread."""

    def __init__(self, position: Point) -> None:
        self.position = position
        self._moves: list[Sighting] = []
        self._last_s = -math.inf
        self._lock = threading.Lock()

    def add(self, position: Point, stamp_s: float) -> None:
        """`stamp_s` is on any clock, so the source's own can be used, which a busy machine does not delay."""
        with self._lock:
            if position == self.position:
                return
            if not self._moves or abs(stamp_s - self._last_s) > _PAUSE_S:
                self._moves.append(Sighting("cursor_moves", time.perf_counter()))
            self._moves[-1].travel_px += math.dist(self.position, position)
            self.position, self._last_s = position, stamp_s

    def take(self) -> list[Sighting]:
        with self._lock:
            moves, self._moves = self._moves, []
        return moves
