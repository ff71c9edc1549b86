"""An app's own server, and the command that puts its data back."""

import http.client
import re
import shutil
import socket
import ssl
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import anyio

from costmodel._drivers.processes import Family
from costmodel._errors import DriverError
from costmodel._live.task import Task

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
    """Runs `serve` and `reset` in one family of processes, with one `{port}` and one `{scratch}`."""

    def __init__(self, task: Task, family: Family) -> None:
        self._app, self._folder, self._family = task.app, task.app_folder, family
        (data := family.scratch / "data").mkdir()
        self._values = {"scratch": str(data), "python": sys.executable, "port": str(_free_port())}
        self.url = self._app.url and self.filled(self._app.url)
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
