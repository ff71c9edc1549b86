"""`fixed`: a blind sleep, as in OSWorld."""

from typing import ClassVar, Literal, Self

from costmodel._inputs.quantities import Seconds
from costmodel._waits.base import ELAPSED, Outcome, Policy, Screen, Waited
from costmodel._waits.clock import Clock
from costmodel._waits.reaction import ProbeTimes, Reaction


class Fixed(Policy):
    kind: Literal["fixed"] = "fixed"
    seconds: Seconds
    about: ClassVar = "Sleeps: fixed:SECONDS"
    presets: ClassVar = {"osworld": {"seconds": 2}}
    searched: ClassVar = ("seconds",)
    trades_time_for_cost: ClassVar = True

    @classmethod
    def usual(cls) -> Self:
        return cls(seconds=1)

    @property
    def blind_s(self) -> float:
        return self.seconds

    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
        await clock.sleep(self.seconds)
        return "elapsed"

    def predict(self, reaction: Reaction, probes: ProbeTimes) -> Waited:
        return Waited(self.seconds, ELAPSED)

    def _spelt(self, parameters: dict[str, float]) -> str:
        return f"fixed:{self.seconds:.10g}"

    def describe(self) -> str:
        return f"sleeps {self.seconds:g} s"
