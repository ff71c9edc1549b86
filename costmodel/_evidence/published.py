"""Our predictions beside the figures in `data/published/`, and the document that shows them."""

import csv
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct, structs

from costmodel._inputs.bundled import DATA
from costmodel._inputs.yaml_file import parse_assignment
from costmodel._predict import report
from costmodel._scenario.loading import load_scenario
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
from costmodel._simulate.predict import predict
from costmodel._trace import episodes

_AGAINST: dict[str, Callable[[float, float], float]] = {
    "times": lambda value, other: value / other,
    "more": lambda value, other: value - other,
    "share more": lambda value, other: value / other - 1,
    "share less": lambda value, other: 1 - value / other,
}


class PublishedFigure(Struct):
    """A figure that someone published, and ours for the same thing."""

    scenario: str
    title: str | None
    figure: str
    unit: str
    published: float | None
    ours: float | None
    gap: float | None
    gap_share: float | None
    """The gap over the published figure."""
    fitted_to: bool
    """An input was chosen to give this figure, so agreement is no evidence."""
    fitted_inputs: list[str]
    source: str


class PublishedData(Struct):
    figures: list[PublishedFigure]


class _Predicted(NamedTuple):
    title: str | None
    means: dict[str, float]
    fitted_inputs: list[str]


def compare_published() -> PublishedData:
    predicted, figures = cache(_predicted), []
    for path in sorted((DATA / "published").glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            figures += [_compare(claim, predicted) for claim in csv.DictReader(file)]
    return PublishedData(figures)


def _predicted(scenario: str, settings: str, name: str) -> _Predicted:
    loaded = load_scenario(scenario, dict(map(parse_assignment, settings.split())))
    (variant,) = (each for each in loaded.variants if each.name == name)
    means = structs.asdict(report.predicted(variant, predict(variant)))
    # Every call but the answer sends one batch of actions, or asks for one more look.
    means |= {"batches": means["model_calls"] - 1, "device_share": means["device_s"] / means["time_s"]}
    return _Predicted(loaded.title, means, [key for key, given in variant.layer.items() if given.basis == "fitted"])


def _compare(claim: dict[str, str], predicted: Callable[[str, str, str], _Predicted]) -> PublishedFigure:
    """Our figure for one claim. `claim` is a line of a CSV file."""
    names = filter(None, (claim["variant"], claim["against"]))
    variants = [predicted(claim["scenario"], claim["set"], name) for name in names]
    values = [variant.means[claim["key"]] for variant in variants]
    ours = _AGAINST[claim["how"]](*values) if claim["against"] else values[0]
    theirs = float(claim["published"]) if claim["published"] else None
    return PublishedFigure(
        scenario=claim["scenario"],
        title=variants[0].title,
        figure=claim["figure"],
        unit=claim["unit"],
        published=theirs,
        ours=episodes.figure(ours),
        gap=None if theirs is None else episodes.figure(ours - theirs),
        gap_share=episodes.figure(ours / theirs - 1) if theirs else None,
        fitted_to=claim["fitted_to"] == "yes",
        fitted_inputs=list(dict.fromkeys(key for variant in variants for key in variant.fitted_inputs)),
        source=claim["source"],
    )


CAUTION = (
    "Ours are modelled. Where a row says fitted, an input was chosen to give that figure, so agreement is "
    "no evidence. The command costmodel report NAME shows every input."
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


def written_figure(figure: PublishedFigure) -> Row:
    """A figure's cells. Two shares differ by points."""
    pattern, gap = _PATTERNS[figure.unit], figure.gap
    sides = {"published": figure.published, "ours": figure.ours}
    cells = {key: None if value is None else pattern.format(value, "") for key, value in sides.items()}
    difference = None
    if gap is not None:
        difference = f"{100 * gap:+z.0f} points" if figure.unit == "share" else pattern.format(gap, "+z")
    return cells | {
        "figure": figure.figure,
        "difference": difference,
        "gap_share": written("{:+z.0%}", figure.gap_share),
        "note": "fitted" if figure.fitted_to else "",
    }


def _by_scenario(data: PublishedData, named: Callable[[str], str]) -> list[Block]:
    """Every claim in full. `named` writes the key of an input."""
    return [block for figures in _claims(data).values() for block in _claim(figures, named)]


def _claims(data: PublishedData) -> dict[str, list[PublishedFigure]]:
    return {name: list(group) for name, group in groupby(data.figures, lambda figure: figure.scenario)}


def _claim(figures: Sequence[PublishedFigure], named: Callable[[str], str]) -> list[Block]:
    fitted = dict.fromkeys(named(key) for figure in figures for key in figure.fitted_inputs)
    sources = dict.fromkeys(figure.source for figure in figures)
    return [
        Heading(f"{figures[0].title} ({figures[0].scenario})"),
        Table(FIGURE_COLUMNS, [written_figure(figure) for figure in figures]),
        Note(f"Fitted inputs: {', '.join(fitted) or 'none'}.\nSource: {'; '.join(sources)}."),
    ]


def published_sections(data: PublishedData) -> Sections:
    """A section for each claim, under the name of its scenario."""
    return {name: partial(_claim, figures, input_label) for name, figures in _claims(data).items()}


def published_document(data: PublishedData) -> list[Block]:
    """Published figures beside ours. It opens with the figures that can test the model, the furthest first."""
    free = [each for each in data.figures if not each.fitted_to and each.gap_share is not None]
    free.sort(key=lambda figure: -abs(figure.gap_share or 0))
    near = sum(abs(figure.gap_share or 0) <= _NEAR for figure in free)
    columns = [Column("Scenario", "scenario"), *(each for each in FIGURE_COLUMNS[:-1] if each.key != "difference")]
    rows = [{**written_figure(figure), "scenario": figure.scenario} for figure in free]
    return [
        answer(
            f"We come within {_NEAR:.0%} of {near} of the {len(free)} published figures that nothing was fitted to."
        ),
        answer(CAUTION),
        Heading("Published figures beside ours", role="page"),
        Table(columns, rows, "The largest gaps"),
        *in_role("detail", with_page_forms(_by_scenario(data, str), _by_scenario(data, input_label))),
    ]
