"""`stable-frames`: sleep, then compare screenshots, as phoneshell does. The defaults are its values."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from costmodel._inputs.arrays import Numbers
from costmodel._inputs.limits import FRAMES
from costmodel._inputs.quantities import Interval, Seconds, Share
from costmodel._waits.base import Outcome, Policy, Screen, Waited, ready_or_capped
from costmodel._waits.clock import Clock
from costmodel._waits.polling import Poller, Timetable
from costmodel._waits.reaction import ProbeTimes, Reaction
from costmodel._waits.signals.pixels import Pixels, changed_share


class StableFrames(Policy):
    """Waits for two screenshots that match.

    It does not wait for a change to begin, so two frames of the old screen end it.
    """

    kind: Literal["stable-frames"] = "stable-frames"
    sleep_s: Seconds = 0.6
    every_s: Interval = 0.3
    threshold: Share = 0.012
    cap_s: Seconds = 3.5
    """Counted from the end of the sleep."""
    about: ClassVar = "Sleeps, then compares screenshots"
    presets: ClassVar = {"phoneshell": {}}
    watches: ClassVar = Pixels
    searched: ClassVar = ("sleep_s", "every_s", "cap_s")

    @model_validator(mode="after")
    def _ends(self) -> Self:
        """Predicting it takes a pass for each frame."""
        FRAMES.check(self.cap_s / self.every_s, "cap_s over every_s")
        return self

    def adjusted(self, **times: float) -> Self:
        """The same wait with other times, and a cap to fit them.

        With a lower cap it would be a fixed sleep under another name.
        """
        new = dict(self) | times
        return super().adjusted(**times | {"cap_s": max(new["cap_s"], 2 * new["every_s"])})

    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
        await clock.sleep(self.sleep_s)
        poller = Poller(clock, self.every_s, self.cap_s)
        frame = await poller.poll(screen.signal(Pixels).read)
        while not poller.capped:
            before, frame = frame, await poller.poll(screen.signal(Pixels).read)
            if changed_share(before, frame) <= self.threshold:
                return "ready"
        return "timed_out"

    def predict(self, reaction: Reaction, probes: ProbeTimes) -> Waited:
        polls = Timetable(self.every_s, self.cap_s, probes.frame_s)
        reaction = reaction.later_by(self.sleep_s)
        stable: Numbers = np.inf
        for poll in range(1, int(np.max(polls.last)) + 1):
            same = reaction.repainted(polls.look_s(poll - 1), polls.look_s(poll)) <= self.threshold
            stable = np.minimum(stable, np.where(same, poll, np.inf))
            if np.all(stable <= poll):
                break
        duration_s, outcome = ready_or_capped(polls, stable)
        return Waited(self.sleep_s + duration_s, outcome)

    def describe(self) -> str:
        return (
            f"sleeps {self.sleep_s:g} s, then waits up to {self.cap_s:g} s "
            f"for two screenshots {self.every_s:g} s apart to match"
        )
