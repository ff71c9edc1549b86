"""One episode: a fresh app, a warm-up off the clock, the agent's run, and how it ended."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import anyio

from costmodel._disturbance.monitor import Checks, Monitor
from costmodel._drivers.actions.elements import Expect
from costmodel._drivers.base import Driver, Observation, Session
from costmodel._drivers.processes import Family
from costmodel._drivers.program import LOG
from costmodel._inputs.errors import DriverError, Refused
from costmodel._inputs.secrets import hide
from costmodel._progress import tell
from costmodel._replay.agent import Agent, OverBudget
from costmodel._replay.apps import Apps, OpenApp
from costmodel._replay.latency import Latency
from costmodel._replay.plan import Plan
from costmodel._replay.recorder import Recorder
from costmodel._replay.timeline import recorded_signals
from costmodel._replay.untimed import StepFailed, UntimedSession
from costmodel._trace.records import EpisodeStart, Record
from costmodel._waits.clock import Clock
from costmodel._waits.policies import page_signals
from costmodel._waits.signals.in_page import installer
from costmodel._waits.signals.pixels import as_frame

"""Takes a line of text, and whether it is worth keeping after the next one."""

_SETTLE_S = 0.25
_CHECK_S = 3


def _episode(start: EpisodeStart) -> str:
    return f"{start.variant}, {f'episode {start.episode}' if start.episode else 'warm-up'}"


@dataclass
class EpisodeRunner:
    plan: Plan
    driver: Driver
    family: Family
    monitor: Monitor | None
    write: Callable[[Record], None]
    clock: Clock
    apps: Apps
    latency: Latency | None
    place: str = "start-up"
    """Where the run is, for a message about what stopped it."""

    async def run(self, start: EpisodeStart, title: str) -> None:
        self.place = f"{_episode(start)}, opening the app"
        tell(f"{title}: opening the app")
        async with self.apps.fresh(self.family, self.plan.desktop == "private") as app:
            try:
                async with self.driver.open(app.running._replace(script=self._script(start))) as session:
                    untimed = UntimedSession(session, self.plan.driver, self.plan.task, app, self.clock)
                    first = await self._warm_up(session, untimed, app)
                    with self._slowed():
                        ending = await self._measure(start, title, session, untimed, app, first)
            except Refused as refusal:
                raise self._fault(app.exit_note() or f"the driver could not open the app\n{refusal}") from None
        tell(f"{title}: {ending}", lasting=True)

    def _script(self, start: EpisodeStart) -> str | None:
        """Only what this episode's wait needs, so that no other wait pays for it."""
        policy = self.plan.wait_of(start.variant)
        signals = recorded_signals(self.plan.driver) if policy.needs_expect else page_signals([policy])
        return installer(signals) if signals else None

    @contextmanager
    def _slowed(self) -> Iterator[None]:
        if self.latency:
            self.latency.seconds = self.plan.latency_s
        yield
        if self.latency:
            self.latency.seconds = 0

    def _fault(self, cause: str) -> DriverError:
        has_log = self.plan.driver.file.transport != "playwright"
        return DriverError(cause + (self.family.log_tail(LOG) if has_log else ""))

    async def _warm_up(self, session: Session, untimed: UntimedSession, app: OpenApp) -> Observation:
        """Waits for the app, sets it up, pays each probe's first-use cost, and takes the first observation."""
        try:
            await untimed.await_app()
        except Refused as refusal:
            raise self._fault(app.exit_note() or f"the driver could not read the app in time\n{refusal}") from None
        await untimed.set_up()
        with suppress(Refused):
            if self.plan.driver.can("screenshot"):
                as_frame(await session.screenshot())
            if self.plan.driver.can("windows"):
                await session.windows()
        if self.monitor:
            self.monitor.prepare()
        await self.clock.sleep(_SETTLE_S)
        return await session.observe()

    async def _measure(
        self,
        start: EpisodeStart,
        title: str,
        session: Session,
        untimed: UntimedSession,
        app: OpenApp,
        first: Observation,
    ) -> str:
        steps = self.plan.task.steps

        def at(step: int) -> str:
            return f"step {step} ({steps[step - 1]})"

        def on_step(step: int) -> None:
            self.place = f"{_episode(start)}, {at(step)}"
            tell(f"{title}: step {step} of {len(steps)}, {steps[step - 1].stored_label}")

        def end(cause: str | None, completed: bool | None, timed_out: bool = False) -> float:
            checks = Checks(completed, self.plan.bypasses(agent.calls), timed_out, seen, self.plan.simulate_user)
            return recorder.end(cause, min(recorder.step, len(steps)) if cause else None, checks).wall_s

        if self.monitor:
            self.monitor.begin()
        recorder = Recorder(self.write, self.clock, start)
        policy, tool_bytes = self.plan.wait_of(start.variant), self.driver.tool_definition_bytes or 0
        agent = Agent(self.plan, policy, session, recorder, self.clock, tool_bytes, self.family.env)
        failure = None
        try:
            try:
                try:
                    await agent.run(first, app.running.url, on_step)
                finally:
                    seen = self.monitor.finish() if self.monitor else None
                await self._check_final_state(untimed, agent.unconfirmed)
            except StepFailed as error:
                self._check_for_junk(error.seen or agent.seen)
                raise
        except StepFailed as error:
            failure = error
        except Refused as refusal:
            note = app.exit_note()
            failure = StepFailed("the app exited", note) if note else StepFailed("the driver refused", str(refusal))
        except DriverError as stop:
            end(hide(str(stop)).splitlines()[0], False)
            raise
        except anyio.get_cancelled_exc_class():
            end("interrupted", None)
            raise
        for entry in await anyio.to_thread.run_sync(app.readiness):
            recorder.app_ready(entry.acted, entry.ready)
        if failure:
            end(failure.cause, False, isinstance(failure, OverBudget))
            return f"failed at {at(min(recorder.step, len(steps)))}: {failure}"
        wall_s = end(None, True if self.plan.task.check or steps[-1].expect else None)
        own = ", ".join(f"{count} {outcome.replace('_', ' ')}" for outcome, count in agent.own_waits.items())
        return f"{wall_s:.1f} s" + (f"; the driver's own waits: {own}" if own else "")

    def _check_for_junk(self, last: Observation) -> None:
        """A step that fails on a look with nothing in it says nothing about the wait, and must give no verdict."""
        if self.plan.driver.file.transport != "playwright" and not last.elements:
            printed = f"\nIt printed: {last.text[:200]!r}{self.family.log_tail(LOG)}"
            raise DriverError(f"the driver's last look had no elements, so it was junk or the app went blank{printed}")

    async def _check_final_state(self, untimed: UntimedSession, unseen: Expect | None) -> None:
        """Off the clock. An agent that answers without looking must not pass for one that succeeded."""
        if unseen:
            await untimed.confirm([unseen], "the expected state never came, and the agent did not look", _CHECK_S)
        if check := self.plan.task.check:
            await untimed.confirm(check, "the task's check of the final state failed", _CHECK_S)
