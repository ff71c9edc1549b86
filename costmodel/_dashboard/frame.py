"""What every page has: the look, the menu, the files, and a place for messages; and the server's start and end."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from streamlit import net_util

from costmodel._dashboard import (
    boards,
    compare,
    display,
    files,
    limits,
    replaying,
    runs,
    scenarios,
    sources,
    url,
    waits,
    what_if,
)

_PAGES = {
    "what-if": ("What if", what_if.show),
    "compare": ("Compare", compare.show),
    "runs": ("Runs", runs.show),
    "scenarios": ("Scenarios", scenarios.show),
    "waits": ("Waits", waits.show),
    "leaderboard": ("Leaderboard", boards.leaderboard),
    "scoreboard": ("Scoreboard", boards.scoreboard),
    "claims": ("Published claims", boards.claims),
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
    display.reserve_scripts()
    sources.recognise_visitor()
    url.begin()
    menu = st.container()
    display.reserve_messages()
    replaying.report()
    with menu:
        page = url.tabs("Page", "page", {name: title for name, (title, _) in _PAGES.items()}, url.usual_page())
    if url.page_is_new():
        display.scroll_to_top()
    if page != "waits":
        waits.cancel_search()
    with st.sidebar, display.guarded():
        files.panel()
    if unknown := [key for key in url.state() if key not in url.KEYS and not url.is_input(key)]:
        display.warning(f"The link has {', '.join(unknown)[:200]}, which no page reads, so that is left out.")
    with display.guarded(), limits.time_limit():
        _PAGES[page][1]()
