"""What `report` prints first: the answer, what to try next, and the main figures."""

from costmodel._predict.report_wording import comparisons, interval_table, unseeing
from costmodel._profile.answers import failure_lines, report_answer
from costmodel._profile.summary_wording import failure_table, main_table
from costmodel._show.document import Block, Heading, Note, Row

_MOST_COMPARED = 4


def _answer(data: Row) -> list[str]:
    variants, fastest, cheapest = data["variants"], data["fastest"], data["cheapest"]
    if len(variants) == 1 or not fastest:
        return report_answer(data)
    if cheapest == fastest:
        first = f"As modelled, {fastest} is the fastest, and as cheap as any."
    else:
        first = f"As modelled, {fastest} is the fastest{f', and {cheapest} the cheapest' if cheapest else ''}."
    others = comparisons(variants) if len(variants) <= _MOST_COMPARED else unseeing(variants)
    return [first, *others, *failure_lines(variants)]


def report_brief(data: Row) -> list[Block]:
    variants = data["variants"]
    return [
        Note("\n".join(_answer(data))),
        Note("To ask what if, change an input with --set KEY=VALUE, or try a wait with --wait."),
        Heading(data["title"] or data["scenario"]),
        *([Note(data["about"])] if data["about"] else []),
        main_table(variants),
        *interval_table(variants),
        *failure_table(variants),
    ]
