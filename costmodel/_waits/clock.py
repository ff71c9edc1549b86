"""The clock that live code is given, so that tests can give it another."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Monotonic seconds."""

    async def sleep(self, seconds: float) -> None:
        """Returns at once if `seconds` is not positive."""


class RealClock:
    def __init__(self) -> None:
        from anyio import sleep  # a prediction never sleeps, and should not pay for this import

        self._sleep = sleep

    def now(self) -> float:
        return time.perf_counter()

    async def sleep(self, seconds: float) -> None:
        deadline = self.now() + seconds
        # Linux may wake a sleeper 0.1% late, so a long sleep is taken in two parts.
        if seconds > 0.5:
            await self._sleep(seconds * 0.99)
        await self._sleep(max(0.0, deadline - self.now()))
