"""Variants side by side: where the seconds and dollars go, and how much episodes differ."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from costmodel._inputs.errors import InputError
from costmodel._profile.episode_charts import growth_chart, prompts_chart, reaction_chart, timeline_chart
from costmodel._profile.lanes import compositions, cost_by_call, lanes_of, measured_races
from costmodel._profile.parts import (
    Percentiles,
    Stack,
    billed_parts,
    median_episode,
    owned_parts,
    spread_of,
    time_parts,
    varies,
)
from costmodel._profile.profiling import ProfileData, profile_trace
from costmodel._show.chart import OWNERS, TIMES, TOKENS, Axis, Chart, Charts, Datum, Layer, bar, by_variant
from costmodel._show.document import value_of
from costmodel._show.words import amount, axis_title
from costmodel._trace.episodes import Totals, episode_table
from costmodel._trace.records import Episode, Trace, Variant
from costmodel._trace.summary import Summary
from costmodel._whatif.savings import Savings


def basis_note(measure: str, variants: Sequence[Summary]) -> str:
    def of(key: str) -> str:
        return " or ".join(dict.fromkeys(basis for each in variants if (basis := value_of(each, f"basis.{key}"))))

    if of("agent_s") == of("device_s") == "modelled":
        return "Modelled."
    subjects = (
        {"agent_s": "Agent time is", "device_s": "Device time is"}
        if measure == "time"
        else {"tokens": "Priced from tokens that are"}
    )
    return " ".join(f"{subject} {of(key)}." for key, subject in subjects.items() if of(key))


def stack_chart(
    measure: str, variants: Sequence[Summary], stacks: Sequence[Stack], by_owner: bool = False
) -> Chart | None:
    if not any(stack.parts for stack in stacks):
        return None
    kinds = TIMES if measure == "time" else (OWNERS if by_owner else TOKENS) | {"unknown": TIMES["unknown"]}
    boxes, totals = [], []
    for row, (variant, stack) in enumerate(zip(variants, stacks, strict=True)):
        for part in stack.parts:
            label = kinds[part.kind][0]
            tip = {"Variant": variant.name, "Part": label, "Amount": amount(measure, part.amount)}
            boxes.append(bar(row, part.start, part.end, label, tip | {"Share": f"{part.share:.1%}"}))
        missing = "every episode failed" if variant.failed == variant.episodes else "unknown"
        at_least = "≥" * (("time_s" if measure == "time" else "cost_usd") in variant.lower_bounds)
        totals.append(
            Datum(
                stack.total or 0, row, text=missing if stack.total is None else at_least + amount(measure, stack.total)
            )
        )
    note = basis_note(measure, variants)
    if any(variant.failed for variant in variants):
        note += f" Failed episodes are {'left out' if note == 'Modelled.' else 'included'}."
    if by_owner:
        note += " A part's dollars include every call that carried it."
    return Chart(
        "Which part of the prompt the dollars go on"
        if by_owner
        else f"Where the {'seconds' if measure == 'time' else 'dollars'} go",
        Axis(axis_title(measure, "of the mean episode")),
        Axis(names=[variant.name for variant in variants]),
        [Layer("box", boxes), Layer("text", totals)],
        dict(kinds.values()),
        note,
    )


def spread_chart(measure: str, variants: Sequence[Summary], spreads: Mapping[str, Percentiles | None]) -> Chart:
    """A few episodes are shown as they are: percentiles of three would claim too much."""
    boxes, whiskers, medians, dots, labels = [], [], [], [], []
    for row, (name, spread) in enumerate(spreads.items()):
        if spread is None:
            labels.append(Datum(0, row, text="unknown"))
        elif spread.episodes:
            tips = [{"Variant": name, "Episode": amount(measure, value)} for value in spread.episodes]
            dots += [Datum(value, row, series=name, tip=tip) for value, tip in zip(spread.episodes, tips, strict=True)]
            labels.append(Datum(max(spread.episodes), row, text=f"mean {amount(measure, spread.mean)}"))
        else:
            at = spread.percentiles
            tip = {"Variant": name, "Episodes": f"{spread.size:,}", "Mean": amount(measure, spread.mean)}
            tip |= {f"{rank}th percentile": amount(measure, value) for rank, value in at.items()}
            whiskers.append(Datum(at[5], row, at[95], series=name, tip=tip))
            boxes.append(bar(row, at[25], at[75], name, tip))
            medians.append(bar(row, at[50], at[50], None, tip))
            labels.append(Datum(at[95], row, text=f"median {amount(measure, at[50])}"))
    notes = ["A box holds the middle half of the episodes, and its line 90% of them."] if boxes else []
    notes += ["A dot is one episode."] if dots else []
    marks = (Layer("stroke", whiskers), Layer("box", boxes), Layer("stroke", medians), Layer("dot", dots))
    return Chart(
        f"How much the {measure} varies",
        Axis(axis_title(measure, "of an episode")),
        Axis(names=list(spreads)),
        [*marks, Layer("text", labels)],
        by_variant(spreads),
        " ".join([*notes, basis_note(measure, variants)]),
        keyed=False,
    )


KEYS = {"time": "time_s", "cost": "cost_usd"}
MOST_TIMELINES = 8


def time_chart(variants: Sequence[Summary]) -> Chart | None:
    return stack_chart("time", variants, [time_parts(variant) for variant in variants])


def _spread(measure: str, variants: Sequence[Summary], totals: Callable[[], Mapping[str, Totals]]) -> Chart | None:
    if not any(varies(own, KEYS[measure]) for own in totals().values()):
        return None
    return spread_chart(measure, variants, {name: spread_of(own, KEYS[measure]) for name, own in totals().items()})


def side_by_side(
    variants: Sequence[Summary], costs: Callable[[], list[Stack]], totals: Callable[[], Mapping[str, Totals]]
) -> Charts:
    return {
        "time": partial(time_chart, variants),
        "cost": lambda: stack_chart("cost", variants, costs()),
        **{f"{measure}_spread": partial(_spread, measure, variants, totals) for measure in KEYS},
    }


def failure_note(shown: Sequence[tuple[Variant, Episode]]) -> str:
    return "".join(f" The episode of {variant.name} failed." for variant, episode in shown if episode.failed)


def left_out_note(variants: int) -> str:
    return f" The first {MOST_TIMELINES} of {variants} variants." if variants > MOST_TIMELINES else ""


def profile_charts(data: ProfileData, trace: Trace) -> Charts:
    figures = data.variants

    @cache
    def totals() -> dict[str, Totals]:
        return {
            name: episode_table(variant, trace.episodes_of(name)).columns for name, variant in trace.variants.items()
        }

    def medians(key: str) -> list[tuple[Variant, Episode]]:
        return [
            (variant, own[median_episode(totals()[name], key) if len(own) > 1 else 0])
            for name, variant in trace.variants.items()
            if (own := trace.episodes_of(name))
        ]

    def which(measure: str) -> str:
        several = any(variant.episodes > 1 for variant in figures)
        return basis_note(measure, figures) + (f" The episode of median {measure}." if several else "")

    def growth() -> Chart | None:
        shown = medians("cost_usd")
        turns = {variant.name: cost_by_call(episode, variant.rates) for variant, episode in shown}
        billed = [span for _, episode in shown for span in episode.spans if span.tokens]
        note = which("cost") + failure_note(shown)
        if any(span.basis == "apportioned" for span in billed):
            note += " What the log counts only in total is shared among its calls."
        if any(span.kind != "model" for span in billed):
            note += " Side calls that it does not list are left out."
        return growth_chart(turns, note)

    def prompts() -> Chart | None:
        shown = medians("cost_usd")[:1]
        if not shown:
            return None
        recorded = any(span.prompt for span in shown[0][1].spans)
        note = "Parts are as recorded." if recorded else "Parts are rebuilt from the usage."
        whose = f" Of {shown[0][0].name}." if figures[1:] else ""
        return prompts_chart(compositions(*shown[0]), f"{note} {which('cost')}{whose}")

    def timeline(episode: int | None = None, steps: tuple[int, int] | None = None) -> Chart | None:
        if episode is None:
            shown, note = medians("time_s")[:MOST_TIMELINES], which("time") + left_out_note(len(figures))
        elif episode in trace.episodes:
            name = trace.episodes[episode].start.variant
            shown = [(trace.variants[name], trace.episodes[episode])]
            note = f"Episode {episode}, of {name}. {basis_note('time', [v for v in figures if v.name == name])}"
        else:
            raise InputError(f"episode is {episode}; give a number from the episode column of the episodes frame")
        return timeline_chart([lanes_of(variant, each, steps) for variant, each in shown], note + failure_note(shown))

    return side_by_side(figures, lambda: [billed_parts(variant) for variant in figures], totals) | {
        "cost_parts": lambda: stack_chart("cost", figures, [*map(owned_parts, figures)], by_owner=True),
        "prompts": prompts,
        "timeline": timeline,
        "cost_growth": growth,
        "reaction": lambda: reaction_chart(measured_races(trace), "Measured, by the app's own log."),
    }


def bill_charts(savings: Savings) -> Charts:
    """Where the bill of the run behind a what-if went."""
    charts = cache(lambda: profile_charts(profile_trace(savings.trace, advise=False), savings.trace))
    return {"cost_parts": lambda: charts()["cost_parts"](), "prompts": lambda: charts()["prompts"]()}
