"""The verdict on two sides: each measure's whole interval against the margin, and the checks beside it."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from costmodel._compare.calls import CallChange, PartChange, call_changes, part_changes
from costmodel._compare.checks import Check, reliability_checks, worse_p
from costmodel._compare.pairing import Difference, PairedBy, difference, values_in
from costmodel._compare.ratio import Finding, Ratio, Verdict, weighted_means
from costmodel._compare.samples import MEASURES
from costmodel._compare.sides import SIDES, Side, Sides
from costmodel._show.words import counted
from costmodel._trace.episodes import figure
from costmodel._trace.statistics import wilson

_NOTABLE_CHANGE = 0.1
"""What the advice on runs aims to see, where the change that was measured is smaller."""
# A t statistic that rests on k runs alone is little over the root of k. So whatever three runs among many had shown,
# they could not have made a side slower whose other runs pass.
_MOST_CUT_OFF, _RUNS_FOR_EACH_CUT_OFF = 3, 8
# A prediction came true if it is within the real saving's interval, give or take this much of itself and of the whole.
_LEEWAY_OF_SAVING, _LEEWAY_OF_WHOLE = 0.1, 0.02


class Measure(Struct):
    """One figure of a mean run, on both sides."""

    measure: str
    baseline: float | None = None
    candidate: float | None = None
    ratio: float | None = None
    """The candidate's mean over the baseline's."""
    difference: float | None = None
    """For success, in place of a ratio."""
    interval: list[float] | None = None
    change: Finding = "unclear"
    unknown_runs: int = 0
    more_runs: int | None = None
    more_runs_would_show: float | None = None


class Described(Struct):
    """One side. For a driver, a run is a launch."""

    name: str
    driver: str | None
    driver_version: str | None
    task: str | None
    policy: str | None
    model: str | None
    origin: str | None
    tokens_basis: str | None
    launches: int
    """How many runs it has, or in `regress` how many times the driver was started."""
    timed_launches: int
    failed_launches: int
    cut_off: list[str]
    """The runs of which a part is missing. They are among the failed ones."""
    device_s: float | None
    settings: Mapping[str, object]


class Run(Struct):
    """One sample."""

    side: str
    pair: int | None
    file: str | None
    failed: bool
    time_s: float | None
    cost_usd: float | None
    model_calls: float | None
    device_s: float | None
    stale_steps: float | None


class Expected(Struct):
    """A predicted saving beside the real one, for a mean run."""

    measure: str
    predicted: float
    real: float | None
    interval: list[float] | None
    outcome: Literal["came true", "exceeded", "fell short", "not known"]


class Expectation(Struct):
    changes: list[str]
    came_true: bool | None
    """None if the runs are too few or too scattered to tell."""
    measures: list[Expected]


class Judgement(Struct, kw_only=True):
    verdict: Verdict
    on: str
    change: Finding
    ratio: float | None
    interval: list[float] | None
    more_runs: int | None
    margin: float
    is_gate: bool
    """It is on the device time of two drivers, so it also checks their looks and names the call that changed."""
    paired: bool
    paired_by: PairedBy | None
    pairs: int | None
    finished: bool
    sequential: bool
    lost_episodes: int
    """How many were cut off, damaged or missing."""
    too_damaged: bool
    """So many are that the rest can give no pass, and no finding."""
    same_actions: bool
    pairs_needed: int | None
    slower_call: str | None
    baseline: Described
    candidate: Described
    checks: list[Check]
    measures: list[Measure]
    parts: list[PartChange]
    calls: list[CallChange]
    launches: list[Run]
    expected: Expectation | None = None
    warnings: list[str]

    def row(self, measure: str) -> Measure:
        return next(row for row in self.measures if row.measure == measure)


def _overall(verdicts: Sequence[Verdict]) -> Verdict:
    return "slower" if "slower" in verdicts else "inconclusive" if "inconclusive" in verdicts else "pass"


def is_settled(sides: Sides, margin: float) -> bool:
    """Whether a gate should stop: it has its answer, or neither driver can do the task."""
    if all(sample.failed for side in (sides.baseline, sides.candidate) for sample in side.samples):
        return True
    timing = difference(sides.groups, "device", sides.alpha).verdict(margin)
    return _overall([timing, *(check.verdict for check in reliability_checks(sides, True))]) != "inconclusive"


def judge(sides: Sides, on: str, margin: float, is_gate: bool = False) -> Judgement:
    found = {measure: difference(sides.groups, measure, sides.alpha) for measure in MEASURES}
    runs = min(sum(len(group[side]) for group in sides.groups) for side in (0, 1))
    cut_off = sum(sample.cut_off for side in (sides.baseline, sides.candidate) for sample in side.samples)
    lost = cut_off + sides.lost_episodes
    too_damaged = lost > min(_MOST_CUT_OFF, runs // _RUNS_FOR_EACH_CUT_OFF)
    comparable = sides.finished and sides.same_actions
    trusted = comparable and not too_damaged
    rows = {measure: _measure(measure, each, runs, trusted) for measure, each in found.items()}
    chosen, row = found[on], rows[on]
    own = Check("device_time" if is_gate else on, chosen.verdict(margin), row.baseline, row.candidate)
    if own.verdict == "inconclusive" and chosen.estimate and not chosen.unknown:
        own.pairs_needed = _runs_needed(chosen.estimate, 1 + margin, runs)
    checks = [own, *reliability_checks(sides, is_gate)]
    verdict = _overall([*(check.verdict for check in checks), "inconclusive" if too_damaged else "pass"])
    verdict = verdict if comparable else "inconclusive"
    needs = [check.pairs_needed or 0 for check in checks if check.verdict == "inconclusive"]
    calls = call_changes(sides, chosen.groups) if is_gate and chosen.groups else []
    return Judgement(
        verdict=verdict,
        on=on,
        change=row.change,
        ratio=row.ratio,
        interval=row.interval,
        more_runs=row.more_runs,
        margin=margin,
        is_gate=is_gate,
        paired=sides.paired_by is not None,
        paired_by=sides.paired_by,
        pairs=sides.whole_pairs if sides.paired_by == "launch" else len(sides.groups) if sides.paired_by else None,
        finished=sides.finished,
        sequential=sides.sequential,
        lost_episodes=lost,
        too_damaged=too_damaged,
        same_actions=sides.same_actions,
        pairs_needed=max(needs) if verdict == "inconclusive" and needs and all(needs) else None,
        slower_call=next((each.call for each in calls[:1] if each.change == "slower" and each.added_s > 0), None),
        baseline=_described(sides.baseline, sum(len(own) for own, _ in chosen.groups), rows["device"].baseline),
        candidate=_described(sides.candidate, sum(len(own) for _, own in chosen.groups), rows["device"].candidate),
        checks=checks,
        measures=[*rows.values(), _success(sides, trusted)],
        parts=[part for of in ("time", "cost") for part in part_changes(found[of].groups, of)],
        calls=calls,
        launches=_runs(sides),
        warnings=list(dict.fromkeys([*sides.warnings, *_unknown_cautions([row] if is_gate else [*rows.values()])])),
    )


def _runs_needed(estimate: Ratio, limit: float, runs: int) -> int | None:
    """On each side, allowing for as large a share being of no use again."""
    size = estimate.size_to_clear(limit)
    return size and math.ceil(size * runs / estimate.size)


def _measure(measure: str, found: Difference, runs: int, trusted: bool) -> Measure:
    row = Measure(measure, unknown_runs=found.unknown)
    if found.means:
        row.baseline, row.candidate = map(figure, found.means)
    if not (estimate := found.estimate):
        return row
    low, high = estimate.interval
    row.ratio, row.interval = figure(estimate.ratio), [figure(low) or 0, figure(high) or 0]
    row.change = found.change if trusted else "unclear"
    # Where the interval already leaves out a notable change, there is nothing more to look for.
    if estimate.change == "unclear" and max(high, 1 / low) > 1 + _NOTABLE_CHANGE:
        notable = max(estimate.ratio, 1 / estimate.ratio) > 1 + _NOTABLE_CHANGE
        aim = estimate if notable else estimate._replace(candidate=estimate.baseline * (1 + _NOTABLE_CHANGE))
        if needed := _runs_needed(aim, 1, runs):
            row.more_runs, row.more_runs_would_show = needed - runs, figure(abs(aim.ratio - 1))
    return row


def _success(sides: Sides, trusted: bool) -> Measure:
    if not sides.groups:
        return Measure("success")
    passes = values_in(sides.groups, lambda each: float(not each.failed))
    p_better, p_worse = worse_p(passes), worse_p([(after, before) for before, after in passes])
    change: Finding = "worse" if p_worse <= sides.alpha / 2 else "better" if p_better <= sides.alpha / 2 else "unclear"
    (before, after), runs = weighted_means(passes), [sum(len(group[side]) for group in passes) for side in (0, 1)]
    # Newcombe's (1998) interval for a difference, from each side's Wilson interval.
    (low, high), (other_low, other_high) = wilson(before * runs[0], runs[0]), wilson(after * runs[1], runs[1])
    gap = after - before
    ends = gap - math.hypot(after - other_low, high - before), gap + math.hypot(other_high - after, before - low)
    change = change if trusted or change == "worse" else "unclear"
    return Measure(
        "success", figure(before), figure(after), None, figure(gap), [figure(end) or 0 for end in ends], change
    )


def _unknown_cautions(rows: Sequence[Measure]) -> list[str]:
    names = {"calls": "number of model calls", "device": "device time"}
    return [
        f"the {names.get(row.measure, row.measure)} is unknown or partial in "
        f"{counted(row.unknown_runs, 'run')}, so it is "
        "compared without them, and cannot be called better"
        for row in rows
        if row.unknown_runs and row.baseline is not None
    ]


def _described(side: Side, compared: int, device_s: float | None) -> Described:
    variant, failed = side.variant, sum(sample.failed for sample in side.samples)
    cut_off = [sample.file or f"episode {sample.episode}" for sample in side.samples if sample.cut_off]
    set_up = variant.driver, variant.driver_version, variant.task, variant.policy, variant.model, variant.origin
    return Described(
        side.name,
        *set_up,
        variant.tokens_basis,
        len(side.samples),
        compared,
        failed,
        cut_off,
        device_s,
        variant.settings,
    )


def _runs(sides: Sides) -> list[Run]:
    """Launches that were paired come in the order in which they ran."""
    named = [
        (name, number, sample)
        for number, group in enumerate(sides.groups, 1)
        for name, side in zip(SIDES, group, strict=True)
        for sample in side
    ]
    if sides.paired_by == "launch":
        named.sort(key=lambda each: each[2].episode)
    return [
        Run(
            name,
            sample.pair if isinstance(sample.pair, int) else number if sides.paired_by else None,
            sample.file or None,
            sample.failed,
            *(figure(sample.figures.get(measure)) for measure in (*MEASURES, "stale_looks")),
        )
        for name, number, sample in named
    ]


def expectation(judgement: Judgement, changes: list[str], shares: Mapping[str, float | None]) -> Expectation:
    """`shares` has, by measure, the share of the baseline's figure that the changes were predicted to save."""
    rows = []
    sure = judgement.finished and judgement.same_actions and not judgement.too_damaged
    for measure, share in shares.items():
        row = judgement.row(measure)
        if share is None or row.baseline is None or row.candidate is None:
            continue
        predicted = share * row.baseline
        expected = Expected(measure, figure(predicted) or 0, figure(row.baseline - row.candidate), None, "not known")
        if row.interval:
            least, most = expected.interval = [figure(row.baseline * (1 - end)) or 0 for end in reversed(row.interval)]
            leeway = _LEEWAY_OF_SAVING * abs(predicted) + _LEEWAY_OF_WHOLE * row.baseline
            if sure and not row.unknown_runs:
                # An interval that holds both the prediction and no change at all bears out neither.
                doubtful = least <= 0 <= most and abs(predicted) > _LEEWAY_OF_WHOLE * row.baseline
                if most < predicted - leeway:
                    expected.outcome = "fell short"
                elif least > predicted + leeway:
                    expected.outcome = "exceeded"
                elif not doubtful:
                    expected.outcome = "came true"
        rows.append(expected)
    outcomes = {row.outcome for row in rows if row.measure != "calls"}
    saved = {row.outcome for row in rows if row.measure != "calls" and abs(shares[row.measure] or 0) > _LEEWAY_OF_WHOLE}
    came_true = (
        False if "fell short" in outcomes else None if not outcomes or (saved or outcomes) == {"not known"} else True
    )
    return Expectation(changes, came_true, rows)
