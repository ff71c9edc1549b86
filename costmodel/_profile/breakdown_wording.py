"""One variant's breakdown, and the advice that ends a profile."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from msgspec import Struct, structs

from costmodel._profile.breakdown import Breakdown, CacheLoss, ReportedBill, ResultTotals, ToolUse
from costmodel._profile.context_costs import CostParts
from costmodel._profile.profiling import ProfiledVariant
from costmodel._show.chart import OWNERS
from costmodel._show.document import COUNT, PERCENT, SECONDS, USD, WHOLE, Block, Column, Note, Row, Table, where_known
from costmodel._show.words import BUCKETS, mean_count, seconds, some
from costmodel._whatif.report import (
    bound_sentence,
    break_even_sentence,
    ranking_notes,
    ranking_table,
    saving_words,
    trial_sentence,
)

_SHOWN_TOOLS = 12
_SHOWN_LOSSES = 20
_SHOWN_FEW = 5
_DOLLARS = (Column("Tokens", "tokens", WHOLE), Column("Cost USD", "cost_usd", USD), Column("Share", "share", PERCENT))


def _usd(value: float | None) -> str:
    return "an unknown amount" if value is None else f"${value:,.4f}"


def _named(rows: Sequence[Struct]) -> list[Row]:
    """Without a log's folder, or the prefix that Claude Code gives every MCP tool."""
    return [
        {
            **row,
            "tool": (row.get("tool") or "").removeprefix("mcp__").replace("__", " ") or None,
            "source": row.get("source") and PurePath(row["source"]).stem,
        }
        for row in map(structs.asdict, rows)
    ]


def _place(variant: ProfiledVariant) -> list[Column]:
    episode = Column("Log", "source") if variant.origin == "logs" else Column("Episode", "episode", "{}")
    return [*([episode] if variant.episodes > 1 else []), Column("Step", "step", "{}")]


def breakdown_blocks(variant: ProfiledVariant) -> list[Block]:
    parts = variant.breakdown
    if parts is None:
        return []
    blocks: list[Block] = cost_table(variant)
    blocks += [Note(habits)] if (habits := _habits(variant, parts)) else []
    if parts.by_bucket and parts.by_model:
        buckets = [structs.replace(row, bucket=BUCKETS[row.bucket]) for row in parts.by_bucket if row.tokens != 0]
        blocks.append(Table([Column("Bucket", "bucket"), *_DOLLARS], buckets, "Dollars by bucket"))
        models = [Column("Model", "model"), Column("Calls", "calls", COUNT), *_DOLLARS]
        blocks.append(Table(models, parts.by_model, "Dollars by model"))
    blocks += _reported(parts.reported_bill, variant.episodes > 1)
    blocks += cache_blocks(variant) + _results(parts.results, _place(variant))
    return blocks + ([Note("\n".join(variant.limits))] if variant.limits else [])


def _habits(variant: ProfiledVariant, parts: Breakdown) -> str:
    lines, looks, checks = [], parts.looks, parts.late_checks
    if variant.actions is not None and variant.calls_per_action is not None:
        lines.append(f"{some(variant.actions, 'action')}, at {variant.calls_per_action:.2f} model calls each.")
    elif variant.actions is not None:
        lines.append(f"{some(variant.actions, 'action')}.")
    if variant.first_token_s is not None:
        lines.append(f"A streamed call's first token came after {variant.first_token_s:,.2f} s, on average.")
    if failed := parts.failed_calls:
        kinds = ", ".join(f"{mean_count(n)} {outcome.replace('_', ' ')}" for outcome, n in failed.by_outcome.items())
        lines.append(f"{seconds(failed.lost_s)} of other time went on failed model calls and retries ({kinds}).")
    if looks.count:
        same = "the run does not show whether it changed"
        if looks.unchanged is not None:
            same = f"{mean_count(looks.unchanged)} returned the same as the look before"
            same += f" ({mean_count(looks.compared)} could be compared)" if looks.compared < looks.count else ""
        lines.append(f"{some(looks.count, 'look')} at the screen; {same}.")
    if repeats := looks.repeated_actions:
        subject = "1 action was" if repeats == 1 else f"{mean_count(repeats)} actions were"
        lines.append(f"{subject} repeated after an unchanged look, which suggests that the look was stale.")
    if checks:
        lines.append(
            f"{some(checks.count, 'unchanged screen')} got a second look 3 s later; "
            f"{mean_count(checks.late)} had changed, so the reply was merely late."
        )
    return "\n".join(lines)


def tool_table(rows: Sequence[ToolUse]) -> list[Block]:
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
    timed = "" if all(row.time_s is None for row in rows) else " (calls that overlap each count in full)"
    return [Table(columns, _named(rows[:_SHOWN_TOOLS]), title + timed)]


def _reported(bill: ReportedBill | None, several: bool) -> list[Block]:
    if bill is None:
        return []
    over = f", over {some(bill.episodes, 'episode')}" if several else ""
    text = f"The log reports {_usd(bill.reported_usd)}, and its tokens come to {_usd(bill.recomputed_usd)}{over}."
    causes = [
        f"Cause of the gap{' in ' + some(count, 'episode') if several else ''}: {cause}."
        for cause, count in ((each.cause, each.episodes) for each in bill.causes)
    ]
    return [Note("\n".join([text, *causes]))]


