"""A whole replay: the desktop, the driver, and the policies taking turns."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack, nullcontext

from costmodel._disturbance.monitor import Monitor, monitoring
from costmodel._disturbance.sightings import Setup
from costmodel._drivers.base import Driver
from costmodel._drivers.processes import Family, family
from costmodel._replay.desktop import start_desktop
from costmodel._replay.episode import EpisodeRunner, Progress
from costmodel._replay.plan import Plan
from costmodel._trace.records import Record
from costmodel._waits.clock import Clock, RealClock


def turns(names: list[str], repeat: int) -> list[str]:
    """Each round starts one policy further on, so that a drift in the machine's speed favours none."""
    return [names[(first + offset) % len(names)] for first in range(repeat) for offset in range(len(names))]


def _launch(plan: Plan, processes: Family, clock: Clock) -> AbstractAsyncContextManager[Driver]:
    # Playwright and the MCP SDK each take most of a second to import.
    if plan.driver.file.transport == "playwright":
        from costmodel._drivers import browser

        return browser.launch(plan.driver, processes, plan.settings.driver.timeout_s, clock)
    from costmodel._drivers import mcp_driver

    return mcp_driver.launch(plan.driver, processes, plan.settings.driver.timeout_s)


def _monitor(plan: Plan, processes: Family) -> AbstractContextManager[Monitor | None]:
    if not plan.monitor:
        return nullcontext()
    if not plan.desktop:
        return nullcontext(Monitor(blind="a headless browser has no desktop to watch"))
    return monitoring(Setup(plan.desktop == "private", plan.simulate_user, plan.driver.file.overlay), processes.env)


class Replay:
    def __init__(self, plan: Plan, write: Callable[[Record], None], progress: Progress) -> None:
        self._plan, self._write, self._progress = plan, write, progress
        self._episodes: EpisodeRunner | None = None

    @property
    def place(self) -> str:
        return self._episodes.place if self._episodes else "start-up"

    async def run(self) -> None:
        plan, clock = self._plan, RealClock()
        private = plan.desktop == "private"
        for warning in plan.budget_warnings():
            self._progress(f"warning: {warning}", True)
        self._progress(f"Starting {plan.driver.name}{' on a private desktop' if private else ''}", True)
        with family() as processes, ExitStack() as stack:
            if private:
                start_desktop(processes)
            monitor = stack.enter_context(_monitor(plan, processes))
            async with _launch(plan, processes, clock) as driver:
                for name in plan.policies:
                    self._write(plan.variant(name, driver))
                self._episodes = EpisodeRunner(plan, driver, processes, monitor, self._write, clock, self._progress)
                for number, name in enumerate(turns(list(plan.policies), plan.repeat), 1):
                    await self._episodes.run(number, name)
