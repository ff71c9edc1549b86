"""The run file: a trace as JSON Lines, each record flushed as soon as it is known."""

import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from types import TracebackType
from typing import IO, Self

import msgspec
from msgspec.structs import replace

from costmodel._inputs.errors import DriverError, InputError, newer_format
from costmodel._inputs.files import beside, check_writable, is_stream, lines_of, target_of, unreadable
from costmodel._inputs.limits import NESTING, RUN_BYTES
from costmodel._show.words import counted
from costmodel._trace.damage import fingerprint, leave_out_damage
from costmodel._trace.details import check_details
from costmodel._trace.migrations import migrate
from costmodel._trace.records import (
    FORMAT,
    FORMAT_VERSION,
    Episode,
    EpisodeEnd,
    EpisodeStart,
    Event,
    Header,
    Record,
    Span,
    Trace,
    keyword,
)

# The file under a run that is being written. It grows in place, so that a killed run leaves all that it had.


def _lock(file: IO[bytes]) -> None:
    """Until the file is closed or its process dies. Windows itself refuses to move a file that is open."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FileExistsError from None
        except OSError:
            return  # some network disks have no locks, which is no reason to lose a run


class RunOutput:
    """A file that it replaces is kept aside until the run ends, and put back if a write fails."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        check_writable(path, overwrite)
        self._path, self._target, self._overwrite = path, target_of(path), overwrite
        self._taken = f"{path} is taken by another run; give each a name of its own"
        self._file: IO[bytes] | None = None
        self._replaced: Path | None = None
        try:
            if path.is_file():
                with path.open("ab") as file:
                    _lock(file)
        except FileExistsError:
            raise InputError(self._taken) from None

    def write(self, content: bytes | bytearray) -> None:
        try:
            file = self._file or self._open()
            file.write(content)
            file.flush()
        except OSError as error:
            problem = f"{self._path}: cannot be written: {error.strerror}"
            raise DriverError((self._taken if isinstance(error, FileExistsError) else problem) + self._undo()) from None

    def _open(self) -> IO[bytes]:
        if is_stream(self._path):
            self._file = self._path.open("wb")
            return self._file
        if self._overwrite and self._target.exists():
            with self._target.open("ab") as earlier:
                _lock(earlier)
                holds_something = earlier.tell() > 0
            if holds_something:
                self._replaced = self._target.rename(beside(self._target, "replaced"))
        with ExitStack() as unless_ours:
            _lock(file := unless_ours.enter_context(self._target.open("ab" if self._overwrite else "xb")))
            unless_ours.pop_all()
        self._file = file
        if self._replaced:
            shutil.copymode(self._replaced, self._target)
        return self._file

    def _undo(self) -> str:
        """Gives the rest of the message."""
        replaced, self._replaced, began = self._replaced, None, self._file is not None
        self.close()
        with suppress(OSError):
            if began and self._target.is_file() and not self._target.stat().st_size:
                self._target.unlink()
        if not replaced:
            return ""
        said = "; the earlier file is as it was"
        try:
            if self._target.exists():
                said += f", and the start of this run is in {self._target.rename(beside(self._target, 'partial'))}"
            replaced.replace(self._target)
        except OSError:
            return f"; the earlier file is now {replaced}"
        return said

    def close(self) -> None:
        file, self._file = self._file, None
        # Every record was flushed, so all that is left to fail is the write that was already reported.
        with suppress(OSError):
            if file:
                file.close()
            if self._replaced:
                self._replaced.unlink()


_ENCODER = msgspec.json.Encoder()
_DECODER: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record, strict=False)
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class RunWriter:
    """Builds a trace in memory and on disk.

    The file is not touched before the first episode starts, so a driver that fails to start spoils nothing.
    """

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self._output = RunOutput(path, overwrite)
        self.trace = Trace()
        self.broken = False
        """A write failed, so later records are in memory only."""
        self._unwritten = bytearray()
        self._written: dict[int, set[int]] = defaultdict(set)
        self.add(Header.now())

    def add(self, record: Record) -> None:
        if isinstance(record, Span | Event):
            self._written[record.episode].add(fingerprint(record))
        elif isinstance(record, EpisodeEnd):
            record = replace(record, records=len(self._written.pop(record.episode, ())))
        self.trace.add(record)
        if self.broken:
            return
        self._unwritten += _ENCODER.encode(record) + b"\n"
        if not self.trace.episodes:
            return
        try:
            self._output.write(self._unwritten)
        except DriverError:
            self.broken = True
            raise
        self._unwritten.clear()

    def close(self) -> None:
        self._output.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()