def cache_blocks(variant: ProfiledVariant) -> list[Block]:
    losses, place = variant.breakdown.cache_losses if variant.breakdown else None, _place(variant)
    if losses is None:
        return []
    if not losses.count:
        return [Note("No call lost the cache.")]
    text = (
        f"{some(losses.count, 'call')} lost some of the cache ({mean_count(losses.reads_fell)} read "
        f"less than the call before had read): {losses.tokens:,.0f} tokens were paid for again, at "
        f"{_usd(losses.cost_usd)} over the price of reading them."
    )
    if losses.time_s is not None:
        text += f" Reading them again took {seconds(losses.time_s)}, by a latency fitted to these calls."
    shown = _SHOWN_LOSSES if len(place) == 1 else _SHOWN_FEW
    rows = _named([structs.replace(loss, cause=loss_cause(loss)) for loss in losses.costliest[:shown]])
    figures = [
        Column("Tokens", "tokens", WHOLE),
        Column("Cost USD", "cost_usd", USD),
        Column("Lost s", "time_s", SECONDS),
        Column("Idle s", "idle_s", WHOLE),
    ]
    title = "Cache losses" if len(rows) < shown else "The costliest cache losses (--export has all)"
    return [Note(text), Table([*place, *where_known(figures, rows), Column("Cause", "cause")], rows, title)]


def loss_cause(loss: CacheLoss) -> str:
    if loss.cause == "history edited":
        return f"history edited at message {loss.message}"
    missed = loss.cause == "prefix changed or missed" and loss.changed == "nothing"
    return "missed, though the prompt was unchanged" if missed else str(loss.cause)


def _results(results: ResultTotals | None, place: list[Column]) -> list[Block]:
    if results is None:
        return []
    text = (
        "A result is paid for by every later call that carries it. Over their lives, tool results cost "
        f"{_usd(results.lifetime_usd)} (inferred)"
    )
    if results.screenshots:
        text += f", of which {some(results.screenshots, 'screenshot')} cost {_usd(results.screenshots_usd)}"
    rows = _named(results.costliest[:_SHOWN_FEW])
    images = [Column("Images", "images", WHOLE)] if any(row["images"] for row in rows) else []
    columns = [*place, Column("Tool", "tool"), Column("Tokens", "tokens", WHOLE), *images]
    return [Note(f"{text}."), Table([*columns, Column("Lifetime USD", "lifetime_usd", USD)], rows, "Costliest results")]


def _owned(parts: CostParts) -> list[tuple[str, float]]:
    """Each owner's name and dollars, the dearest first."""
    return sorted(
        ((OWNERS[key][0], usd) for key, usd in structs.asdict(parts).items() if usd), key=lambda each: -each[1]
    )


def cost_sentence(variant: ProfiledVariant) -> list[str]:
    if not variant.cost_parts or not variant.cost_usd:
        return []
    shares = [
        f"{name.lower()} {usd / variant.cost_usd:.0%}"
        for name, usd in _owned(variant.cost_parts)
        if usd >= 0.005 * variant.cost_usd
    ]
    return [f"Its bill, counting every call that carried each part: {', '.join(shares)}."]


def cost_table(variant: ProfiledVariant) -> list[Block]:
    if not variant.cost_parts or not variant.cost_usd:
        return []
    bounds = {"lower_bounds": variant.lower_bounds}
    rows = [
        {"part": name, "cost_usd": usd, "share": usd / variant.cost_usd} | bounds
        for name, usd in _owned(variant.cost_parts)
    ]
    return [
        Table(
            [Column("Part of the prompt", "part"), *_DOLLARS[1:]],
            rows,
            "Dollars by part, over all the calls that carried it",
        )
    ]


def first_change(variant: ProfiledVariant) -> list[Block]:
    if not variant.advice:
        none = "None of the changes that can be modelled from this run would save 1% of its time or cost."
        return [Note(none)] if variant.episodes else []
    first = variant.advice[0]
    said = [f"Try this first: {first.what}. As modelled, it {saving_words(first)} an episode.", *bound_sentence(first)]
    said += [*break_even_sentence(first), *trial_sentence([first])]
    return [Note(" ".join([*said, first.how or "", f"It assumes: {first.assumption}"]))]


def advice_table(variant: ProfiledVariant) -> list[Block]:
    sampled = (
        f", from {variant.advice_episodes:,} of the episodes" if variant.advice_episodes < variant.episodes else ""
    )
    title = f"What to change (modelled, each on its own{sampled})"
    return [ranking_table(variant.advice, title)] if variant.advice else []


def advice_notes(variant: ProfiledVariant) -> Iterator[Block]:
    if variant.advice:
        yield from ranking_notes(variant.advice)
    if commands := [f"{number}: {each.command}" for number, each in enumerate(variant.advice, 1) if each.command]:
        yield Note("\n".join(["To try one as a what-if:", *commands]), commands=True)
