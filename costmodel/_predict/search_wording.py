"""The results of `tune` and `sweep`."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct, structs

from costmodel._predict.grid import BreakEven
from costmodel._predict.sensitivity import Swing, VarianceShare
from costmodel._predict.tune import ScoredWait, TuneData, TunedVariant
from costmodel._show.document import (
    COUNT,
    SECONDS,
    SIGNED_PERCENT,
    USD,
    Block,
    Column,
    Heading,
    Note,
    Record,
    Row,
    Table,
    answer,
    in_role,
    value_of,
    where_any,
    with_page_forms,
)
from costmodel._show.inputs import input_label
from costmodel._show.words import seconds
from costmodel._waits.policies import parse_policy

MOST_POINTS_SHOWN = 100
_MOST_INPUTS_SHOWN = 6
_MEASURE = """costmodel replay TASK --wait until --repeat 3 --out run.jsonl
costmodel calibrate run.jsonl --out fitted.yaml
costmodel tune fitted.yaml"""
_GOALS = {"time": "the least time", "cost": "the least cost", "mix": "the least cost with time at ${:g} an hour"}


def _score_columns(rows: Sequence[Record]) -> list[Column]:
    fails = any(value_of(row, "success_rate") < 1 for row in rows)
    per = " a success" if fails else ""
    return [
        Column(f"Total s{per}", "time_per_success_s", SECONDS),
        *where_any([Column("±", "time_se_s", SECONDS)], rows),
        Column("Device s", "device_s", SECONDS, minor=True),
        Column("Model calls", "model_calls", COUNT, minor=True),
        Column("Stale looks", "stale_looks", COUNT),
        *where_any([Column("Blind actions", "blind_actions", COUNT)], rows),
        Column(f"Cost USD{per}", "cost_per_success_usd", USD),
        *where_any([Column("±", "cost_se_usd", USD, minor=True)], rows),
        *([Column("Success rate", "success_rate", "{:.2%}")] if fails else []),
    ]


def _spelt(wait: ScoredWait, note: str = "") -> ScoredWait:
    """The wait with its policy as a table shows it, which has spaces so that a long one can be wrapped."""
    replacing = ", in place of its own" if wait.replaces_own_wait else ""
    return structs.replace(wait, policy=f"{str(wait.policy).replace(',', ', ')}{replacing}{note}")


def _advice(best: ScoredWait, goal: str) -> str:
    if best.policy is None:
        return "no wait can be recommended, as the scenario does not say how long the app takes to react"
    if not best.success_rate:
        return "no wait succeeds"
    replacing = " in place of the driver's own wait (--set driver.own_wait=none)" if best.replaces_own_wait else ""
    return f"for {goal}, use --wait {best.policy}{replacing}"


def tune_answer(data: TuneData) -> list[str]:
    goal = _GOALS[data.objective].format(data.usd_per_hour)
    lines = [f"{variant.name}: {_advice(variant.best, goal)}" for variant in data.variants]
    best_s, now_s = data.variants[0].best.time_per_success_s, data.variants[0].current.time_per_success_s
    if len(lines) == 1 and best_s and now_s:
        lines.append(f"As modelled, a task then takes {seconds(best_s)}, against {seconds(now_s)} as it is now.")
    return lines


def _tune_tables(variant: TunedVariant, titled: str) -> list[Block]:
    """The best wait of each kind, and then the frontier."""
    if not variant.policies:
        return []
    rows = [*map(_spelt, variant.policies), _spelt(variant.current, " (as it is now)")]
    frontier = [*map(_spelt, variant.frontier)]
    columns = [Column("Wait", "policy"), *_score_columns(rows)]
    blocks: list[Block] = [Table(columns, rows, f"The best of each kind{titled}, from {variant.tried} tried")]
    if len(frontier) > 1:
        blocks.append(Table(columns, frontier, f"The frontier{titled}: each is slower than the last, and cheaper"))
    elif frontier:
        blocks.append(Note(f"There is no trade to make between time and cost{titled}."))
    return blocks


def tune_document(data: TuneData) -> list[Block]:
    variants = data.variants
    blocks: list[Block] = [answer(*tune_answer(data)), Heading("The best wait", role="page")]
    best = (parse_policy(each.best.policy) for each in variants if each.best.policy)
    blocks += [Note(how) for how in dict.fromkeys(policy.how_to_use for policy in best) if how]
    if not all(variant.policies for variant in variants):
        blocks += [
            Note("Give app.ready_s, or measure the reactions on a task of yours:"),
            Note(_MEASURE, commands=True),
        ]
    tables = [block for each in variants for block in _tune_tables(each, f" for {each.name}" * (len(variants) > 1))]
    if tables:
        note = (
            f"Waits are ranked with each reaction up to {data.margin:.0%} slower than the scenario says, so that "
            "the best has a margin. The figures are modelled at the scenario's own speed, on draws that the search "
            "did not see; ± is one standard error. Replay the wait before relying on it."
        )
        blocks += [tables[0], Note(note), *in_role("detail", tables[1:])]
    return blocks


class SweepData(Struct):
    scenario: str
    title: str | None
    variant_names: list[str]
    axes: list[str]
    seed: int
    break_even: list[BreakEven]
    variance: list[VarianceShare]
    ranking: list[Swing]
    warnings: list[str]
    point_count: int
    points: Sequence[Row]
    """Each variant's scores at each point, beside the swept inputs under their own keys. Empty for a large grid."""


