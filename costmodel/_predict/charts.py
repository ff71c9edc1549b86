"""The charts of a prediction, a sweep and a search for the best wait."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from costmodel._inputs.model import checked
from costmodel._predict.calibration_wording import CalibrationData
from costmodel._predict.grid import BreakEven, GridAxis, Surface, along
from costmodel._predict.races import WaitCurve, modelled_races, wait_curves
from costmodel._predict.report import ReportData
from costmodel._predict.scores import EPISODES_AT_A_POINT, PER_SUCCESS, scorer
from costmodel._predict.search_wording import SweepData
from costmodel._predict.sensitivity import Swing, rank_inputs
from costmodel._predict.tune import TuneData, TunedVariant
from costmodel._profile.episode_charts import growth_chart, reaction_chart, timeline_chart
from costmodel._profile.lanes import cost_by_call, lanes_of
from costmodel._profile.parts import Stack, median_episode, priced_parts
from costmodel._profile.variant_charts import (
    MOST_TIMELINES,
    failure_note,
    left_out_note,
    side_by_side,
    stack_chart,
    time_chart,
)
from costmodel._scenario.loading import ScenarioVariant, load_scenario
from costmodel._show.chart import BAR, FIRST, NEUTRAL, SECOND, Axis, Chart, Charts, Datum, Layer, bar, by_variant
from costmodel._show.document import Record, Row, value_of
from costmodel._show.inputs import input_label, input_unit
from costmodel._show.words import MEASURES, amount, axis_title, dollars, seconds, written
from costmodel._simulate.predict import EPISODES, spell_out
from costmodel._trace.episodes import Totals
from costmodel._trace.records import Episode, Variant

_MOST_INPUTS = 7
_MOST_DOTS = 30


def _per(scores: Sequence[Record]) -> str:
    return "for each success" if any(value_of(each, "success_rate") < 1 for each in scores) else "of the mean episode"


def _tip(name: str, scores: Record) -> dict[str, str]:
    return {
        "Variant": name,
        "Time": seconds(value_of(scores, PER_SUCCESS["time"])),
        "Cost": dollars(value_of(scores, PER_SUCCESS["cost"])),
        "Model calls": written("{:,.2f}", value_of(scores, "model_calls")),
        "Stale looks": written("{:,.2f}", value_of(scores, "stale_looks")),
    }


def sweep_chart(
    measure: str,
    key: str,
    lines: Mapping[str, Sequence[Row]],
    held: Mapping[str, float],
    break_evens: Sequence[BreakEven],
) -> Chart | None:
    label, unit = input_label(key), input_unit(key)
    points = [
        Datum(row[key], row[PER_SUCCESS[measure]], series=name, tip={"Input": f"{row[key]:,.6g}", **_tip(name, row)})
        for name, rows in lines.items()
        for row in rows
        if row[PER_SUCCESS[measure]] is not None
    ]
    if not points:
        return None
    crossings = [each for each in break_evens if (each.measure, each.input) == (measure, key)]
    word = "faster" if measure == "time" else "cheaper"
    told = [
        f"{each.better_below} is {word} below {'' if each.exact else 'about '}{each.value:g}, "
        f"and {each.better_above} from there."
        for each in crossings
    ]
    rules = [Datum(each.value, None, tip={"Break-even": text}) for each, text in zip(crossings, told, strict=True)]
    notes = ["A dashed line is a break-even, which may be a jump between two points.", *told[:3]] if told else []
    notes += [f"No variant becomes {word} than another here."] if len(lines) > 1 and not told else []
    notes += [f"{input_label(other)} is held at {value:,.6g}." for other, value in held.items()]
    few = all(len(rows) <= _MOST_DOTS for rows in lines.values())
    return Chart(
        f"{MEASURES[measure][0]} against {label[0].lower()}{label[1:]}",
        Axis(f"{label} ({unit})" if unit else label, include=()),
        Axis(axis_title(measure, _per([row for rows in lines.values() for row in rows]))),
        [Layer("rule", rules), Layer("line", points), Layer("dot", points if few else [])],
        by_variant(lines),
        " ".join([*notes, "Modelled."]),
    )


def sensitivity_chart(measure: str, ranking: Sequence[Swing]) -> Chart | None:
    moving = sorted((row for row in ranking if row.of(measure)), key=lambda row: -abs(row.of(measure)))
    inputs = list(dict.fromkeys(row.input for row in moving))[:_MOST_INPUTS]
    if not inputs:
        return None
    names = list(dict.fromkeys(row.variant for row in ranking))
    half = 1.25 * BAR / len(names)
    boxes = [
        bar(
            inputs.index(row.input) + half * (2 * names.index(row.variant) + 1 - len(names)),
            0,
            row.of(measure),
            row.variant,
            {"Variant": row.variant, "Input": input_label(row.input), "Change": f"{row.of(measure):+.1%}"},
            0.9 * half,
        )
        for row in moving
        if row.input in inputs
    ]
    return Chart(
        f"The inputs that matter most for {measure}",
        Axis(f"Change in {measure} (%)", ticks="percent"),
        Axis(names=[input_label(key) for key in inputs]),
        [Layer("box", boxes)],
        by_variant(names),
        "Each input is moved alone, from 20% under its value to 20% over. A rate stops at 1, and its change is "
        "scaled up to the same step. Modelled.",
        row_px=min(70, max(28, 10 * len(names))),
        keyed=len(names) > 1,
    )


def wait_curve_chart(curves: Sequence[WaitCurve], tuned: Sequence[TunedVariant] = ()) -> Chart | None:
    """Total time against the length of a fixed wait.

    `tuned` has `tune`'s variants. Their best waits are then marked in place of each curve's lowest point.
    """
    if not curves:
        return None
    key, longest_s = PER_SUCCESS["time"], max(max(curve.sleeps) for curve in curves)
    points: list[Datum] = []
    best, levels, told, every = [], [], [], []
    for curve in curves:
        name = "A fixed wait" if len(curves) == 1 else f"{next(iter(curve.now), 'A variant')}, with a fixed wait"
        own = {
            sleep_s: Datum(sleep_s, scores[key], series=name, tip={"Wait": f"{sleep_s:g} s", **_tip(name, scores)})
            for sleep_s, scores in curve.sleeps.items()
        }
        points += own.values()
        best.append(own[curve.best_s]._replace(series=None))
        whose = f" for {next(iter(curve.now))}" if len(curve.now) == 1 or (curve.now and curves[1:]) else ""
        told.append(f"{curve.best_s:g} s{whose}, giving {amount('time', curve.sleeps[curve.best_s][key])}")
        levels += [
            Datum(0, scores[key], longest_s, series=f"{each}, as it is", tip=_tip(each, scores))
            for each, scores in curve.now.items()
        ]
        every += [*curve.sleeps.values(), *curve.now.values()]
    marked = f"A ring marks the best of the fixed waits tried: {'; '.join(told)}."
    if tuned:
        best, marked = [], "The best wait leaves a margin for a slower app, so the curve may dip a little below it."
    for variant in tuned:
        if time_s := variant.best.time_per_success_s:
            name = f"Best for {variant.name}" if tuned[1:] else "The best wait"
            tip = {"Wait": str(variant.best.policy), **_tip(variant.name, variant.best)}
            levels.insert(0, Datum(0, time_s, longest_s, series=f"{name}: {variant.best.policy}", tip=tip))
    return Chart(
        "Total time as the wait grows",
        Axis("Fixed wait after each action (s)"),
        Axis(axis_title("time", _per(every)), include=()),
        [Layer("rule", levels), Layer("line", points), Layer("ring", best)],
        by_variant(row.series or "" for row in [*levels, *points]),
        f"{marked} A short wait pays for stale looks, and a long one for idling. "
        "The time axis need not start at 0. Modelled, as by a sweep.",
    )


def policies_chart(variants: Sequence[TunedVariant]) -> Chart | None:
    names: list[str] = []
    boxes, labels, every = [], [], []
    for variant in variants:
        for position, scores in enumerate([*variant.policies, variant.current] if variant.policies else ()):
            now = position == len(variant.policies)
            policy = str(scores.policy) + (
                " (now)" if now else ", in place of its own" * bool(scores.replaces_own_wait)
            )
            row, time_s = len(names), scores.time_per_success_s
            names.append(f"{variant.name}: {policy}" if len(variants) > 1 else policy)
            series = "As it is now" if now else "Best" if scores == variant.best else "Best of its kind"
            boxes += [bar(row, 0, time_s, series, {"Wait": policy, **_tip(variant.name, scores)})] if time_s else []
            cost = "" if scores.cost_per_success_usd is None else f", {dollars(scores.cost_per_success_usd)}"
            labels.append(Datum(time_s or 0, row, text="never succeeds" if time_s is None else seconds(time_s) + cost))
            every.append(scores)
    if not boxes:
        return None
    return Chart(
        "The best wait of each kind",
        Axis(axis_title("time", _per(every))),
        Axis(names=names),
        [Layer("box", boxes), Layer("text", labels)],
        {"Best": FIRST, "Best of its kind": NEUTRAL, "As it is now": SECOND},
        "Modelled.",
    )


MOST_ACTIONS_SEARCHED = 300
"""Beyond this, the dozens of simulations behind a chart would hold up a page for minutes."""


def _searchable(variants: Sequence[ScenarioVariant]) -> Sequence[ScenarioVariant]:
    longest = max(variant.inputs.task.typical_actions for variant in variants)
    return variants if longest <= MOST_ACTIONS_SEARCHED else []


def _wait_curve(variants: Sequence[ScenarioVariant], seed: int, tuned: Sequence[TunedVariant] = ()) -> Chart | None:
    return wait_curve_chart(wait_curves(_searchable(variants), seed, scorer(EPISODES_AT_A_POINT, seed)), tuned)


def report_charts(data: ReportData, variants: Sequence[ScenarioVariant], totals: Mapping[str, Totals]) -> Charts:
    figures, seed = data.variants, data.seed

    def spelt(variant: ScenarioVariant, key: str, number: int | None = None) -> tuple[Variant, Episode]:
        trace = spell_out([variant], number or median_episode(totals[variant.name], key) + 1, seed)
        return trace.variants[variant.name], trace.episodes[1]

    def which(measure: str) -> str:
        exact = all(each.exact for each in figures)
        return "Modelled." if exact else f"Modelled: the simulated episode of median {measure}."

    def growth() -> Chart | None:
        shown = [spelt(variant, "cost_usd") for variant in variants]
        turns = {variant.name: cost_by_call(episode, variant.rates) for variant, episode in shown}
        return growth_chart(turns, which("cost") + failure_note(shown))

    def timeline(episode: int | None = None, steps: tuple[int, int] | None = None) -> Chart | None:
        number = None if episode is None else int(checked("episode", episode, EPISODES))
        shown = [spelt(variant, "time_s", number) for variant in variants[:MOST_TIMELINES]]
        lanes = [lanes_of(variant, each, steps) for variant, each in shown]
        note = f"Modelled: episode {number:,}." if number else which("time")
        return timeline_chart(lanes, note + left_out_note(len(variants)) + failure_note(shown))

    def reaction() -> Chart | None:
        separate = any(not variant.inputs.driver.returns_state for variant in variants)
        later = "A separate look comes a whole model call later. " if separate else ""
        return reaction_chart(modelled_races(variants, seed), f"{later}Modelled.")

    def costs() -> list[Stack]:
        return [priced_parts(own, variant.billing.rates) for own, variant in zip(figures, variants, strict=True)]

    @cache
    def ranking() -> list[Swing]:
        return [
            row for variant in _searchable(variants) for row in rank_inputs(variant, scorer(EPISODES_AT_A_POINT, seed))
        ]

    return side_by_side(figures, costs, lambda: totals) | {
        "timeline": timeline,
        "cost_growth": growth,
        "reaction": reaction,
        "wait_curve": partial(_wait_curve, variants, seed),
        "time_sensitivity": lambda: sensitivity_chart("time", ranking()),
        "cost_sensitivity": lambda: sensitivity_chart("cost", ranking()),
    }


def sweep_charts(data: SweepData, axes: Sequence[GridAxis], surfaces: Mapping[str, Surface]) -> Charts:
    def lines(measure: str, axis: GridAxis) -> Chart | None:
        return sweep_chart(measure, axis.key, *along(axis, axes, surfaces), data.break_even)

    charts: Charts = {
        measure if axis is axes[0] else f"{measure}:{axis.key}": partial(lines, measure, axis)
        for axis in axes
        for measure in PER_SUCCESS
    }
    return charts | {f"{each}_sensitivity": partial(sensitivity_chart, each, data.ranking) for each in PER_SUCCESS}


def tune_charts(data: TuneData, variants: Sequence[ScenarioVariant]) -> Charts:
    return {
        "policies": partial(policies_chart, data.variants),
        "wait_curve": partial(_wait_curve, variants, data.seed, data.variants),
    }


def calibration_charts(data: CalibrationData) -> Charts:
    def cost() -> Chart | None:
        pairs = zip(data.variants, load_scenario(data.scenario).variants, strict=True)
        return stack_chart("cost", data.variants, [priced_parts(own, each.billing.rates) for own, each in pairs])

    return {"time": partial(time_chart, data.variants), "cost": cost}
