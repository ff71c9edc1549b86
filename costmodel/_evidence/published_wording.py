"""Published figures beside ours."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from costmodel._show.document import (
    Block,
    Column,
    Heading,
    Note,
    Row,
    Sections,
    Table,
    answer,
    in_role,
    with_page_forms,
)
from costmodel._show.inputs import input_label
from costmodel._show.words import written

CAUTION = (
    "Ours are modelled. Where a row says fitted, an input was chosen to give that figure, so agreement is "
    "no evidence. `costmodel report NAME` shows every input."
)
_NEAR = 0.1
_PATTERNS = {"times": "{:{}.2f}×", "share": "{:{}.0%}", "s": "{:{}.2f} s", "usd": "{:{}.3f} USD", "count": "{:{}.2f}"}


FIGURE_COLUMNS = (
    Column("Figure", "figure"),
    Column("Published", "published", "{}"),
    Column("Ours", "ours", "{}"),
    Column("Difference", "difference", "{}"),
    Column("Relative gap", "gap_share", "{}"),
    Column("", "note"),
)


def written_figure(figure: Row) -> Row:
    """Two shares differ by points. The relative gap is the difference over the published figure, as in the chart."""
    pattern, gap = _PATTERNS[figure["unit"]], figure["gap"]
    cells = {key: None if figure[key] is None else pattern.format(figure[key], "") for key in ("published", "ours")}
    difference = None
    if gap is not None:
        difference = f"{100 * gap:+z.0f} points" if figure["unit"] == "share" else pattern.format(gap, "+z")
    return cells | {
        "figure": figure["figure"],
        "difference": difference,
        "gap_share": written("{:+z.0%}", figure["gap_share"]),
        "note": "fitted" if figure["fitted_to"] else "",
    }


def _by_scenario(data: Row, named: Callable[[str], str]) -> list[Block]:
    """`named` writes the key of an input."""
    return [block for figures in _claims(data).values() for block in _claim(figures, named)]


def _claims(data: Row) -> dict[str, list[Row]]:
    return {name: list(group) for name, group in groupby(data["figures"], lambda figure: figure["scenario"])}


def _claim(figures: Sequence[Row], named: Callable[[str], str]) -> list[Block]:
    fitted = dict.fromkeys(named(key) for figure in figures for key in figure["fitted_inputs"])
    sources = dict.fromkeys(figure["source"] for figure in figures)
    return [
        Heading(f"{figures[0]['title']} ({figures[0]['scenario']})"),
        Table(FIGURE_COLUMNS, [written_figure(figure) for figure in figures]),
        Note(f"Fitted inputs: {', '.join(fitted) or 'none'}.\nSource: {'; '.join(sources)}."),
    ]


def published_sections(data: Row) -> Sections:
    """One for each claim, under the name of its scenario."""
    return {name: partial(_claim, figures, input_label) for name, figures in _claims(data).items()}


def published_document(data: Row) -> list[Block]:
    """It opens with the figures that can test the model, the furthest first."""
    free = [each for each in data["figures"] if not each["fitted_to"] and each["gap_share"] is not None]
    free.sort(key=lambda figure: -abs(figure["gap_share"]))
    near = sum(abs(figure["gap_share"]) <= _NEAR for figure in free)
    columns = [Column("Scenario", "scenario"), *(each for each in FIGURE_COLUMNS[:-1] if each.key != "difference")]
    rows = [{**written_figure(figure), "scenario": figure["scenario"]} for figure in free]
    return [
        answer(
            f"We come within {_NEAR:.0%} of {near} of the {len(free)} published figures that nothing was fitted to."
        ),
        answer(CAUTION),
        Heading("Published figures beside ours", role="page"),
        Table(columns, rows, "The largest gaps"),
        *in_role("detail", with_page_forms(_by_scenario(data, str), _by_scenario(data, input_label))),
    ]
