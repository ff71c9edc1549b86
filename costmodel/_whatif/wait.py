"""Another wait after each action, in place of the sleep or the wait that the run shows."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from costmodel._inputs.arrays import Flags, Floats
from costmodel._models.cache import Part
from costmodel._show.words import some
from costmodel._trace.looks import looks_of, sleeps_s
from costmodel._trace.rounds import Rounds, after, before
from costmodel._waits.policies import parse_policy
from costmodel._waits.reaction import TIE_S, ProbeTimes, Reaction
from costmodel._whatif.agents import agent_of
from costmodel._whatif.base import Change, DoesNotApply
from costmodel._whatif.run import Measured, Run, Thread

READY_S = 0.3
"""How long an app is taken to need after an action, where the run does not show it."""
ON_DESKTOPS_S, STALE_ON_DESKTOPS = 0.208, 0.042
"""`settle`'s mean wait and its share of stale looks on the held-out apps of `data/suite/desktop.csv`."""
_NOTICE_S = 0.04
"""How much later than the app a wait ends that follows the app's work: what `settle` takes after an idle action."""


class Wait(Change):
    name, example = "wait", "settle"

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self._policy = parse_policy(value or "")

    @property
    def what(self) -> str:
        if self._policy.kind == "settle":
            return "Wait until the app settles, in place of sleeps and second looks"
        return f"Wait by {self._policy.briefly()} after each action"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        policy = measured.rounds.variant.policy
        return [] if policy and parse_policy(policy).kind in ("settle", "until") else ["settle"]

    def apply(self, run: Run) -> str:
        rounds, policy = run.measured.rounds, self._policy
        if rounds.variant.policy and parse_policy(rounds.variant.policy) == policy:
            raise DoesNotApply("that is the run's own wait")
        own_waits = rounds.tools_that("wait", None, "baseline")
        old_s = rounds.per_round(np.where(own_waits, rounds.tool_s, sleeps_s(rounds)))
        logged_s = _logged_ready_s(rounds)
        on_desktop = policy.watches_desktops and agent_of(rounds).driver == "pixels"
        usual_s = ON_DESKTOPS_S - _NOTICE_S if on_desktop else READY_S
        ready_s = np.where(np.isnan(logged_s), usual_s, logged_s)
        new_s = self._durations_s(ready_s)
        # A separate look comes a whole model call later, which gives the app that much longer.
        delay_s = np.where(rounds.per_round(rounds.shows_screen) > 0, 0, after(rounds.think_s))
        in_time = new_s + delay_s + TIE_S >= ready_s
        step = np.maximum.accumulate(np.arange(rounds.count) * (rounds.acts | rounds.first))
        needless, superseded = _needless(run.measured)
        needless, superseded = needless & in_time[step], superseded & in_time[step]
        only_waits = _only_waits(rounds)
        if not (old_s.any() or own_waits.any() or needless.any() or only_waits.any()):
            raise DoesNotApply("the run shows no sleep, no wait and no second look that another wait could replace")

        # Where the run shows no wait of its own to replace, only the steps that slept or looked again get the new one.
        replaced = (old_s > 0) | (rounds.per_round(own_waits) > 0) | needless | only_waits
        replaced |= after(needless, False)  # an action that was repeated is waited for the first time
        waits = (np.bincount(step, replaced, rounds.count) > 0) & rounds.acts | (
            (old_s > 0) & rounds.only_looks & ~needless
        )
        added_s = np.where(needless, -rounds.device_s, new_s * waits - old_s)
        stale = rounds.per_round(np.array([span.outcome == "stale" for span in rounds.tools], dtype=bool)) > 0
        too_soon = waits & ~in_time & ~np.isnan(logged_s) & (np.bincount(step, stale, rounds.count) == 0)
        gone, unseen = (set(np.flatnonzero(flags).tolist()) for flags in (needless | only_waits, superseded))

        def goes(part: Part) -> bool:
            return part.round in (gone if part.kind == "output" else unseen) and part.kind != "user"

        dropped = 0
        for thread in run.threads:
            ends = [call.round for call in thread.calls[1:]] + [thread.calls[-1].round + 1]
            for call, end in zip(thread.calls, ends, strict=True):
                call.gap_s = max(0.0, call.gap_s + float(added_s[call.round : end].sum()))
            dropped += thread.drop_calls(gone, goes)
            _look_again(thread, too_soon, ready_s - new_s)
        assumed = bool(np.isnan(logged_s[waits]).any())
        return self._assumption(run, old_s, new_s[waits], dropped, assumed, bool(in_time[waits].all()), on_desktop)

    def _durations_s(self, ready_s: Floats) -> Floats:
        if self._policy.needs_expect or self._policy.fallback:
            return ready_s + _NOTICE_S
        reaction = Reaction(ready_s, (ready_s,), ((ready_s, 1.0),))
        return np.broadcast_to(self._policy.predict(reaction, ProbeTimes()).duration_s, ready_s.shape)

    def _assumption(
        self, run: Run, old_s: Floats, new_s: Floats, dropped: int, assumed: bool, in_time: bool, on_desktop: bool
    ) -> str:
        said = []
        if old_s.any():
            said.append(f"The run waits {np.median(old_s[old_s > 0]):.3g} s after an action.")
        if len(new_s):
            said.append(f"The new wait takes {new_s.mean():.2g} s on average.")
        if not assumed:
            said.append("The app is ready when its own log says so, and a look before that costs one more call.")
        elif on_desktop:
            said.append(
                f"That is what it took on other X11 apps, where {STALE_ON_DESKTOPS:.0%} of its looks came too "
                "soon; the calls that those would cost are not counted. A slower app saves that much less, and so "
                "does a wait on screenshots alone."
            )
        elif self._policy.blind_s is None:
            said.append(f"The run does not show when the app is ready, so that is taken to be after {READY_S:g} s.")
        else:
            said.append(
                "The app is ready by then, which the run does not show" + ("." if in_time else " and is unlikely.")
            )
        if dropped:
            calls = some(run.each_episode(dropped), "call")
            said.append(
                f"The calls that only waited, looked again or repeated an action are not made ({calls} an episode)."
            )
        return " ".join(said)

    def settings(self) -> dict[str, object]:
        return {"wait": self.value}


