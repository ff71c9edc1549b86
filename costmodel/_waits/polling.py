"""The timetable that every polling policy keeps, live and in numpy.

Polls are due every `every_s` from the start. One that is late goes at once, and none is due after the cap.
The poll that ends at or after the cap is the last.
"""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import numpy as np

from costmodel._inputs.arrays import Numbers
from costmodel._waits.clock import Clock
from costmodel._waits.reaction import TIE_S

_Reading = TypeVar("_Reading")


class Poller:
    """Keeps the timetable live, by a clock."""

    def __init__(self, clock: Clock, every_s: float, cap_s: float) -> None:
        self._clock, self._every_s, self._cap_s = clock, every_s, cap_s
        self._start_s = clock.now()
        self._polls = 0

    @property
    def elapsed_s(self) -> float:
        return self._clock.now() - self._start_s

    def past(self, seconds: float) -> bool:
        return self.elapsed_s >= seconds - TIE_S

    @property
    def capped(self) -> bool:
        return self.past(self._cap_s)

    async def poll(self, probe: Callable[[], Awaitable[_Reading]]) -> _Reading:
        await self._clock.sleep(min(self._polls * self._every_s, self._cap_s) - self.elapsed_s)
        self._polls += 1
        return await probe()


class Timetable:
    """When each of a `Poller`'s polls would look and end. Polls are numbered from 0."""

    def __init__(self, every_s: float, cap_s: float, probe_s: Numbers, between_s: Numbers = 0.0) -> None:
        """`between_s` is other work that follows each poll but the last."""
        self._cap_s, self._probe_s, self._work_s = cap_s, probe_s, probe_s + between_s
        self._period_s = np.maximum(every_s, self._work_s)
        self.last = self.first_ending_by(cap_s)

    def polls_in(self, seconds: Numbers) -> Numbers:
        return np.maximum(np.ceil((seconds - TIE_S) / self._period_s), 0)

    def first_ending_by(self, seconds: float) -> Numbers:
        return self.polls_in(seconds - self._probe_s)

    def _start_s(self, poll: Numbers) -> Numbers:
        due_s = poll * self._period_s
        return np.maximum(np.minimum(due_s, self._cap_s), due_s - self._period_s + self._work_s)

    def look_s(self, poll: Numbers) -> Numbers:
        return self._start_s(poll) + self._probe_s / 2

    def end_s(self, poll: Numbers) -> Numbers:
        return self._start_s(poll) + self._probe_s

    def first_to_see(self, at_s: Numbers) -> Numbers:
        """The poll that first sees something that happens then; infinity if even the last does not."""
        return np.where(at_s <= self.look_s(self.last) + TIE_S, self.polls_in(at_s - self._probe_s / 2), np.inf)
