"""Published claims: theirs beside ours."""

from collections.abc import Sequence
from functools import cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, links, url
from costmodel._evidence.published_wording import FIGURE_COLUMNS, written_figure
from costmodel._show.document import Column, Note, Row, Table
from costmodel._show.inputs import input_label

_FITTED = "Ours are modelled. Where an input was fitted to give a figure, agreement with it is no evidence."
_published = cache(api.published)


def show() -> None:
    with st.spinner("Predicting each published figure"):
        result = _published()
    claims: dict[str, list[Row]] = {}
    for figure in result.to_dict()["figures"]:
        claims.setdefault(figure["scenario"], []).append(figure)
    with st.sidebar:
        titles = {name: figures[0]["title"] for name, figures in claims.items()}
        name = url.chosen("claim", list(titles))
        st.radio(
            "Claim", titles, format_func=titles.get, **url.bound("claim", name, lambda new: url.put({"claim": new}))
        )
    figures = claims[name]
    display.answer(titles[name], _answer(figures), _FITTED)
    display.charts(result, name)
    display.blocks(_detail(figures))
    st.button(
        "Open as a what-if", type="primary", on_click=lambda: url.put({**links.to_scenario(name), "page": "what-if"})
    )
    st.divider()
    rows = [{"title": titles[each], **written_figure(worst)} for each in claims if (worst := _furthest(claims[each]))]
    columns = [Column("Claim", "title"), *FIGURE_COLUMNS[:-1]]
    display.blocks([Table(columns, rows, "Every claim, by its furthest figure that nothing was fitted to")])
    display.command("published")


def _evidence(figures: Sequence[Row]) -> list[Row]:
    return [figure for figure in figures if not figure["fitted_to"] and figure["published"] is not None]


def _furthest(figures: Sequence[Row]) -> Row | None:
    return max(_evidence(figures), key=lambda figure: abs(figure["gap_share"] or figure["gap"]), default=None)


def _answer(figures: Sequence[Row]) -> list[str]:
    if (furthest := _furthest(figures)) is None:
        return ["No published figure here can test the model."]
    worst = written_figure(furthest)
    count = f"Nothing was fitted to {len(_evidence(figures))} of these {len(figures)} figures"
    if not furthest["gap"]:
        return ["Ours match the published figures.", f"{count}."]
    return [
        f"At worst, ours is {worst['ours']} against a published {worst['published']}.",
        f"{count}, and the furthest of those is “{worst['figure']}”.",
    ]


def _detail(figures: Sequence[Row]) -> list[Table | Note]:
    fitted = dict.fromkeys(input_label(key).lower() for figure in figures for key in figure["fitted_inputs"])
    sources = dict.fromkeys(figure["source"] for figure in figures)
    return [
        Table(FIGURE_COLUMNS, [written_figure(figure) for figure in figures]),
        Note(f"Fitted inputs: {', '.join(fitted) or 'none'}.\nSource: {'; '.join(sources)}."),
    ]
