"""Finding the baseline and the candidate in what was given, and what makes the two unlike.

A gate adds pairs until its answer is clear. Judging a growing run again and again with a 95% interval would raise a
false alarm far more often than it says, so each of its intervals is wider, by just enough that all of them hold
together 95% of the time. These are repeated confidence intervals (Jennison and Turnbull 1989) with one level throughout
(Pocock 1977), and they hold whenever the run stops.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple

from costmodel._compare.pairing import Group, PairedBy, paired, size_of
from costmodel._compare.samples import Sample, samples_of
from costmodel._inputs.errors import DriverError, InputError, suggest
from costmodel._show.words import counted, joined
from costmodel._trace.merging import pooled
from costmodel._trace.records import Episode, Trace, Variant
from costmodel._trace.statistics import ALPHA

LEAST_PAIRS = 6
"""Fewer could not show that the candidate is less reliable."""
MOST_PAIRS = 60
PAIRS_AT_A_TIME = 2
"""One with each driver first."""
ALPHA_EACH_TIME = 0.006
"""Found by simulation for the three numbers above, which a test repeats."""
SIDES = ("baseline", "candidate")
_SAME_RUNS = "both sides are the same runs, so the ratio is 1; to compare two variants of one run, give it once"
_LOOP_SETTINGS = ("think_s", "agent.look_rate", "driver.returns_state", "driver.screenshots", "own_desktop")
_MOST_NAMED = 5


class StoredRuns(NamedTuple):
    """A run file or a log, those in a folder, or the episodes of a result."""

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


class Side(NamedTuple):
    """The baseline, or the candidate."""

    name: str
    variant: Variant
    samples: list[Sample]
    trace: Trace
    """Its episodes as one variant."""
    machines: frozenset[str] = frozenset()


@dataclass
class Sides:
    baseline: Side
    candidate: Side
    groups: list[Group]
    paired_by: PairedBy | None
    lost_episodes: int = 0
    """Those of which too little is left to say whose they were, or whether they were whole."""
    same_actions: bool = True
    warnings: list[str] = field(default_factory=list)

    @property
    def _settings(self) -> Mapping[str, float]:
        return self.baseline.variant.settings if self.paired_by == "launch" else {}

    @property
    def sequential(self) -> bool:
        """Pairs were added until the answer was clear."""
        return "regress.budget_s" in self._settings

    @property
    def alpha(self) -> float:
        return ALPHA_EACH_TIME if self.sequential else ALPHA

    @property
    def whole_pairs(self) -> int:
        return sum(not any(each.cut_off for side in group for each in side) for group in self.groups)

    @property
    def finished(self) -> bool:
        """A run that was stopped may have been stopped because of how it looked."""
        return self.whole_pairs >= self._settings.get("regress.pairs", 0)


def sides_of(
    first: StoredRuns, second: StoredRuns | None, baseline: str | None = None, candidate: str | None = None
) -> Sides:
    """With no second source, both variants are in the first. Raises if a driver's fault stopped a run."""
    if second and len(first.names) > 1 and _held(first) == _held(second):
        if baseline == candidate:
            baseline = candidate = baseline or first.names[-1]
        else:
            second = None
    sources = [source for source in (first, second) if source]
    for source in sources:
        for fault in (
            each for trace in source.traces for own in trace.episodes.values() for each in own.named("driver_fault")
        ):
            raise DriverError(f"{source.label} gives no verdict, since it was stopped: {fault.detail.get('cause')}")
    if second is None:
        baseline, candidate = _two_names(first, baseline, candidate)
    in_one_run = second is None and len(first.traces) == 1
    before = _side(first, baseline, "baseline", second is None, in_one_run)
    sides = matched(before, _side(second or first, candidate, "candidate", second is None, in_one_run), in_one_run)
    traces = [trace for source in sources for trace in source.traces]
    sides.lost_episodes += sum(trace.lost_episodes for trace in traces)
    said = [warning for trace in traces for warning in trace.warnings]
    said += [warning for trace in traces for each in trace.episodes.values() for warning in each.warnings]
    sides.warnings[:0] = [*said, *sides.baseline.variant.warnings, *sides.candidate.variant.warnings]
    sides.warnings += _cautions(sides, all(source.of_drivers for source in sources))
    return sides


def _held(source: StoredRuns) -> list[object]:
    return [(trace.header, trace.episodes) for trace in source.traces]


def _two_names(source: StoredRuns, baseline: str | None, candidate: str | None) -> tuple[str | None, str | None]:
    if len(source.names) < 2:
        raise InputError(
            f"{source.label} holds one variant, which is only one side; give the runs or logs from after the change too"
        )
    if len(source.names) == 2:
        baseline = baseline or next(name for name in source.names if name != candidate)
        candidate = candidate or next(name for name in source.names if name != baseline)
    if baseline and baseline == candidate:
        raise InputError(f"{baseline} is both the baseline and the candidate; name two variants")
    return baseline, candidate


