"""The whole result of `score`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from msgspec import Struct, field

from costmodel._inputs.errors import InputError
from costmodel._inputs.limits import COMPARED_VARIANTS
from costmodel._score.boards import Board
from costmodel._score.differences import Difference, between_counts, between_trials, overlap
from costmodel._score.tally import ScoredVariant, Tally, count, tally
from costmodel._score.trials import RULES, Entries, VariantTrials
from costmodel._show.words import counted
from costmodel._trace.episodes import figure
from costmodel._trace.records import HARMS
from costmodel._trace.statistics import tasks_needed


class Frontier(Struct):
    """The variants that no other beats on score, time and cost at once."""

    tasks: int
    of: list[str]
    """Which of the three were known."""
    variants: list[str]
    unplaced: list[str]
    """Those that lack a figure to be placed by."""
    rests_on_floors: bool


class BoardSource(Struct):
    """Where a published board came from."""

    title: str
    source: str
    notes: list[str]


class ScoreData(Struct):
    variants: list[ScoredVariant]
    """The best comes first."""
    rules: list[str]
    ranked_by: str
    differences: list[Difference]
    tasks_needed: int | None
    """With fewer shared tasks, no lead in score can be significant across them."""
    frontier: Frontier | None = None
    board: BoardSource | None = None
    warnings: list[str] = field(default_factory=list)


# What to know before trusting a scoreboard.

_MOST_NAMED = 4


def _some(names: Iterable[str]) -> str:
    listed = list(dict.fromkeys(names))
    more = len(listed) - _MOST_NAMED
    return ", ".join(listed[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def cautions(entries: Entries) -> list[str]:
    variants = entries.variants
    return [
        *_different_tasks(variants),
        *different_waits(variant.wait for variant in variants),
        *_different_models(variants),
        *_different_rules(entries),
        *(warning for variant in variants for warning in _gaps(variant)),
    ]


def different_waits(waits: Iterable[str | None]) -> Iterator[str]:
    if len({wait for wait in waits if wait}) > 1:
        yield "the variants ran different waits, so a difference between them may be the wait's and not the driver's"


def _different_models(variants: Sequence[VariantTrials]) -> Iterator[str]:
    if len({variant.model for variant in variants if variant.model}) > 1:
        yield f"the variants ran different models: {_some(variant.model for variant in variants if variant.model)}"


def _different_tasks(variants: Sequence[VariantTrials]) -> Iterator[str]:
    tried = {variant.name: Counter(trial.task for trial in variant.trials) for variant in variants}
    tasks = dict.fromkeys(task for own in tried.values() for task in own)
    lacking: dict[tuple[str, ...], list[str]] = {}
    for name, own in tried.items():
        if missing := tuple(task for task in tasks if task not in own):
            lacking.setdefault(missing, []).append(name)
    if lacking:
        gaps = "; ".join(f"{_some(names)} did not run {_some(missing)}" for missing, names in lacking.items())
        yield f"the variants ran different tasks, so only their paired differences are like for like: {gaps}"
    elif len({tuple(own[task] / own.total() for task in tasks) for own in tried.values()}) > 1:
        yield "the variants ran the same tasks in different proportions; their paired differences allow for that"


def _different_rules(entries: Entries) -> Iterator[str]:
    applied = entries.rules
    for rule in RULES:
        names = [each.name for each in entries.variants if any(rule not in trial.checks for trial in each.trials)]
        if names and rule in applied:
            yield f"only some of the files have {rule}, so it is unmeasured in trials of {_some(names)}"


def _gaps(variant: VariantTrials) -> Iterator[str]:
    trials = variant.trials
    for key, what in (("time_s", "time"), ("cost_usd", "cost")):
        lacking = [trial for trial in trials if getattr(trial, key) is None or key in trial.floors]
        if lacking and any(getattr(trial, key) is not None for trial in trials):
            timed_out = sum(bool(trial.timed_out) for trial in lacking)
            why = f" ({timed_out} timed out)" if timed_out else ""
            yield (
                f"{variant.name}: the {what} is missing, zero or partial in {len(lacking)} of {len(trials)} trials"
                f"{why}, so its total is a floor"
            )
    if late := sum(bool(trial.timed_out and trial.checks["completed"]) for trial in trials):
        yield f"{variant.name}: in {counted(late, 'trial')}, a time-out is marked completed; the mark is scored"
    calm = [trial for trial in trials if trial.checks.get("undisturbed")]
    if odd := sum(any(trial.disturbance.get(key) for key in HARMS) for trial in calm):
        yield f"{variant.name}: in {counted(odd, 'trial')}, a disturbance is marked undisturbed; the mark is scored"


def frontier(tallies: Sequence[Tally]) -> Frontier | None:
    """The frontier of variants that ran the same tasks.

    None where there is nothing to trade: one variant, no success, or neither time nor cost.
    """
    scoring = [tally for tally in tallies if tally.score]
    axes = [axis for axis in ("time", "cost") if any(_spent(tally, axis) is not None for tally in scoring)]
    if len(tallies) < 2 or not axes:
        return None
    placed = {tally.name: point for tally in scoring if (point := _point(tally, axes))}
    unbeaten = [
        tally
        for tally in scoring
        if tally.name in placed and not any(_beats(other, placed[tally.name]) for other in placed.values())
    ]
    return Frontier(
        tasks=tallies[0].tasks,
        of=["score", *axes],
        variants=[tally.name for tally in unbeaten],
        unplaced=[tally.name for tally in tallies if tally.score != 0 and tally.name not in placed],
        # A variant that is beaten at its floor is beaten at its true figure too.
        rests_on_floors=any(getattr(tally, axis).floor for tally in unbeaten for axis in axes),
    )


def _spent(tally: Tally, axis: str) -> float | None:
    """The time or cost of a success; or of a trial under partial credit, which has no successes to divide by."""
    spent = getattr(tally, axis)
    return figure(spent.per_success if tally.full_pass else spent.mean)


def _point(tally: Tally, axes: Sequence[str]) -> list[float] | None:
    """Its score and spending, signed so that less is better. None if it lacks a figure."""
    known = [spent for axis in axes if (spent := _spent(tally, axis)) is not None]
    return [-(tally.score or 0), *known] if len(known) == len(axes) else None


def _beats(one: list[float], other: list[float]) -> bool:
    return one != other and all(own <= theirs for own, theirs in zip(one, other, strict=True))


_ALIKE_TRIALS = 1.05
"""Totals are compared only between variants whose numbers of trials are this close."""


def score_entries(entries: Entries, by: str | None) -> ScoreData:
    COMPARED_VARIANTS.check(len(entries.variants), "score")
    rules = entries.rules
    # Where a variant could not have passed in full, ranking by that would rank the measuring.
    blind = any(not count(each.trials, rule, rules).trials for each in entries.variants for rule in rules)
    measure = by or ("completed" if blind else "full_pass")
    tallies = _ranked([tally(variant, measure, rules) for variant in entries.variants])
    named = {variant.name: variant for variant in entries.variants}
    ranked = [named[each.name] for each in tallies]
    tasks = [{trial.task for trial in variant.trials} for variant in ranked]
    like_leader = [each for each, own in zip(tallies, tasks, strict=True) if own == tasks[0]]
    data = _result(tallies, like_leader, measure, rules, between_trials(ranked, measure, rules))
    data.frontier = _frontier_on(set.intersection(*tasks), ranked, measure, rules)
    data.warnings = list(dict.fromkeys(entries.warnings + cautions(entries)))
    return data


def _frontier_on(
    tasks: set[str], variants: Sequence[VariantTrials], measure: str, rules: tuple[str, ...]
) -> Frontier | None:
    """The frontier over the tasks that all ran, or a variant could reach it by running only the short ones."""
    cut = [replace(each, trials=[trial for trial in each.trials if trial.task in tasks]) for each in variants]
    return frontier([tally(each, measure, rules) for each in cut]) if tasks else None


def score_board(board: Board, by: str | None) -> ScoreData:
    if by and (not board.rules or (by == "completed" and board.rules != ("completed",))):
        raise InputError(f"by is {by}, and this board does not publish those counts; leave it out")
    tallies = _ranked(board.tallies())
    measure = by or ("full_pass" if board.rules else "partial_credit")
    data = _result(tallies, tallies, measure, board.rules, between_counts(tallies))
    data.frontier, data.board = frontier(tallies), BoardSource(board.title, board.source, list(board.notes))
    data.warnings = list(different_waits(row.wait for row in board.variants.values()))
    return data


def _ranked(tallies: Sequence[Tally]) -> list[Tally]:
    def order(each: Tally) -> tuple[float, ...]:
        spent = (each.time.per_success, each.cost.per_success, each.time.mean)
        return 1 if each.score is None else -each.score, *(math.inf if value is None else value for value in spent)

    return sorted(tallies, key=order)


def _cost_ratio(each: Tally, first: Tally) -> tuple[float | None, bool | None]:
    """Its total cost over the leader's, and whether that rests on floors."""
    if each.trials and first.trials and each.cost.total is not None and first.cost.total:
        fewer, more = sorted((each.trials, first.trials))
        if more <= fewer * _ALIKE_TRIALS:
            floors = each is not first and (each.cost.floor or first.cost.floor)
            return figure(each.cost.total / first.cost.total), floors
    return None, None


def _result(
    tallies: Sequence[Tally],
    like_leader: Sequence[Tally],
    measure: str,
    rules: Sequence[str],
    differences: list[Difference],
) -> ScoreData:
    """The ranking and its differences.

    `like_leader` are those that ran the leader's tasks, and so can have a ratio to its cost.
    """
    counts = {each.name: each.rules.get(measure, each.full_pass) for each in tallies}
    in_score = [each for each in differences if each.of == "score"]
    for pair in in_score:
        pair.intervals_overlap = overlap(counts[pair.ahead], counts[pair.behind])
    tested = sum(bool(pair.shared_tasks) for pair in in_score)
    variants = [
        each.figures(*_cost_ratio(each, tallies[0])) if each in like_leader else each.figures(None, None)
        for each in tallies
    ]
    return ScoreData(variants, list(rules), measure, differences, tasks_needed(tested) if tested else None)
