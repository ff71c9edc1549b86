"""Starting a fresh app for an episode, and reading its own log afterwards."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from costmodel._drivers.base import RunningApp
from costmodel._drivers.processes import Family
from costmodel._errors import DriverError
from costmodel._live.replay.desktop import use_scratch_home
from costmodel._live.replay.page_server import serve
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


@contextmanager
def start_app(task: Task, parent: Family, private: bool) -> Iterator[OpenApp]:
    if task.app.url:
        yield OpenApp(RunningApp(url=task.app.url))
    elif task.app.page:
        with serve(task.folder / task.app.page) as server:
            yield OpenApp(RunningApp(url=server.url), server.collect)
    else:
        with parent.branch() as family:
            yield _start_program(task, family, private)


def _start_program(task: Task, family: Family, private: bool) -> OpenApp:
    if private:
        use_scratch_home(family)
    (readiness := family.scratch / "readiness.jsonl").touch()
    family.env["COSTMODEL_APP_LOG"] = str(readiness)
    try:
        process = family.start(task.app.command, _LOG, cwd=task.folder)
    except OSError as error:
        raise DriverError(f"the app {task.app.command[0]} cannot start: {error.strerror}; is it installed?") from None

    def exit_note() -> str | None:
        code = process.poll()
        return None if code is None else f"the app exited with code {code}{family.log_tail(_LOG)}"

    return OpenApp(RunningApp(pid=process.pid, name=Path(task.app.command[0]).stem), readiness.read_bytes, exit_note)
