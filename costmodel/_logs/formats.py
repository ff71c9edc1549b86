"""All the log formats, and telling from a file's content which it is."""

import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from costmodel._errors import InputError
from costmodel._files import is_stream, lines_of
from costmodel._limits import LOG_BYTES
from costmodel._logs import claude_stream, claude_transcript, codex, otlp, speedrun
from costmodel._logs.base import LogFormat, document_records
from costmodel._trace.records import FORMAT as RUN_FORMAT

FORMATS = (claude_stream.FORMAT, claude_transcript.FORMAT, codex.FORMAT, otlp.FORMAT, speedrun.FORMAT)
_LINES_TRIED = 200


class UnknownFormat(InputError):
    pass


def _first_known(records: Iterable[Any]) -> LogFormat | Literal["run"] | None:
    for record in records:
        if isinstance(record, dict):
            if record.get("format") == RUN_FORMAT:
                return "run"
            if known := next((each for each in FORMATS if each.recognises(record)), None):
                return known
    return None


def _parsed(line: bytes) -> Any:
    try:
        # An indented line may be part of a larger document, and a NUL byte is not from UTF-8 text.
        return None if line.startswith((b"  ", b"\t")) or b"\0" in line else json.loads(line)
    except (ValueError, RecursionError):
        return None


def recognise(path: Path) -> tuple[LogFormat | Literal["run"], bool]:
    """Also gives whether the file is one JSON document."""
    if is_stream(path):
        raise InputError(f"{path}: is a pipe or a device, and a log is read more than once; save it to a file first")
    with path.open("rb") as file:
        if known := _first_known(map(_parsed, islice(lines_of(file, LOG_BYTES), _LINES_TRIED))):
            return known, False
        file.seek(0)
        head = file.read(4096)
        problem = "is empty" if not head.strip() else "is of no known format"
        if b"\0" in head:
            problem = "is not UTF-8 text (if it is UTF-16 or compressed, save it as plain UTF-8)"
        elif b"}\r{" in head:
            problem = "ends its lines with a carriage return alone; save it with ordinary line ends"
        elif head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")):
            try:
                if known := _first_known(document_records(path)):
                    return known, True
            except RecursionError:
                problem = "is nested too deeply to be read"
            except InputError as error:
                raise UnknownFormat(str(error)) from None
            except ValueError as error:
                if not str(error).startswith("Extra data"):
                    problem = f"is not valid JSON ({error})"
    names = ", ".join(each.name for each in FORMATS)
    raise UnknownFormat(f"{path}: {problem}; give a run file, or one of these logs: {names}")
