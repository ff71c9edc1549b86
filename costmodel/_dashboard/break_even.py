"""The break-even of What if: the two chosen variants, as one input changes in both or in one."""

from dataclasses import replace
from functools import lru_cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, limits, url
from costmodel._dashboard.question import Question
from costmodel._scenario.provenance import understood
from costmodel._scenario.writing import as_content
from costmodel._show.inputs import input_label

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
"""Each input's usual range, which is stretched to take in the scenario's own values."""


def show(question: Question, names: tuple[str, ...]) -> None:
    pair = {name: next(each for each in question.scenario.variants if each.name == name) for name in names}
    lookers = [name for name, variant in pair.items() if not variant.inputs.driver.returns_state]
    inputs = {key: input_label(key) for key in _RANGES if lookers or key != "agent.look_rate"}
    lead = st.container()
    with st.container(horizontal=True, key="ranges"):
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
    with lead:
        display.finding(sweep.answer)
    display.charts(sweep, "time", "cost")
    display.note("\n".join(each for each in sweep.warnings if each not in question.warnings))
    display.commands(question.commands("sweep", "--vary", f"{axis}={span}"))


@lru_cache(32)
def _sweep(question: Question, names: tuple[str, ...], axis: str, span: str) -> api.Sweep:
    whole = question.scenario
    pair = replace(whole, variants=[variant for variant in whole.variants if variant.name in names])
    for end in span.split(":")[:2]:
        limits.check_scenario(replace(pair, variants=[pair.variants[0].changed({axis.rpartition(":")[2]: end})]))
    return api.sweep(as_content(pair), vary={axis: span})
