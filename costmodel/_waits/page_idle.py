"""What the waits on a script in the page share: they poll until it has been idle for long enough."""

from typing import ClassVar

import numpy as np

from costmodel._inputs.arrays import Numbers
from costmodel._inputs.quantities import Interval, Seconds
from costmodel._settle.waiting import Ending
from costmodel._waits.base import Outcome, Policy, Screen, Waited, ready_or_capped
from costmodel._waits.clock import Clock
from costmodel._waits.polling import Poller, Timetable
from costmodel._waits.reaction import TIE_S, ProbeTimes, Reaction
from costmodel._waits.signals.in_page import PageSignal


class PageIdle(Policy):
    quiet_s: Seconds
    cap_s: Seconds
    every_s: Interval
    has_baseline: ClassVar = True
    watches: ClassVar[type[PageSignal]]
    counts_earlier_quiet: ClassVar[bool] = False
    """Whether the quiet may have begun before the wait did."""

    async def baseline(self, screen: Screen) -> None:
        await screen.signal(self.watches).begin()

    def baseline_s(self, probes: ProbeTimes) -> Numbers:
        # A scenario that has no time for a script has no recording of one either.
        return np.where(probes.script_s, probes.script_s, self.fallback.baseline_s(probes) if self.fallback else 0.0)

    @property
    def _least_s(self) -> float:
        return 0.0 if self.counts_earlier_quiet else self.quiet_s

    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
        poller = Poller(clock, self.every_s, self.cap_s)
        while True:
            busy = await poller.poll(screen.signal(self.watches).read)
            if not busy.pending and busy.idle_s >= self.quiet_s - TIE_S and poller.past(self._least_s):
                return self._ended(screen, Ending.leaving(busy.left_running))
            if poller.capped:
                return self._ended(screen, Ending("timed_out", busy.pending))

    def _ended(self, screen: Screen, ending: Ending) -> Outcome:
        screen.unfinished = ending.pending
        if ending.outcome == "timed_out":
            kinds = ", ".join(sorted({each.partition(" ")[0][:20] for each in ending.pending})) or "quiet"
            screen.warn(f"{self.kind} reached its cap of {self.cap_s:g} s, and was still waiting for: {kinds}")
        return ending.outcome

    def predict(self, reaction: Reaction, probes: ProbeTimes) -> Waited:
        """Each busy spell that starts by the poll that would end the wait puts that poll off, to after its quiet."""
        if self.fallback and self.watches.name not in reaction.busy_s:
            return self.fallback.predict(reaction, probes)
        polls = Timetable(self.every_s, self.cap_s, probes.script_s)
        poll = np.where(self._least_s <= polls.end_s(polls.last) + TIE_S, polls.first_ending_by(self._least_s), np.inf)
        for start_s, end_s in reaction.busy_s.get(self.watches.name, ()):
            started = start_s <= polls.look_s(np.minimum(poll, polls.last)) + TIE_S
            poll = np.where(started, np.maximum(poll, polls.first_to_see(end_s + self.quiet_s)), poll)
        return ready_or_capped(polls, poll)
