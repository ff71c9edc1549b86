"""Trying a driver file step by step, as far as its first failure."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from costmodel._bundled import StrPath, locate
from costmodel._doctor.check import Check
from costmodel._doctor.session_trial import SessionTrial
from costmodel._doctor.stages import Stages, Stopped
from costmodel._drivers.base import Driver
from costmodel._drivers.driver_file import DriverSpec, load_driver
from costmodel._drivers.launch import check_present, launch
from costmodel._drivers.processes import Family, family
from costmodel._drivers.program import LOG, find_program
from costmodel._errors import DriverError, InputError, Refused
from costmodel._live.replay.apps import Apps
from costmodel._live.replay.desktop import start_desktop
from costmodel._live.replay.plan import read_policies
from costmodel._live.replay.unhurried import Unhurried
from costmodel._live.settings import read_settings
from costmodel._live.task import Task, load_task
from costmodel._live.worker import run_on_worker
from costmodel._waits.clock import RealClock


def try_driver(
    source: StrPath,
    task: StrPath | None,
    changes: Mapping[str, Any],
    own_desktop: bool,
    progress: Callable[[str, bool], None],
) -> tuple[list[Check], list[str]]:
    """Gives the steps that were taken, and warnings. Only bad input is raised."""
    path, stages = locate("driver", source), Stages(progress)
    if others := [key for key in changes if key.partition(".")[0].lower() != "driver"]:
        raise InputError(f"--set: {others[0]} does not apply to doctor; give only driver.NAME=VALUE")
    stages.begin("file")
    settings, _, spec = read_settings(changes, None, load_driver(source))
    trial = _Trial(spec, _task_for(spec, task), own_desktop, settings.driver.timeout_s, stages)
    stages.passed(str(path))
    trial.run()
    return stages.checks, stages.warnings


def _task_for(spec: DriverSpec, source: StrPath | None) -> Task | None:
    """The user's task, or else the first step of each kind in a bundled one."""
    if source is not None:
        read_policies(["none"], task := load_task(source), spec)
        return task
    task = load_task("demo" if spec.file.opens == "url" else "calculator")
    if task.app.command and not shutil.which(task.app.command[0]):
        return None
    firsts = {step.action.verb: step for step in reversed(task.steps) if spec.can(step.action.verb)}
    return replace(task, steps=[step for step in task.steps if step is firsts.get(step.action.verb)])


@dataclass(frozen=True)
class _Trial:
    spec: DriverSpec
    task: Task | None
    own_desktop: bool
    timeout_s: float
    stages: Stages

    @property
    def _is_private(self) -> bool:
        return self.spec.file.opens == "command" and sys.platform == "linux" and not self.own_desktop

    @property
    def _may_act(self) -> bool:
        """A driver that does not say that it is headless is taken to be on the user's screen, if there is one."""
        has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
        is_headless = self.spec.file.opens == "url" and self.spec.file.options.get("headless") is True
        return self.own_desktop or self._is_private or is_headless or not has_screen

    def run(self) -> None:
        with family() as everyone, everyone.branch() as processes:
            try:
                self._find_program()
                if self._is_private:
                    self.stages.begin("desktop")
                    start_desktop(processes)
                    self.stages.passed("private, so nothing appears on your screen")
                with processes.branch() as drivers:
                    self._drive(drivers)
            except DriverError as error:
                # A server that lacks an essential tool is turned away as it starts, with the key that names the tool.
                keys = [key for key in self.spec.file.every_call if f"for {key};" in str(error)]
                self.stages.stopped(str(error), f"check {keys[0]}.tool" if keys else None)
            except Stopped as stop:
                self.stages.stopped(str(stop), stop.remedy, stop.status)

    def _find_program(self) -> None:
        spec = self.spec
        self.stages.begin("program", "check command" if spec.folder else None)
        check_present(spec)
        self.stages.passed(find_program(spec) if spec.file.command else "built in")

    def _drive(self, processes: Family) -> None:
        try:
            run_on_worker(lambda: self._launch(processes))
        except (Refused, Stopped) as error:
            stop = error if isinstance(error, Stopped) else Stopped(f"the driver refused: {str(error)[:600]}")
            has_log = stop.status == "failed" and (processes.scratch / LOG).exists()
            raise Stopped(f"{stop}{processes.log_tail(LOG) if has_log else ''}", stop.remedy, stop.status) from None

    async def _launch(self, processes: Family) -> None:
        self.stages.begin("start", "check command and env" if self.spec.file.command else None)
        async with launch(self.spec, processes, self.timeout_s, RealClock()) as driver:
            self.stages.passed(f"version {driver.version}" if driver.version else "it gives no version", driver.version)
            if self.spec.file.transport == "mcp":
                self._check_tools(driver)
            await self._open(driver, processes)

    def _check_tools(self, driver: Driver) -> None:
        from costmodel._doctor.tool_list import mismatches
        from costmodel._drivers.mcp_driver import McpDriver

        assert isinstance(driver, McpDriver)
        self.stages.begin("tools", "change the key that is named")
        found = list(mismatches(driver.spec, driver.tools))
        self.stages.warnings += [mismatch.text for mismatch in found if not mismatch.is_certain]
        if certain := [mismatch.text for mismatch in found if mismatch.is_certain]:
            raise Stopped("\n".join(certain))
        listed = f"{len(driver.tools)} tools listed, in {driver.tool_definition_bytes:,} bytes"
        self.stages.passed(f"the file's {len(self.spec.file.every_call)} calls suit the {listed}")

    async def _open(self, driver: Driver, processes: Family) -> None:
        self.stages.begin("app", "check the task's app")
        if not self.task:
            raise Stopped("there is no program to try it on", "give --task, or on Linux install galculator", "skipped")
        if not self._may_act:
            raise Stopped("from here on it would act on your own desktop or device", "add --own-desktop", "skipped")
        apps = Apps(self.task, processes, self.stages.warnings.append)
        async with apps.fresh(processes, self._is_private) as app:
            self.stages.passed(f"{self.task.name}: {app.running.url or self.task.app.command[0]}")
            keys = [*(["setup"] if self.spec.file.setup else []), *(["calls.navigate"] if app.running.url else [])]
            self.stages.begin("setup", f"check {' and '.join(keys)}" if keys else None)
            async with driver.open(app.running) as session:
                calls = [call.tool for call in self.spec.file.setup] + [self.spec.tool("navigate")] * bool(
                    app.running.url
                )
                await Unhurried(session, self.spec, self.task, app, RealClock()).set_up()
                self.stages.passed(", ".join(calls) or "none is needed")
                await SessionTrial(session, self.spec, app, self.stages, self.timeout_s).run(self.task)
                self.stages.begin("teardown", "check teardown")
