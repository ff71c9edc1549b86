"""The whole result of `score`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from costmodel._analysis.scoring.boards import Board
from costmodel._analysis.scoring.cautions import cautions, different_waits
from costmodel._analysis.scoring.differences import between_counts, between_trials, overlap
from costmodel._analysis.scoring.frontier import frontier
from costmodel._analysis.scoring.tally import Tally, count, tally
from costmodel._analysis.scoring.trials import Entrant, Entries
from costmodel._analysis.statistics import tasks_needed
from costmodel._errors import InputError
from costmodel._limits import COMPARED_VARIANTS
from costmodel._trace.summary import figure

_ALIKE_TRIALS = 1.05
"""Totals are compared only between variants whose numbers of trials are this close."""


def score_entries(entries: Entries, by: str | None) -> dict[str, Any]:
    COMPARED_VARIANTS.check(len(entries.entrants), "score")
    rules = entries.rules
    # Where a variant could not have passed in full, ranking by that would rank the measuring.
    blind = any(not count(each.trials, rule, rules).trials for each in entries.entrants for rule in rules)
    measure = by or ("completed" if blind else "full_pass")
    tallies = _ranked([tally(entrant, measure, rules) for entrant in entries.entrants])
    named = {entrant.name: entrant for entrant in entries.entrants}
    ranked = [named[each.name] for each in tallies]
    tasks = [{trial.task for trial in entrant.trials} for entrant in ranked]
    like_leader = [each for each, own in zip(tallies, tasks, strict=True) if own == tasks[0]]
    return _result(tallies, like_leader, measure, rules, between_trials(ranked, measure, rules)) | {
        "frontier": _frontier_on(set.intersection(*tasks), ranked, measure, rules),
        "board": None,
        "warnings": list(dict.fromkeys(entries.warnings + cautions(entries))),
    }


def _frontier_on(
    tasks: set[str], entrants: Sequence[Entrant], measure: str, rules: tuple[str, ...]
) -> dict[str, Any] | None:
    """Over the tasks that all ran, or a variant could reach the frontier by running only the short ones."""
    cut = [replace(each, trials=[trial for trial in each.trials if trial.task in tasks]) for each in entrants]
    return frontier([tally(each, measure, rules) for each in cut]) if tasks else None


def score_board(board: Board, by: str | None) -> dict[str, Any]:
    if by and (not board.rules or (by == "completed" and board.rules != ("completed",))):
        raise InputError(f"by is {by}, and this board does not publish those counts; leave it out")
    tallies = _ranked(board.tallies())
    measure = by or ("full_pass" if board.rules else "partial_credit")
    return _result(tallies, tallies, measure, board.rules, between_counts(tallies)) | {
        "frontier": frontier(tallies),
        "board": {"title": board.title, "source": board.source, "notes": list(board.notes)},
        "warnings": list(different_waits(row.wait for row in board.variants.values())),
    }


def _ranked(tallies: Sequence[Tally]) -> list[Tally]:
    def order(each: Tally) -> tuple[float, ...]:
        spent = (each.time.per_success, each.cost.per_success, each.time.mean)
        return 1 if each.score is None else -each.score, *(math.inf if value is None else value for value in spent)

    return sorted(tallies, key=order)


def _cost_ratios(tallies: Sequence[Tally], like_leader: Sequence[Tally]) -> dict[str, dict[str, Any]]:
    """Each total cost over the leader's, for those that ran the leader's tasks."""
    first = tallies[0]

    def ratio(each: Tally) -> dict[str, Any]:
        if each in like_leader and each.trials and first.trials and each.cost.total is not None and first.cost.total:
            fewer, more = sorted((each.trials, first.trials))
            if more <= fewer * _ALIKE_TRIALS:
                floors = each is not first and (each.cost.floor or first.cost.floor)
                return {"cost_ratio": figure(each.cost.total / first.cost.total), "ratio_rests_on_floors": floors}
        return {"cost_ratio": None, "ratio_rests_on_floors": None}

    return {each.name: ratio(each) for each in tallies}


def _result(
    tallies: Sequence[Tally],
    like_leader: Sequence[Tally],
    measure: str,
    rules: Sequence[str],
    differences: list[dict[str, Any]],
) -> dict[str, Any]:
    ratios = _cost_ratios(tallies, like_leader)
    counts = {each.name: each.rules.get(measure, each.full_pass) for each in tallies}
    for row in differences:
        row["intervals_overlap"] = (
            overlap(counts[row["ahead"]], counts[row["behind"]]) if row["of"] == "score" else None
        )
    tested = sum(row["of"] == "score" and bool(row["shared_tasks"]) for row in differences)
    return {
        "variants": [each.figures() | ratios[each.name] for each in tallies],
        "rules": list(rules),
        "ranked_by": measure,
        "differences": differences,
        "tasks_needed": tasks_needed(tested) if tested else None,
    }
