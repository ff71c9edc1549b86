"""Published boards. They give counts and means, never trials, and no trials are made up from them."""

from pathlib import Path
from typing import Literal

from costmodel._inputs.model import Model
from costmodel._inputs.quantities import Amount, Natural, Seconds, Share, Whole
from costmodel._inputs.yaml_file import read_mapping
from costmodel._score.tally import Count, Spent, Tally


class BoardRow(Model):
    passed: Whole | None = None
    trials: Natural | None = None
    score: Share | None = None
    """Partial credit, in place of `passed`."""
    time_s: Seconds | None = None
    """The mean of a trial, as are `cost_usd` and `turns`."""
    cost_usd: Amount | None = None
    turns: Amount | None = None
    total_cost_usd: Amount | None = None
    cost_is_floor: bool = False
    timed_out: Whole | None = None
    disturbance: dict[str, Amount] = {}  # noqa: RUF012
    wait: str | None = None

    def spent(self, mean: float | None, total: float | None = None, floor: bool = False) -> Spent:
        if self.trials and total is not None:
            mean = total / self.trials
        elif self.trials and mean is not None:
            total = mean * self.trials
        return Spent(mean, total, total / self.passed if total is not None and self.passed else None, floor)


class Board(Model):
    title: str
    source: str
    tasks: Natural
    rules: tuple[Literal["completed", "gui_only", "undisturbed"], ...] = ()
    """What a pass requires. Partial credit has none."""
    notes: tuple[str, ...] = ()
    variants: dict[str, BoardRow]

    def tallies(self) -> list[Tally]:
        return [self._tally(name, row) for name, row in self.variants.items()]

    def _tally(self, name: str, row: BoardRow) -> Tally:
        passes = Count(row.passed, row.trials) if row.passed is not None and row.trials else None
        return Tally(
            name,
            dict.fromkeys(("time_s", "cost_usd"), "reported"),
            tasks=self.tasks,
            trials=row.trials,
            score=passes.rate if passes else row.score,
            full_pass=passes,
            rules={self.rules[0]: passes} if passes and len(self.rules) == 1 else {},
            time=row.spent(row.time_s),
            cost=row.spent(row.cost_usd, row.total_cost_usd, row.cost_is_floor),
            turns=row.turns,
            timed_out=row.timed_out,
            disturbance=dict(row.disturbance),
        )


def read_board(path: Path) -> Board:
    return Board.parse(read_mapping(path), str(path))
