"""Starting a fresh app for an episode, and reading its own log afterwards."""

import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from costmodel._drivers.base import RunningApp
from costmodel._drivers.driver_file import NO_TELEMETRY
from costmodel._drivers.processes import Family
from costmodel._errors import DriverError
from costmodel._live.replay.desktop import use_scratch_home
from costmodel._live.replay.packages import installed
from costmodel._live.replay.page_server import serve
from costmodel._live.replay.server import AppCommands
from costmodel._live.task import Task

_LOG = "app.log"


class Readiness(msgspec.Struct):
    """Seconds since 1970, by the app's clock."""

    acted: float
    ready: float


@dataclass(frozen=True)
class OpenApp:
    running: RunningApp
    read_log: Callable[[], bytes] = bytes
    exit_note: Callable[[], str | None] = lambda: None
    """Says so if the app's process has ended."""

    def readiness(self) -> list[Readiness]:
        entries = []
        for line in self.read_log().splitlines():
            with suppress(ValueError):
                entries.append(msgspec.json.decode(line, type=Readiness))
        return entries


class Apps:
    """Gives each episode a fresh app. A server with a `reset` lasts for the whole run, and any other for an episode."""

    def __init__(self, task: Task, everyone: Family, say: Callable[[str], None]) -> None:
        self._task, self._everyone = task, everyone
        self._programs = installed(task.app.install, say) if task.app.install else []
        self._lasting: AppCommands | None = None

    def _commands(self, family: Family) -> AppCommands:
        path = [*self._programs, *os.get_exec_path(), str(Path(sys.executable).parent)]
        family.env |= NO_TELEMETRY | {"PYTHONUNBUFFERED": "1", "PATH": os.pathsep.join(path)}
        return AppCommands(self._task, family)

    @asynccontextmanager
    async def fresh(self, parent: Family, private: bool) -> AsyncIterator[OpenApp]:
        """`parent` is the driver's family, which has the desktop."""
        app = self._task.app
        with ExitStack() as episode:
            if app.reset and not self._lasting:
                self._lasting = self._commands(self._everyone.child())
            commands = self._lasting or (self._commands(episode.enter_context(parent.branch())) if app.serve else None)
            if commands:
                await commands.serve()
                await commands.reset()
            if app.page:
                server = episode.enter_context(serve(self._task.app_folder / app.page))
                yield OpenApp(RunningApp(url=server.url), server.collect)
            elif app.command:
                yield self._start_program(episode.enter_context(parent.branch()), private)
            elif commands:
                yield OpenApp(RunningApp(url=commands.url), exit_note=commands.exit_note)
            else:
                yield OpenApp(RunningApp(url=app.url))

    def _start_program(self, family: Family, private: bool) -> OpenApp:
        if private:
            use_scratch_home(family)
        (readiness := family.scratch / "readiness.jsonl").touch()
        family.env["COSTMODEL_APP_LOG"] = str(readiness)
        family.env["PATH"] = os.pathsep.join([*self._programs, *os.get_exec_path(family.env)])
        command = [self._lasting.filled(word) if self._lasting else word for word in self._task.app.command]
        try:
            process = family.start(command, _LOG, cwd=self._task.app_folder)
        except OSError as error:
            raise DriverError(f"the app {command[0]} cannot start: {error.strerror}; is it installed?") from None

        def exit_note() -> str | None:
            code = process.poll()
            return None if code is None else f"the app exited with code {code}{family.log_tail(_LOG)}"

        return OpenApp(RunningApp(pid=process.pid, name=Path(command[0]).stem), readiness.read_bytes, exit_note)
