"""How another process hands its spans to a running `record --agent`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec
import psutil

from costmodel._inputs.errors import InputError
from costmodel._settle.waiting import JOIN_VARIABLE, send_span
from costmodel._trace.records import DEVICE_KINDS, Span

# Each span is a line that `send_span` appends to a file, the inbox, so a sender never waits for the recorder and needs
# only the standard library. Times are `time.perf_counter`'s, which all processes on a machine share.

VARIABLE = JOIN_VARIABLE


class Inbox:
    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self._file, self._rest = path, file, b""
        self.damaged = 0

    def take(self) -> list[Span]:
        """The spans that have come since the last time."""
        *lines, self._rest = (self._rest + self._file.read()).split(b"\n")
        spans = []
        for line in lines:
            try:
                span = msgspec.json.decode(line, type=Span)
            except (ValueError, RecursionError):
                self.damaged += 1
                continue
            # The model's side is measured here, whatever a sender infers of it.
            if span.kind in (*DEVICE_KINDS, "human", "other") and not span.tokens:
                spans.append(span)
        return spans


@contextmanager
def open_inbox() -> Iterator[Inbox]:
    """At the path that the variable holds, so that an MCP configuration can name it too, or else in a private place."""
    with ExitStack() as stack:
        chosen = os.environ.get(VARIABLE)
        place = chosen or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="costmodel-")), "inbox")
        path = Path(place).expanduser().absolute()
        try:
            if not path.exists():
                path.touch(0o600)
                stack.callback(path.unlink, missing_ok=True)
            file = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"{VARIABLE} is {path}, which cannot be used: {error.strerror}") from None
        file.seek(0, os.SEEK_END)
        yield Inbox(path, file)


def find_inbox() -> Path | None:
    """Many MCP clients strip the environment of a server, so the processes that started this one are asked too."""
    found = os.environ.get(VARIABLE)
    with suppress(psutil.Error, OSError):
        for parent in psutil.Process().parents() if found is None else []:
            if found := parent.environ().get(VARIABLE):
                break
    return Path(found).expanduser() if found else None


def join(inbox: Path, span: Span, zero_s: float) -> None:
    """Sends a span of another recording, which began at `zero_s` on the clock."""
    fields = {key: each for key, each in msgspec.to_builtins(span).items() if key not in ("kind", "start_s")}
    send_span(span.kind, zero_s + span.start_s, zero_s + span.end_s, inbox, **fields)
