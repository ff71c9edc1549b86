"""Waits: how long to wait before looking, and whether such predictions hold."""

import threading
from collections.abc import Callable
from functools import lru_cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import controls, display, limits, links, results, runs, sources, url
from costmodel._dashboard.choices import USUAL_WAITS, each_of, wait_name
from costmodel._dashboard.question import FITTED, Question, asked
from costmodel._dashboard.scenarios import opening
from costmodel._waits.policies import parse_policy

_EXAMPLE, _CHECKED = "slow-app", "demo-browser"
_EPISODES = 2000
"""Fewer than `report` would simulate, since each wait is a variant."""
_SEARCH = "search"
_PAUSE_S, _POLL_S = 0.5, 0.4
_NO_RACE = [
    "This scenario's app is ready at once, so no wait can help.",
    "Give the app a reaction time in the sidebar, or choose a scenario that has one.",
]
_SEARCHING = [
    "Searching every kind of wait and its times for the best one…",
    "That takes some seconds. Meanwhile, here are the usual waits as they come.",
]


@lru_cache(16)
def _tuned(question: Question) -> api.Tuning:
    given = question.arguments
    tuning = api.tune(given["scenario"], set=given["set"], episodes=question.episodes)
    tuning.to_vega("wait_curve")  # some twenty more simulations, which the result keeps
    return tuning


class _Search(threading.Thread):
    """`tune` takes seconds, so it runs beside the page, which is redrawn when it ends."""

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
            with limits.time_limit(limits.LONGEST_SEARCH_S) as self._interrupt:
                if not self._unwanted.is_set():
                    self.tuning = _tuned(self.question)
        except Exception as error:  # a thread has nobody else to tell
            self.problem = str(error) or type(error).__name__

    def cancel(self) -> None:
        self._unwanted.set()
        self._interrupt()


def cancel_search() -> None:
    """A search that has ended is kept, for a return to the page."""
    search: _Search | None = st.session_state.get(_SEARCH)
    if search and not search.ended:
        st.session_state.pop(_SEARCH).cancel()


def _search_for(question: Question) -> _Search:
    search: _Search | None = st.session_state.get(_SEARCH)
    if search is None or search.question != question:
        cancel_search()
        search = st.session_state[_SEARCH] = _Search(question)
    return search


@st.fragment(run_every=_POLL_S)
def _watch(search: _Search) -> None:
    """Starts the search if need be, and redraws the page once it has ended."""
    if search.ident is None:
        search.start()
    if search.ended:
        st.rerun()


def show() -> None:
    if (whole := controls.sidebar(_EXAMPLE, "App and wait")) is None:
        cancel_search()
        return
    names = [variant.name for variant in whole.edited.variants]
    with st.container(horizontal=True, key="choices"):
        only = (url.select("Variant", "waiting", each_of(names)),) if names[1:] else ()
    alone = asked(whole.source, whole.edits, (), only, _EPISODES)
    search, question = _search_for(alone), _side_by_side(whole, alone)
    tuning, has_race = search.tuning, alone.scenario.variants[0].inputs.has_reactions
    unfinished = [f"The search for the best wait did not finish: {search.problem}."] if search.problem else None
    # Only the search names a best wait. The table below holds a few waits, none of them tuned.
    report = question.report()
    opening(question, report, tuning.answer if tuning else unfinished or (_SEARCHING if has_race else _NO_RACE))
    with st.container():
        if tuning:
            display.cautions([each for each in tuning.warnings if each not in report.warnings])
            display.section(tuning, "main")
            display.charts(tuning, "policies", "wait_curve")
            display.section(tuning, "detail")
    with st.container(key="race"):
        display.finding(["The waits that you chose" if whole.waits else "The usual waits, untuned"])
        display.section(report, "figures")
        display.charts(report, "reaction")
    episodes = ("--episodes", str(_EPISODES))
    display.commands([*alone.commands("tune", *episodes), *question.commands("report", *episodes)[-1:]])
    display.sharing(question.source)
    with st.container(), display.guarded():
        _checked(whole)
    if has_race and not (tuning or unfinished):
        _watch(search)


def _side_by_side(whole: Question, alone: Question) -> Question:
    """The waits that were chosen, or else one of each kind, and the scenario's own."""
    if whole.waits and any(edit.key.startswith("wait.") for edit in whole.edits):
        # A change to a parameter applies to every wait that is listed, so no other can be added.
        return asked(whole.source, whole.edits, whole.waits, alone.only, _EPISODES)
    inputs = alone.scenario.variants[0].inputs
    waits = {parse_policy(wait): wait for wait in whole.waits or USUAL_WAITS}
    if not whole.waits:
        waits = {each: name for each, name in waits.items() if not (each.needs_expect or inputs.lacks_signal_of(each))}
    waits.setdefault(inputs.wait, wait_name(inputs.wait))
    edits = tuple(edit for edit in whole.edits if edit.key.partition(".")[0] != "wait")
    return asked(whole.source, edits, tuple(waits.values()), alone.only, _EPISODES)


def _checked(question: Question) -> None:
    """Only the run that a scenario was calibrated from says anything of that scenario."""
    name = question.source.name
    run = sources.runs().get(name.removeprefix(FITTED)) if name.startswith(FITTED) else None
    st.divider()
    if run and results.can_validate(run):
        changed = " It is without your changes." if question.edits else ""
        display.note(f"This check is of {run.label}, from which the scenario was calibrated.{changed}")
        runs.predicted_beside_measured(run)
    else:
        display.note(
            "No measurement checks these predictions. To check your own, replay the task under until and another wait."
        )
        link = {**links.to_run(_CHECKED), "page": "runs", "part": "predicted"}
        url.button("See such a check, of an unrelated run", link)
