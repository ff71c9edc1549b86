"""What the server keeps for one browser, so that a reload or a second tab finds it again."""

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st

from costmodel._dashboard import browser

if TYPE_CHECKING:
    from costmodel._dashboard.replaying import ReplayJob
    from costmodel._dashboard.sources import Source

_COOKIE = "costmodel_visitor"


@dataclass
class Visitor:
    files: dict[str, "Source"] = field(default_factory=dict)
    """Uploaded or replayed, by name."""
    changes: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """For each scenario, its part of the URL when it was last open."""
    replay: "ReplayJob | None" = None


_visitors: dict[str, Visitor] = {}


def recognise() -> None:
    """Other accounts on the machine can open the page too. They lack the cookie, and so see none of this."""
    if "visitor" not in st.session_state:
        token = st.context.cookies.get(_COOKIE, "")
        # Servers on other ports share the cookie, so a token from one of those is kept.
        token = token if isinstance(token, str) and len(token) == 32 else secrets.token_hex(16)
        st.session_state.update(visitor=_visitors.setdefault(token, Visitor()), token=token)
    browser.set_cookie(_COOKIE, st.session_state["token"])


def current() -> Visitor:
    visitor: Visitor = st.session_state["visitor"]
    return visitor
