"""What to know before trusting a scoreboard."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from costmodel._analysis.scoring.trials import RULES, Entrant, Entries
from costmodel._terminal import counted
from costmodel._trace.disturbances import HARMS

_MOST_NAMED = 4


def _some(names: Iterable[str]) -> str:
    listed = list(dict.fromkeys(names))
    more = len(listed) - _MOST_NAMED
    return ", ".join(listed[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def cautions(entries: Entries) -> list[str]:
    entrants = entries.entrants
    return [
        *_different_tasks(entrants),
        *different_waits(entrant.wait for entrant in entrants),
        *_different_models(entrants),
        *_different_rules(entries),
        *(warning for entrant in entrants for warning in _gaps(entrant)),
    ]


def different_waits(waits: Iterable[str | None]) -> Iterator[str]:
    if len({wait for wait in waits if wait}) > 1:
        yield "the variants ran different waits, so a difference between them may be the wait's and not the driver's"


def _different_models(entrants: Sequence[Entrant]) -> Iterator[str]:
    if len({entrant.model for entrant in entrants if entrant.model}) > 1:
        yield f"the variants ran different models: {_some(entrant.model for entrant in entrants if entrant.model)}"


def _different_tasks(entrants: Sequence[Entrant]) -> Iterator[str]:
    tried = {entrant.name: Counter(trial.task for trial in entrant.trials) for entrant in entrants}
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
        names = [each.name for each in entries.entrants if any(rule not in trial.checks for trial in each.trials)]
        if names and rule in applied:
            yield f"only some of the files have {rule}, so it is unmeasured in trials of {_some(names)}"


def _gaps(entrant: Entrant) -> Iterator[str]:
    trials = entrant.trials
    for key, what in (("time_s", "time"), ("cost_usd", "cost")):
        lacking = [trial for trial in trials if getattr(trial, key) is None or key in trial.floors]
        if lacking and any(getattr(trial, key) is not None for trial in trials):
            timed_out = sum(bool(trial.timed_out) for trial in lacking)
            why = f" ({timed_out} timed out)" if timed_out else ""
            yield (
                f"{entrant.name}: the {what} is missing, zero or partial in {len(lacking)} of {len(trials)} trials"
                f"{why}, so its total is a floor"
            )
    if late := sum(bool(trial.timed_out and trial.checks["completed"]) for trial in trials):
        yield f"{entrant.name}: in {counted(late, 'trial')}, a time-out is marked completed; the mark is scored"
    calm = [trial for trial in trials if trial.checks.get("undisturbed")]
    if odd := sum(any(trial.disturbance.get(key) for key in HARMS) for trial in calm):
        yield f"{entrant.name}: in {counted(odd, 'trial')}, a disturbance is marked undisturbed; the mark is scored"
