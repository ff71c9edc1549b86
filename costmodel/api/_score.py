from collections.abc import Sequence
from typing import TYPE_CHECKING

from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.model import plain_key
from costmodel._show.document import Row
from costmodel.api._result import Result, frame, with_ends
from costmodel.api._sources import Source, split

if TYPE_CHECKING:
    import pandas as pd

    from costmodel._score.scoreboard import Frontier, ScoreData
    from costmodel._show.chart import Charts

_MEASURES = ("full_pass", "completed")


class Scoreboard(Result["ScoreData"]):
    """Success and disturbance beside time and cost."""

    @property
    def variants(self) -> "pd.DataFrame":
        """A row for each variant, best first, indexed by its name."""
        return frame(self._rows(), "name")

    @property
    def differences(self) -> "pd.DataFrame":
        """A row for each pair of variants and each of score, time and cost, with its verdict."""
        return frame(self.data.differences)


def _rows(data: "ScoreData") -> Sequence[Row]:
    frontier = data.frontier
    return [
        with_ends(variant)
        | {f"{key}_is_floor": True for key in variant.disturbance_floors}
        | {"on_frontier": _on(frontier, variant.name)}
        for variant in data.variants
    ]


def _charts(data: "ScoreData") -> "Charts":
    from costmodel._score.charts import score_charts

    return score_charts(data)


def _on(frontier: "Frontier | None", name: str) -> bool | None:
    return None if not frontier or name in frontier.unplaced else name in frontier.variants


def score(*trials: Source, by: str | None = None) -> Scoreboard:
    """Scores trials: who passed, at what time and cost, and which differences are more than chance.

    Args:
        trials: Run files, CSV files of trials, folders of either, or results that hold a run; or the name of one
            published board.
        by: What a success is: `full_pass` or `completed`. By default a full pass, unless some variant has a rule
            that was never measured.
    """
    from costmodel._score.boards import Board
    from costmodel._score.reading import read_sources
    from costmodel._score.scoreboard import score_board, score_entries
    from costmodel._score.wording import score_document

    measure = None if by is None else plain_key(by)
    if measure is not None and measure not in _MEASURES:
        raise InputError(f"by is {by}; {suggest(measure, _MEASURES)}")
    read = read_sources(*split(trials))
    data = score_board(read, measure) if isinstance(read, Board) else score_entries(read, measure)
    return Scoreboard(data, score_document, _rows, _charts)