class _Stamp(msgspec.Struct):
    format: str
    format_version: int


def _stamp(line: bytes) -> _Stamp | None:
    try:
        stamp = msgspec.json.decode(line, type=_Stamp, strict=False)
    except (ValueError, RecursionError):
        return None
    return stamp if stamp.format == FORMAT else None


def is_run_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            first = next((line for line in lines_of(file, RUN_BYTES) if not line.isspace()), b"")
    except OSError as error:
        raise unreadable(path, error) from None
    except InputError:
        return False
    return _stamp(first.removeprefix(_BYTE_ORDER_MARK)) is not None


def read_run(path: Path) -> Trace:
    try:
        with path.open("rb") as file:
            numbered = enumerate(lines_of(file, RUN_BYTES), 1)
            return _read_lines(path, ((number, line) for number, line in numbered if not line.isspace()))
    except OSError as error:
        raise unreadable(path, error) from None


def _read_lines(path: Path, lines: Iterator[tuple[int, bytes]]) -> Trace:
    start, first = next(lines, (1, b""))
    stamp = _stamp(first := first.removeprefix(_BYTE_ORDER_MARK))
    if stamp is None:
        raise InputError(
            f"{path}: not a run file, which is UTF-8 with a header on its first line and a record on each of the "
            "others; make one with replay --out"
        )
    if stamp.format_version > FORMAT_VERSION:
        raise newer_format(path, stamp.format_version, FORMAT_VERSION)
    trace, damaged, cause, repeats = Trace(), 0, "", 0
    with_bad_lines: set[int] = set()
    for number, line in chain([(start, first)], lines):
        try:
            record = _DECODER.decode(line.removeprefix(_BYTE_ORDER_MARK))
            if _is_repeat(trace, record):
                repeats += 1
            else:
                _add(trace, record, path)
        except RecursionError:
            raise NESTING.passed(f"{path}, line {number}") from None
        except (msgspec.DecodeError, UnicodeDecodeError, KeyError) as error:
            damaged += 1
            if (latest := next(reversed(trace.episodes.values()), None)) and latest.end is None:
                with_bad_lines.add(latest.start.episode)
            problem = f"its episode or variant, {error}, has not begun" if isinstance(error, KeyError) else error
            cause = cause or f"line {number}: {str(problem)[:200]}"
    if damaged:
        trace.warnings.append(f"{path}: {counted(damaged, 'damaged line')} left out ({cause})")
    migrate(trace)
    leave_out_damage(trace, path, with_bad_lines, repeats)
    for variant in trace.variants.values():
        if variant.origin == "agent recording":
            for episode in trace.episodes_of(variant.name):
                _find_main_agent(episode)
    return trace


def _find_main_agent(episode: Episode) -> None:
    """A recording must name a call's agent at once, but the first call may be one on the side, as for a title."""
    calls = Counter(span.agent for span in episode.spans if span.kind == "model")
    main = next((agent for agent, count in calls.items() if count > 1), None)
    asked_for_a_tool = any(span.tool and span.agent is None and span.basis == "inferred" for span in episode.spans)
    if main and calls[None] < 2 and not asked_for_a_tool:
        for span in episode.spans:
            if span.agent == main:
                span.agent = None
            elif span.agent is None and span.kind in ("model", "other"):
                span.agent = main


def _is_repeat(trace: Trace, record: Record) -> bool:
    """Of the lines that open a run or an episode. Others are compared once their episode is read."""
    if isinstance(record, EpisodeStart):
        return record.episode in trace.episodes and record == trace.episodes[record.episode].start
    return isinstance(record, Header) and record == trace.header


def _add(trace: Trace, record: Record, path: Path) -> None:
    if isinstance(record, Span):
        record.outcome = record.outcome and sys.intern(keyword(record.outcome))
        record.purpose = record.purpose and sys.intern(keyword(record.purpose))
    else:
        if isinstance(record, Event):
            record.name = keyword(record.name)
        restarts = isinstance(record, EpisodeStart) and record.episode in trace.episodes
        if restarts or (isinstance(record, Header) and trace.header):
            raise InputError(f"{path}: holds more than one run; keep each in a file of its own")
        check_details(record)
    trace.add(record)
