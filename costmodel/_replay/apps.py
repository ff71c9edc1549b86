"""Starting a fresh app for an episode, and reading its own log afterwards."""

import http.client
import os
import re
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import msgspec

from costmodel._drivers.base import RunningApp
from costmodel._drivers.driver_file import NO_TELEMETRY
from costmodel._drivers.processes import Family
from costmodel._inputs.errors import DriverError
from costmodel._inputs.secrets import conceal
from costmodel._replay.desktop import use_scratch_home
from costmodel._replay.page_server import serve
from costmodel._replay.task import Packages, Task
from costmodel._trace.records import digest

# Installing the packages that an app names, once, in the user's cache folder.

_BIN = "Scripts" if sys.platform == "win32" else "bin"


def installed(packages: Packages, say: Callable[[str], None]) -> list[str]:
    """The folders of their programs. The stamp is written last, so an install that was cut short is never used."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "costmodel", "apps")
    stamp = cache / digest(f"{packages.pip}{packages.npm}{sys.version}{sys.base_prefix}".encode())
    if not (stamp.is_file() and (cache / stamp.read_text()).is_dir()):
        cache.mkdir(parents=True, exist_ok=True)
        say(f"Installing {', '.join([*packages.pip, *packages.npm])} in {cache}, for this run and later ones")
        folder = Path(tempfile.mkdtemp(prefix=f"{stamp.name}-", dir=cache))
        try:
            _install(packages, folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        (folder / "stamp").write_text(folder.name)
        (folder / "stamp").replace(stamp)
    folder = cache / stamp.read_text()
    return [str(folder / _BIN), str(folder / "node_modules" / ".bin")]


def _install(packages: Packages, folder: Path) -> None:
    commands: list[list[str | Path]] = []
    if packages.pip:
        pip: list[str | Path] = [folder / _BIN / "python", "-m", "pip", "install", "--disable-pip-version-check"]
        commands += [[sys.executable, "-m", "venv", folder], [*pip, *packages.pip]]
    if packages.npm:
        if not (npm := shutil.which("npm")):
            raise DriverError(f"{packages.npm[0]} needs Node.js and npm; install them")
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        commands += [[npm, "install", "--prefix", folder, *quiet, *packages.npm]]
    for command in commands:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        if done.returncode:
            raise DriverError("\n  ".join(["the app's packages did not install", *done.stdout.splitlines()[-8:]]))


# An app's own server, and the command that puts its data back.

_START_S = _RESET_S = 120
_POLL_S = 0.05
_SERVE_LOG, _RESET_LOG = "serve.log", "reset.log"


def _answers(url: str) -> bool:
    """With any status but those of a gateway whose server is not up yet."""
    parts = urlsplit(url)
    # Nothing that it sends is trusted or kept, and a development server's certificate is often its own.
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=2, context=ssl._create_unverified_context())
        if parts.scheme.lower() == "https"
        else http.client.HTTPConnection(parts.netloc, timeout=2)
    )
    try:
        connection.request("GET", parts.path or "/")
        return connection.getresponse().status not in (502, 503)
    except (OSError, ValueError, http.client.HTTPException):
        return False
    finally:
        connection.close()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class AppCommands:
    """Runs `serve` and `reset` in one family of processes, with one `{port}`, `{scratch}` and `{secret}`."""

    def __init__(self, task: Task, family: Family) -> None:
        self._app, self._folder, self._family = task.app, task.app_folder, family
        (data := family.scratch / "data").mkdir()
        self._values = {"scratch": str(data), "python": sys.executable, "port": str(_free_port())}
        secret = family.env["COSTMODEL_APP_SECRET"] = conceal(secrets.token_hex(24))
        self.url = self._app.url and self.filled(self._app.url).replace("{secret}", secret)
        self._server: subprocess.Popen[bytes] | None = None

    def filled(self, word: str) -> str:
        return re.sub(r"\{(scratch|python|port)\}", lambda name: self._values[name[1]], word)

    def _start(self, key: str, command: Sequence[str], log: str) -> "subprocess.Popen[bytes]":
        first, *rest = map(self.filled, command)
        program = shutil.which(first, path=self._family.env.get("PATH")) if Path(first).name == first else None
        try:
            return self._family.start([program or str(self._folder / first), *rest], log, cwd=self._folder)
        except OSError as error:
            raise DriverError(f"app.{key} cannot start {first}: {error.strerror}; is it installed?") from None

    def exit_note(self) -> str | None:
        code = self._server.poll() if self._server else None
        return None if code is None else f"the app's server exited with code {code}{self._family.log_tail(_SERVE_LOG)}"

    async def serve(self) -> None:
        if self._server or not (self._app.serve and self.url):
            return
        if await anyio.to_thread.run_sync(_answers, self.url):
            raise DriverError(f"something already answers at {self.url}; stop it, or use {{port}} in url and serve")
        self._server = self._start("serve", self._app.serve, _SERVE_LOG)
        with anyio.move_on_after(_START_S):
            while not await anyio.to_thread.run_sync(_answers, self.url):
                if note := self.exit_note():
                    raise DriverError(note)
                await anyio.sleep(_POLL_S)
            return
        raise DriverError(
            f"the app did not answer at {self.url} within {_START_S} s{self._family.log_tail(_SERVE_LOG)}"
        )

    async def reset(self) -> None:
        if not self._app.reset:
            return
        process = self._start("reset", self._app.reset, _RESET_LOG)
        with anyio.move_on_after(_RESET_S):
            while process.poll() is None:
                await anyio.sleep(_POLL_S / 5)
        if (code := process.returncode) != 0:
            ending = f"took over {_RESET_S} s" if code is None else f"exited with code {code}"
            raise DriverError(f"app.reset {ending}{self._family.log_tail(_RESET_LOG)}")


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
