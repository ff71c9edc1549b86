"""Finding the table in a CSV file, and reading its cells, as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from costmodel._inputs.errors import InputError
from costmodel._inputs.files import read_file
from costmodel._inputs.limits import COLUMNS, CSV_BYTES, TRIALS
from costmodel._inputs.quantities import Quantity
from costmodel._show.words import counted, single_line

# Finding the table in a CSV file as spreadsheets and people save it.

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_LONGEST_QUOTED = 80
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")
"""Colour codes and padding, which would make two names of one."""


class Line(NamedTuple):
    number: int
    cells: dict[str, str]


@dataclass
class CsvTable:
    path: Path
    delimiter: str
    lines: list[Line] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def problem(self, line: Line, column: str, remedy: str) -> InputError:
        value = line.cells[column][:80] or "empty"
        return InputError(f"{self.path}, line {line.number}: {column} is {value}; {remedy}")


def _bare(title: str) -> str:
    """So that `Time (s)`, `timeS` and `time_s` are one name."""
    return re.sub(r"[\W_]", "", title).lower()


def read_table(path: Path, required: Sequence[str], optional: Sequence[str]) -> CsvTable:
    """The lines under the header, each with a cell for every known column that the header has."""
    try:
        text = io.TextIOWrapper(io.BytesIO(read_file(path, CSV_BYTES)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
    TRIALS.check(text.count("\n") - 1, path)
    known = {_bare(column): column for column in (*required, *optional)}
    start, delimiter = _find_header(path, text, known, required)
    table = CsvTable(path, delimiter)
    rows = _rows(path, text, delimiter, start)
    number, titles = next(rows)
    while not titles[-1]:
        titles.pop()
    COLUMNS.check(len(titles), path)
    columns = [known.get(_bare(title)) for title in titles]
    for column in filter(None, columns):
        if columns.count(column) > 1:
            raise InputError(f"{path}, line {number}: the column {column} is given twice; keep one")
    if unknown := [title for title, column in zip(titles, columns, strict=True) if title and not column]:
        unused = [column for column in optional if column not in columns]
        table.warnings.append(f"{path}: these columns are not read: {', '.join(_hinted(t, unused) for t in unknown)}")
    short = []
    for number, cells in rows:
        remark = cells[0].startswith("#") and not any(cells[1:])
        if remark or cells[: len(titles)] == titles:
            continue
        if any(cells[len(titles) :]):
            raise InputError(
                f"{path}, line {number}: has {len(cells)} cells under a header of {len(titles)}; "
                f"put quotes round any value that holds {delimiter!r}, and give every column a title"
            )
        if len(cells) < len(titles):
            short.append(number)
            cells += [""] * (len(titles) - len(cells))
        table.lines.append(Line(number, {name: cell for name, cell in zip(columns, cells, strict=False) if name}))
    if short:
        table.warnings.append(
            f"{path}: {counted(len(short), 'line ends', 'lines end')} early, first line {short[0]}; "
            "the missing cells are unmeasured"
        )
    if not table.lines:
        raise InputError(f"{path}: has a header and nothing under it; add a line for each trial")
    return table


def _hinted(title: str, unused: Collection[str]) -> str:
    close = get_close_matches(title.lower(), unused, n=1, cutoff=0.65)
    return f"{title} (did you mean {close[0]}?)" if close else title


def _find_header(path: Path, text: str, known: dict[str, str], required: Sequence[str]) -> tuple[int, str]:
    """The first line that names the required columns, and the delimiter under which it does."""
    nearest, missing = 0, list(required)
    for position, line in enumerate(islice(io.StringIO(text), _HEADER_WITHIN_LINES)):
        for delimiter in _DELIMITERS:
            named = {known.get(_bare(title)) for title in line.split(delimiter, COLUMNS.most)}
            absent = [column for column in required if column not in named]
            if not absent:
                return position, delimiter
            if len(absent) < len(missing):
                nearest, missing = position + 1, absent
    needs = f"a trials CSV has the columns {', '.join(required)}"
    if nearest:
        raise InputError(f"{path}, line {nearest}: the header has no {' or '.join(missing)}; {needs}")
    if not text.strip():
        raise InputError(f"{path}: is empty; {needs}")
    first = single_line(text.lstrip()[:_LONGEST_QUOTED].splitlines()[0])
    raise InputError(f"{path}: has none of the columns that are needed, as its first line starts “{first}”; {needs}")


def _rows(path: Path, text: str, delimiter: str, start: int) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line that it starts on."""
    # Strict, because an unclosed quote would otherwise swallow the trials after it.
    lines = (line.rstrip(" \n") + "\n" for line in islice(io.StringIO(text), start, None))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for row in reader:
            if any(cells := [" ".join(_UNSEEN.sub("", cell).split()) for cell in row]):
                yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: not valid CSV: {error}; check its quotes") from None


# Truth values and numbers as spreadsheets write them, with a decimal point or a decimal comma.

_UNMEASURED = {"", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "unmeasured"}
_TRUE = ("true", "t", "yes", "y", "1", "pass", "passed", "wahr", "vrai", "verdadero")
_FALSE = ("false", "f", "no", "n", "0", "fail", "failed", "falsch", "faux", "falso")
_TRUTHS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_DIGITS = re.compile(r"[\d.,]*\d")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_UNDER = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?"),
}


def _marks(cell: str) -> set[str]:
    """The decimal marks under which a cell is a number. `1,234` is one under both, and `0,5` under one."""
    digits = _DIGITS.search(_SPACED_THOUSANDS.sub("", cell))
    return {mark for mark, pattern in _UNDER.items() if digits and pattern.fullmatch(digits[0])}


class Cells:
    """Reads one table's cells. An empty one is None."""

    def __init__(self, table: CsvTable, numeric: Collection[str]) -> None:
        self._table = table
        self._shown: dict[str, set[str]] = {column: set() for column in numeric}
        for line in table.lines:
            for column, shown in self._shown.items():
                if len(marks := _marks(line.cells.get(column, ""))) == 1:
                    shown |= marks

    def truth(self, line: Line, column: str) -> bool | None:
        cell = re.sub(r"(?<=^[01])[.,]0{1,2}$", "", line.cells.get(column, "").lower())
        if cell not in _UNMEASURED and cell not in _TRUTHS:
            raise self._table.problem(line, column, "give true or false, or leave it empty if it was not measured")
        return _TRUTHS.get(cell)

    def number(self, line: Line, column: str, quantity: Quantity) -> float | None:
        cell = _SPACED_THOUSANDS.sub("", line.cells.get(column, "").lower())
        if cell in _UNMEASURED:
            return None
        if column.endswith("_usd"):
            cell = re.sub(r"^(us\$|usd|\$) ?| ?(usd|\$)$", "", cell)
        if ("," in cell or "." in cell) and (marks := _marks(cell)):
            mark = marks.pop() if len(marks) == 1 else self._decimal_mark(line, column)
            cell = cell.replace("," if mark == "." else ".", "").replace(mark, ".")
        try:
            return quantity(cell)
        except ValueError as error:
            raise self._table.problem(line, column, str(error)) from None

    def _decimal_mark(self, line: Line, column: str) -> str:
        """For a cell such as `1,234`: what its column shows, or else the file, or else the delimiter."""
        shown = self._shown[column] or set[str]().union(*self._shown.values())
        if len(shown) == 1:
            return next(iter(shown))
        usual = "," if self._table.delimiter == ";" else "."
        if not shown and usual in line.cells[column]:
            return usual
        raise self._table.problem(
            line, column, "that could mark thousands or decimals; write it with no mark, or with a fourth decimal"
        )
