"""The box of one input. It shows the input's value and basis, and writes a change to the URL."""

from functools import lru_cache
from typing import Any, NamedTuple

import streamlit as st

from costmodel._dashboard import display, url
from costmodel._dashboard.choices import CONTROLS, INPUT_KEYS, YES_NO, Control, wait_name
from costmodel._dashboard.question import Edit, Question, asked
from costmodel._scenario.layers import Given, overlay
from costmodel._scenario.loading import ScenarioVariant
from costmodel._scenario.provenance import understood
from costmodel._show.inputs import input_label, input_unit
from costmodel._waits.policies import parse_policy

_UNSET = {"model.name": "own prices", "model.latency_s": "set by speed", "model.cache.keep_screenshots": "all"}


class _Setting(NamedTuple):
    """What some variants say of one input."""

    number: float | None = None
    """If they all give the same plain number."""
    text: str = ""
    basis: str = ""
    source: str = ""


def box(key: str, question: Question, scope: str | None) -> None:
    """With its slider, if it has one and the variants give it one plain number."""
    control = CONTROLS.get(key, Control(key))
    given, now = _setting(asked(question.source, (), ()), key, scope), _setting(question, key, scope)
    typed = st.query_params.get(Edit(scope, key, "").name)
    label = f"{_titled(key)}, {now.basis if now == given else 'changed by you'}".rstrip(", ")
    about = f"{control.about}\n\n{display.literal(now.source and f'Source: {now.source}')}".strip() or None
    placeholder = given.text if typed else now.text

    def write(text: str | None) -> None:
        _write(key, text, question, scope)

    if control.choices:
        st.selectbox(
            label,
            [*dict.fromkeys([*control.choices, *filter(None, [typed])])],
            index=None,
            format_func=lambda each: control.choices.get(each, each),
            placeholder=placeholder,
            accept_new_options=control.choices is not YES_NO,
            help=about,
            **url.bound(f"choose {key}", typed or None, write),
        )
        return
    st.text_input(label, placeholder=placeholder, help=about, **url.bound(f"type {key}", typed or "", write))
    if control.slider and given.number is not None and now.number is not None:
        top, step = max(control.slider[0], given.number, now.number), control.slider[1]
        state = url.bound(f"slide {key}", float(now.number), lambda new: write(f"{new:.10g}"))
        st.slider(_titled(key), 0.0, float(top), step=float(step), format="%g", label_visibility="collapsed", **state)


def box_for_a_message(key: str, question: Question, scope: str | None) -> None:
    """Under the key that the message uses, and with no value but what was typed."""
    typed = st.query_params.get(Edit(scope, key, "").name, "")
    state = url.bound(f"mend {key}", typed, lambda text: _write(key, text, question, scope))
    st.text_input(_titled(key), placeholder=key, width=290, **state)


def _titled(key: str) -> str:
    unit = input_unit(key)
    return f"{input_label(key)} ({unit})" if unit else input_label(key)


def _write(key: str, text: str | None, question: Question, scope: str | None) -> None:
    """A change for every variant replaces those that were made for one."""
    replaced = [name for name in st.query_params if scope is None and name.endswith(f":{key}")]
    name = Edit(scope, key, "").name
    url.put({"scenario": question.source.name, **dict.fromkeys(replaced), name: text and text.strip()})


@lru_cache(1024)
def _setting(question: Question, key: str, scope: str | None) -> _Setting:
    if key not in INPUT_KEYS:
        return _Setting()
    variants = [variant for variant in question.edited.variants if scope in (None, variant.name)]
    values, origins = zip(*(_value(variant, key) for variant in variants), strict=True)
    texts = [*dict.fromkeys(_written(key, value) for value in values)]
    givens = [given for each in origins for given in each]
    return _Setting(
        values[0] if len(texts) == 1 and type(values[0]) in (int, float) else None,
        texts[0] if len(texts) == 1 else f"differs: {', '.join(texts)}",
        ", ".join(dict.fromkeys(given.basis or "basis not stated" for given in givens)) or "default",
        "; ".join(dict.fromkeys(given.source for given in givens if given.source)),
    )


def _value(variant: ScenarioVariant, key: str) -> tuple[Any, list[Given]]:
    """An input, and the entries that it comes from: its own, or those that a change to it would replace."""
    kept = overlay(variant.layer, {key: Given(None)})
    replaced = {name: given for name, given in variant.layer.items() if name not in kept}
    if of_steps := [given for name, given in replaced.items() if name.startswith("task.steps.")]:
        return "set step by step", of_steps
    value = understood(variant, key)
    if key == "task.actions" and value is None:
        listed = [given for name, given in variant.layer.items() if name.startswith("task.steps.") and given.basis]
        return len(variant.inputs.task.steps), listed[:1]
    if key.endswith("wait") and value:
        value = wait_name(parse_policy(value))
    if key.startswith("model.prices.") and value is None and variant.billing.rates:
        return getattr(variant.billing.rates, key.rpartition(".")[2]), [Given(None, "reported", "the model's listing")]
    return value, [variant.layer[key]] if key in variant.layer else [*replaced.values()]


def _written(key: str, value: Any) -> str:
    match value:
        case None:
            return _UNSET.get(key, "not set")
        case False if key == "driver.screenshot":
            return "none"
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:.10g}"
        case [width, height]:
            return f"{width}x{height}"
        case {"median": median, "p95": p95}:
            return f"median {median:g}, p95 {p95:g}"
        case {"uniform": [low, high]}:
            return f"{low:g} to {high:g}"
        case {"samples": samples}:
            return f"{len(samples)} samples"
    return str(value)
