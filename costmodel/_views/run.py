"""A measured run, as `replay` and `profile` show it."""

from collections.abc import Sequence

from costmodel._views.document import COUNT, SECONDS, Block, Column, Heading, Note, Row, Table
from costmodel._views.summary import VARIANT, failure_table, main_table, spread_table, step_table, where_any
from costmodel._waits.policies import parse_policy

_AUDIT = (
    Column("Over- waited s", "over_waited_s", SECONDS),
    Column("Merely late", "late_looks", COUNT),
    Column("Forced looks", "forced_looks", COUNT),
)


def run_document(data: Row) -> list[Block]:
    variants = data["variants"]
    by_policy = all(variant["policy"] for variant in variants) and len(_each(variants, "driver")) == 1
    first = Column("Wait", "name") if by_policy else VARIANT
    blocks: list[Block] = [Heading(_title(variants)), main_table(variants, first)]
    blocks += [Note(finding)] if (finding := _finding(data)) else []
    blocks += failure_table(variants, first)
    failures = [{"name": variant["name"], **each} for variant in variants for each in variant["failures"]]
    if failures:
        columns = [Column("Episode", "episode", "{}"), Column("Step", "step", "{}"), Column("Cause", "cause")]
        blocks.append(Table([first, *columns], failures))
    blocks += spread_table(variants, first)
    blocks += [_wait_table(variants, first), Note("\n".join(_legend(variants)))]
    return blocks + step_table(data.get("steps", []))


def _each(variants: Sequence[Row], key: str) -> list[str]:
    return list(dict.fromkeys(variant[key] for variant in variants if variant[key]))


def _title(variants: Sequence[Row]) -> str:
    drivers = dict.fromkeys(f"{v['driver']} ({v['driver_version'] or 'version unknown'})" for v in variants)
    counts = sorted({variant["episodes"] for variant in variants}) or [0]
    episodes = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    return (
        f"{', '.join(_each(variants, 'task'))} on {', '.join(drivers)}: "
        f"{episodes} episode{'' if counts == [1] else 's'} a variant"
    )


def _finding(data: Row) -> str | None:
    named = {variant["name"]: variant for variant in data["variants"]}
    fastest, lightest = named.get(data["fastest"]), named.get(data["least_device"])
    if len(named) < 2 or not fastest or not lightest:
        return None
    if data["cheapest"] == fastest["name"]:
        text = f"Fastest in this run, and as cheap as any: {fastest['name']}."
    else:
        text = f"Fastest in this run: {fastest['name']}."
        text += f" Cheapest: {data['cheapest']}." if data["cheapest"] else ""
    if lightest["stale_looks"] > fastest["stale_looks"] and lightest["time_s"] > fastest["time_s"]:
        text += (
            f"\nLeast time on the device: {lightest['name']}, but it looked too soon: it took "
            f"{lightest['model_calls']:.3g} model calls to {fastest['model_calls']:.3g}, and "
            f"{lightest['time_s']:.1f} s to {fastest['time_s']:.1f} s."
        )
    return text


def _wait_table(variants: Sequence[Row], first: Column) -> Table:
    endings = {"ready": "Ready", "no_reaction": "No reaction", "timed_out": "Timed out", "elapsed": "Blind"}
    columns = [
        first,
        Column("Waited s", "wait_s", SECONDS),
        *(Column(title, f"wait_outcomes.{key}", COUNT) for key, title in endings.items()),
        *where_any(_AUDIT, variants),
    ]
    return Table(columns, variants, "How the waits ended")


def _legend(variants: Sequence[Row]) -> list[str]:
    policies = {v["name"]: parse_policy(v["policy"]) for v in variants if v["policy"]}
    lines = [f"{name}: {policy.describe()}." for name, policy in policies.items()]
    lines.append("A stale look is a screen read before the app was ready. Each costs one more model call.")
    if any(variant["over_waited_s"] is not None for variant in variants):
        lines.append(
            "By the app's own log: over-waited is waiting after it was ready, and merely late are the stale "
            "looks at an action that had worked."
        )
    for variant in variants:
        settings = variant["settings"]
        if "think_s" in settings:
            pace = "the task's think times" if settings["think_s"] is None else f"{settings['think_s']:g} s a call"
            lines.append(
                f"Device time is measured. Agent time is scripted, at {pace}. Cost is "
                f"an estimate, at {variant['model'] or 'the given'} rates, for {settings['model.prefix_tokens']:,.0f} "
                f"tokens of prefix and {settings['model.bytes_per_token']:g} bytes of text a token."
            )
        if size := variant["tool_definition_bytes"]:
            counted = settings.get("driver.tools_in_prefix")
            where = "are added to it" if counted else "are not priced; --set driver.tools_in_prefix=true adds them"
            lines.append(f"The driver's tool definitions, {size:,} bytes, {where}.")
    return list(dict.fromkeys(lines))
