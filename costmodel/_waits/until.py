"""`until`: poll until the step's `expect` holds, noting every change on the way."""

from typing import ClassVar, Literal

import numpy as np

from costmodel._inputs.quantities import Interval, Seconds
from costmodel._waits.base import ELAPSED, READY, Outcome, Policy, Screen, Waited, ready_or_capped
from costmodel._waits.clock import Clock
from costmodel._waits.polling import Poller, Timetable
from costmodel._waits.reaction import ProbeTimes, Reaction


class Until(Policy):
    kind: Literal["until"] = "until"
    every_s: Interval = 0.02
    cap_s: Seconds = 10.0
    about: ClassVar = "Polls until the step's expect holds"
    needs_expect: ClassVar = True

    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
        poller = Poller(clock, self.every_s, self.cap_s)
        while True:
            holds = await poller.poll(screen.expected)
            if holds is None:
                return "elapsed"
            if holds:
                return "ready"
            if poller.capped:
                return "timed_out"
            await screen.survey()

    def predict(self, reaction: Reaction, probes: ProbeTimes) -> Waited:
        polls = Timetable(self.every_s, self.cap_s, probes.tree_s, probes.frame_s + probes.windows_s)
        duration_s, outcome = ready_or_capped(polls, polls.first_to_see(reaction.ready_s))
        seen_s = np.maximum(duration_s + probes.ready_tree_extra_s, reaction.readable_s)
        duration_s = np.where(outcome == READY, seen_s, duration_s)
        expects = reaction.ready_s > -np.inf
        return Waited(duration_s * expects, np.where(expects, outcome, ELAPSED))

    def describe(self) -> str:
        return f"polls until the step's expected state is there; {self.cap_s:g} s at most"
