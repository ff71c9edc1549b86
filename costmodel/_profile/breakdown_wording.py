"""One variant's breakdown, and the advice that ends a profile."""

from collections.abc import Sequence
from pathlib import PurePath

from costmodel._show.document import (
    COUNT,
    PERCENT,
    SECONDS,
    USD,
    WHOLE,
    Block,
    Column,
    Note,
    Row,
    Table,
    mean_count,
    where_known,
)
from costmodel._show.words import BUCKETS, seconds
from costmodel._waits.settle import Settle

_CHARGES = BUCKETS | {"fees": "Search fees"}
_SHOWN_TOOLS = 12
_SHOWN_LOSSES = 20
_SHOWN_FEW = 5
_DOLLARS = (Column("Tokens", "tokens", WHOLE), Column("Cost USD", "cost_usd", USD), Column("Share", "share", PERCENT))
_MADE_BY_SETTLE = ("wait", "stale_screen", "returns_state", "driver_wait")


def _usd(value: float | None) -> str:
    return "an unknown amount" if value is None else f"${value:,.4f}"


def _some(count: float, noun: str) -> str:
    return f"{mean_count(count)} {noun}{'' if count == 1 else 's'}"


def _named(rows: Sequence[Row]) -> list[Row]:
    """Without a log's folder, or the prefix that Claude Code gives every MCP tool."""
    return [
        {
            **row,
            "tool": (row.get("tool") or "").removeprefix("mcp__").replace("__", " ") or None,
            "source": row.get("source") and PurePath(row["source"]).stem,
        }
        for row in rows
    ]


def _place(variant: Row) -> list[Column]:
    episode = Column("Log", "source") if variant["origin"] == "logs" else Column("Episode", "episode", "{}")
    return [*([episode] if variant["episodes"] > 1 else []), Column("Step", "step", "{}")]


def breakdown_blocks(variant: Row) -> list[Block]:
    parts = variant["breakdown"]
    if parts is None:
        return []
    blocks: list[Block] = [Note("Every episode failed, so what follows is of those.")] if parts["of_failed"] else []
    blocks += [Note(habits)] if (habits := _habits(variant)) else []
    blocks += tool_table(parts["by_tool"])
    if parts["by_bucket"]:
        buckets = [row | {"bucket": _CHARGES[row["bucket"]]} for row in parts["by_bucket"] if row["tokens"] != 0]
        blocks.append(Table([Column("Bucket", "bucket"), *_DOLLARS], buckets, "Dollars by bucket"))
        models = [Column("Model", "model"), Column("Calls", "calls", COUNT), *_DOLLARS]
        blocks.append(Table(models, parts["by_model"], "Dollars by model"))
    blocks += _reported(parts["reported_bill"], variant["episodes"] > 1)
    blocks += cache_blocks(variant) + _results(parts["results"], _place(variant))
    return blocks + ([Note("\n".join(variant["limits"]))] if variant["limits"] else [])


def _habits(variant: Row) -> str:
    lines, looks, checks = [], variant["breakdown"]["looks"], variant["breakdown"]["late_checks"]
    if variant["calls_per_action"] is not None:
        lines.append(f"{_some(variant['actions'], 'action')}, at {variant['calls_per_action']:.2f} model calls each.")
    elif variant["actions"] is not None:
        lines.append(f"{_some(variant['actions'], 'action')}.")
    if variant["first_token_s"] is not None:
        lines.append(f"A streamed call's first token came after {variant['first_token_s']:,.2f} s, on average.")
    if failed := variant["breakdown"]["failed_calls"]:
        kinds = ", ".join(f"{mean_count(n)} {outcome.replace('_', ' ')}" for outcome, n in failed["by_outcome"].items())
        lines.append(f"{seconds(failed['lost_s'])} of other time went on failed model calls and retries ({kinds}).")
    if looks["count"]:
        same = "the log does not show whether it changed"
        if looks["unchanged"] is not None:
            same = f"{mean_count(looks['unchanged'])} returned the same as the look before"
            same += (
                f" ({mean_count(looks['compared'])} could be compared)" if looks["compared"] < looks["count"] else ""
            )
        lines.append(f"{_some(looks['count'], 'look')} at the screen; {same}.")
    if repeats := looks["repeated_actions"]:
        subject = "1 action was" if repeats == 1 else f"{mean_count(repeats)} actions were"
        lines.append(f"{subject} repeated after an unchanged look, which suggests that the look was stale.")
    if checks:
        lines.append(
            f"{_some(checks['count'], 'unchanged screen')} got a second look 3 s later; "
            f"{mean_count(checks['late'])} had changed, so the reply was merely late."
        )
    return "\n".join(lines)


