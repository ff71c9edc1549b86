"""`inspect`: taking a task's steps slowly, to see what the driver sees and what each step changes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from costmodel._drivers.actions.base import Action
from costmodel._drivers.actions.elements import Expect
from costmodel._drivers.base import Observation, Session
from costmodel._drivers.launch import launch
from costmodel._drivers.processes import family
from costmodel._inputs.errors import DriverError, Refused
from costmodel._inputs.secrets import hide
from costmodel._progress import tell
from costmodel._replay.apps import Apps
from costmodel._replay.desktop import start_desktop
from costmodel._replay.expects import choose_expect
from costmodel._replay.plan import Plan
from costmodel._replay.untimed import SetupFailed, StepFailed, UntimedSession
from costmodel._waits.clock import RealClock

_STEADY_S = 1.5
"""For how long a screen must stay the same to be taken for the step's result."""
_MOST_STATES = 4


@dataclass
class Inspector:
    plan: Plan
    wants_picture: bool
    wants_expects: bool
    seen: Observation = field(default_factory=lambda: Observation(""))
    picture: bytes | None = None
    taken: int = 0
    failure: str | None = None
    expects: dict[int, Expect] = field(default_factory=dict)
    """By the step's number, for those that had none."""

    async def run(self) -> None:
        plan, clock, private = self.plan, RealClock(), self.plan.desktop == "private"
        with family() as everyone, everyone.branch() as processes:
            apps = Apps(plan.task, everyone, lambda text: tell(text, lasting=True))
            if private:
                start_desktop(processes)
            tell("opening the app")
            try:
                async with (
                    launch(plan.driver, processes, plan.settings.driver.timeout_s, clock) as driver,
                    apps.fresh(processes, private) as app,
                    driver.open(app.running) as session,
                ):
                    await self._look_around(session, UntimedSession(session, plan.driver, plan.task, app, clock))
            except Refused as refusal:
                raise DriverError(f"the driver could not open or read the app\n{refusal}") from None

    async def _look_around(self, session: Session, untimed: UntimedSession) -> None:
        await untimed.await_app()
        try:
            await untimed.set_up()
            await self._take_steps(untimed)
        except (StepFailed, Refused) as error:
            self.failure = hide(f"step {self.taken + 1} ({self.plan.task.steps[self.taken]}) failed: {error}")
        except SetupFailed as error:
            self.failure = str(error)
        self.seen = (await untimed.steady(_STEADY_S / 3 if self.taken else _STEADY_S))[-1]
        if self.wants_picture and self.plan.driver.can("screenshot"):
            with suppress(Refused):
                self.picture = await session.screenshot()

    async def _take_steps(self, untimed: UntimedSession) -> None:
        steps = self.plan.task.steps
        for number, step in enumerate(steps, 1):
            tell(f"step {number} of {len(steps)}, {step.stored_label}")
            before = await untimed.take(step)
            if self.wants_expects or not step.expect:
                states = await untimed.steady(_STEADY_S if self.wants_expects else _STEADY_S / 3)
                following = steps[number].action if number < len(steps) else None
                if not step.expect and (expect := _last_to_come(step.action, following, before, states)):
                    self.expects[number] = expect
            self.taken = number


def _last_to_come(
    action: Action, following: Action | None, before: Observation, states: Sequence[Observation]
) -> Expect | None:
    """What came with the last change, if anything did, so that a look at a screen that is half drawn is stale."""
    # A screen that never rests has been read many times, and its numbers may be counters.
    steady = len(states) <= _MOST_STATES
    for earlier in (*states[-2:-1], before):
        expect = choose_expect(action, following, _as_seen(earlier), _as_seen(states[-1]), True, steady)
        if expect and not expect.holds(before.visible):
            return expect
    return None


def _as_seen(look: Observation) -> Observation:
    return Observation(look.text, lambda: look.visible, read_whole=lambda _: look.whole)
