"""Which charts each kind of result has. Imported only when one is asked for."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from costmodel._inputs.errors import InputError
from costmodel._inputs.model import checked
from costmodel._predict import search_charts as search
from costmodel._predict.grid import GridAxis, Surface, along
from costmodel._predict.races import measured_races, modelled_races, wait_curves
from costmodel._predict.scores import EPISODES_AT_A_POINT, scorer
from costmodel._predict.sensitivity import rank_inputs
from costmodel._profile import episode_charts as episodes
from costmodel._profile.lanes import cost_by_call, lanes_of
from costmodel._profile.parts import Stack, billed_parts, median_episode, priced_parts, spread_of, time_parts, varies
from costmodel._profile.variant_charts import basis_note, spread_chart, stack_chart
from costmodel._scenario.loading import ScenarioVariant, load_scenario
from costmodel._show.chart import Chart, Charts
from costmodel._show.document import Row
from costmodel._simulate.predict import EPISODES, spell_out
from costmodel._trace.records import Episode, Trace, Variant
from costmodel._trace.totals import Totals, totals_of

_KEYS = {"time": "time_s", "cost": "cost_usd"}
MOST_ACTIONS_SEARCHED = 300
"""Beyond this, the dozens of simulations behind a chart would hold up a page for minutes."""
_MOST_TIMELINES = 8


def _time(variants: Sequence[Row]) -> Chart | None:
    return stack_chart("time", variants, [time_parts(variant) for variant in variants])


def _spread(measure: str, variants: Sequence[Row], totals: Callable[[], Mapping[str, Totals]]) -> Chart | None:
    if not any(varies(own, _KEYS[measure]) for own in totals().values()):
        return None
    return spread_chart(measure, variants, {name: spread_of(own, _KEYS[measure]) for name, own in totals().items()})


def _side_by_side(
    variants: Sequence[Row], costs: Callable[[], list[Stack]], totals: Callable[[], Mapping[str, Totals]]
) -> Charts:
    return {
        "time": partial(_time, variants),
        "cost": lambda: stack_chart("cost", variants, costs()),
        **{f"{measure}_spread": partial(_spread, measure, variants, totals) for measure in _KEYS},
    }


def _searchable(variants: Sequence[ScenarioVariant]) -> Sequence[ScenarioVariant]:
    longest = max(variant.inputs.task.typical_actions for variant in variants)
    return variants if longest <= MOST_ACTIONS_SEARCHED else []


def _wait_curve(variants: Sequence[ScenarioVariant], seed: int) -> Chart | None:
    return search.wait_curve_chart(wait_curves(_searchable(variants), seed, scorer(EPISODES_AT_A_POINT, seed)))


def report_charts(data: Row, variants: Sequence[ScenarioVariant], totals: Mapping[str, Totals]) -> Charts:
    figures, seed = data["variants"], data["seed"]

    def spelt(variant: ScenarioVariant, key: str, number: int | None = None) -> tuple[Variant, Episode]:
        trace = spell_out([variant], number or median_episode(totals[variant.name], key) + 1, seed)
        return trace.variants[variant.name], trace.episodes[1]

    def which(measure: str) -> str:
        exact = all(each["exact"] for each in figures)
        return "Modelled." if exact else f"Modelled: the simulated episode of median {measure}."

    def growth() -> Chart | None:
        shown = [spelt(variant, "cost_usd") for variant in variants]
        turns = {variant.name: cost_by_call(episode, variant.rates) for variant, episode in shown}
        return episodes.growth_chart(turns, which("cost") + _failed(shown))

    def timeline(episode: int | None = None, steps: tuple[int, int] | None = None) -> Chart | None:
        number = None if episode is None else int(checked("episode", episode, EPISODES))
        shown = [spelt(variant, "time_s", number) for variant in variants[:_MOST_TIMELINES]]
        lanes = [lanes_of(variant, each, steps) for variant, each in shown]
        note = f"Modelled: episode {number:,}." if number else which("time")
        return episodes.timeline_chart(lanes, note + _left_out(len(variants)) + _failed(shown))

    def reaction() -> Chart | None:
        separate = any(not variant.inputs.driver.returns_state for variant in variants)
        later = "A separate look comes a whole model call later. " if separate else ""
        return episodes.reaction_chart(modelled_races(variants, seed), f"{later}Modelled.")

    def costs() -> list[Stack]:
        return [priced_parts(own, variant.billing.rates) for own, variant in zip(figures, variants, strict=True)]

    @cache
    def ranking() -> list[dict[str, Any]]:
        return [
            row for variant in _searchable(variants) for row in rank_inputs(variant, scorer(EPISODES_AT_A_POINT, seed))
        ]

    return _side_by_side(figures, costs, lambda: totals) | {
        "timeline": timeline,
        "cost_growth": growth,
        "reaction": reaction,
        "wait_curve": partial(_wait_curve, variants, seed),
        "time_sensitivity": lambda: search.sensitivity_chart("time", ranking()),
        "cost_sensitivity": lambda: search.sensitivity_chart("cost", ranking()),
    }


def _failed(shown: Sequence[tuple[Variant, Episode]]) -> str:
    return "".join(f" The episode of {variant.name} failed." for variant, episode in shown if episode.failed)


def _left_out(variants: int) -> str:
    return f" The first {_MOST_TIMELINES} of {variants} variants." if variants > _MOST_TIMELINES else ""


def profile_charts(data: Row, trace: Trace) -> Charts:
    figures = data["variants"]

    @cache
    def totals() -> dict[str, Totals]:
        return {name: totals_of(trace.episodes_of(name), variant.rates) for name, variant in trace.variants.items()}

    def medians(key: str) -> list[tuple[Variant, Episode]]:
        return [
            (variant, own[median_episode(totals()[name], key) if len(own) > 1 else 0])
            for name, variant in trace.variants.items()
            if (own := trace.episodes_of(name))
        ]

    def which(measure: str) -> str:
        several = any(variant["episodes"] > 1 for variant in figures)
        return basis_note(measure, figures) + (f" The episode of median {measure}." if several else "")

    def growth() -> Chart | None:
        shown = medians("cost_usd")
        turns = {variant.name: cost_by_call(episode, variant.rates) for variant, episode in shown}
        billed = [span for _, episode in shown for span in episode.spans if span.tokens]
        note = which("cost") + _failed(shown)
        if any(span.basis == "apportioned" for span in billed):
            note += " What the log counts only in total is shared among its calls."
        if any(span.kind != "model" for span in billed):
            note += " Side calls that it does not list are left out."
        return episodes.growth_chart(turns, note)

    def timeline(episode: int | None = None, steps: tuple[int, int] | None = None) -> Chart | None:
        if episode is None:
            shown, note = medians("time_s")[:_MOST_TIMELINES], which("time") + _left_out(len(figures))
        elif episode in trace.episodes:
            name = trace.episodes[episode].start.variant
            shown = [(trace.variants[name], trace.episodes[episode])]
            note = f"Episode {episode}, of {name}. {basis_note('time', [v for v in figures if v['name'] == name])}"
        else:
            raise InputError(f"episode is {episode}; give a number from the episode column of the episodes frame")
        return episodes.timeline_chart(
            [lanes_of(variant, each, steps) for variant, each in shown], note + _failed(shown)
        )

    return _side_by_side(figures, lambda: [billed_parts(variant) for variant in figures], totals) | {
        "timeline": timeline,
        "cost_growth": growth,
        "reaction": lambda: episodes.reaction_chart(measured_races(trace), "Measured, by the app's own log."),
    }


def sweep_charts(data: Row, axes: Sequence[GridAxis], surfaces: Mapping[str, Surface]) -> Charts:
    def lines(measure: str, axis: GridAxis) -> Chart | None:
        return search.sweep_chart(measure, axis.key, *along(axis, axes, surfaces), data["break_even"])

    charts: Charts = {
        measure if axis is axes[0] else f"{measure}:{axis.key}": partial(lines, measure, axis)
        for axis in axes
        for measure in _KEYS
    }
    return charts | {f"{each}_sensitivity": partial(search.sensitivity_chart, each, data["ranking"]) for each in _KEYS}


def tune_charts(data: Row, variants: Sequence[ScenarioVariant]) -> Charts:
    return {
        "policies": partial(search.policies_chart, data["variants"]),
        "wait_curve": partial(_wait_curve, variants, data["seed"]),
    }


def calibration_charts(data: Row) -> Charts:
    def cost() -> Chart | None:
        pairs = zip(data["variants"], load_scenario(data["scenario"]).variants, strict=True)
        return stack_chart("cost", data["variants"], [priced_parts(own, each.billing.rates) for own, each in pairs])

    return {"time": partial(_time, data["variants"]), "cost": cost}
