"""A prediction."""

from collections.abc import Sequence

from costmodel._profile.summary_wording import VARIANT, failure_table, main_table, spread_table, step_table, token_table
from costmodel._show.document import COUNT, SECONDS, USD, Block, Column, Heading, Note, Row, Table, where_any

_RACE = (
    Column("Forced looks", "forced_looks", COUNT),
    Column("Repeated actions", "repeated_actions", COUNT),
    Column("Refusals", "refusals", COUNT),
    Column("Blind actions", "blind_actions", COUNT),
    Column("Asked-for sleep s", "slept_s", SECONDS),
)


def report_document(data: Row, plain: bool = False) -> list[Block]:
    variants = data["variants"]
    blocks: list[Block] = [Heading(data["title"] or data["scenario"])]
    blocks += [Note(data["about"])] if data["about"] else []
    blocks.append(main_table(variants))
    if lines := comparisons(variants):
        blocks.append(Note("\n".join(lines)))
    blocks += [*interval_table(variants), Note(_method(data))]
    blocks += failure_table(variants) + spread_table(variants)
    if race := where_any(_RACE, variants):
        blocks.append(Table([VARIANT, *race], variants, "What else the agent did, in an episode"))
    blocks += [token_table(variants), *input_tables(data["inputs"], plain)]
    return blocks + step_table(data.get("steps", []))


def interval_table(variants: Sequence[Row]) -> list[Block]:
    columns = [Column("Total s", "time_s", SECONDS), Column("Device s", "device_s", SECONDS)]
    columns.append(Column("Cost USD", "cost_usd", USD))
    rows = [
        {"name": each["name"], **{column.key: written_interval(column, each["interval"]) for column in columns}}
        for each in variants
        if each["interval"]
    ]
    title = "90% intervals for the mean, with the app and the machine as they were measured"
    return [Table([VARIANT, *(column._replace(pattern="{}") for column in columns)], rows, title)] if rows else []


def written_interval(column: Column, intervals: Row | None, between: str = " to ") -> str | None:
    ends = (intervals or {}).get(column.key)
    return ends and between.join(column.cell({column.key: end}) for end in ends)


def comparisons(variants: Sequence[Row]) -> list[str]:
    return [_comparison(variants[0], other) for other in variants[1:] if other["time_ratio"]] + unseeing(variants)


def unseeing(variants: Sequence[Row]) -> list[str]:
    return [
        f"{variant['name']} never looks at what its actions did, and the harm of that is not priced."
        for variant in variants
        if variant["never_looks"]
    ]


def _comparison(first: Row, other: Row) -> str:
    if first["failed"] or other["failed"]:
        # The means leave the failures out, so by those a variant would gain from failing.
        time, cost = other["time_per_success_ratio"], other["cost_per_success_ratio"]
        text = f"For each success, with the failed tries paid for, {other['name']} takes {time:.2f}× the time of "
        return f"{text}{first['name']}{f' and costs {cost:.2f}× as much' if cost else ''}."
    text = f"{other['name']} takes {other['time_ratio']:.2f}× the time of {first['name']}"
    if other["cost_ratio"] is None or other["first_saves_share"] is None:
        return f"{text}."
    saves = other["first_saves_share"]
    verdict = f" ({first['name']} is {abs(saves):.0%} {'cheaper' if saves > 0 else 'dearer'})"
    return f"{text} and costs {other['cost_ratio']:.2f}× as much{verdict if abs(saves) >= 0.005 else ''}."


def _method(data: Row) -> str:
    def method(variant: Row) -> str:
        if not variant["exact"]:
            return f"simulating {variant['episodes']:,} episodes with seed {data['seed']}"
        return "the closed form" if variant["method"] == "closed form" else "a simulation with nothing left to chance"

    methods = " or ".join(dict.fromkeys(map(method, data["variants"])))
    return f"Every figure is modelled, by {methods}, from the inputs below."


def input_tables(inputs: Sequence[Row], plain: bool = False) -> list[Block]:
    """`plain` gives names and units in place of the keys that `--set` takes."""
    names = list(dict.fromkeys(row["variant"] for row in inputs))
    shared: dict[tuple[str, ...], list[str]] = {}
    for row in inputs:
        key, value = row["key"], _written(row["value"])
        if plain:
            key, value = _plainly(key, value)
        line = (key, value, row["basis"] or "not stated", row["source"] or "")
        shared.setdefault(line, []).append(row["variant"])
    rows = [
        dict(zip(("key", "value", "basis", "source"), line, strict=True))
        | {"variants": "all" if users == names else ", ".join(users)}
        for line, users in shared.items()
    ]
    rows.sort(key=lambda row: row["variants"] != "all")
    columns = [Column("Input", "key"), Column("Value", "value"), Column("Basis", "basis")]
    columns += [Column("Variants", "variants")] if len(names) > 1 else []
    return [Table([*columns, *where_any([Column("Source", "source")], rows)], rows, "Inputs")]


def _plainly(key: str, value: str) -> tuple[str, str]:
    from costmodel._predict.labels import input_label, with_unit  # here, so that a printed table does not pay for it

    return input_label(key), with_unit(key, {"true": "yes", "false": "no"}.get(value, value))


def _written(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_written(inner)}" for key, inner in value.items())
    if isinstance(value, list):
        plain = len(value) <= 4 and not any(isinstance(item, dict) for item in value)
        return f"[{', '.join(map(_written, value))}]" if plain else f"({len(value)} listed)"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,.10g}" if isinstance(value, int | float) else str(value)
