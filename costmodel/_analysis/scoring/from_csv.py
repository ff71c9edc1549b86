"""Trials from CSV files."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from costmodel._analysis.scoring.csv_cells import Cells
from costmodel._analysis.scoring.csv_copies import CsvTrial, SeenTrials
from costmodel._analysis.scoring.csv_table import CsvTable, Line, read_table
from costmodel._analysis.scoring.trials import RULES, Entrant, Entries, Trial
from costmodel._input.quantities import AMOUNT, SECONDS, Quantity
from costmodel._limits import COMPARED_VARIANTS
from costmodel._models.listing import resolve_model
from costmodel._models.rates import Buckets, Rates
from costmodel._trace.disturbances import DISTURBANCES
from costmodel._trace.totals import TOKENS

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
        self._entrants: dict[_Key, Entrant] = {}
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
            if key not in self._entrants:
                if len(self._entrants) == COMPARED_VARIANTS.most:
                    raise COMPARED_VARIANTS.passed(table.path)
                basis = dict.fromkeys(("time_s", "cost_usd"), "reported")
                self._entrants[key] = Entrant(key[0], basis, wait=key[2] or None, model=key[3] or None)
            rows.append(CsvTrial(key, number, self._trial(self._entrants[key], task, line, cells)))
        for row in self._earlier.new_in(table.path, rows):
            self._entrants[row.variant].trials.append(row.trial)

    def entries(self) -> Entries:
        varied = [part for part in range(1, len(_VARIANT)) if len({key[part] for key in self._entrants}) > 1]
        for key, entrant in self._entrants.items():
            entrant.name = "/".join([key[0], *(key[part] or f"no {_VARIANT[part]}" for part in varied)])
            # A run that is cut off is often billed nothing, so among paid trials a zero is a missing bill.
            paid = any(trial.cost_usd for trial in entrant.trials)
            entrant.trials = [
                replace(trial, cost_usd=None) if trial.cost_usd == 0 and (paid or trial.timed_out) else trial
                for trial in entrant.trials
            ]
        return Entries(list(self._entrants.values()), self._warnings)

    def _name(self, line: Line, column: str) -> str:
        typed = line.cells.get(column, "")
        first = self._spellings.setdefault((column, unicodedata.normalize("NFKC", typed).casefold()), typed)
        if first != typed:
            self._warnings.append(f"the {column} {typed} is taken to be {first}")
        return first

    def _trial(self, entrant: Entrant, task: str, line: Line, cells: Cells) -> Trial:
        numbers = {name: cells.number(line, name, kind) for name, kind in _NUMBERS.items() if name in line.cells}
        cost_usd, tokens = numbers.get("cost_usd"), Buckets(*(numbers.get(bucket) or 0 for bucket in TOKENS))
        floors: frozenset[str] = frozenset()
        if not cost_usd and any(tokens) and entrant.model and (rates := self._listed(entrant.model)):
            cost_usd = float(rates.usd(tokens))
            entrant.basis["cost_usd"] = "reported, or else priced from tokens at today's rates"
            if not tokens.output or any(numbers.get(bucket, 0) is None for bucket in TOKENS):
                floors = frozenset({"cost_usd"})
        elif not cost_usd and any(tokens) and not entrant.model:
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
