"""Truth values and numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Collection

from costmodel._analysis.scoring.csv_table import CsvTable, Line
from costmodel._input.quantities import Quantity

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
