"""The few things that only the browser can do. Whatever goes into a script is written as JSON."""

import json
import secrets
from collections.abc import Callable

import streamlit as st

_PLACE = "scripts"


def reserve() -> None:
    """A hidden place, so that a script moves nothing on the page."""
    st.session_state[f"{_PLACE} place"] = st.container(key=_PLACE)


def _run(function: str, *arguments: str) -> None:
    """The browser runs a script when its text is new."""
    given = json.dumps(arguments).replace("<", r"\u003c")
    st.session_state[f"{_PLACE} place"].html(f"<script>({function})(...{given})</script>", unsafe_allow_javascript=True)


def set_cookie(name: str, value: str) -> None:
    _run("(name, value) => { document.cookie = `${name}=${value}; path=/; SameSite=Strict` }", name, value)


def scroll_to_top() -> None:
    _run("() => document.querySelector('[data-testid=stMain]').scrollTo(0, 0)", secrets.token_hex(4))


def download_button(label: str, file: str, content: Callable[[], str]) -> None:
    """Streamlit's own gives the file of the last redraw, which lacks a value that was typed just before the click.

    This one redraws first, with that value, and then saves.
    """
    if st.button(label):
        save = (
            "(download, text) => Object.assign(document.createElement('a'), "
            "{download, href: URL.createObjectURL(new Blob([text], {type: 'application/octet-stream'}))}).click()"
        )
        _run(save, file, content(), secrets.token_hex(4))
