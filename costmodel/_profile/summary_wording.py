"""The sentences and tables that predictions and runs have in common."""

from collections.abc import Callable, Sequence

from msgspec import structs

from costmodel._profile.disturbance_wording import step_note
from costmodel._show.document import (
    COUNT,
    FINE_SECONDS,
    SECONDS,
    USD,
    WHOLE,
    Block,
    Column,
    Note,
    Record,
    Row,
    Table,
    value_of,
    where_any,
    where_known,
)
from costmodel._show.words import BUCKETS, dollars, joined, seconds
from costmodel._trace.summary import MeanTokens, Summary

VARIANT = Column("Variant", "name")
MAIN = (
    Column("Total s", "time_s", SECONDS),
    Column("Agent s", "agent_s", SECONDS),
    Column("Device s", "device_s", SECONDS),
    Column("Model calls", "model_calls", COUNT),
    Column("Stale looks", "stale_looks", COUNT),
    Column("Cost USD", "cost_usd", USD),
)


def _seldom(rows: Sequence[Record]) -> list[Column]:
    return [
        Column(title, key, SECONDS)
        for title, key in (("Human s", "human_s"), ("Other s", "other_s"))
        if any((value_of(row, key) or 0) >= 0.05 for row in rows)
    ]


def main_table(variants: Sequence[Record], first: Column = VARIANT) -> Table:
    failed = where_any([Column("Failed", "failed", WHOLE)], variants)
    counts = [each for each in MAIN[3:] if each.key != "stale_looks" or not _none_has(each.key, variants)]
    return Table([first, *MAIN[:3], *_seldom(variants), *counts, *failed], variants)


def _none_has(key: str, variants: Sequence[Record]) -> bool:
    return all(
        value_of(variant, key) is None and value_of(variant, "origin") not in (None, "replay") for variant in variants
    )


def token_table(variants: Sequence[Summary]) -> Table:
    buckets = {key: title for key, title in BUCKETS.items() if key in MeanTokens.__struct_fields__}
    return Table(
        [VARIANT, *(Column(title, f"tokens.{key}", WHOLE) for key, title in buckets.items())],
        variants,
        "Tokens",
    )


def spread_table(variants: Sequence[Summary], first: Column = VARIANT) -> list[Block]:
    """Nothing, unless some variant's episodes differ."""
    if not any(variant.spread[key].mean_se for variant in variants for key in ("time_s", "cost_usd")):
        return []
    rows = [
        {"name": variant.name, "of": title}
        | {
            name: None if value is None else pattern.format(value)
            for name, value in ({"mean": getattr(variant, key)} | structs.asdict(variant.spread[key])).items()
        }
        for key, title, pattern in (("time_s", "total s", SECONDS), ("cost_usd", "USD", "{:,.5f}"))
        for variant in variants
    ]
    columns = [first, Column("Of", "of")]
    for key, title in (("mean", "Mean"), ("p50", "p50"), ("p95", "p95")):
        columns += [Column(title, key, "{}"), Column("±", f"{key}_se", "{}")]
    return [Table(columns, rows, "Spread between episodes (± is one standard error)")]


def failure_table(variants: Sequence[Summary], first: Column = VARIANT) -> list[Block]:
    if not any(variant.failed for variant in variants):
        return []
    columns = [
        first,
        Column("Episodes", "episodes", WHOLE),
        Column("Success rate", "success_rate", "{:.2%}"),
        Column("Failures' USD in all", "failed_cost_usd", USD),
        *where_known([Column("Seconds of a pass", "of_passed.time_s", SECONDS)], variants),
        Column("Seconds a success", "time_per_success_s", SECONDS),
        Column("USD a success", "cost_per_success_usd", USD),
    ]
    return [
        Table(columns, variants, "Failures"),
        Note("The figures for a success include what the failed episodes spent."),
    ]


def step_table(steps: Sequence[Row]) -> list[Block]:
    """A table for each episode."""
    columns = [
        Column("Step", "step", WHOLE),
        Column("What", "label"),
        Column("Agent s", "agent_s", SECONDS),
        Column("Act s", "act_s", FINE_SECONDS),
        Column("Wait s", "wait_s", FINE_SECONDS),
        Column("Observe s", "observe_s", FINE_SECONDS),
        *_seldom(steps),
        *where_any([Column("First token s", "first_token_s", SECONDS), Column("Wait ended", "wait_outcome")], steps),
        Column("Model calls", "model_calls", COUNT),
        *([Column("Stale looks", "stale_looks", COUNT)] if any(s["stale_looks"] is not None for s in steps) else []),
        *where_any(
            [
                Column("Forced looks", "forced_looks", COUNT),
                Column("App ready s", "app_ready_s", FINE_SECONDS),
                Column("Over-waited s", "over_waited_s", FINE_SECONDS),
                Column("Text bytes", "text_bytes", WHOLE),
                Column("Images", "images", WHOLE),
            ],
            steps,
        ),
        Column("Cost USD", "cost_usd", USD),
    ]
    if any("focus_switches" in step for step in steps):
        columns.append(Column("Disturbance", "disturbance"))
        steps = [{**step, "disturbance": step_note(step)} for step in steps]
    episodes: dict[str, list[Row]] = {}
    for row in steps:
        worded = {**row, "wait_outcome": row["wait_outcome"] and row["wait_outcome"].replace("_", " ")}
        episodes.setdefault(f"{row['variant']}, episode {row['episode']}", []).append(worded)
    return [Table(columns, rows, title) for title, rows in episodes.items()]


WHERE = {
    "agent_s": "in the model",
    "device_s": "on the device",
    "human_s": "waiting for a person",
    "other_s": "outside any call",
}


def _amount(variant: Summary, key: str, write: Callable[[float | None], str]) -> str:
    return "at least " * (key in variant.lower_bounds) + write(getattr(variant, key))


def figures_sentence(variant: Summary, verbs: tuple[str, str]) -> str:
    if variant.time_s is None and variant.failed == variant.episodes:
        return f"“{variant.name}”: no episode succeeded."
    time = "an unknown time" if variant.time_s is None else _amount(variant, "time_s", seconds)
    cost = "an unknown amount" if variant.cost_usd is None else _amount(variant, "cost_usd", dollars)
    text = f"“{variant.name}” {verbs[0]} {time} and {verbs[1]} {cost} an episode"
    if variant.agent_s is not None and variant.device_s is not None:
        shown = [key for key in WHERE if key in ("agent_s", "device_s") or (getattr(variant, key) or 0) >= 0.05]
        text += f", with {joined([f'{seconds(getattr(variant, key))} {WHERE[key]}' for key in shown])}"
    return f"{text}."


def failure_lines(variants: Sequence[Summary], in_means: bool) -> list[str]:
    failing = [f"{each.failed:,} of {each.episodes:,} for “{each.name}”" for each in variants if each.failed]
    lead = "Failed episodes, which are in the means" if in_means else "Failed episodes, which the means leave out"
    return [f"{lead}: {'; '.join(failing)}."] if failing else []
