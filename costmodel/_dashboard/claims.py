"""Published claims: theirs beside ours."""

from functools import cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import controls, display, url
from costmodel._views.published import published_document

_published = cache(api.published)


def show() -> None:
    with st.spinner("Predicting each published figure"):
        result = _published()
    figures = result._data["figures"]
    display.answer("Published claims beside this model's predictions", result._answer())
    for name in dict.fromkeys(figure["scenario"] for figure in figures):
        st.divider()
        words, picture = st.columns(2, gap="large")
        with words:
            display.blocks(published_document({"figures": [each for each in figures if each["scenario"] == name]})[1:])
            st.button("Open as a what-if", key=f"open {name}", on_click=_open, args=[name])
        with picture:
            display.charts(result, name)
    display.command("published")


def _open(scenario: str) -> None:
    controls.open_scenario(scenario)
    url.put("page", "what-if")
