"""Scenarios: the time and cost of an agent that has not been run, as its inputs change."""

from dataclasses import replace
from functools import lru_cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import controls, display, limits, url
from costmodel._dashboard.choices import each_of
from costmodel._dashboard.question import FITTED, Question
from costmodel._scenario.provenance import understood
from costmodel._scenario.writing import as_content
from costmodel._show.inputs import input_label

_EXAMPLE = "arc-vs-cua"
_VIEWS = {
    "split": "Where it goes",
    "spread": "Spread",
    "growth": "Cost by call",
    "break-even": "Break-even",
    "sensitivity": "What matters most",
    "inputs": "Inputs and sources",
}
_POINTS = 11
_BOTH = ""
_RANGES = {
    "agent.look_rate": (0, 1),
    "model.latency_s": (0, 10),
    "task.actions": (1, 51),
    "app.ready_s": (0, 2),
    "driver.act_s": (0, 5),
    "driver.observe_s": (0, 2),
    "driver.observation_tokens": (0, 10_000),
    "model.output_tokens": (0, 2000),
    "model.prefix_tokens": (0, 100_000),
    "model.cache.miss_rate": (0, 1),
    "task.success_rate": (0.1, 1),
    "agent.retry_rate": (0, 0.5),
}
"""Each input's usual range in a break-even, which is stretched to take in the scenario's own values."""


def show() -> None:
    if (question := controls.sidebar(_EXAMPLE, "Task and model")) is None:
        return
    lead = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", key="views"):
        view, tasks_a_day = url.tabs("View", "view", _VIEWS), url.tasks_a_day()
    report = question.report(tasks_a_day)
    with lead:
        opening(question, report, report.answer)
        display.section(report, "figures")
    body = st.container()
    display.section(report, "basis")
    display.note(" ".join((report.data.about or "").split()))
    display.commands(question.commands("report", "--tasks-a-day", str(tasks_a_day)))
    display.sharing(question.source)
    # Last, so that a dear chart holds nothing else up.
    with body, display.guarded():
        _view(view, question, report)


def opening(question: Question, report: api.Report, lines: list[str]) -> None:
    """The answer, the changes that it rests on, and a box for each input that a warning names."""
    source, listed = question.source, [f"{input_label(edit.name)}: {edit.text}" for edit in question.edits]
    named = source.shareable or source.name.startswith(FITTED)
    subject = source.label if named else f"{report.data.title} ({source.label})"
    # The line is always there, so that a first change moves no tab from under the mouse.
    changes = f"With your changes. {'; '.join(listed)}." if listed else "With the scenario's own inputs."
    display.answer(subject, lines, changes)
    with st.container():
        if warnings := [*question.cautions, *report.warnings]:
            display.cautions(warnings)
            controls.mending_boxes(question, warnings)


def _view(view: str, question: Question, report: api.Report) -> None:
    failed = "" if any(each.success_rate for each in report.data.variants) else "No task succeeds with these inputs."
    match view:
        case "split":
            display.charts(report, "time", "cost", otherwise=failed)
        case "spread":
            same = failed or "Every task that succeeds takes the same time and costs the same."
            display.charts(report, "time_spread", "cost_spread", otherwise=same)
            display.section(report, "spread")
        case "growth":
            display.charts(report, "cost_growth", otherwise="This needs a model's prices, and at least two calls.")
            display.section(report, "tokens")
        case "break-even":
            _break_even(question, report)
        case "sensitivity":
            with st.spinner("Moving each input in turn"):
                otherwise = failed or "The task is too long to try each input on, or no input matters."
                display.charts(report, "time_sensitivity", "cost_sensitivity", otherwise=otherwise)
        case "inputs":
            display.section(report, "inputs")


def _pair(question: Question) -> tuple[str, ...]:
    names = [variant.name for variant in question.scenario.variants]
    if not names[1:]:
        return (names[0],)
    first = url.select("Between", "from", each_of(names), names[1], clears=["to", "vary_in"])
    return first, url.select("And", "to", each_of(name for name in names if name != first), clears=["vary_in"])


def _break_even(question: Question, report: api.Report) -> None:
    """Two variants, as one input changes in both or in one."""
    with st.container(horizontal=True, key="ranges"):
        names = _pair(question)
        pair = {name: next(each for each in question.scenario.variants if each.name == name) for name in names}
        lookers = [name for name, variant in pair.items() if not variant.inputs.driver.returns_state]
        inputs = {key: input_label(key) for key in _RANGES if lookers or key != "agent.look_rate"}
        key = url.select("As this changes", "vary", inputs, clears=["vary_in", "vary_from", "vary_to"])
        values = [understood(variant, key) for variant in pair.values()]
        owner = _BOTH
        if names[1:]:
            # An input in which they differ is the very thing that sets them apart, so it moves in one.
            apart = values[0] != values[1] or (key == "agent.look_rate" and len(lookers) == 1)
            usual = (lookers if key == "agent.look_rate" else names)[0] if apart else _BOTH
            owners = {"both": "both"} | {f"only {name}": f"{name} alone" for name in names}
            owner = url.select("In", "vary_in", owners, f"only {usual}").partition("only ")[2]
        low, high = _RANGES[key]
        most = max((value for value in values if isinstance(value, int | float)), default=0)
        high = high if most <= high else most if key.endswith("_rate") else round(1.5 * most)
        ends = url.typed("From", "vary_from", f"{low:g}"), url.typed("Up to", "vary_to", f"{high:g}")
    axis, span = f"{owner}:{key}" if owner else key, f"{ends[0]}:{ends[1]}:{_POINTS}"
    with st.spinner("Predicting along the range"):
        sweep = _sweep(question, names, axis, span)
    display.finding(sweep.answer)
    display.charts(sweep, "time", "cost")
    display.note("\n".join(each for each in sweep.warnings if each not in report.warnings))
    display.commands(question.commands("sweep", "--vary", f"{axis}={span}"))


@lru_cache(32)
def _sweep(question: Question, names: tuple[str, ...], axis: str, span: str) -> api.Sweep:
    whole = question.scenario
    pair = replace(whole, variants=[variant for variant in whole.variants if variant.name in names])
    for end in span.split(":")[:2]:
        limits.check_scenario(replace(pair, variants=[pair.variants[0].changed({axis.rpartition(":")[2]: end})]))
    return api.sweep(as_content(pair), vary={axis: span})
