"""Judging stored runs of the suite: which wait loses least, and how well each was predicted.

A *case* is a task at one latency. Its folder has a run file for each part that was replayed.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from statistics import fmean, median
from typing import Any

from msgspec import Struct, structs, to_builtins

from costmodel._evidence.suite_boards import (
    BEST_FIXED,
    STORED,
    UNTIL,
    Board,
    Entry,
    Margin,
    Spent,
    Winner,
    desktop_boards,
    lost_line,
    ranked,
    stale_share,
)
from costmodel._inputs.errors import InputError
from costmodel._inputs.yaml_file import read_mapping
from costmodel._predict.from_replays import fit_replayed
from costmodel._predict.scores import EPISODES_AT_A_POINT
from costmodel._predict.validation import compare
from costmodel._progress import counting
from costmodel._trace.episodes import episode_table, figure
from costmodel._trace.merging import read_runs
from costmodel._trace.summary import summarize

WAITS, TUNED, DRIVERS = "waits", "tuned", "drivers"
PARTS = (UNTIL, WAITS, BEST_FIXED, TUNED, DRIVERS)
OWN = "own"
"""The group of any task that is not in the suite."""
_MEASURED = ("episodes", "failed", "time_s", "device_s", "stale_looks", "cost_usd")
Row = dict[str, Any]


class Errors(Struct):
    median_error: float
    worst_error: float
    inside_interval: float | None


class Gap(Struct):
    median: float
    worst: float


class Accuracy(Struct):
    """Of the predictions for one group of tasks."""

    group: str
    predictions: int
    least_episodes: int
    time_s: Errors
    device_s: Errors
    tuned_gap: Gap | None
    """How much slower `tune`'s pick was than the best wait that was replayed."""


class Judged(Struct):
    leaderboard: list[Entry]
    """In a browser."""
    desktop: list[Entry]
    winners: list[Winner]
    margins: list[Margin]
    accuracy: list[Accuracy]
    variants: list[Row]
    stale_look_s: float
    """The model's latency, which is what a stale look loses."""
    warnings: list[str]


@cache
def task_groups() -> dict[str, str]:
    groups = read_mapping(STORED / "tasks.yaml")
    return {task: group.replace("_", "-") for group, tasks in groups.items() for task in tasks}


def _read(folder: Path) -> tuple[list[Row], list[str]]:
    """A row for each wait in each case, and the warnings."""
    cases, warnings = sorted(path.parent for path in folder.rglob(f"{UNTIL}.jsonl")), list[str]()
    return [row for case in counting(cases, "Judging case") for row in _rows(case, warnings)], warnings


_read_once = cache(_read)
"""For the bundled runs, which never change, so that another latency is ranked at once."""


def judge(folder: Path, latency_s: float) -> Judged:
    rows, warnings = deepcopy(_read_once(folder)) if folder == STORED else _read(folder)
    desktops = desktop_boards(folder, latency_s)
    if not (rows or warnings or desktops):
        raise InputError(f"{folder} holds no runs of the suite; make some with costmodel suite --out {folder}")
    groups = [own for name in ("held-out", "development", OWN) if (own := _where(rows, group=name))]
    browsers = [board for own in groups if (board := leaderboard(own, latency_s))]
    return Judged(
        leaderboard=[entry for board in browsers for entry in board.entries],
        desktop=[entry for board in desktops for entry in board.entries],
        winners=[winner for board in (*browsers, *desktops) for winner in board.winners],
        margins=[board.margin for board in (*browsers, *desktops) if board.margin],
        accuracy=[found for own in groups if (found := _accuracy(own))],
        variants=rows,
        stale_look_s=latency_s,
        warnings=warnings,
    )


def _where(rows: Sequence[Row], **values: object) -> list[Row]:
    return [row for row in rows if values.items() <= row.items()]


