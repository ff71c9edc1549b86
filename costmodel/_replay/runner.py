"""A whole replay: the launches of its drivers, one after another, stored in a run file as they go."""

import secrets
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from costmodel._disturbance.events import Setup
from costmodel._disturbance.monitor import Monitor, monitoring
from costmodel._drivers.launch import check_present
from costmodel._drivers.launch import launch as launch_driver
from costmodel._drivers.processes import Family, family
from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import DriverError, Interrupted
from costmodel._progress import tell
from costmodel._replay.apps import Apps
from costmodel._replay.desktop import start_desktop
from costmodel._replay.episode import EpisodeRunner
from costmodel._replay.latency import Latency, added_latency
from costmodel._replay.plan import Plan
from costmodel._replay.schedule import Launch
from costmodel._replay.worker import run_on_worker
from costmodel._trace.records import EpisodeStart, Event, Record, Trace
from costmodel._trace.run_file import RunWriter
from costmodel._waits.clock import RealClock

# A whole replay: the launches of its drivers, one after another.


def _monitor(plan: Plan, processes: Family) -> AbstractContextManager[Monitor | None]:
    if not plan.monitor:
        return nullcontext()
    if not plan.desktop:
        return nullcontext(Monitor(blind="a headless browser has no desktop to watch"))
    return monitoring(Setup(plan.desktop == "private", plan.simulate_user, plan.driver.file.overlay), processes.env)


class Replay:
    def __init__(
        self,
        launches: Sequence[Launch],
        write: Callable[[Record], None],
        more: Iterable[Launch] | None = None,
    ) -> None:
        """`more` launches of the same plans are asked for one at a time, so they can depend on the results so far."""
        self._more = more
        self._launches, self._write = launches, write
        self._clock = RealClock()
        self._introduced: set[str] = set()
        self._launched = self._episodes = 0
        self._total = sum(len(launch.variants) for launch in launches if not launch.warm_up)
        self._starting = "start-up"
        self._running: EpisodeRunner | None = None

    @property
    def place(self) -> str:
        return self._running.place if self._running else self._starting

    async def run(self) -> None:
        plans = list({id(launch.plan): launch.plan for launch in self._launches}.values())
        for plan in plans:
            check_present(plan.driver)
        private = plans[0].desktop == "private"
        for warning in dict.fromkeys(warning for plan in plans for warning in plan.budget_warnings()):
            tell(f"warning: {warning}", lasting=True)
        names = ", ".join(dict.fromkeys(plan.driver.name for plan in plans))
        tell(f"Starting {names}{' on a private desktop' if private else ''}", lasting=True)
        slowed = any(plan.latency_s for plan in plans)
        with family() as everyone, added_latency() if slowed else nullcontext() as latency:
            apps = Apps(plans[0].task, everyone, lambda text: tell(text, lasting=True))
            for launch in chain(self._launches, self._more or ()):
                self._running = None
                if len(plans) > 1:
                    self._starting = f"{launch.variants[0]}, start-up"
                with everyone.branch() as processes:
                    await self._start(launch, processes, apps, latency)

    async def _start(self, launch: Launch, processes: Family, apps: Apps, latency: Latency | None) -> None:
        if launch.plan.desktop == "private":
            start_desktop(processes)
        with _monitor(launch.plan, processes) as monitor:
            plan, write = launch.plan, (lambda record: None) if launch.warm_up else self._write
            spec = replace(
                plan.driver, browser_flags=plan.driver.browser_flags + (latency.browser_flags if latency else ())
            )
            async with launch_driver(spec, processes, plan.settings.driver.timeout_s, self._clock) as driver:
                runner = EpisodeRunner(plan, driver, processes, monitor, write, self._clock, apps, latency)
                await self._serve(launch, runner)

    async def _serve(self, launch: Launch, runner: EpisodeRunner) -> None:
        for name in launch.plan.policies:
            if name not in self._introduced:
                self._introduced.add(name)
                self._write(launch.plan.variant(name, runner.driver))
        self._running = runner
        self._launched += not launch.warm_up
        for name in launch.variants:
            if launch.warm_up:
                await self._running.run(EpisodeStart(0, name), f"[warm-up] {name}")
            else:
                self._episodes += 1
                start = EpisodeStart(self._episodes, name, self._launched, launch.pair)
                total = f"/{self._total}" if self._more is None else ""
                await self._running.run(start, f"[{self._episodes}{total}] {name}")


# Running a replay into a run file, and saying where it was if it stops.


def _note_fault(writer: RunWriter, error: DriverError) -> None:
    """On the last episode, wherever it came, so that no verdict is drawn from this run later."""
    last = writer.trace.episodes[max(writer.trace.episodes)]
    step = last.spans[-1].step if last.spans else 1
    # The lines after the first may quote the screen.
    cause = {"cause": str(error).splitlines()[0]}
    with suppress(DriverError):
        writer.add(Event(last.start.episode, step, "driver_fault", last.wall_s, cause))


def run_launches(
    launches: Sequence[Launch],
    out: StrPath | None,
    overwrite: bool,
    partial: Callable[[Trace], object] = lambda trace: None,
    more: Callable[[Trace], Iterable[Launch]] | None = None,
) -> Trace:
    """Without `out`, the file is kept only if something fails. `partial` makes the result that an error carries.

    `more` is given the trace, which grows as the run goes, and yields the launches that follow `launches`.
    """
    path = Path(out) if out else Path(tempfile.gettempdir(), f"costmodel-run-{secrets.token_hex(4)}.jsonl")
    with RunWriter(path, overwrite) as writer:
        running = Replay(launches, writer.add, more(writer.trace) if more else None)
        try:
            run_on_worker(running.run)
        except (DriverError, KeyboardInterrupt) as error:
            measured = bool(writer.trace.episodes)
            if measured and isinstance(error, DriverError):
                _note_fault(writer, error)
            kept = f"\nEvery finished span is in {path}" if measured and not writer.broken else ""
            stop: DriverError | Interrupted = (
                DriverError(f"{running.place}: {error}{kept}")
                if isinstance(error, DriverError)
                else Interrupted(f"interrupted at {running.place}{kept}")
            )
            stop.partial = partial(writer.trace) if measured else None
            raise stop from None
    if out or any(episode.failed for episode in writer.trace.episodes.values()):
        tell(f"The run is in {path}", lasting=True)
    else:
        path.unlink()
    return writer.trace
