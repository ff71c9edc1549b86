"""Judging stored runs of the suite: which wait loses least, and how well each was predicted.

A *case* is a task at one latency. Its folder has a run file for each part that was replayed.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean, median
from typing import Any

from msgspec import structs

from costmodel._inputs.bundled import DATA
from costmodel._inputs.errors import InputError
from costmodel._inputs.yaml_file import read_mapping
from costmodel._predict.from_replays import fit_replayed
from costmodel._predict.scores import EPISODES_AT_A_POINT
from costmodel._predict.validation import compare
from costmodel._progress import counting
from costmodel._trace.episodes import episode_table, figure
from costmodel._trace.merging import read_runs
from costmodel._trace.summary import summarize

STORED = DATA / "suite"
UNTIL, WAITS, BEST_FIXED, TUNED, DRIVERS = PARTS = ("until", "waits", "best-fixed", "tuned", "drivers")
STALE_LOOK_S = 3
"""What a stale look is taken to lose: one model call."""
OWN = "own"
"""The group of any task that is not in the suite."""
Row = dict[str, Any]
_MEASURED = ("episodes", "failed", "time_s", "device_s", "stale_looks", "cost_usd")


@cache
def task_groups() -> dict[str, str]:
    groups = read_mapping(STORED / "tasks.yaml")
    return {task: group.replace("_", "-") for group, tasks in groups.items() for task in tasks}


def judge(folder: Path) -> Row:
    cases = sorted(path.parent for path in folder.rglob(f"{UNTIL}.jsonl"))
    if not cases:
        raise InputError(f"{folder} holds no runs of the suite; make some with costmodel suite --out {folder}")
    warnings: list[str] = []
    rows = [row for case in counting(cases, "Judging case") for row in _rows(case, warnings)]
    groups = {name: own for name in ("held-out", "development", OWN) if (own := _where(rows, group=name))}
    return {
        "leaderboard": [row | {"group": name} for name, own in groups.items() for row in leaderboard(own)],
        "accuracy": [row | {"group": name} for name, own in groups.items() if (row := _accuracy(own))],
        "variants": rows,
        "stale_look_s": STALE_LOOK_S,
        "warnings": warnings,
    }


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
            measured = structs.asdict(
                summarize(variant.name, episode_table(variant, trace.episodes_of(variant.name)), of_passed=True)
            )
            if measured["failed"]:
                warnings.append(f"{case.name}: {measured['failed']} of the episodes of {variant.name} failed")
            judged = {} if part in (UNTIL, DRIVERS) else compare(trace, variant, scenario, EPISODES_AT_A_POINT)
            yield {
                "case": case.name,
                "group": task_groups().get(variant.task or "", OWN),
                "name": {DRIVERS: variant.driver, BEST_FIXED: part, TUNED: part}.get(part, variant.name),
                "driver": variant.driver,
                "policy": variant.policy,
                "latency_s": variant.settings.get("app.latency_s") or 0,
                "think_s": variant.settings.get("think_s"),
                "actions": len(variant.steps),
                **{key: measured[key] for key in _MEASURED},
                **{key: judged.get(key) for key in ("predicted", "error", "interval")},
            }


def leaderboard(rows: Sequence[Row]) -> list[Row]:
    """Of the web tasks, least lost first.

    An entry is set beside `until` in the cases that it finished. If it missed some, it has no time or cost of a task,
    as those could not be compared with the others'.
    """
    until = {row["case"]: row for row in _where(rows, name=UNTIL, driver="browser")}

    def spent_s(row: Row) -> float:
        return float(row["device_s"] + STALE_LOOK_S * row["stale_looks"])

    def entry(name: str) -> Row:
        tried = [row for row in _where(rows, name=name) if row["case"] in until]
        own = [row for row in tried if row["time_s"] is not None]
        actions = sum(row["actions"] for row in own)
        return {
            "name": name,
            "cases": len(own),
            **{key: sum(row[key] for row in tried) for key in ("episodes", "failed")},
            "lost_s": figure(sum(spent_s(row) - spent_s(until[row["case"]]) for row in own) / actions),
            "stale_share": figure(sum(row["stale_looks"] for row in own) / actions),
            **{
                key: figure(fmean(row[key] for row in own)) if len(own) == len(until) else None
                for key in ("time_s", "device_s", "cost_usd")
            },
        }

    names = dict.fromkeys(row["name"] for row in rows if row["case"] in until and row["time_s"] is not None)
    return sorted(map(entry, names), key=lambda entry: entry["lost_s"] or 0)


def _accuracy(rows: Sequence[Row]) -> Row | None:
    judged = [row for row in rows if row["error"] and row["error"]["time_s"]["share"] is not None]
    if not judged:
        return None

    def errors(key: str) -> Row:
        shares = [abs(row["error"][key]["share"]) for row in judged]
        inside = [ends[0] <= row[key] <= ends[1] for row in judged if (ends := (row["interval"] or {}).get(key))]
        return {
            "median_error": figure(median(shares)),
            "worst_error": max(shares),
            "inside_interval": figure(fmean(inside)) if inside else None,
        }

    gaps = [
        tuned["time_s"] / min(row["time_s"] for row in _where(judged, case=tuned["case"])) - 1
        for tuned in _where(judged, name=TUNED)
    ]
    return {
        "predictions": len(judged),
        "least_episodes": min(row["episodes"] - row["failed"] for row in judged),
        **{key: errors(key) for key in ("time_s", "device_s")},
        "tuned_gap": {"median": figure(median(gaps)), "worst": figure(max(gaps))} if gaps else None,
    }
