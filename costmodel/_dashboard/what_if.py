"""What if: should we switch?"""

from collections.abc import Sequence
from functools import lru_cache

import streamlit as st

from costmodel import api
from costmodel._analysis.switching import DAYS_A_MONTH
from costmodel._dashboard import controls, display, headline, url
from costmodel._dashboard.question import DOWNLOAD, Question
from costmodel._views.document import Note, Row
from costmodel._views.labels import input_label
from costmodel._views.report import input_tables
from costmodel._views.summary import failure_table, spread_table, token_table
from costmodel.api._charts import MOST_ACTIONS_SEARCHED

_EXAMPLE = "arc-vs-cua"
NOT_SEARCHED = f"This is worked out only for tasks of up to {MOST_ACTIONS_SEARCHED} actions, where an input matters."
_TASKS_A_DAY, _MOST_TASKS_A_DAY = 1000, 1_000_000_000
_VIEWS = {
    "split": "Where it goes",
    "spread": "Spread",
    "growth": "Cost by turn",
    "break-even": "Break-even",
    "sensitivity": "What matters most",
    "inputs": "Inputs and sources",
}
_RANGES = {
    "agent.look_rate": "0:1:11",
    "model.latency_s": "0:10:11",
    "task.actions": "1:51:11",
    "app.ready_s": "0:2:11",
    "model.prefix_tokens": "0:100000:11",
    "model.cache.miss_rate": "0:1:11",
}


def show() -> None:
    question = controls.sidebar(_EXAMPLE, "Task and model")
    report = question.report
    data, variants = report._data, report._data["variants"]
    lead = st.container()
    pair, tasks_a_day = _choices(variants)
    with lead:
        text = headline.of_switch(pair[0], pair[1], tasks_a_day) if pair[1:] else headline.of_one(pair[0], tasks_a_day)
        display.answer(data["title"], text + headline.of_the_rest(data, pair), headline.basis(data, pair))
        display.cautions(question.warnings)
    display.blocks([headline.table(variants, tasks_a_day)])
    view = url.tabs("View", "view", _VIEWS)
    body, commands, varied = st.container(), question.commands("report"), ""
    if view == "break-even":
        with body:
            varied = _varied(question)
        commands += question.commands("sweep", "--vary", f"{varied}={_RANGES[varied]}")[-1:]
    display.note(data["about"] and " ".join(data["about"].split()))
    keep(question, commands)
    # Last, so that a dear chart holds nothing else up.
    with body, display.guarded():
        _view(view, question, varied)


def _choices(variants: Sequence[Row]) -> tuple[list[Row], int]:
    named = {variant["name"]: variant for variant in variants}
    pair = list(named)
    columns = st.columns(4)
    if len(named) > 1:
        with columns[0]:
            before = url.select("Switch from", "from", {name: name for name in named}, pair[1], clears=["to"])
        with columns[1]:
            pair = [before, url.select("To", "to", {name: name for name in named if name != before})]
    with columns[2 if len(named) > 1 else 0]:
        tasks_a_day = url.whole(
            f"Tasks a day, {DAYS_A_MONTH} days a month", "tasks_a_day", _TASKS_A_DAY, _MOST_TASKS_A_DAY, step=100
        )
    return [named[name] for name in pair], tasks_a_day


def keep(question: Question, commands: Sequence[str]) -> None:
    """The ways to take the figures away."""
    display.commands(commands)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button("Download the scenario", question.as_yaml, DOWNLOAD, "application/yaml", on_click="ignore")
        display.sharing(question.source.shareable)


def _view(view: str, question: Question, varied: str) -> None:
    report = question.report
    variants = report._data["variants"]
    failed = "" if any(variant["success_rate"] for variant in variants) else "No task succeeds with these inputs."
    match view:
        case "split":
            display.charts(report, "time", "cost", otherwise=failed)
        case "spread":
            same = failed or "Every task that succeeds takes the same time and costs the same."
            display.charts(report, "time_spread", "cost_spread", otherwise=same)
            display.blocks([*spread_table(variants), *failure_table(variants)])
        case "growth":
            display.charts(report, "cost_growth", otherwise="This needs a model's prices, and at least two calls.")
            display.blocks([token_table(variants)])
        case "break-even":
            _break_even(question, varied)
        case "sensitivity":
            with st.spinner("Moving each input in turn"):
                display.charts(report, "time_sensitivity", "cost_sensitivity", otherwise=failed or NOT_SEARCHED)
        case "inputs":
            display.blocks(input_tables(report._data["inputs"], plain=True))


def _varied(question: Question) -> str:
    looks = any(not variant.inputs.driver.returns_state for variant in question.scenario.variants)
    options = {key: input_label(key) for key in _RANGES}
    with st.columns(4)[0]:
        return url.select("As this changes in every variant", "vary", options, None if looks else "model.latency_s")


def _break_even(question: Question, key: str) -> None:
    with st.spinner("Predicting along the range"):
        sweep = _sweep(question, key)
    display.blocks([*map(Note, sweep._answer())])
    display.charts(sweep, "time", "cost")
    display.note("\n".join(each for each in sweep.warnings if each not in question.warnings))


@lru_cache(32)
def _sweep(question: Question, key: str) -> api.Sweep:
    return api.sweep(**question.arguments, vary={key: _RANGES[key]})
