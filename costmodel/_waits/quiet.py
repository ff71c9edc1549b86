"""`quiet`: wait for a change, then for quiet, as arc-driver does. The defaults are its values."""

from typing import ClassVar, Literal, Self

import numpy as np

from costmodel._inputs.arrays import Numbers
from costmodel._inputs.quantities import Interval, Seconds
from costmodel._waits.base import NO_REACTION, READY, TIMED_OUT, Outcome, Policy, Screen, Waited
from costmodel._waits.clock import Clock
from costmodel._waits.polling import Poller, Timetable
from costmodel._waits.reaction import TIE_S, ProbeTimes, Reaction
from costmodel._waits.signals.changes import Changes


class Quiet(Policy):
    kind: Literal["quiet"] = "quiet"
    quiet_s: Seconds = 0.15
    reaction_s: Seconds = 0.6
    """Gives up if nothing has changed by then."""
    cap_s: Seconds = 2.0
    every_s: Interval = 0.02
    about: ClassVar = "Waits for a change, then for quiet"
    presets: ClassVar = {"arc": {}}
    has_baseline: ClassVar = True
    watches: ClassVar = Changes
    searched: ClassVar = ("reaction_s", "quiet_s", "cap_s")
    trades_time_for_cost: ClassVar = True

    def adjusted(self, **times: float) -> Self:
        """The same wait with other times, and a cap to fit them.

        With a lower cap it would be a fixed sleep under another name.
        """
        new = super().adjusted(**times)
        return new.model_copy(update={"cap_s": max(new.cap_s, round(new.reaction_s + new.quiet_s, 3))})

    async def baseline(self, screen: Screen) -> object:
        return await screen.signal(Changes).read()

    def baseline_s(self, probes: ProbeTimes) -> Numbers:
        return probes.change_s

    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
        poller = Poller(clock, self.every_s, self.cap_s)
        seen, changed_s = baseline, None
        while True:
            fingerprint = await poller.poll(screen.signal(Changes).read)
            if fingerprint != seen:
                seen, changed_s = fingerprint, poller.elapsed_s
            if changed_s is not None and poller.past(changed_s + self.quiet_s):
                return "ready"
            if changed_s is None and (poller.past(self.reaction_s) or poller.capped):
                return "no_reaction"
            if poller.capped:
                return "timed_out"

    def predict(self, reaction: Reaction, probes: ProbeTimes) -> Waited:
        """Finds the poll that sees the first change, then moves on to each change that comes before quiet is over."""
        polls = Timetable(self.every_s, self.cap_s, probes.change_s)
        gives_up = np.minimum(polls.first_ending_by(self.reaction_s), polls.last)
        quiet_polls = polls.polls_in(self.quiet_s)
        changed = polls.first_to_see(reaction.next_change_s(-1e12))
        reacted = changed <= gives_up
        changed = np.where(reacted, changed, polls.last)
        while True:
            following = polls.first_to_see(reaction.next_change_s(polls.look_s(changed)))
            restarts = following <= changed + quiet_polls
            if not np.any(restarts):
                break
            changed = np.where(restarts, np.maximum(following, changed + 1), changed)
        end_s = polls.end_s(np.where(reacted, np.minimum(changed + quiet_polls, polls.last), gives_up))
        settled = end_s - polls.end_s(changed) >= self.quiet_s - TIE_S
        return Waited(end_s, np.where(reacted, np.where(settled, READY, TIMED_OUT), NO_REACTION))

    def describe(self) -> str:
        return (
            f"waits up to {self.reaction_s:g} s for a change, then for {self.quiet_s:g} s of quiet; "
            f"{self.cap_s:g} s at most"
        )
