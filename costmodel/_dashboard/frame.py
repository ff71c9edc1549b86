"""What every page has: the look, the menu of pages, and a place for messages."""

from pathlib import Path

import streamlit as st

from costmodel._dashboard import claims, compare, display, limits, runs, url, waits, what_if
from costmodel._dashboard.server import forbid_address_look_ups

_PAGES = {
    "what-if": ("What if", what_if.show),
    "waits": ("Waits", waits.show),
    "runs": ("Runs", runs.show),
    "compare": ("Compare", compare.show),
    "claims": ("Published claims", claims.show),
}
_STYLE = f"<style>{Path(__file__).with_name('style.css').read_text(encoding='utf-8')}</style>"


def show() -> None:
    forbid_address_look_ups()
    st.set_page_config("costmodel", "⏱️", layout="wide", initial_sidebar_state=310)
    st.html(_STYLE)
    menu = st.container()
    display.reserve_messages()
    with menu:
        page = url.tabs("Page", "page", {name: title for name, (title, _) in _PAGES.items()})
    if unknown := [key for key in st.query_params if key not in url.KEYS and not url.is_input(key)]:
        display.warning(f"The link has {', '.join(unknown)[:200]}, which no page reads, so that is left out.")
    with display.guarded(), limits.time_limit():
        _PAGES[page][1]()
