"""The run file: a trace as JSON Lines, each record flushed as soon as it is known."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from types import TracebackType
from typing import Self

import msgspec

from costmodel._errors import DriverError, InputError
from costmodel._files import check_writable as check_writable
from costmodel._trace.records import FORMAT, FORMAT_VERSION, Header, Record, Trace
from costmodel._trace.run_output import RunOutput

_ENCODER = msgspec.json.Encoder()
_DECODER: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)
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
        self.add(Header.now())

    def add(self, record: Record) -> None:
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
        stamp = msgspec.json.decode(line.removeprefix(_BYTE_ORDER_MARK), type=_Stamp)
    except ValueError:
        return None
    return stamp if stamp.format == FORMAT else None


def read_run(path: Path) -> Trace:
    try:
        with path.open("rb") as file:
            return _read_lines(path, (line for line in file if line.strip()))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def _read_lines(path: Path, lines: Iterator[bytes]) -> Trace:
    first = next(lines, b"")
    stamp = _stamp(first)
    if stamp is None:
        raise InputError(f"{path}: not a run file, which starts with a header; make one with replay --out")
    if stamp.format_version > FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {stamp.format_version}, and this costmodel reads up to "
            f"{FORMAT_VERSION}; upgrade costmodel"
        )
    trace, damaged = Trace(), 0
    for line in chain([first.removeprefix(_BYTE_ORDER_MARK)], lines):
        try:
            record = _DECODER.decode(line)
            if isinstance(record, Header) and trace.header:
                raise InputError(f"{path}: holds more than one run; keep each in a file of its own")
            trace.add(record)
        except (msgspec.DecodeError, UnicodeDecodeError, KeyError):
            damaged += 1
    if damaged:
        trace.warnings.append(f"{path}: {damaged} damaged line(s) left out; what they held is in no figure")
    return trace
