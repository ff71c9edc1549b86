"""Trials from CSV files, as spreadsheets and people save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from costmodel._inputs.errors import InputError
from costmodel._inputs.files import read_file
from costmodel._inputs.limits import COLUMNS, COMPARED_VARIANTS, CSV_BYTES, TRIALS
from costmodel._inputs.quantities import AMOUNT, SECONDS, Quantity
from costmodel._models.listing import resolve_model
from costmodel._models.rates import Buckets, Rates
from costmodel._score.trials import RULES, Entries, Trial, VariantTrials
from costmodel._show.words import counted, single_line
from costmodel._trace.episodes import TOKENS
from costmodel._trace.records import DISTURBANCES

# Finding the table in a file.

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
    """A title's letters and digits, so that `Time (s)`, `timeS` and `time_s` are one name."""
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
        """The decimal mark in a cell like `1,234`: what its column shows, or else the file, or else the delimiter."""
        shown = self._shown[column] or set[str]().union(*self._shown.values())
        if len(shown) == 1:
            return next(iter(shown))
        usual = "," if self._table.delimiter == ";" else "."
        if not shown and usual in line.cells[column]:
            return usual
        raise self._table.problem(
            line, column, "that could mark thousands or decimals; write it with no mark, or with a fourth decimal"
        )


# Counting a trial once, however many CSV files hold it.


class CsvTrial(NamedTuple):
    variant: tuple[str, ...]
    number: str
    """As in the trial column, which may be empty."""
    trial: Trial

    @property
    def place(self) -> tuple[object, ...]:
        return self.variant, self.trial.task, self.number

    @property
    def content(self) -> tuple[object, ...]:
        trial = self.trial
        known = (each for each in (*trial.checks.items(), *trial.disturbance.items()) if each[1] is not None)
        return self.place, trial.timed_out, trial.time_s, trial.cost_usd, trial.turns, *known


