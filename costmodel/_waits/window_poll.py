"""`window-poll`: poll for a new window, as cua-driver does on macOS. The defaults are its values."""

from typing import ClassVar, Literal

from costmodel._inputs.arrays import Numbers
from costmodel._inputs.quantities import Interval, Seconds
from costmodel._waits.base import Outcome, Policy, Screen, Waited, ready_or_capped
from costmodel._waits.clock import Clock
from costmodel._waits.polling import Poller, Timetable
from costmodel._waits.reaction import ProbeTimes, Reaction
from costmodel._waits.signals.windows import Windows


class WindowPoll(Policy):
    kind: Literal["window-poll"] = "window-poll"
    every_s: Interval = 0.05
    cap_s: Seconds = 1.0
    about: ClassVar = "Polls for a new window"
    presets: ClassVar = {"cua": {}}
    has_baseline: ClassVar = True
    watches: ClassVar = Windows
    searched: ClassVar = ("cap_s",)

    async def baseline(self, screen: Screen) -> frozenset[str]:
        return await screen.signal(Windows).read()

    def baseline_s(self, probes: ProbeTimes) -> Numbers:
        return probes.windows_s

    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
        assert isinstance(baseline, frozenset)
        poller = Poller(clock, self.every_s, self.cap_s)
        while True:
            if await poller.poll(screen.signal(Windows).read) - baseline:
                return "ready"
            if poller.capped:
                return "timed_out"

    def predict(self, reaction: Reaction, probes: ProbeTimes) -> Waited:
        polls = Timetable(self.every_s, self.cap_s, probes.windows_s)
        return ready_or_capped(polls, polls.first_to_see(reaction.window_s))

    def describe(self) -> str:
        return f"polls for a new window every {self.every_s:g} s; {self.cap_s:g} s at most"
