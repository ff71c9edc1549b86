"""A measured run, as `replay` and `profile` show it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from costmodel._profile.breakdown_wording import advice_blocks, breakdown_blocks
from costmodel._profile.disturbance_wording import disturbance_blocks
from costmodel._profile.summary_wording import VARIANT, failure_table, main_table, spread_table, step_table
from costmodel._show.document import COUNT, SECONDS, Block, Column, Heading, Note, Row, Table, where_any
from costmodel._show.words import joined
from costmodel._waits.policies import parse_policy

_AUDIT = (
    Column("Over-waited s", "over_waited_s", SECONDS),
    Column("Merely late", "late_looks", COUNT),
    Column("Forced looks", "forced_looks", COUNT),
)


def run_document(data: Row, detail: bool = False) -> list[Block]:
    """A replay is a comparison of waits, so its breakdown is shown only with `detail`."""
    variants = data["variants"]
    first = name_column(variants)
    blocks: list[Block] = [Heading(run_title(variants)), main_table(variants, first)]
    blocks += [Note(found)] if (found := finding(data)) else []
    blocks += failure_table(variants, first) + cause_table(variants)
    blocks += disturbance_blocks(variants, first)
    blocks += spread_table(variants, first)
    if waited := [variant for variant in variants if variant["policy"]]:
        blocks.append(_wait_table(waited, first))
    blocks += [Note("\n".join(legend))] if (legend := _legend(variants)) else []
    blocks += step_table(data.get("steps", []))
    for variant in variants:
        if detail or variant["origin"] != "replay":
            blocks += [Heading(variant["name"])] if len(variants) > 1 else []
            blocks += breakdown_blocks(variant) + advice_blocks(variant)
        elif len(variants) == 1 and variant["advice"]:
            blocks += advice_blocks(variant)
    return blocks


def name_column(variants: Sequence[Row]) -> Column:
    by_policy = all(v["policy"] and v["origin"] == "replay" for v in variants) and len(_each(variants, "driver")) == 1
    return Column("Wait", "name") if by_policy else VARIANT


def cause_table(variants: Sequence[Row]) -> list[Block]:
    failures = [{"name": variant["name"], **each} for variant in variants for each in variant["failures"]]
    columns = [Column("Episode", "episode", "{}"), Column("Step", "step", "{}"), Column("Cause", "cause")]
    columns += where_any([Column("Log", "source")], failures)
    return [Table([name_column(variants), *columns], failures)] if failures else []


def _each(variants: Sequence[Row], key: str) -> list[str]:
    return list(dict.fromkeys(variant[key] for variant in variants if variant[key]))


def episode_names(episodes: Sequence[Row]) -> dict[int, str]:
    """By number: the name of its log or else of its variant, and the number too where that would not tell it apart."""
    names = {row["episode"]: PurePath(row["source"]).name if row["source"] else row["variant"] for row in episodes}
    uses = Counter(names.values())
    return {number: name if uses[name] == 1 else f"{name}, episode {number}" for number, name in names.items()}


def run_title(variants: Sequence[Row]) -> str:
    agents = [variant for variant in variants if variant["origin"] == "agent recording"]
    runs = [variant for variant in variants if variant["origin"] not in ("logs", "agent recording")]
    drivers = dict.fromkeys(f"{v['driver'] or 'a driver'} ({v['driver_version'] or 'version unknown'})" for v in runs)
    subjects = [f"{', '.join(_each(runs, 'task')) or 'A live agent'} on {', '.join(drivers)}"] if runs else []
    subjects += [f"A live agent on {', '.join(_each(agents, 'model')) or 'its model'}"] if agents else []
    subjects += [name for variant in variants for name in variant["log_formats"]]
    counts = sorted({variant["episodes"] for variant in variants}) or [0]
    episodes = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    each = " a variant" if len(variants) > 1 or any(variant["origin"] == "replay" for variant in variants) else ""
    return f"{'; '.join(subjects)}: {episodes} episode{'' if counts == [1] else 's'}{each}"


def are_alike(variants: Sequence[Row]) -> bool:
    """Whether they did the same work and were measured in the same way, so that one can be called the fastest."""
    return len({(each["origin"], each["task"], each["settings"].get("think_s")) for each in variants}) <= 1


def finding(data: Row) -> str | None:
    named = {variant["name"]: variant for variant in data["variants"]}
    fastest, lightest = named.get(data["fastest"]), named.get(data["least_device"])
    if len(named) < 2 or not fastest or not lightest:
        return None
    if not are_alike(data["variants"]):
        return None
    if data["cheapest"] == fastest["name"]:
        text = f"Fastest in this run, and as cheap as any: {fastest['name']}."
    else:
        text = f"Fastest in this run: {fastest['name']}."
        text += f" Cheapest: {data['cheapest']}." if data["cheapest"] else ""
    if (lightest["stale_looks"] or 0) > (fastest["stale_looks"] or 0) and lightest["time_s"] > fastest["time_s"]:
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
    waits = [(v["name"].removeprefix(f"{v['driver']}/"), v["policy"]) for v in variants if v["policy"]]
    lines = [f"{name}: {parse_policy(policy).describe()}." for name, policy in waits]
    if any(variant["over_waited_s"] is not None for variant in variants):
        lines.append(
            "By the app's own log: over-waited is waiting after it was ready, and merely late are the stale "
            "looks at an action that had worked."
        )
    return list(dict.fromkeys(lines + basis_lines(variants)))


def basis_lines(variants: Sequence[Row]) -> list[str]:
    """Which figures were measured, and which were not."""
    lines = []
    if any(variant["origin"] == "replay" for variant in variants):
        lines.append("A stale look is a screen read before the app was ready. Each costs one more model call.")
    for variant in variants:
        settings = variant["settings"]
        scripted = settings.keys() >= {"think_s", "model.prefix_tokens", "model.bytes_per_token"}
        if variant["origin"] == "replay" and scripted:
            pace = "the task's think times" if settings["think_s"] is None else f"{settings['think_s']:g} s a call"
            lines.append(
                f"Device time is measured. Agent time is scripted, at {pace}. Cost is "
                f"an estimate, at {variant['model'] or 'the given'} rates, for {settings['model.prefix_tokens']:,.0f} "
                f"tokens of prefix and {settings['model.bytes_per_token']:g} bytes of text a token."
            )
        else:
            lines.append(_bases(variant))
        if size := variant["tool_definition_bytes"]:
            counted = settings.get("driver.tools_in_prefix")
            where = "are added to it" if counted else "are not priced; --set driver.tools_in_prefix=true adds them"
            lines.append(f"The tool definitions of {variant['driver'] or 'the driver'}, {size:,} bytes, {where}.")
    return list(dict.fromkeys(lines))


def _bases(variant: Row) -> str:
    basis = variant["basis"]
    parts = [
        f"{what} time is {joined(basis[key].split(' and '))}"
        for what, key in (("Agent", "agent_s"), ("Device", "device_s"))
        if basis[key]
    ]
    if variant["origin"] == "agent recording":
        parts.append("Tokens are as the model's server reported them")
    elif basis["tokens"] == "reported":
        parts.append("Cost is recomputed from the logged tokens, at the list prices of the log's date, or else today's")
    elif basis["tokens"]:
        parts.append(f"Tokens are {basis['tokens']}, and priced at {variant['model'] or 'the given'} rates")
    if variant["episodes"] > 1:
        parts.append("Figures are means for one episode")
    return " ".join(f"{part}." for part in parts)
