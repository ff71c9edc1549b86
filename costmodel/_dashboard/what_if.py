"""What if: should we switch?"""

from collections.abc import Sequence

import streamlit as st

from costmodel._dashboard import break_even, controls, display, headline, url
from costmodel._dashboard.choices import each_of
from costmodel._dashboard.question import Question
from costmodel._predict.charts import MOST_ACTIONS_SEARCHED
from costmodel._predict.report import interval_table
from costmodel._predict.switching import DAYS_A_MONTH
from costmodel._profile.summary_wording import failure_table, spread_table, token_table
from costmodel._show.document import Row
from costmodel._show.inputs import input_tables

_EXAMPLE = "arc-vs-cua"
NOT_SEARCHED = f"This is worked out only for tasks of up to {MOST_ACTIONS_SEARCHED} actions, where an input matters."
_TASKS_A_DAY, _MOST_TASKS_A_DAY = 1000, 1_000_000_000
_VIEWS = {
    "split": "Where it goes",
    "spread": "Spread",
    "growth": "Cost by call",
    "break-even": "Break-even",
    "sensitivity": "What matters most",
    "inputs": "Inputs and sources",
}


def show() -> None:
    if (question := controls.sidebar(_EXAMPLE, "Task and model")) is None:
        return
    data = question.report.to_dict()
    lead = st.container()
    pair, tasks_a_day = _choices(data["variants"])
    with lead:
        text = headline.of_switch(pair[0], pair[1], tasks_a_day) if pair[1:] else headline.of_one(pair[0], tasks_a_day)
        opening(question, data, text + headline.of_the_rest(data, pair), pair)
    display.blocks([headline.table(data["variants"], tasks_a_day), *interval_table(question.report.data.variants)])
    view = url.tabs("View", "view", _VIEWS)
    body = st.container()
    display.note(data["about"] and " ".join(data["about"].split()))
    display.commands(question.commands("report"))
    display.sharing(question.source.shareable)
    # Last, so that a dear chart holds nothing else up.
    with body, display.guarded():
        _view(view, question, data, pair)


def opening(question: Question, data: Row, lines: Sequence[str], variants: Sequence[Row]) -> None:
    """The answer for those variants, what it rests on, and a box for each input that a warning names."""
    basis = f"{headline.basis(data, variants)} {headline.your_changes(question)}"
    display.answer(headline.subject(question, data), [*lines, *headline.why_failing(question, variants)], basis)
    if warnings := question.warnings:
        display.cautions(warnings)
        controls.mending_boxes(question, warnings)


def _choices(variants: Sequence[Row]) -> tuple[list[Row], int]:
    named = {variant["name"]: variant for variant in variants}
    pair = list(named)
    with st.container(horizontal=True, key="choices"):
        if len(named) > 1:
            before = url.select("Switch from", "from", each_of(named), pair[1], clears=["to", "vary_in"])
            pair = [
                before,
                url.select("To", "to", each_of(each for each in named if each != before), clears=["vary_in"]),
            ]
        tasks_a_day = url.whole(
            f"Tasks a day, {DAYS_A_MONTH} days a month", "tasks_a_day", _TASKS_A_DAY, _MOST_TASKS_A_DAY, step=100
        )
    return [named[name] for name in pair], tasks_a_day


def _view(view: str, question: Question, data: Row, pair: Sequence[Row]) -> None:
    report, variants = question.report, question.report.data.variants
    failed = "" if any(variant.success_rate for variant in variants) else "No task succeeds with these inputs."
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
            break_even.show(question, tuple(variant["name"] for variant in pair))
        case "sensitivity":
            with st.spinner("Moving each input in turn"):
                display.charts(report, "time_sensitivity", "cost_sensitivity", otherwise=failed or NOT_SEARCHED)
        case "inputs":
            display.blocks(input_tables(data["inputs"], plain=True))
