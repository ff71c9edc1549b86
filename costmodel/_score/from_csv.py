"""Trials from CSV files."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from costmodel._inputs.limits import COMPARED_VARIANTS
from costmodel._inputs.quantities import AMOUNT, SECONDS, Quantity
from costmodel._models.listing import resolve_model
from costmodel._models.rates import Buckets, Rates
from costmodel._score.csv_table import Cells, CsvTable, Line, read_table
from costmodel._score.trials import RULES, Entries, Trial, VariantTrials
from costmodel._show.words import counted
from costmodel._trace.episodes import TOKENS
from costmodel._trace.records import DISTURBANCES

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
    """Compares trials as they were read, so a file's name, separator, line ends and order make no difference."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._contents = Counter[tuple[object, ...]]()
        self._files: dict[tuple[object, ...], Path] = {}

    def new_in(self, path: Path, rows: Sequence[CsvTrial]) -> list[CsvTrial]:
        """Trial 1 of a second batch can pass just as trial 1 of the first did, but will not take the same time.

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
    """A trial that timed out takes the same time in every batch."""
    return bool(trial.time_s or trial.cost_usd) and not trial.timed_out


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
