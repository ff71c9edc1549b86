"""Published figures beside ours."""

from collections.abc import Callable
from itertools import groupby

from costmodel._views.document import Block, Column, Heading, Note, Row, Table

CAUTION = (
    "Ours are modelled. Where a row says fitted, an input was chosen to give that figure, so agreement is "
    "no evidence. `costmodel report NAME` shows every input."
)
_PATTERNS = {"times": "{:{}.2f}×", "share": "{:{}.0%}", "s": "{:{}.2f} s", "usd": "{:{}.3f} USD", "count": "{:{}.2f}"}


def written_figure(figure: Row) -> Row:
    pattern = _PATTERNS[figure["unit"]]
    cells = {
        key: None if figure[key] is None else pattern.format(figure[key], "+z" if key == "gap" else "")
        for key in ("published", "ours", "gap")
    }
    return {"figure": figure["figure"], **cells, "note": "fitted" if figure["fitted_to"] else ""}


def published_document(data: Row, named: Callable[[str], str] = str) -> list[Block]:
    """`named` writes the key of an input."""
    blocks: list[Block] = [Note(CAUTION)]
    columns = [
        Column("Figure", "figure"),
        *(Column(key.capitalize(), key, "{}") for key in ("published", "ours", "gap")),
    ]
    for name, group in groupby(data["figures"], lambda figure: figure["scenario"]):
        figures = list(group)
        fitted = dict.fromkeys(named(key) for figure in figures for key in figure["fitted_inputs"])
        sources = dict.fromkeys(figure["source"] for figure in figures)
        blocks += [
            Heading(f"{figures[0]['title']} ({name})"),
            Table([*columns, Column("", "note")], [written_figure(figure) for figure in figures]),
            Note(f"Fitted inputs: {', '.join(fitted) or 'none'}.\nSource: {'; '.join(sources)}."),
        ]
    return blocks
