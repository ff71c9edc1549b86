"""What every reader takes and gives."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Raw

from costmodel._logs.files import blocks, documents, lines
from costmodel._models.usage import Usage
from costmodel._trace.records import Event, Span, keyword

_T = TypeVar("_T")
_IsRead = Callable[[dict[str, Any]], bool]
UNKNOWN_TYPE = "line{s} of an unknown type {holds|hold} token counts, which are left out"
DAMAGED = "damaged line{s} left out; what {it|they} held is in no figure"
REPEATED = "repeated record{s} {is|are} counted once"
MISSING = "record{s} that others refer to {is|are} missing, so the figures may be too low"
UNEXPLAINED = "token{s} in the log's own totals {is|are} in none of its calls"
CUT_OFF = "run{s} {was|were} cut off before the end, so the time is unknown and the cost is a lower bound"
_TOKEN_COUNT = re.compile(rb'(?i)"(tokens|\w*usage\w*|\w*(input|output|prompt|completion)_?token\w*)"\s*:\s*[{1-9]')


def inflected(count: float, text: str) -> str:
    """`inflected(2, "line{s} {is|are} lost")` is `2 lines are lost`."""
    return f"{count:,.0f} " + re.sub(r"\{(?:([\w ]*)\|)?([\w ]*)\}", r"\1" if count == 1 else r"\2", text)


class Omissions:
    """Counts what was left out, so that a folder of logs gives one warning for each cause."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[Path]] = defaultdict(Counter)
        self.incomplete: set[Path] = set()
        """The files that lack some of what their agent did, which would pass for a saving."""

    def add(self, path: Path, what: str, count: float = 1, *, lost: bool = False) -> None:
        if count:
            self._counts[what][path] += round(count)
            if lost:
                self.incomplete.add(path)

    def include(self, other: "Omissions") -> None:
        self.incomplete |= other.incomplete
        for what, counts in other._counts.items():
            self._counts[what].update(counts)

    def warnings(self) -> list[str]:
        found = []
        for what, counts in self._counts.items():
            others = f" and {inflected(len(counts) - 1, 'other file{s}')}" if len(counts) > 1 else ""
            found.append(f"{next(iter(counts))}{others}: {inflected(counts.total(), what)}")
        return found


def without_copies(
    runs: Sequence[_T], describe: Callable[[_T], tuple[Path, Set[Hashable]]], omissions: Omissions
) -> list[_T]:
    """`describe` gives a run's file and marks. Of a run and an earlier save of it, the fuller one is kept."""
    described = [describe(run) for run in runs]
    seen: set[Hashable] = set()
    copies = set()
    for position in sorted(range(len(runs)), key=lambda position: -len(described[position][1])):
        path, marks = described[position]
        shared = len(seen.intersection(marks))
        if marks and shared == len(marks):
            copies.add(position)
            omissions.add(path, "{copy|copies} of a run that was already read {is|are} left out")
        else:
            omissions.add(path, "record{s} that another run also holds {is|are} counted in both", shared)
            seen.update(marks)
    return [run for position, run in enumerate(runs) if position not in copies]


