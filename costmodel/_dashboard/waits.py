"""Waits: how long to wait before looking, and whether such predictions hold."""

from functools import lru_cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import controls, display, headline, sources, url
from costmodel._dashboard.question import FITTED, Question, asked
from costmodel._dashboard.sources import Source
from costmodel._dashboard.what_if import NOT_SEARCHED, keep
from costmodel._views.document import Column
from costmodel._views.summary import main_table

_EXAMPLE, _CHECKED = "slow-app", "demo-browser"
_USUAL = ("none", "fixed:1", "fixed:2", "arc", "cua", "phoneshell")
_EPISODES = 2000
"""Fewer than `report` would simulate, since each wait is a variant."""
_NO_RACE = (
    "This scenario's app is ready at once, so no wait can help. Give the app a reaction time on the left, or choose "
    "a scenario that has one."
)


def show() -> None:
    whole = controls.sidebar(_EXAMPLE, "App and wait")
    names = [variant.name for variant in whole.edited.variants]
    lead, choice = st.container(), st.container()
    only = None
    if len(names) > 1:
        with choice, st.columns(4)[0]:
            only = url.select("Variant", "waiting", {name: name for name in names})
    question = asked(whole.source, whole.edits, whole.waits or _USUAL, only, _EPISODES)
    data = question.report._data
    with lead:
        display.answer(data["title"], headline.of_waits(data), headline.basis(data, data["variants"]))
        display.cautions(question.warnings)
    with st.container(key="race"):
        display.blocks([main_table(data["variants"], Column("Wait", "name"))])
        left, right = st.columns(2, gap="medium")
    with left:
        display.charts(question.report, "reaction", otherwise=_NO_RACE)
    keep(question, question.commands("report", "--episodes", str(_EPISODES)))
    alone = asked(whole.source, whole.edits, (), only, _EPISODES)
    with right, st.spinner("Trying longer and longer waits"):
        display.charts(alone.report, "wait_curve", otherwise=NOT_SEARCHED)
    search = st.container()
    st.divider()
    with display.guarded():
        _checked(whole.source)
    with search, display.guarded():
        _search(alone)


def _search(question: Question) -> None:
    if st.button("Search every policy for the best wait", help="Takes several seconds."):
        with st.spinner("Searching"):
            tuning = api.tune(question.arguments["scenario"], set=question.arguments["set"])
        display.blocks(display.document(tuning))
        display.commands(question.commands("tune"))


def _checked(scenario: Source) -> None:
    # `validate` takes a file of any other name for a task, and would run it.
    runs = {name: run for name, run in sources.runs().items() if [path.suffix for path in run.paths] == [".jsonl"]}
    lead = st.container()
    with st.columns(3)[0]:
        default = own if (own := scenario.name.removeprefix(FITTED)) in runs else _CHECKED
        run = sources.pick("Check against the run", "checked", runs, default, lambda name: url.put("checked", name))
    validation = _validation(run)
    with lead:
        display.answer("Predicted beside measured", validation._answer())
        display.cautions(validation.warnings)
    display.charts(validation, "time", "cost")
    with st.expander("Every figure"):
        display.blocks(display.document(validation))
    display.command("validate", *run.words)
    display.sharing(run.shareable)


@lru_cache(16)
def _validation(run: Source) -> api.Validation:
    return api.validate(run.paths[0])