def _side(source: StoredRuns, name: str | None, role: str, shared: bool, in_one_run: bool) -> Side:
    """Every log and recording of an agent on one side is pooled, whatever it is called."""
    names = (
        source.names
        if name is None and not shared and not source.of_drivers
        else [name or next(iter(source.names), "")]
    )
    if name is None and len(names) < len(source.names):
        raise InputError(f"{source.label} holds several variants; name one with --{role}: {', '.join(source.names)}")
    if not names or names[0] not in source.names:
        raise InputError(f"{source.label} has no variant {name or 'at all'}; {suggest(name or '', source.names)}")
    held = [
        (trace, trace.variants[each], source.files[position] if source.files else None)
        for position, trace in enumerate(source.traces)
        for each in names
        if each in trace.variants
    ]
    if source.of_drivers and len({(each.driver, each.driver_version, each.policy) for _, each, _ in held}) > 1:
        raise InputError(f"{source.label}: its runs of {names[0]} differ in driver or policy; give only like runs")
    paths = {
        id(episode): Path(file or episode.start.source or variant.name.rpartition("/")[0])
        for trace, variant, file in held
        for episode in trace.episodes_of(variant.name)
    }
    folder = Path(commonpath([path.resolve().parent for path in paths.values()] or [Path()]))

    def file_of(episode: Episode) -> str:
        path = paths[id(episode)]
        return path.resolve().relative_to(folder).with_suffix("").as_posix() if path.name else ""

    samples = [
        each for trace, variant, _ in held for each in samples_of(variant, trace.episodes_of(variant.name), file_of)
    ]
    return Side(
        names[0] if shared or name or source.of_drivers else Path(source.label).resolve().name,
        held[0][1],
        samples if in_one_run else [replace(sample, pair=None) for sample in samples],
        pooled([(trace, variant) for trace, variant, _ in held]),
        frozenset(str(sorted(trace.header.machine.items())) for trace, _, _ in held if trace.header),
    )


def matched(baseline: Side, candidate: Side, in_one_run: bool = False) -> Sides:
    before, after = (
        [*sorted(side.samples, key=lambda each: sorted(each.figures.items()))] for side in (baseline, candidate)
    )
    timed = any(each.figures.get("time") for each in before)
    if timed and not in_one_run and [each.figures for each in before] == [each.figures for each in after]:
        return Sides(
            baseline,
            candidate,
            [([one], [twin]) for one, twin in zip(before, after, strict=True)],
            None,
            warnings=[_SAME_RUNS],
        )
    # Some agents always end on a tool, so only a rise in the share of such logs is a sign of loss.
    open_before, open_after = (sum(each.open_ended and not each.failed for each in side) for side in (before, after))
    unfinished = max(0, open_after - open_before * len(after) // max(1, len(before)))
    if unfinished and not open_before:
        cut = [
            replace(each, figures={}, failed=True, cut_off=True) if each.open_ended and not each.failed else each
            for each in candidate.samples
        ]
        candidate, unfinished = candidate._replace(samples=cut), 0
    sides = Sides(baseline, candidate, *paired(baseline.samples, candidate.samples), lost_episodes=unfinished)
    if unfinished:
        sides.warnings.append(
            f"{counted(unfinished, 'more log')} than before the change may be cut short, with no answer after the last "
            "tool or no span around the run"
        )
    everything = [*before, *after]
    if sides.paired_by and (left := len(everything) - size_of(sides.groups)):
        sides.warnings.append(f"{counted(left, 'run')} with no match by {sides.paired_by} on the other side left out")
    billed = {tuple(each.figures.items()) for each in before if each.figures.get("time") and each.figures.get("cost")}
    if not in_one_run and (twice := sum(tuple(each.figures.items()) in billed for each in after)):
        sides.warnings.append(
            f"{counted(twice, 'run is', 'runs are')} on both sides, which draws every ratio towards 1"
        )
    if baseline.variant.origin == candidate.variant.origin == "replay" and all(
        len({each.task for each in side}) == 1 for side in (before, after)
    ):
        sides.same_actions = baseline.variant.steps == candidate.variant.steps
    elif everything and all(each.task for each in everything):
        sides.same_actions = sides.paired_by is not None
    if sides.paired_by == "task" and len(sides.groups) == 1:
        sides.paired_by = None
    return sides


def _cautions(sides: Sides, of_drivers: bool) -> list[str]:
    one, other, found = sides.baseline.variant, sides.candidate.variant, []
    for role, side in zip(SIDES, (sides.baseline, sides.candidate), strict=True):
        if cut := [each.file or f"episode {each.episode}" for each in side.samples if each.cut_off]:
            named = joined(cut[:_MOST_NAMED] + [f"{len(cut) - _MOST_NAMED:,} more"] * (len(cut) > _MOST_NAMED))
            found.append(
                f"the {role} has {counted(len(cut), 'run that was', 'runs that were')} cut off, counted as "
                f"failed: {named}"
            )
    if not of_drivers:
        if one.origin != other.origin:
            found.append(
                f"the two sides were measured in different ways ({one.origin} and {other.origin}), which "
                "the ratios include"
            )
        return found
    if len(sides.baseline.machines | sides.candidate.machines) > 1:
        found.append("the runs come from different machines, so the ratio compares those as much as the drivers")
    if sides.paired_by != "task":
        found += _unlike(one, other)
    if sides.paired_by != "launch" and _SAME_RUNS not in sides.warnings:
        found.append(
            "the launches were not paired, so the interval leaves out any change in the machine between the runs; use "
            "regress for a gate"
        )
    for role, side in zip(SIDES, (sides.baseline, sides.candidate), strict=True):
        if failed := sum(each.failed for each in side.samples):
            left_out = "their pairs are" if sides.paired_by == "launch" else "they are"
            found.append(f"the {role} failed in {failed} of {len(side.samples)} launches; {left_out} not timed")
        if sides.paired_by != "launch" and len(side.samples) < 2:
            launches = counted(len(side.samples), "launch", "launches")
            found.append(f"the {role} has {launches}, too few for an interval; replay with --repeat")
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
