"""Counting a trial once, however many CSV files hold it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from costmodel._analysis.scoring.trials import Trial
from costmodel._terminal import counted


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
