"""All the log formats, and telling from a file's content which it is."""

import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from costmodel._inputs.errors import InputError
from costmodel._inputs.files import is_stream
from costmodel._logs import (
    atif,
    browser_use,
    claude_stream,
    claude_transcript,
    codex,
    codex_exec,
    gemini_cli,
    otlp,
    speedrun,
)
from costmodel._logs.base import LogFormat
from costmodel._logs.files import documents, lines, opened
from costmodel._trace.records import FORMAT as RUN_FORMAT

FORMATS = (
    claude_stream.FORMAT,
    claude_transcript.FORMAT,
    codex.FORMAT,
    codex_exec.FORMAT,
    gemini_cli.FORMAT,
    otlp.FORMAT,
    atif.FORMAT,
    browser_use.FORMAT,
    speedrun.FORMAT,
)
_LINES_TRIED = 200
_OF_NO_FORMAT = "is of no known format"


class UnknownFormat(InputError):
    pass


class BrokenFile(UnknownFormat):
    """It is empty or cannot be parsed, so it may be what is left of a log."""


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
    """Also gives whether its records may span lines."""
    if is_stream(path):
        raise InputError(f"{path}: is a pipe or a device, and a log is read more than once; save it to a file first")
    if known := _first_known(map(_parsed, islice(lines(path), _LINES_TRIED))):
        return known, False
    with opened(path) as file:
        try:
            head = file.read(4096)
        except OSError as error:
            raise BrokenFile(f"{path}: cannot be decompressed ({error})") from None
    problem = "is empty" if not head.strip() else _OF_NO_FORMAT
    if b"\0" in head:
        problem = "is not UTF-8 text (save UTF-16 as UTF-8; a compressed file must end in .zst, .gz or .bz2)"
    elif b"}\r{" in head:
        problem = "ends its lines with a carriage return alone; save it with ordinary line ends"
    elif head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")) or b"\n{" in head or b"\n[" in head:
        try:
            records = list(islice(documents(path), _LINES_TRIED))
            if known := _first_known(records):
                return known, True
            if records and isinstance(records[0], str) and ": line " in records[0]:
                problem = f"is not valid JSON ({records[0]})"
        except RecursionError:
            problem = "is nested too deeply to be read"
        except InputError as error:
            raise UnknownFormat(str(error)) from None
    names = ", ".join(each.name for each in FORMATS)
    refusal = UnknownFormat if problem == _OF_NO_FORMAT else BrokenFile
    raise refusal(f"{path}: {problem}; give a run file, or one of these logs: {names}")
