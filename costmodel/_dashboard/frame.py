"""What every page has: the look, the menu, the files, and a place for messages; and the server's start and end."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from streamlit import net_util

from costmodel._dashboard import (
    browser,
    claims,
    compare,
    display,
    files,
    leaderboard,
    limits,
    replaying,
    runs,
    scoreboard,
    searching,
    sources,
    url,
    visitor,
    waits,
    what_if,
)

_PAGES = {
    "what-if": ("What if", what_if.show),
    "waits": ("Waits", waits.show),
    "leaderboard": ("Leaderboard", leaderboard.show),
    "runs": ("Runs", runs.show),
    "compare": ("Compare", compare.show),
    "scoreboard": ("Scoreboard", scoreboard.show),
    "claims": ("Published claims", claims.show),
}
_STYLE = f"<style>{Path(__file__).with_name('style.css').read_text(encoding='utf-8')}</style>"


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # When a foreign page tries to connect, Streamlit asks a web service for this machine's address. No setting turns
    # that off. A server on loopback has no such address, so the answer is known.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    yield
    # After SIGTERM the server dies of it, and nothing runs at exit.
    sources.discard_own()


def show() -> None:
    st.set_page_config("costmodel", "⏱️", layout="wide", initial_sidebar_state=310)
    st.html(_STYLE)
    browser.reserve()
    visitor.recognise()
    menu = st.container()
    display.reserve_messages()
    files.receive()
    replaying.report()
    with menu:
        page = url.tabs("Page", "page", {name: title for name, (title, _) in _PAGES.items()})
    if st.session_state.pop(url.NEW_PAGE, False):
        browser.scroll_to_top()
    if page != "waits":
        searching.cancel()
    with st.sidebar:
        files.panel()
    if unknown := [key for key in st.query_params if key not in url.KEYS and not url.is_input(key)]:
        display.warning(f"The link has {', '.join(unknown)[:200]}, which no page reads, so that is left out.")
    with display.guarded(), limits.time_limit():
        _PAGES[page][1]()