def _break_even(found: BreakEven, named: Callable[[str], str]) -> str:
    word = {"time": "faster", "cost": "cheaper"}[found.measure]
    value = f"{'' if found.exact else 'about '}{found.value:g}"
    held = ", ".join(f"{named(key)} at {number:g}" for key, number in found.others.items())
    key = named(found.input)
    below = f"below {key} {value}" if key == found.input else f"while “{key}” is below {value}"
    return (
        f"{found.better_below} is {word} {below}, and {found.better_above} from there"
        f"{f' (with {held})' if held else ''}."
    )


def break_even_lines(data: SweepData, named: Callable[[str], str] = str) -> list[str]:
    if len(data.variant_names) < 2:
        return []
    return [_break_even(found, named) for found in data.break_even] or [
        "No variant overtakes another in time or cost along these axes."
    ]


def _renamed(rows: Sequence[Swing | VarianceShare], named: Callable[[str], str]) -> list[Row]:
    return [{**structs.asdict(row), "input": named(row.input)} for row in rows]


def sweep_document(data: SweepData) -> Iterator[Block]:
    return with_page_forms(_sweep_blocks(data, str), _sweep_blocks(data, input_label))


def _sweep_blocks(data: SweepData, named: Callable[[str], str]) -> list[Block]:
    """A sweep's break-evens, points and ranking. `named` writes the key of an input."""
    points, names = data.points, data.variant_names
    variant = [Column("Variant", "variant")] if len(names) > 1 else []
    lines = break_even_lines(data, named)
    first = lines[:_MOST_INPUTS_SHOWN] + [f"There are {len(lines):,} such break-evens in all."] * bool(
        lines[_MOST_INPUTS_SHOWN:]
    )
    if timed := [row for row in data.ranking if row.time_swing]:
        most = max(timed, key=lambda row: abs(row.of("time")))
        whose = f"the time of {most.variant}" if names[1:] else "the time"
        first.append(f"Of all inputs, {named(most.input)} matters most to {whose}, so measure that one with care.")
    blocks: list[Block] = [*([answer(*first)] if first else []), Heading(data.title or data.scenario)]
    if points:
        axes = [Column(named(key), f"axis {position}", "{:,.6g}") for position, key in enumerate(data.axes)]
        rows = [{**row, **{f"axis {at}": row[key] for at, key in enumerate(data.axes)}} for row in points]
        blocks.append(Table([*variant, *axes, *_score_columns(points)], rows))
    else:
        blocks.append(Note(f"The grid has {data.point_count:,} rows; --format csv prints them."))
    blocks.append(Note("Every figure is modelled."))
    if more := lines[_MOST_INPUTS_SHOWN:]:
        blocks.append(Note("\n".join(more), role="detail"))
    if len(data.axes) > 1:
        shares = [Column("Time variance", "time_share", "{:.0%}"), Column("Cost variance", "cost_share", "{:.0%}")]
        title = "What each swept input explains alone (the rest is their interplay)"
        blocks.append(
            Table([*variant, Column("Input", "input"), *shares], _renamed(data.variance, named), title, role="detail")
        )
    leading = [
        row for name in names for row in [row for row in data.ranking if row.variant == name][:_MOST_INPUTS_SHOWN]
    ]
    swings = [Column("Time", "time_swing", SIGNED_PERCENT), Column("Cost", "cost_swing", SIGNED_PERCENT)]
    title = (
        "The inputs that matter most, for a step from 20% under each value to 20% over (scaled up for a rate near 1)"
    )
    return [
        *blocks,
        Table([*variant, Column("Input", "input"), *swings], _renamed(leading, named), title, role="detail"),
    ]
