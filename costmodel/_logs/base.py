"""What every reader takes and gives."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from costmodel._files import lines_of, read_file
from costmodel._limits import LINE_BYTES, LOG_BYTES
from costmodel._trace.records import Event, Span, keyword

_T = TypeVar("_T")
UNKNOWN_TYPE = "message(s) of an unknown type left out"
_BUFFER_BYTES = 1 << 18


class Omissions:
    """Counts what was left out, so that a folder of logs gives one warning for each cause."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[Path]] = defaultdict(Counter)

    def add(self, path: Path, what: str, count: int = 1) -> None:
        if count:
            self._counts[what][path] += count

    def warnings(self) -> list[str]:
        lines = []
        for what, counts in self._counts.items():
            others = f" and {len(counts) - 1:,} other file(s)" if len(counts) > 1 else ""
            lines.append(f"{next(iter(counts))}{others}: {counts.total():,} {what}")
        return lines


class LogFile(NamedTuple):
    path: Path
    omissions: Omissions
    whole: bool = False
    """It is one JSON document, and not a record on each line."""

    def leave_out(self, what: str, count: int = 1) -> None:
        self.omissions.add(self.path, what, count)

    def records(self, decoder: "msgspec.json.Decoder[_T]") -> Iterator[_T]:
        decode, damaged = decoder.decode, 0
        with self.path.open("rb", buffering=_BUFFER_BYTES) as file:
            for line in map(_strict, document_records(self.path)) if self.whole else lines_of(file, LOG_BYTES):
                try:
                    yield decode(line)
                except (ValueError, RecursionError):
                    try:
                        yield decode(_strict(json.loads(line)))
                    except (ValueError, RecursionError):
                        damaged += bool(line.strip())
        self.leave_out("damaged line(s) left out; what they held is in no figure", damaged)


def _strict(record: Any) -> bytes:
    """JavaScript writes half of an emoji where it cuts a string short, and msgspec refuses the whole line."""
    return json.dumps(record, ensure_ascii=False).encode(errors="replace")


def word_of(record: dict[str, Any], key: str) -> str:
    return keyword(str(record.get(key)))


def document_records(path: Path) -> list[Any]:
    document = json.loads(read_file(path, LINE_BYTES))
    return document if isinstance(document, list) else [document]


@dataclass
class Logged:
    """One episode. Its spans are in the order of cause: a model call, then the tools that it called."""

    path: Path
    date: datetime | None
    spans: list[Span]
    wall_s: float
    failure: str | None = None
    events: list[Event] = field(default_factory=list)
    unknown: tuple[str, ...] = ()


class LogFormat(NamedTuple):
    name: str
    recognises: Callable[[dict[str, Any]], bool]
    """Whether one record shows the file to be of this format."""
    read: Callable[[Sequence[LogFile]], Iterable[Logged]]
    """Takes all the files of this format at once, as one may be another's child."""
    limits: tuple[str, ...]
    """What the format cannot show."""