class LogFile(NamedTuple):
    path: Path
    omissions: Omissions
    whole: bool = False
    """It holds JSON documents that may span lines, and not a record on each line."""

    def leave_out(self, what: str, count: float = 1, *, lost: bool = False) -> None:
        self.omissions.add(self.path, what, count, lost=lost)

    def records(self, decoder: "msgspec.json.Decoder[_T]", is_read: _IsRead = lambda _: True) -> Iterator[_T]:
        """`is_read` tells the kinds of record that the reader uses. Any other may have any shape, but no usage."""
        if self.whole:
            return self._one_by_one(map(_strict, documents(self.path)), decoder, is_read)
        return chain.from_iterable(self._in_block(block, decoder, is_read) for block in blocks(self.path))

    def peek(self, decoder: "msgspec.json.Decoder[_T]") -> Iterator[_T]:
        """For reading only the first few records, with no count of what is left out."""
        quiet = self._replace(omissions=Omissions())
        return quiet.records(decoder) if self.whole else quiet._one_by_one(lines(self.path), decoder, lambda _: True)

    def _in_block(self, block: bytes, decoder: "msgspec.json.Decoder[_T]", is_read: _IsRead) -> Iterable[_T]:
        try:
            return decoder.decode_lines(block)
        except (ValueError, RecursionError):
            return self._one_by_one(block.split(b"\n"), decoder, is_read)

    def _one_by_one(
        self, texts: Iterable[bytes], decoder: "msgspec.json.Decoder[_T]", is_read: _IsRead
    ) -> Iterator[_T]:
        decode = decoder.decode
        for line in texts:
            try:
                yield decode(line)
            except (ValueError, RecursionError):
                record = None
                try:
                    yield decode(_strict(record := json.loads(line)))
                except (ValueError, RecursionError):
                    if isinstance(record, dict) and isinstance(record.get("type"), str) and not is_read(record):
                        self.leave_out(UNKNOWN_TYPE, bool(_TOKEN_COUNT.search(line)), lost=True)
                        continue
                    # A program's own messages, as from `2>&1`, are no part of a record.
                    line = line.strip()
                    of_a_record = self.whole or line.startswith(b"{") or line.endswith(b"}") or b"\0" in line
                    self.leave_out(DAMAGED, bool(line), lost=of_a_record)

    def distinct(
        self, decoder: "msgspec.json.Decoder[_T]", identity: Callable[[_T], Hashable], is_read: _IsRead = lambda _: True
    ) -> Iterator[_T]:
        """Each record once, as where a log was joined to itself. One whose identity is None is always new."""
        seen: set[Hashable] = set()
        repeats = 0
        for record in self.records(decoder, is_read):
            if (key := identity(record)) in seen:
                repeats += 1
                continue
            if key is not None:
                seen.add(key)
            yield record
        self.leave_out(REPEATED, repeats)


def _strict(record: object) -> bytes:
    """JavaScript writes half of an emoji where it cuts a string short, and msgspec refuses the whole line."""
    return json.dumps(record, ensure_ascii=False).encode(errors="replace")


def holds_usage(*reported: Raw) -> bool:
    """Whether any of these pieces of JSON counts tokens."""
    return any(_TOKEN_COUNT.search(each) for each in reported)


def word_of(record: dict[str, Any], key: str) -> str:
    return keyword(str(record.get(key)))


class Usages(dict[int, Usage]):
    """By the identity of each call's span: the usage that holds more than the span's tokens can."""

    def report(self, call: Span, usage: Usage | None) -> None:
        if usage:
            call.tokens = usage.tokens
            if not usage.is_plain:
                self[id(call)] = usage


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
    usages: Usages = field(default_factory=Usages)
    marks: frozenset[Hashable] = frozenset()
    """What tells its records from those of any other run. An episode with no mark of its own is a copy."""
    other_paths: tuple[Path, ...] = ()
    """Its children's files."""
    open_ended: bool = False
    """It stops as a log that was cut short would, though some agents always stop so."""

    def mark_as_a_whole(self, *ids: Hashable) -> "Logged":
        """For a format whose records have no ids: only an episode that is the same in every figure is a copy."""
        figures = msgspec.json.encode([self.date, self.wall_s, self.failure, self.spans, self.events])
        self.marks = frozenset([(*ids, figures)])
        return self


class LogFormat(NamedTuple):
    name: str
    recognises: Callable[[dict[str, Any]], bool]
    """Whether one record shows the file to be of this format."""
    read: Callable[[Sequence[LogFile]], Iterable[Logged]]
    """Takes all the files of this format at once, as one may be another's child."""
    limits: tuple[str, ...]
    """What the format cannot show."""
