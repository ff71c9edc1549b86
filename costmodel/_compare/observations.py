"""Reducing the runs or logs from before and after a change to independent observations, grouped by task."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from costmodel._compare.sequential import ALPHA_EACH_TIME
from costmodel._compare.stored import (
    SAME_RUNS,
    StoredRuns,
    chosen_names,
    judgeable,
    lost_in,
    took_every_step,
    unlike,
    variant_name,
)
from costmodel._inputs.errors import InputError
from costmodel._models.rates import Buckets
from costmodel._show.words import counted
from costmodel._trace.records import DEVICE_KINDS, Episode, Variant
from costmodel._trace.statistics import ALPHA
from costmodel._trace.totals import episode_totals

MEASURES = {"time": "time_s", "cost": "cost_usd", "calls": "model_calls", "device": "device_s"}
_NOT_TOOLS = {"agent_s": "model", "human_s": "human", "other_s": "other"}
_REPEAT = r"(?<![a-z])(?:run|trial|rep|repeat|attempt|try|seed|episode|session)[\W_]*\d+|(?<![^/])\d+$"
_SIDE = r"(?<![a-z])(?:before|after|baseline|candidate)(?![a-z])"


class Outlay(NamedTuple):
    """Something that seconds or dollars went on."""

    of: str
    """`time` or `cost`."""
    kind: str
    """`tool`, `bucket`, or the kind of span."""
    name: str


@dataclass(frozen=True)
class Reduced:
    """An episode, or the mean of those that shared one launch of a driver, and so its luck."""

    task: str | None
    file: str
    """Inside the folder that was given, without its ending."""
    pair: int | None
    failed: bool
    figures: dict[str, float]
    """By measure. An unknown one has no key."""
    parts: dict[Outlay, float]
    open_ended: bool = False
    """Its log stops as one that was cut short would."""


class Observed(NamedTuple):
    name: str
    variant: Variant
    runs: list[Reduced]
    short: int
    """How many episodes were left out for want of actions."""


Group = tuple[list[Reduced], list[Reduced]]


@dataclass
class Observations:
    baseline: Observed
    candidate: Observed
    groups: list[Group]
    """The runs that are compared with each other."""
    paired_by: str | None
    lost_episodes: int
    same_actions: bool = True
    finished: bool = True
    alpha: float = ALPHA
    warnings: list[str] = field(default_factory=list)


def observed(first: StoredRuns, second: StoredRuns | None, baseline: str | None, candidate: str | None) -> Observations:
    if second is None and len(first.names) < 2:
        raise InputError(f"{first.label} is only one side; give the runs or logs from after the change too")
    baseline, candidate = chosen_names(first, second, baseline, candidate)
    before = observe(first, baseline, "baseline", second is None)
    after = observe(second or first, candidate, "candidate", second is None)
    seen = grouped(before, after, in_one_run=second is None and len(first.traces) == 1)
    seen.lost_episodes += lost_in(first, second)
    if unfinished := _newly_open_ended(before.runs, after.runs):
        seen.lost_episodes += unfinished
        seen.warnings.append(
            f"{counted(unfinished, 'more log')} than before the change may be cut short, with no answer after the last "
            "tool or no span around the run"
        )
    seen.warnings += [*before.variant.warnings, *after.variant.warnings]
    if first.of_drivers and (second or first).of_drivers and seen.paired_by != "task":
        seen.warnings += unlike(before.variant, after.variant)
    elif before.variant.origin != after.variant.origin:
        origins = f"{before.variant.origin} and {after.variant.origin}"
        seen.warnings.append(f"the two sides were measured in different ways ({origins}), which the ratios include")
    return seen


def _newly_open_ended(before: Sequence[Reduced], after: Sequence[Reduced]) -> int:
    """Some agents always end on a tool, so only a rise in the share of such logs is a sign of loss."""
    expected = sum(run.open_ended for run in before) * len(after) // max(1, len(before))
    return max(0, sum(run.open_ended for run in after) - expected)


def observe(source: StoredRuns, name: str | None, role: str, shared: bool = False) -> Observed:
    """Every log and recording of an agent on one side is pooled, whatever it is called."""
    names = source.names if name is None and not shared and not source.of_drivers else []
    names = names or [variant_name(source, name, role)]
    runs, variants, short = [], [], 0
    for position, trace in enumerate(source.traces):
        file = source.files[position] if source.files else None
        for variant in (trace.variants[each] for each in names if each in trace.variants):
            variants.append(variant)
            launches: dict[int | None, list[Episode]] = defaultdict(list)
            for episode in judgeable(trace.episodes_of(variant.name)):
                if took_every_step(episode, variant):
                    launches[episode.start.launch if variant.origin == "replay" else episode.start.episode].append(
                        episode
                    )
                else:
                    short += 1
            runs += [_reduced(own, variant, _file_name(source, file, own[0])) for own in launches.values()]
    label = names[0] if shared or name else Path(source.label).resolve().name
    return Observed(label, variants[0], runs, short)


def _file_name(source: StoredRuns, file: Path | None, episode: Episode) -> str:
    path, given = (file or Path(episode.start.source or "")).resolve(), Path(source.label).resolve()
    return path.relative_to(given).with_suffix("").as_posix() if given in path.parents else ""


def _reduced(episodes: Sequence[Episode], variant: Variant, file: str) -> Reduced:
    passed = [episode for episode in episodes if not episode.failed]
    figures: dict[str, list[float]] = defaultdict(list)
    parts: dict[Outlay, float] = defaultdict(float)
    for episode in passed or episodes:
        totals = episode_totals(episode, variant.rates)
        if not _is_priced_in_full(episode, variant):
            totals["cost_usd"] = math.nan
        for measure, key in MEASURES.items():
            figures[measure].append(totals[key])
        for part, amount in _parts(episode, variant, totals):
            parts[part] += amount / len(passed or episodes)
    known = {measure: mean for measure, values in figures.items() if not math.isnan(mean := fmean(values))}
    failed, open_ended = len(passed) < len(episodes), any(episode.named("open_ended") for episode in passed)
    return Reduced(variant.task, file, episodes[0].start.pair, failed, known, dict(parts), open_ended)


def _is_priced_in_full(episode: Episode, variant: Variant) -> bool:
    """A call with no count or no price would pass for a saving."""
    if "model_calls" in episode.start.unknown:
        return True
    calls = [span for span in episode.spans if span.kind == "model" and span.outcome != "failed"]
    return all(span.tokens and (span.rates or variant.rates) for span in calls)


def _parts(episode: Episode, variant: Variant, totals: dict[str, float]) -> Iterator[tuple[Outlay, float]]:
    """Tools that overlap share the device time in proportion, so the parts add up to the whole."""
    if not math.isnan(totals["time_s"]):
        for key, kind in _NOT_TOOLS.items():
            if not math.isnan(totals[key]):
                yield Outlay("time", kind, kind), totals[key]
        tools = [span for span in episode.spans if span.kind in DEVICE_KINDS and span.duration_s]
        if tools and not math.isnan(totals["device_s"]):
            scale = totals["device_s"] / sum(span.duration_s for span in tools)
            for span in tools:
                name = "all tools" if span.basis == "apportioned" else span.tool or span.kind
                yield Outlay("time", "tool", name), span.duration_s * scale
    for span in episode.spans:
        if span.tokens and (rates := span.rates or variant.rates):
            for bucket, usd in zip(Buckets._fields, rates.usd_by_bucket(span.tokens.buckets()), strict=True):
                yield Outlay("cost", "bucket", bucket), float(usd)


def _words(file: str, *dropped: str) -> str:
    text = file.casefold()
    for pattern in (_SIDE, *dropped):
        text = re.sub(pattern, "", text)
    return " ".join(re.findall(r"[^\W_]+", text))


def _groups_by(seen: Observations, key: Callable[[Reduced], object]) -> list[Group]:
    groups: dict[object, Group] = defaultdict(lambda: ([], []))
    for position, side in enumerate((seen.baseline, seen.candidate)):
        for run in side.runs:
            groups[key(run)][position].append(run)
    return [group for group in groups.values() if all(group)]


def _size(groups: Sequence[Group]) -> int:
    return sum(len(before) + len(after) for before, after in groups)


def grouped(baseline: Observed, candidate: Observed, in_one_run: bool = False) -> Observations:
    """By pair of launches, by task, by file name, or else all together."""
    seen = Observations(baseline, candidate, [], None, baseline.short + candidate.short)
    before, after = baseline.runs, candidate.runs
    everything = [*before, *after]
    own, other = (sorted(sorted(run.figures.items()) for run in runs) for runs in (before, after))
    if own == other and any(run.figures.get("time") for run in before) and not in_one_run:
        ordered = [sorted(runs, key=lambda run: sorted(run.figures.items())) for runs in (before, after)]
        seen.groups = [([one], [twin]) for one, twin in zip(*ordered, strict=True)]
        seen.warnings.append(SAME_RUNS)
        return seen
    timed = {tuple(run.figures.items()) for run in before if run.figures.get("time") and run.figures.get("cost")}
    if twice := sum(tuple(run.figures.items()) in timed for run in after):
        seen.warnings.append(f"{counted(twice, 'run is', 'runs are')} on both sides, which draws every ratio towards 1")
    if in_one_run and all(run.pair is not None for run in everything):
        settings = seen.baseline.variant.settings
        seen.groups, seen.paired_by = _groups_by(seen, lambda run: run.pair), "launch"
        seen.finished = len(seen.groups) >= settings.get("regress.pairs", 0)
        seen.alpha = ALPHA_EACH_TIME if "regress.budget_s" in settings else ALPHA
    elif all(run.task for run in everything) and (groups := _groups_by(seen, lambda run: run.task)):
        seen.groups, seen.paired_by = groups, "task"
    elif groups := _by_file_name(seen):
        seen.groups, seen.paired_by = groups, "file name"
    else:
        seen.groups = [(before, after)] if before and after else []
        seen.same_actions = not (everything and all(run.task for run in everything))
    if seen.paired_by and (left := len(everything) - _size(seen.groups)):
        seen.warnings.append(f"{counted(left, 'run')} with no match by {seen.paired_by} on the other side left out")
    if seen.baseline.variant.origin == seen.candidate.variant.origin == "replay" and len(seen.groups) == 1:
        single = len({run.task for run in everything}) == 1
        seen.same_actions &= not single or seen.baseline.variant.steps == seen.candidate.variant.steps
    return seen


def _by_file_name(seen: Observations) -> list[Group]:
    """`login-run3` is a run of `login`. So is `login-3`, unless that makes every file one task, as `task-3` would."""
    everything = [*seen.baseline.runs, *seen.candidate.runs]
    keys: list[Callable[[Reduced], str]] = [
        lambda run: _words(run.file, _REPEAT),
        lambda run: _words(run.file, _REPEAT, r"\d+$"),
    ]
    found = [_groups_by(seen, key) for key in keys if len(set(map(key, everything))) > 1]
    best = max(found, key=_size, default=[])
    return best if 2 * _size(best) >= len(everything) or len(best) > 2 else []
