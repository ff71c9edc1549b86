"""`none`: look at once, as FastCUA does."""

from typing import ClassVar, Literal

from costmodel._waits.base import ELAPSED, Outcome, Policy, Screen, Waited
from costmodel._waits.clock import Clock
from costmodel._waits.reaction import ProbeTimes, Reaction


class NoWait(Policy):
    kind: Literal["none"] = "none"
    about: ClassVar = "Looks at once"
    waits: ClassVar = False

    @property
    def blind_s(self) -> float:
        return 0.0

    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
        return "elapsed"

    def predict(self, reaction: Reaction, probes: ProbeTimes) -> Waited:
        return Waited(0.0, ELAPSED)

    def describe(self) -> str:
        return "looks at once"
