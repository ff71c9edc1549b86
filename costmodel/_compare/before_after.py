"""Whether a change made an agent's time, cost, model calls and success better or worse, and what accounts for it."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from costmodel._compare.observations import MEASURES, Group, Observations, Observed, Outlay, Reduced
from costmodel._compare.reliability import SUSPICIOUS_FAILURES, SUSPICIOUS_P
from costmodel._compare.statistics import LogRatio, stratified_t
from costmodel._compare.verdict import overall
from costmodel._show.words import counted
from costmodel._trace.statistics import fisher_p, wilson
from costmodel._trace.summary import figure

_NOTABLE_CHANGE = 0.1
"""What the advice on runs aims to see, where the change that was measured is smaller."""


def judge_change(seen: Observations, on: str, margin: float) -> dict[str, Any]:
    trusted = seen.finished and seen.same_actions and not seen.lost_episodes
    rows = {measure: _measure_row(seen, measure, trusted) for measure in MEASURES}
    success, failures = _success(seen, trusted)
    chosen, estimate = rows[on], _estimate(seen, on)
    verdict = estimate.verdict(margin) if estimate else "inconclusive"
    unknown = _unknown(seen, on)
    if verdict == "pass" and unknown:
        verdict = "inconclusive"
    needed = (
        _runs_needed(seen, estimate, 1 + margin) if estimate and verdict == "inconclusive" and not unknown else None
    )
    own = {"name": on, "verdict": verdict, "baseline": chosen["baseline"], "candidate": chosen["candidate"]}
    checks = [own | {"p": None, "pairs_needed": needed}, failures]
    return {
        "verdict": overall(checks, seen.lost_episodes) if seen.finished and seen.same_actions else "inconclusive",
        "on": on,
        **{key: chosen[key] for key in ("change", "ratio", "interval", "more_runs")},
        "margin": margin,
        "paired": seen.paired_by is not None,
        "paired_by": seen.paired_by,
        "pairs": len(seen.groups) if seen.paired_by else None,
        "finished": seen.finished,
        "sequential": seen.paired_by == "launch" and "regress.budget_s" in seen.baseline.variant.settings,
        "lost_episodes": seen.lost_episodes,
        "same_actions": seen.same_actions,
        "pairs_needed": needed,
        "slower_call": None,
        "baseline": _described(seen.baseline, sum(len(before) for before, _ in seen.groups)),
        "candidate": _described(seen.candidate, sum(len(after) for _, after in seen.groups)),
        "checks": checks,
        "measures": [*rows.values(), success],
        "parts": [*_part_rows(seen, "time"), *_part_rows(seen, "cost")],
        "calls": [],
        "launches": _run_rows(seen),
        "warnings": [*seen.warnings, *_cautions(list(rows.values()))],
    }


def _usable(seen: Observations, measure: str) -> list[Group]:
    """Runs that passed, so that giving up early does not look quick."""
    kept = [
        ([run for run in before if _has(run, measure)], [run for run in after if _has(run, measure)])
        for before, after in seen.groups
    ]
    return [group for group in kept if all(group)]


def _has(run: Reduced, measure: str) -> bool:
    return not run.failed and run.figures.get(measure, 0) > 0


def _unknown(seen: Observations, measure: str) -> int:
    runs = (run for group in seen.groups for side in group for run in side)
    return sum(not run.failed and measure not in run.figures for run in runs)


def _estimate(seen: Observations, measure: str) -> LogRatio | None:
    tasks = [
        ([run.figures[measure] for run in before], [run.figures[measure] for run in after])
        for before, after in _usable(seen, measure)
    ]
    estimate = stratified_t(tasks)
    return estimate and estimate._replace(alpha=seen.alpha)


def _means(groups: Sequence[Group], read: Callable[[Reduced], float]) -> tuple[float, float]:
    """Each task has the same weight on both sides, so that running more of the short ones is no saving."""
    weights = [len(before) * len(after) / (len(before) + len(after)) for before, after in groups]
    before, after = (fmean([fmean(map(read, group[side])) for group in groups], weights) for side in (0, 1))
    return before, after


def _runs_needed(seen: Observations, estimate: LogRatio, limit: float) -> int | None:
    """On each side, allowing for as large a share being of no use again."""
    size = estimate.size_to_clear(limit)
    return size and math.ceil(size * _fewer_runs(seen) / estimate.size)


def _fewer_runs(seen: Observations) -> int:
    return min(sum(len(group[side]) for group in seen.groups) for side in (0, 1))


def _measure_row(seen: Observations, measure: str, trusted: bool) -> dict[str, Any]:
    groups, estimate, unknown = _usable(seen, measure), _estimate(seen, measure), _unknown(seen, measure)
    before, after = _means(groups, lambda run: run.figures[measure]) if groups else (None, None)
    change = estimate.change if estimate and trusted else "unclear"
    if change == "better" and unknown:
        change = "unclear"
    more_runs = to_see = None
    if estimate and estimate.change == "unclear" and estimate.error > 1e-9:
        size = max(abs(estimate.mean), math.log1p(_NOTABLE_CHANGE))
        aim = estimate._replace(mean=size)
        to_see = abs(estimate.ratio - 1) if size == abs(estimate.mean) else _NOTABLE_CHANGE
        # Where the interval already leaves out a notable change, there is nothing more to look for.
        low, high = estimate.interval
        if max(high, 1 / low) > 1 + _NOTABLE_CHANGE and (needed := _runs_needed(seen, aim, 1)):
            more_runs = needed - _fewer_runs(seen)
    return {
        "measure": measure,
        "baseline": figure(before),
        "candidate": figure(after),
        "ratio": estimate and figure(estimate.ratio),
        "difference": None,
        "interval": estimate and [figure(end) for end in estimate.interval],
        "change": change,
        "unknown_runs": unknown,
        "more_runs": more_runs,
        "more_runs_would_show": figure(to_see) if more_runs else None,
    }


def _success(seen: Observations, trusted: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The row of the table, and the check that keeps an agent from passing by failing quickly."""
    row: dict[str, Any] = {"measure": "success", "change": "unclear"}
    row |= dict.fromkeys(("baseline", "candidate", "ratio", "difference", "interval"))
    check: dict[str, Any] = {"name": "failures", "verdict": "inconclusive"}
    check |= dict.fromkeys(("baseline", "candidate", "p", "pairs_needed"))
    if not seen.groups:
        return row, check
    counts = [[(sum(not run.failed for run in side), len(side)) for side in group] for group in seen.groups]
    p_worse = fisher_p([(*before, *after) for before, after in counts])
    p_better = fisher_p([(*after, *before) for before, after in counts])
    before, after = _means(seen.groups, lambda run: not run.failed)
    runs = [sum(group[side][1] for group in counts) for side in (0, 1)]
    # Newcombe's (1998) interval for a difference, from each side's Wilson interval.
    (low, high), (other_low, other_high) = wilson(before * runs[0], runs[0]), wilson(after * runs[1], runs[1])
    gap = after - before
    ends = gap - math.hypot(after - other_low, high - before), gap + math.hypot(other_high - after, before - low)
    change = "worse" if p_worse <= seen.alpha else "better" if p_better <= seen.alpha else "unclear"
    row |= {"baseline": figure(before), "candidate": figure(after), "difference": figure(gap)}
    row |= {"interval": [figure(end) for end in ends], "change": change if trusted else "unclear"}
    suspicious = p_worse / 2 <= SUSPICIOUS_P or round(-gap * runs[1], 6) >= max(SUSPICIOUS_FAILURES, runs[1] / 10)
    check |= {
        "verdict": "slower" if change == "worse" else "inconclusive" if suspicious else "pass",
        "baseline": figure(1 - before),
        "candidate": figure(1 - after),
        "p": float(f"{p_worse / 2 if p_worse < 1 else 1:.3g}"),
    }
    return row, check


