"""What `replay` and `profile` print first: the answer, what to do about it, and the main figures."""

from collections.abc import Sequence

from costmodel._profile.answers import failure_lines, figures_sentence
from costmodel._profile.breakdown_wording import advice_table, settle_note, tool_table
from costmodel._profile.budgets_wording import budget_blocks
from costmodel._profile.disturbance_wording import disturbance_blocks
from costmodel._profile.run_wording import are_alike, basis_lines, cause_table, finding, name_column, run_title
from costmodel._profile.summary_wording import main_table
from costmodel._show.document import Block, Heading, Note, Row
from costmodel._show.words import dollars, joined, seconds
from costmodel._waits.policies import parse_policy

_MOST_TOLD_OF = 2


def run_brief(data: Row) -> list[Block]:
    variants = data["variants"]
    if len(variants) > _MOST_TOLD_OF and not are_alike(variants):
        return _unranked(data)
    lines = (finding(data) or "").splitlines()
    shown = [each for each in variants if each["name"] == data["fastest"]] if lines else variants[:_MOST_TOLD_OF]
    lines += [figures_sentence(variant, ("took", "cost")) for variant in shown] + failure_lines(variants)
    only, column = variants[0] if len(variants) == 1 else None, name_column(variants)
    return [
        *budget_blocks(data.get("budgets", [])),
        Note("\n".join(lines)),
        *(_first_change(only) if only else _next_step(variants)),
        Heading(run_title(variants)),
        main_table(variants, column),
        *cause_table(variants),
        *disturbance_blocks(variants, column),
        *(_parts(only) if only else []),
        Note("\n".join(basis_lines(variants))),
    ]


def _unranked(data: Row) -> list[Block]:
    variants = data["variants"]
    lines = [f"These {len(variants)} variants differ in task, think time or how they were measured, so none is ranked."]
    return [
        *budget_blocks(data.get("budgets", [])),
        Note("\n".join(lines + failure_lines(variants))),
        Note("Give one run at a time to get its advice, and to see which figures are measured or estimated."),
        main_table(variants, name_column(variants)),
    ]


def _first_change(variant: Row) -> list[Block]:
    if not variant["advice"]:
        return []
    first = variant["advice"][0]
    savings = [write(first[key]) for key, write in (("saves_s", seconds), ("saves_usd", dollars)) if first[key]]
    text = (
        f"Try this first: {first['what'].rstrip('.')}. As modelled, it saves {joined(savings)} an episode. "
        f"It assumes: {first['assumption']}"
    )
    return [Note(text), *settle_note([first])]


def _parts(variant: Row) -> list[Block]:
    """The other changes if there are any, or else where the device's time went."""
    if variant["advice"][1:]:
        return [advice_table(variant["advice"])]
    return tool_table(variant["breakdown"]["by_tool"]) if variant["breakdown"] and variant["origin"] != "replay" else []


def _next_step(variants: Sequence[Row]) -> list[Block]:
    waited = [each for each in variants if each["origin"] == "replay" and each["time_per_success_s"]]
    ranked = [(each["name"], parse_policy(each["policy"] or "none")) for each in sorted(waited, key=_time)]
    usable = [(name, policy) for name, policy in ranked if not policy.needs_expect]
    lines = []
    if usable and usable[0] != ranked[0]:
        lines.append(f"A live agent cannot use until, which knows what to expect. Next is {usable[0][0]}.")
    if usable and not any(policy.how_to_use for _, policy in usable):
        lines.append("Try --wait settle as well, which any agent can use.")
    if usable and usable[0][1].how_to_use:
        lines.append(usable[0][1].how_to_use)
    return [Note(" ".join(lines) or "To see whether a difference is more than chance, use costmodel compare.")]


def _time(variant: Row) -> float:
    return float(variant["time_per_success_s"])
