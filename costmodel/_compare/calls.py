"""Which of a driver's calls changed, and which tools and tokens account for a change in an agent's time and cost."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from costmodel._compare.pairing import Group, values_in
from costmodel._compare.ratio import ratio_of_means, weighted_means
from costmodel._compare.samples import Place, Sample, SpentOn
from costmodel._compare.sides import Sides
from costmodel._trace.episodes import figure
from costmodel._trace.statistics import Samples, holm

# A wait of `none` takes some microseconds, whose ratio is noise.
_LEAST_S = 0.0005
_Places = tuple[list[Place], list[Place]]


class CallChange(Struct):
    """One kind of call of a driver. Its times are those of one call."""

    call: str
    kind: str
    baseline_s: float | None
    candidate_s: float | None
    baseline_calls: float | None
    candidate_calls: float | None
    added_s: float
    """To a whole episode."""
    ratio: float | None
    interval: list[float | None] | None
    p: float | None
    """After Holm's correction for the number of calls."""
    change: Literal["slower", "faster", "unclear"] | None = None


class PartChange(Struct):
    """Something that a mean run's seconds or dollars went on."""

    of: str
    kind: str
    name: str
    baseline: float
    candidate: float
    added: float


def call_changes(sides: Sides, timed: Sequence[Group]) -> list[CallChange]:
    """Of the launches that were timed. The call that added the most time comes first."""
    calls = _calls(sides, timed).items()
    rows = [row for (kind, name), places in calls if (row := _call(kind, name, places, timed, sides.alpha))]
    for row, p in zip(rows, holm([row.p for row in rows]), strict=True):
        if p is not None and row.ratio:
            row.p = float(f"{p:.3g}")
            row.change = "unclear" if p > sides.alpha else "slower" if row.ratio > 1 else "faster"
    return sorted(rows, key=lambda row: -row.added_s)


def _calls(sides: Sides, timed: Sequence[Group]) -> dict[tuple[str, str], _Places]:
    """Where each side makes each call. On one task, calls that serve the same step are compared, by any name."""
    tools: list[dict[Place, set[str]]] = [defaultdict(set), defaultdict(set)]
    for group in timed:
        for own, samples in zip(tools, group, strict=True):
            for place, timing in (item for sample in samples for item in sample.timings.items()):
                own[place] |= timing.tools

    def name(own: dict[Place, set[str]], place: Place) -> str:
        acting = own.get(Place("act", place.step), ()) if place.kind == "observe" else ()
        return " + ".join(f"state from {tool}" if tool in acting else tool for tool in sorted(own[place]))

    task = sides.baseline.variant.task_hash
    same_task = task and task == sides.candidate.variant.task_hash and sides.paired_by != "task"
    calls: dict[tuple[str, str], _Places] = defaultdict(lambda: ([], []))
    for position, own in enumerate(tools):
        for place in own:
            names = [name(each, place) for each in (tools if same_task else [own]) if place in each]
            calls[place.kind, " → ".join(dict.fromkeys(names))][position].append(place)
    return calls


def _call(kind: str, name: str, places: _Places, timed: Sequence[Group], alpha: float) -> CallChange | None:
    def summed(field: int) -> list[Samples]:
        def of(sample: Sample, own: list[Place]) -> float:
            return sum(sample.timings[place][:2][field] for place in own if place in sample.timings)

        return [
            ([of(each, places[0]) for each in before], [of(each, places[1]) for each in after])
            for before, after in timed
        ]

    total_s, counts = weighted_means(summed(0)), weighted_means(summed(1))
    each_s = [seconds / made if made else None for seconds, made in zip(total_s, counts, strict=True)]
    if max(seconds or 0 for seconds in each_s) < _LEAST_S:
        return None
    # Each launch's time for the mean number of calls, so that the ratio is that of the two times beside it.
    scaled = [
        ([s / counts[0] for s in before], [s / counts[1] for s in after]) for before, after in summed(0) if all(counts)
    ]
    estimate = ratio_of_means(scaled, alpha)
    return CallChange(
        name,
        kind,
        *(figure(each_s[0]), figure(each_s[1]), figure(counts[0]), figure(counts[1])),
        added_s=figure(total_s[1] - total_s[0]) or 0,
        ratio=figure(estimate.ratio) if estimate else None,
        interval=[*map(figure, estimate.interval)] if estimate else None,
        p=estimate.p if estimate else None,
    )


def part_changes(compared: Sequence[Group], of: str) -> list[PartChange]:
    """The largest change comes first. They add up to the change in the mean."""

    def row(part: SpentOn) -> PartChange:
        before, after = weighted_means(values_in(compared, lambda each: each.parts.get(part, 0)))
        return PartChange(*part, figure(before) or 0, figure(after) or 0, figure(after - before) or 0)

    parts = dict.fromkeys(part for group in compared for side in group for each in side for part in each.parts)
    rows = [row(part) for part in parts if part.of == of]
    return sorted((row for row in rows if row.baseline or row.candidate), key=lambda row: -abs(row.added))