def _logged_ready_s(rounds: Rounds) -> Floats:
    """For each round, how long after its action the app's own log says that it was ready. NaN if it does not."""
    logged = {(event.episode, event.step): event.at_s for each in rounds.episodes for event in each.named("app_ready")}
    ready_s = np.full(rounds.count + 1, np.nan)
    for tool in np.flatnonzero(rounds.tools_that("act")).tolist() if logged else ():
        act = rounds.tools[tool]
        if (at_s := logged.get((act.episode, act.step))) is not None:
            ready_s[rounds.owner[tool]] = max(0, at_s - act.end_s)
    return ready_s[:-1]


def _needless(measured: Measured) -> tuple[Flags, Flags]:
    """The rounds that a look in time would have spared, and those whose results would then not be in the context."""
    rounds = measured.rounds
    looks = looks_of(rounds, measured.conversations)
    # A second look that shows the same as the first gives no sign that waiting would have helped.
    changed = rounds.per_round(looks.compared & ~looks.unchanged) > 0
    too_soon = rounds.per_round(np.array([span.outcome == "stale" for span in rounds.tools], dtype=bool)) > 0
    too_soon |= (rounds.per_round(looks.unchanged) > 0) & after(changed, False)
    looked_again = rounds.only_looks & rounds.continues & before(too_soon)
    repeated = rounds.per_round(looks.repeated) > 0
    repeated |= before(repeated) & rounds.only_looks & rounds.continues
    return looked_again | repeated, after(looked_again, False) | repeated


def _only_waits(rounds: Rounds) -> Flags:
    """The rounds in which the model only asks to wait for the action before."""
    waits = rounds.tools_that("wait", "sleep", "until")
    found: Flags = (
        rounds.continues & (rounds.per_round(waits) > 0) & (rounds.per_round(~waits) == 0) & before(rounds.acts)
    )
    return found


def _look_again(thread: Thread, too_soon: Flags, left_s: Floats) -> None:
    """After a look that is now too soon, the agent looks again until the app is ready, at a model call each time."""
    for place in reversed(range(1, len(thread.calls))):
        acted = thread.calls[place - 1]
        if not too_soon[acted.round]:
            continue
        seen = [part for part in thread.parts if part.first == place and not part.is_edit]
        for _ in range(int(np.ceil(left_s[acted.round] / max(acted.think_s, _NOTICE_S)))):
            again = copy(thread.calls[place])
            again.gap_s = 0
            thread.add_call(place, again)
            for part in map(copy, seen):
                part.first, part.order, part.identity = place + 1, seen[-1].order + 0.5, None
                thread.parts.append(part)