def tool_table(rows: Sequence[Row]) -> list[Block]:
    if not rows:
        return []
    figures = [
        Column("Total s", "time_s", SECONDS),
        Column("Median s", "median_s", SECONDS),
        Column("Tokens each", "result_tokens", WHOLE),
        Column("Lifetime USD", "lifetime_usd", USD),
    ]
    columns = [
        Column("Tool", "tool"),
        Column("Kind", "kind"),
        Column("Calls", "calls", COUNT),
        *where_known(figures, rows),
    ]
    title = "By tool" if len(rows) <= _SHOWN_TOOLS else f"By tool: the first {_SHOWN_TOOLS} of {len(rows):,}"
    timed = "" if all(row["time_s"] is None for row in rows) else " (calls that overlap each count in full)"
    return [Table(columns, _named(rows[:_SHOWN_TOOLS]), title + timed)]


def _reported(bill: Row | None, several: bool) -> list[Block]:
    if bill is None:
        return []
    over = f", over {_some(bill['episodes'], 'episode')}" if several else ""
    text = f"The log reports {_usd(bill['reported_usd'])}, and its tokens come to {_usd(bill['recomputed_usd'])}{over}."
    causes = [
        f"Cause of the gap{' in ' + _some(count, 'episode') if several else ''}: {cause}."
        for cause, count in ((each["cause"], each["episodes"]) for each in bill["causes"])
    ]
    return [Note("\n".join([text, *causes]))]


def cache_blocks(variant: Row) -> list[Block]:
    losses, place = (variant["breakdown"] or {}).get("cache_losses"), _place(variant)
    if losses is None:
        return []
    if not losses["count"]:
        return [Note("No call lost the cache.")]
    text = (
        f"{_some(losses['count'], 'call')} lost some of the cache ({mean_count(losses['reads_fell'])} read "
        f"less than the call before had read): {losses['tokens']:,.0f} tokens were paid for again, at "
        f"{_usd(losses['cost_usd'])} over the price of reading them."
    )
    if losses["time_s"] is not None:
        text += f" Reading them again took {seconds(losses['time_s'])}, by a latency fitted to these calls."
    shown = _SHOWN_LOSSES if len(place) == 1 else _SHOWN_FEW
    rows = [{**row, "cause": loss_cause(row)} for row in _named(losses["costliest"][:shown])]
    figures = [
        Column("Tokens", "tokens", WHOLE),
        Column("Cost USD", "cost_usd", USD),
        Column("Lost s", "time_s", SECONDS),
        Column("Idle s", "idle_s", WHOLE),
    ]
    title = "Cache losses" if len(rows) < shown else "The costliest cache losses (--export has all)"
    return [Note(text), Table([*place, *where_known(figures, rows), Column("Cause", "cause")], rows, title)]


def loss_cause(loss: Row) -> str:
    if loss["cause"] == "history edited":
        return f"history edited at message {loss['message']}"
    missed = loss["cause"] == "prefix changed or missed" and loss["changed"] == "nothing"
    return "missed, though the prompt was unchanged" if missed else str(loss["cause"])


def _results(results: Row | None, place: list[Column]) -> list[Block]:
    if results is None:
        return []
    text = (
        "A result is paid for by every later call that carries it. Over their lives, tool results cost "
        f"{_usd(results['lifetime_usd'])} (inferred)"
    )
    if results["screenshots"]:
        text += f", of which {_some(results['screenshots'], 'screenshot')} cost {_usd(results['screenshots_usd'])}"
    rows = _named(results["costliest"][:_SHOWN_FEW])
    images = [Column("Images", "images", WHOLE)] if any(row["images"] for row in rows) else []
    columns = [*place, Column("Tool", "tool"), Column("Tokens", "tokens", WHOLE), *images]
    return [Note(f"{text}."), Table([*columns, Column("Lifetime USD", "lifetime_usd", USD)], rows, "Costliest results")]


def advice_blocks(variant: Row) -> list[Block]:
    if variant["breakdown"] is None or variant["breakdown"]["of_failed"]:
        return []
    if not variant["advice"]:
        return [Note("None of the changes that can be modelled from this run would save 1% of its time or cost.")]
    numbered = list(enumerate(variant["advice"], 1))
    commands = [f"{number}: {each['command']}" for number, each in numbered if each.get("command")]
    return [
        advice_table(variant["advice"]),
        *([Note("\n".join(["To try one as a what-if:", *commands]), commands=True)] if commands else []),
        Note("\n".join(f"{number} assumes: {each['assumption']}" for number, each in numbered)),
        *settle_note(variant["advice"]),
    ]


def advice_table(advice: Sequence[Row]) -> Table:
    columns = [
        Column("", "number", "{}"),
        Column("Change", "what"),
        Column("Saves s", "saves_s", SECONDS),
        Column("Saves USD", "saves_usd", USD),
    ]
    rows = [{"number": number, **each} for number, each in enumerate(advice, 1)]
    return Table(columns, rows, "What to change (modelled, each on its own, for one episode)")


def settle_note(advice: Sequence[Row]) -> list[Block]:
    return [Note(Settle.how_to_use)] if any(each["change"] in _MADE_BY_SETTLE for each in advice) else []