def _part_rows(seen: Observations, of: str) -> list[dict[str, Any]]:
    """The largest change comes first. They add up to the change in the mean."""
    groups = _usable(seen, of)
    parts = dict.fromkeys(part for group in groups for side in group for run in side for part in run.parts)

    def row(part: Outlay) -> dict[str, Any]:
        before, after = _means(groups, lambda run: run.parts.get(part, 0))
        return part._asdict() | {
            "baseline": figure(before),
            "candidate": figure(after),
            "added": figure(after - before),
        }

    rows = [row(part) for part in parts if part.of == of]
    return sorted((row for row in rows if row["baseline"] or row["candidate"]), key=lambda row: -abs(row["added"]))


def _cautions(rows: Sequence[dict[str, Any]]) -> list[str]:
    found = []
    for row in rows:
        name = {"calls": "number of model calls", "device": "device time"}.get(row["measure"], row["measure"])
        if row["unknown_runs"] and row["baseline"] is not None:
            found.append(
                f"the {name} is unknown or partial in {counted(row['unknown_runs'], 'run')}, so it is compared without "
                "them, and cannot be called better"
            )
        if row["change"] != "unclear" and (row["candidate"] > row["baseline"]) != (row["ratio"] > 1):
            found.append(f"the mean {name} moved the other way from that of a typical run, because of a few large runs")
    return found


def _described(side: Observed, compared: int) -> dict[str, Any]:
    variant = side.variant
    return {
        "name": side.name,
        **{key: getattr(variant, key) for key in ("driver", "driver_version", "task", "policy", "model", "origin")},
        "tokens_basis": variant.tokens_basis,
        "runs": len(side.runs),
        "compared_runs": compared,
        "failed_runs": sum(run.failed for run in side.runs),
        "settings": variant.settings,
    }


def _run_rows(seen: Observations) -> list[dict[str, Any]]:
    return [
        {
            "side": name,
            "pair": number if seen.paired_by else None,
            "file": run.file or None,
            "failed": run.failed,
            **{key: figure(run.figures.get(measure)) for measure, key in MEASURES.items()},
        }
        for number, group in enumerate(seen.groups, 1)
        for name, side in zip(("baseline", "candidate"), group, strict=True)
        for run in side
    ]