def _rows(case: Path, warnings: list[str]) -> Iterator[Row]:
    traces = {part: read_runs([path]) for part in PARTS if (path := case / f"{part}.jsonl").exists()}
    try:
        scenario = fit_replayed(traces[UNTIL], list(traces[UNTIL].variants.values())).content
    except InputError as error:
        warnings.append(f"{case.name} is left out: {error}")
        return
    for part, trace in traces.items():
        warnings += trace.warnings
        for variant in trace.variants.values():
            table = episode_table(variant, trace.episodes_of(variant.name))
            measured = structs.asdict(summarize(variant.name, table, of_passed=True))
            if measured["failed"]:
                warnings.append(f"{case.name}: {measured['failed']} of the episodes of {variant.name} failed")
            is_predicted = part not in (UNTIL, DRIVERS)
            judged = to_builtins(compare(trace, variant, scenario, EPISODES_AT_A_POINT)) if is_predicted else {}
            yield {
                "case": case.name,
                "group": task_groups().get(variant.task or "", OWN),
                "name": {DRIVERS: variant.driver, BEST_FIXED: part, TUNED: part}.get(part, variant.name),
                "part": part,
                "driver": variant.driver,
                "policy": variant.policy,
                "latency_s": variant.settings.get("app.latency_s") or 0,
                "think_s": variant.settings.get("think_s"),
                "actions": len(variant.steps),
                **{key: measured[key] for key in _MEASURED},
                "each": {key: [*map(figure, table.passed()[key])] for key in ("device_s", "stale_looks")},
                **{key: judged.get(key) for key in ("predicted", "error", "interval")},
            }


def leaderboard(rows: Sequence[Row], latency_s: float) -> Board | None:
    """Of the web tasks of one group.

    An entry is set beside `until` in the cases that it finished. If it missed some, it has no totals and
    cannot win, as it could not be compared with the others.
    """
    cases = {row["case"] for row in _where(rows, name=UNTIL, driver="browser") if row["time_s"] is not None}
    tried: dict[str, dict[str, Row]] = {}
    for row in rows:
        if row["case"] in cases:
            tried.setdefault(row["name"], {})[row["case"]] = row
    finished = {name: [row for row in own.values() if row["time_s"] is not None] for name, own in tried.items()}
    spent = {
        name: {row["case"]: Spent(row["each"]["device_s"], row["each"]["stale_looks"], row["actions"]) for row in own}
        for name, own in finished.items()
        if own
    }
    lines = {name: lost_line(own, spent[UNTIL]) for name, own in spent.items()}

    def entry(name: str) -> Entry:
        def mean(key: str) -> float | None:
            values = [row[key] for row in finished[name]]
            return figure(fmean(values)) if len(values) == len(cases) and None not in values else None

        return Entry(
            name=name,
            group=rows[0]["group"],
            cases=len(finished[name]),
            episodes=sum(row["episodes"] for row in tried[name].values()),
            failed=sum(row["failed"] for row in tried[name].values()),
            lost_s=round(lines[name][0] + latency_s * lines[name][1], 6),
            stale_share=stale_share(spent[name]),
            time_s=mean("time_s"),
            device_s=mean("device_s"),
            cost_usd=mean("cost_usd"),
        )

    rivals = [(name, *line) for name, line in lines.items() if name != UNTIL and len(spent[name]) == len(cases)]
    return ranked("browser", [*map(entry, spent)], rivals, spent, latency_s) if spent else None


def _accuracy(rows: Sequence[Row]) -> Accuracy | None:
    judged = [row for row in rows if row["error"] and row["error"]["time_s"]["share"] is not None]
    if not judged:
        return None

    def errors(key: str) -> Errors:
        shares = [abs(row["error"][key]["share"]) for row in judged]
        inside = [ends[0] <= row[key] <= ends[1] for row in judged if (ends := (row["interval"] or {}).get(key))]
        return Errors(round(median(shares), 9), max(shares), figure(fmean(inside)) if inside else None)

    gaps = [
        tuned["time_s"] / min(row["time_s"] for row in _where(judged, case=tuned["case"])) - 1
        for tuned in _where(judged, name=TUNED)
    ]
    return Accuracy(
        group=rows[0]["group"],
        predictions=len(judged),
        least_episodes=min(row["episodes"] - row["failed"] for row in judged),
        time_s=errors("time_s"),
        device_s=errors("device_s"),
        tuned_gap=Gap(round(median(gaps), 9), round(max(gaps), 9)) if gaps else None,
    )
