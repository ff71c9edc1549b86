"""Finding the baseline and the candidate in stored runs, and what makes them unlike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from costmodel._compare.launches import Side, side_of
from costmodel._compare.sides import Sides
from costmodel._inputs.errors import DriverError, InputError, suggest
from costmodel._show.words import counted
from costmodel._trace.records import Episode, Trace, Variant

SIDES = ("baseline", "candidate")
SAME_RUNS = "both sides are the same runs, so the ratio is 1; to compare two variants of one run, give it once"
_LOOP_SETTINGS = ("think_s", "agent.look_rate", "driver.returns_state", "driver.screenshots", "own_desktop")


class StoredRuns(NamedTuple):
    """A run file or a log, or those in a folder."""

    label: str
    traces: Sequence[Trace]
    files: Sequence[Path] = ()
    """The run file of each trace. The episodes of logs name their own."""

    @property
    def of_drivers(self) -> bool:
        origins = {variant.origin for trace in self.traces for variant in trace.variants.values()}
        return not origins & {"log", "agent recording"}

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for trace in self.traces for name in trace.variants))


def same_runs(one: StoredRuns, other: StoredRuns) -> bool:
    held = [[(trace.header, trace.episodes) for trace in source.traces] for source in (one, other)]
    return held[0] == held[1]


def chosen_names(
    first: StoredRuns, second: StoredRuns | None, baseline: str | None, candidate: str | None
) -> tuple[str | None, str | None]:
    """With no second source, both variants are in the first. Raises if a driver's fault stopped a run."""
    for source in filter(None, (first, second)):
        _refuse_faults(source)
    if second is None:
        if len(first.names) < 2:
            raise InputError(f"{first.label} holds one variant; give a second run, or a run that regress wrote")
        if len(first.names) == 2:
            baseline = baseline or next(name for name in first.names if name != candidate)
            candidate = candidate or next(name for name in first.names if name != baseline)
        if baseline and baseline == candidate:
            raise InputError(f"{baseline} is both the baseline and the candidate; name two variants")
    return baseline, candidate


def variant_name(source: StoredRuns, name: str | None, role: str) -> str:
    if name is None and len(source.names) > 1:
        raise InputError(f"{source.label} holds several variants; name one with --{role}: {', '.join(source.names)}")
    name = name or next(iter(source.names), "")
    if name not in source.names:
        raise InputError(f"{source.label} has no variant {name}; {suggest(name, source.names)}")
    return name


def lost_in(*sources: StoredRuns | None) -> int:
    traces = [trace for source in sources if source for trace in source.traces]
    partial = sum(not each.end or each.incomplete for trace in traces for each in trace.episodes.values())
    return partial + sum(trace.lost_episodes for trace in traces)


def judgeable(episodes: Sequence[Episode]) -> list[Episode]:
    """An episode that the user cut short says nothing about the driver, and nor does part of a log."""
    return [
        episode for episode in episodes if episode.end and episode.end.cause != "interrupted" and not episode.incomplete
    ]


def took_every_step(episode: Episode, variant: Variant) -> bool:
    """False for a replay that claims to have passed with fewer actions than its task has."""
    if variant.origin != "replay" or episode.failed:
        return True
    return len({span.step for span in episode.spans if span.kind == "act"}) >= len(variant.steps)


def trial_of(first: StoredRuns, second: StoredRuns | None, baseline: str | None, candidate: str | None) -> Sides:
    baseline, candidate = chosen_names(first, second, baseline, candidate)
    before, short_before = _side(first, baseline, "baseline")
    after, short_after = _side(second or first, candidate, "candidate")
    lost = lost_in(first, second) + short_before + short_after
    if before.samples and (before.headers, before.samples) == (after.headers, after.samples):
        itself = replace(after, samples=[replace(each, pair=number) for number, each in enumerate(after.samples, 1)])
        return Sides(itself, itself, True, lost_episodes=lost)
    numbered = all(sample.pair is not None for side in (before, after) for sample in side.samples)
    paired = second is None and len(first.traces) == 1 and numbered
    settings = before.variant.settings if paired else {}
    steps = [side.variant.steps for side in (before, after) if side.variant.origin == "replay"]
    same_actions = len(steps) < 2 or steps[0] == steps[1]
    sequential = "regress.budget_s" in settings
    return Sides(before, after, paired, settings.get("regress.pairs"), sequential, lost, same_actions)


def _side(source: StoredRuns, name: str | None, role: str) -> tuple[Side, int]:
    """Also gives how many episodes were left out for want of actions."""
    name = variant_name(source, name, role)
    holding = [trace for trace in source.traces if name in trace.variants]
    variants = [trace.variants[name] for trace in holding]
    if len({(each.driver, each.driver_version, each.policy, each.task_hash) for each in variants}) > 1:
        raise InputError(f"{source.label}: its runs of {name} differ in driver, policy or task; give only like runs")
    ended = [(trace.header, judgeable(trace.episodes_of(name))) for trace in holding]
    runs = [(header, [each for each in own if took_every_step(each, variants[0])]) for header, own in ended]
    return side_of(variants[0], runs), sum(len(own) for _, own in ended) - sum(len(own) for _, own in runs)


def _refuse_faults(source: StoredRuns) -> None:
    for episode in (each for trace in source.traces for each in trace.episodes.values()):
        for fault in episode.named("driver_fault"):
            raise DriverError(f"{source.label} gives no verdict, since it was stopped: {fault.detail.get('cause')}")


def cautions(trial: Sides) -> list[str]:
    sides = dict(zip(SIDES, (trial.baseline, trial.candidate), strict=True))
    found = unlike(trial.baseline.variant, trial.candidate.variant)
    if len({str(sorted(header.machine.items())) for side in sides.values() for header in side.headers}) > 1:
        found.insert(0, "the runs come from different machines, so the ratio compares those as much as the drivers")
    if trial.baseline is trial.candidate:
        found.append(SAME_RUNS)
    if not trial.paired:
        found.append(
            "the launches were not paired, so the interval is Welch's, and leaves out any change in the machine "
            "between the runs; use regress for a gate"
        )
    for role, side in sides.items():
        if failed := sum(sample.device_s is None for sample in side.samples):
            left_out = "their pairs are" if trial.paired else "they are"
            found.append(f"the {role} failed in {failed} of {len(side.samples)} launches; {left_out} not timed")
        if not trial.paired and len(side.samples) < 2:
            found.append(
                f"the {role} has {counted(len(side.samples), 'launch', 'launches')}, too few for an interval; "
                "replay with --repeat"
            )
    return found


def unlike(one: Variant, other: Variant) -> list[str]:
    found = []
    if (one.task_hash or one.task) != (other.task_hash or other.task):
        which = f"{one.task} and {other.task}" if one.task != other.task else f"two versions of {one.task}"
        found.append(f"the runs are of different tasks ({which}), so the ratio says little about the drivers")
    if one.policy != other.policy:
        found.append(
            f"the runs have different wait policies ({one.policy} and {other.policy}), which device time includes"
        )
    for key in _LOOP_SETTINGS:
        values = Counter(str(each.settings[key]).lower() for each in (one, other) if key in each.settings)
        if len(values) > 1:
            found.append(f"the two differ in {key} ({' and '.join(values)})")
    return found
