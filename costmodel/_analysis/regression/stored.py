"""Finding the baseline and the candidate in stored runs, and what makes them unlike."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from costmodel._analysis.regression.launches import Side, side_of
from costmodel._analysis.regression.sides import Sides
from costmodel._errors import DriverError, InputError, suggest
from costmodel._trace.records import Episode, Trace, Variant

SIDES = ("baseline", "candidate")
_LOOP_SETTINGS = ("think_s", "agent.look_rate", "driver.returns_state", "driver.screenshots", "own_desktop")


class StoredRuns(NamedTuple):
    """A run file, or those in a folder."""

    label: str
    traces: Sequence[Trace]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for trace in self.traces for name in trace.variants))


def trial_of(first: StoredRuns, second: StoredRuns | None, baseline: str | None, candidate: str | None) -> Sides:
    """With no second source, both variants are in the first."""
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
    sides = _side(first, baseline, "baseline"), _side(second or first, candidate, "candidate")
    numbered = all(sample.pair is not None for side in sides for sample in side.samples)
    paired = second is None and len(first.traces) == 1 and numbered
    return Sides(*sides, paired, sides[0].variant.settings.get("regress.pairs") if paired else None)


def _side(source: StoredRuns, name: str | None, role: str) -> Side:
    if name is None and len(source.names) > 1:
        raise InputError(f"{source.label} holds several variants; name one with --{role}: {', '.join(source.names)}")
    name = name or next(iter(source.names), "")
    holding = [trace for trace in source.traces if name in trace.variants]
    if not holding:
        raise InputError(f"{source.label} has no variant {name}; {suggest(name, source.names)}")
    variants = [trace.variants[name] for trace in holding]
    if len({(each.driver, each.driver_version, each.policy, each.task_hash) for each in variants}) > 1:
        raise InputError(f"{source.label}: its runs of {name} differ in driver, policy or task; give only like runs")
    runs = [(trace.header, _judgeable(trace.episodes_of(name))) for trace in holding]
    return side_of(variants[0], runs)


def _judgeable(episodes: Sequence[Episode]) -> list[Episode]:
    """An episode that the user cut short says nothing about the driver."""
    return [episode for episode in episodes if episode.end and episode.end.cause != "interrupted"]


def _refuse_faults(source: StoredRuns) -> None:
    for episode in (each for trace in source.traces for each in trace.episodes.values()):
        for fault in episode.named("driver_fault"):
            raise DriverError(f"{source.label} gives no verdict, since it was stopped: {fault.detail.get('cause')}")


def cautions(trial: Sides) -> list[str]:
    sides = dict(zip(SIDES, (trial.baseline, trial.candidate), strict=True))
    found = _unlike(trial.baseline.variant, trial.candidate.variant)
    if len({str(sorted(header.machine.items())) for side in sides.values() for header in side.headers}) > 1:
        found.insert(0, "the runs come from different machines, so the ratio compares those as much as the drivers")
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
                f"the {role} has {len(side.samples)} launch(es), too few for an interval; replay with --repeat"
            )
    return found


def _unlike(one: Variant, other: Variant) -> list[str]:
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
