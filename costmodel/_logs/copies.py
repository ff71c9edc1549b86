"""Counting a run once, however many files hold it."""

from collections.abc import Callable, Hashable, Sequence, Set
from pathlib import Path
from typing import TypeVar

from costmodel._logs.base import Omissions

_T = TypeVar("_T")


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