class SeenTrials:
    """The trials of earlier files, kept as they were read, so a file's name, separator and order do not matter."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._contents = Counter[tuple[object, ...]]()
        self._files: dict[tuple[object, ...], Path] = {}

    def new_in(self, path: Path, rows: Sequence[CsvTrial]) -> list[CsvTrial]:
        """The rows that are not copies of earlier ones.

        Trial 1 of a second batch can pass just as trial 1 of the first did, but will not take the same time.
        So a row is a copy if it repeats a time or a cost too, or if every row of its file is a repeat.
        """
        repeats = list(self._repeats(rows))
        if all(repeats):
            self._warnings.append(f"{path} is a copy of trials in {self._files[rows[0].place]}, so it is left out")
            return []
        new = [row for row, same in zip(rows, repeats, strict=True) if not (same and _is_measured(row.trial))]
        if any(repeats):
            original = self._files[rows[repeats.index(True)].place]
            copies, alike = len(rows) - len(new), sum(row.place in self._files for row in new)
            warning = f"{path} repeats {sum(repeats):,} of its {counted(len(rows), 'trial')} from {original}"
            warning += f"; {copies:,} with the same time or cost {'is' if copies == 1 else 'are'} counted once" * bool(
                copies
            )
            if alike:
                warning += (
                    f"; both files count for {counted(alike, 'trial')} with the same number, "
                    "so if one file corrects the other, give only that one"
                )
            self._warnings.append(warning)
        self._contents.update(row.content for row in new)
        for row in new:
            self._files.setdefault(row.place, path)
        return new

    def _repeats(self, rows: Sequence[CsvTrial]) -> Iterator[bool]:
        used = Counter[tuple[object, ...]]()
        for row in rows:
            content = row.content
            used[content] += 1
            yield used[content] <= self._contents[content]


def _is_measured(trial: Trial) -> bool:
    """Whether its figures tell it from another trial. One that timed out takes the same time in every batch."""
    return bool(trial.time_s or trial.cost_usd) and not trial.timed_out


# Turning the lines of a table into trials.

_COUNT = Quantity("give a whole number, 0 or more", whole=True)
_NUMBERS = (
    {"time_s": SECONDS, "cost_usd": Quantity("give US dollars, 0 or more, such as 0.12"), "turns": AMOUNT}
    | dict.fromkeys((*DISTURBANCES, *TOKENS), _COUNT)
    | {"cursor_travel_px": AMOUNT}
)
_REQUIRED = ("driver", "task", "trial", "completed")
_VARIANT = ("driver", "mode", "wait", "model")
_OPTIONAL = (*_VARIANT[1:], *RULES[1:], "timed_out", *_NUMBERS)
_Key = tuple[str, ...]


def read_csvs(paths: Sequence[Path]) -> Entries:
    reader = _Reader()
    for path in paths:
        reader.add(read_table(path, _REQUIRED, _OPTIONAL))
    return reader.entries()


class _Reader:
    def __init__(self) -> None:
        self._variants: dict[_Key, VariantTrials] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        self._rates: dict[str, Rates | None] = {}
        self._warnings: list[str] = []
        self._earlier = SeenTrials(self._warnings)

    def add(self, table: CsvTable) -> None:
        self._warnings += table.warnings
        cells = Cells(table, _NUMBERS)
        seen: dict[_Key, int] = {}
        rows = []
        for line in table.lines:
            for column in ("driver", "task"):
                if not line.cells[column]:
                    raise table.problem(line, column, "give one, or delete the line if it is not a trial")
            key = tuple(self._name(line, column) for column in _VARIANT)
            task, number = self._name(line, "task"), line.cells["trial"]
            if number and (first := seen.setdefault((*key, task, number), line.number)) != line.number:
                remedy = f"line {first} has that trial of {key[0]} on {task} too, so renumber or delete one"
                raise table.problem(line, "trial", remedy)
            if key not in self._variants:
                if len(self._variants) == COMPARED_VARIANTS.most:
                    raise COMPARED_VARIANTS.passed(table.path)
                basis = dict.fromkeys(("time_s", "cost_usd"), "reported")
                self._variants[key] = VariantTrials(key[0], basis, wait=key[2] or None, model=key[3] or None)
            rows.append(CsvTrial(key, number, self._trial(self._variants[key], task, line, cells)))
        for row in self._earlier.new_in(table.path, rows):
            self._variants[row.variant].trials.append(row.trial)

    def entries(self) -> Entries:
        varied = [part for part in range(1, len(_VARIANT)) if len({key[part] for key in self._variants}) > 1]
        for key, variant in self._variants.items():
            variant.name = "/".join([key[0], *(key[part] or f"no {_VARIANT[part]}" for part in varied)])
            # A run that is cut off is often billed nothing, so among paid trials a zero is a missing bill.
            paid = any(trial.cost_usd for trial in variant.trials)
            variant.trials = [
                replace(trial, cost_usd=None) if trial.cost_usd == 0 and (paid or trial.timed_out) else trial
                for trial in variant.trials
            ]
        return Entries(list(self._variants.values()), self._warnings)

    def _name(self, line: Line, column: str) -> str:
        typed = line.cells.get(column, "")
        first = self._spellings.setdefault((column, unicodedata.normalize("NFKC", typed).casefold()), typed)
        if first != typed:
            self._warnings.append(f"the {column} {typed} is taken to be {first}")
        return first

    def _trial(self, variant: VariantTrials, task: str, line: Line, cells: Cells) -> Trial:
        numbers = {name: cells.number(line, name, kind) for name, kind in _NUMBERS.items() if name in line.cells}
        cost_usd, tokens = numbers.get("cost_usd"), Buckets(*(numbers.get(bucket) or 0 for bucket in TOKENS))
        floors: frozenset[str] = frozenset()
        if not cost_usd and any(tokens) and variant.model and (rates := self._listed(variant.model)):
            cost_usd = float(rates.usd(tokens))
            variant.basis["cost_usd"] = "reported, or else priced from tokens at today's rates"
            if not tokens.output or any(numbers.get(bucket, 0) is None for bucket in TOKENS):
                floors = frozenset({"cost_usd"})
        elif not cost_usd and any(tokens) and not variant.model:
            self._warnings.append("tokens cannot be priced without a model; add a model column")
        return Trial(
            task,
            {rule: cells.truth(line, rule) for rule in RULES if rule in line.cells},
            cells.truth(line, "timed_out"),
            numbers.get("time_s"),
            cost_usd,
            numbers.get("turns"),
            {key: numbers[key] for key in DISTURBANCES if key in numbers},
            floors,
        )

    def _listed(self, model: str) -> Rates | None:
        if model not in self._rates:
            try:
                # A tier applies to one call's input, and a trial's tokens are the sum of several.
                self._rates[model] = resolve_model(model).rates.untiered()
            except LookupError as error:
                self._rates[model] = None
                self._warnings.append(f"{error}, so its tokens are not priced")
        return self._rates[model]
