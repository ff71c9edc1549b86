"""The search for the best wait. It takes seconds, so it runs beside the page, which is redrawn when it ends."""

import threading
from collections.abc import Callable

import streamlit as st

from costmodel import api
from costmodel._dashboard import limits
from costmodel._dashboard.question import Question

_SEARCH = "search"
_PAUSE_S, _POLL_S = 0.5, 0.4


class WaitSearch(threading.Thread):
    def __init__(self, question: Question) -> None:
        super().__init__(name="costmodel-dashboard-search", daemon=True)
        self.question = question
        self.tuning: api.Tuning | None = None
        self.problem: str | None = None
        self._unwanted = threading.Event()
        self._interrupt: Callable[[], None] = lambda: None

    @property
    def ended(self) -> bool:
        return bool(self.tuning or self.problem)

    def run(self) -> None:
        # The pause leaves the processor to the redraw, and to the next change of a slider.
        self._unwanted.wait(_PAUSE_S)
        try:
            with limits.time_limit() as self._interrupt:
                if not self._unwanted.is_set():
                    given = self.question.arguments
                    self.tuning = api.tune(given["scenario"], set=given["set"], episodes=self.question.episodes)
        except Exception as error:  # a thread has nobody else to tell
            self.problem = str(error) or type(error).__name__

    def cancel(self) -> None:
        self._unwanted.set()
        self._interrupt()


def cancel() -> None:
    """A search that has ended is kept, for a return to the page."""
    search: WaitSearch | None = st.session_state.get(_SEARCH)
    if search and not search.ended:
        st.session_state.pop(_SEARCH).cancel()


def search_for(question: Question) -> WaitSearch:
    search: WaitSearch | None = st.session_state.get(_SEARCH)
    if search is None or search.question != question:
        cancel()
        search = st.session_state[_SEARCH] = WaitSearch(question)
    return search


@st.fragment(run_every=_POLL_S)
def watch(search: WaitSearch) -> None:
    """Starts the search if need be, and redraws the page once it has ended."""
    if search.ident is None:
        search.start()
    if search.ended:
        st.rerun()
