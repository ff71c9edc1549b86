"""The sidebar of Scenarios and Waits: which scenario, and a box for each input, with its value and basis."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import streamlit as st

from costmodel._dashboard import display, links, sources, url
from costmodel._dashboard.choices import CONTROLS, GROUPS, INPUT_KEYS, YES_NO, Control, each_of, keys_named, wait_name
from costmodel._dashboard.question import DOWNLOAD, FITTED, Edit, Question, answerable, asked, fitted_to
from costmodel._dashboard.sources import Source
from costmodel._inputs.errors import InputError
from costmodel._scenario.layers import Given, overlay
from costmodel._scenario.loading import ScenarioVariant
from costmodel._scenario.provenance import understood
from costmodel._show.inputs import input_label, input_unit
from costmodel._waits.policies import parse_policy

_MOST_CHANGES = 60
_EVERY = ""
_OTHERS = "Any other input"
_UNSET = {"model.name": "own prices", "model.latency_s": "set by speed", "model.cache.keep_screenshots": "all"}


class _Setting(NamedTuple):
    """What some variants say of one input."""

    number: float | None = None
    """If they all give the same plain number."""
    text: str = ""
    basis: str = ""
    source: str = ""


def sidebar(default: str, first_group: str) -> Question | None:
    """None, with the reason on the page, unless the figures would be for just what the URL asks."""
    with st.sidebar:
        if (source := _scenario(default)) is None:
            return None
        sources.visitor().changes[source.name] = links.scenario_changes()
        question, refusals = _from_url(source)
        # Above the inputs, so that a value that is typed just before the click cannot move them from under it.
        with st.container(horizontal=True):
            if refusals:
                st.button("Download", disabled=True)
            else:
                display.download_button("Download", DOWNLOAD, question.as_yaml)
            unchanged = not (question.edits or question.waits or refusals)
            url.button("Undo every change", lambda: links.to_scenario(source.name), disabled=unchanged)
        names, scope = [variant.name for variant in question.edited.variants], _EVERY
        if len(names) > 1:
            scope = url.select("Change the inputs of", "change", {_EVERY: "every variant"} | each_of(names))
        for title in sorted([*GROUPS, _OTHERS], key=lambda each: each != first_group):
            _group(title, title == first_group, question, scope or None)
    if refusals:
        _refuse(question, refusals)
    return None if refusals else question


def _scenario(default: str) -> Source | None:
    """A run is among the scenarios once one has been fitted to it."""
    opened = {url.get("scenario"), *sources.visitor().changes}
    fitted = {each.name: each for each in (fitted_to(r) for r in sources.runs().values() if FITTED + r.name in opened)}
    among = sources.own("scenario") | fitted | sources.titled("scenario")
    return sources.pick("Scenario", "scenario", among, default, links.back_to_scenario)


def _from_url(source: Source) -> tuple[Question, Mapping[Edit | str, str]]:
    edits = []
    for name in filter(url.is_input, url.state()):
        variant, colon, key = name.rpartition(":")
        edits.append(Edit(variant if colon else None, key, url.get(name)))
    waits = url.every("waits")
    if max(len(edits), len(waits)) > _MOST_CHANGES:
        raise InputError(f"The link has over {_MOST_CHANGES} changes; put them in a scenario file.")
    return answerable(source, tuple(edits), waits)


def _refuse(question: Question, refusals: Mapping[Edit | str, str]) -> None:
    lines = [
        f"{(f'{change.name}={change.text}' if isinstance(change, Edit) else f'The wait {change}')[:120]}: {reason}"
        for change, reason in refusals.items()
    ]
    display.ask("These inputs cannot be predicted yet.", *lines)
    edits = [change for change in refusals if isinstance(change, Edit)]
    mending_boxes(question, [*(edit.key for edit in edits), *refusals.values()])
    without = {**dict.fromkeys(edit.name for edit in edits), "waits": question.waits}
    url.button("Leave out what is refused", without)


def mending_boxes(question: Question, messages: Sequence[str]) -> None:
    """A box for each input that the messages name."""
    scope = url.get("change") if url.get("change") in [each.name for each in question.edited.variants] else None
    with st.container(horizontal=True):
        for key in keys_named(messages):
            typed, changes = url.get(Edit(scope, key, "").name), partial(_changes, key, question, scope)
            url.box(_titled(key), f"mend {key}", typed, changes, placeholder=key, width=290)


def _group(title: str, first: bool, question: Question, scope: str | None) -> None:
    """The browser redraws even the widgets that are folded away, so those are not sent."""
    edited = dict.fromkeys(edit.key for edit in question.edits)
    keys = [each.key for each in GROUPS[title]] if title in GROUPS else [key for key in edited if key not in CONTROLS]
    changed = any(key in edited for key in keys) or ("wait" in keys and bool(question.waits))
    state = f"{'first ' if first else ''}group {title}"
    st.session_state.setdefault(state, first or changed)
    group = st.expander(title, key=state, on_change="rerun")
    if group.open:
        with group:
            if title == _OTHERS:
                others = {key: f"{input_label(key)} ({key})" for key in INPUT_KEYS if key not in CONTROLS}
                added = st.selectbox("Input", others, index=None, format_func=others.__getitem__, key="other input")
                keys = [*dict.fromkeys([*filter(None, [added]), *keys])]
            for key in keys:
                _box(key, question, scope)
            if "wait" in keys:
                _waits(question)


def _waits(question: Question) -> None:
    def changes(text: str) -> url.Changes:
        return {"scenario": question.source.name, "from": None, "to": None, "vary_in": None, "waits": url.words(text)}

    about = "Each makes a variant. Give any that --wait takes, with spaces between."
    shown = " ".join(url.every("waits"))
    url.box("Waits side by side", "waits", shown, changes, placeholder="such as none fixed:0.3", help=about)


def _box(key: str, question: Question, scope: str | None) -> None:
    """With its slider, if it has one and the variants give it one plain number."""
    control = CONTROLS.get(key, Control(key))
    given, now = _setting(asked(question.source, (), ()), key, scope), _setting(question, key, scope)
    typed, changes = url.get(Edit(scope, key, "").name), partial(_changes, key, question, scope)
    label = f"{_titled(key)}, {now.basis if now == given else 'changed by you'}".rstrip(", ")
    about = f"{control.about}\n\n{display.literal(now.source and f'Source: {now.source}')}".strip() or None
    look = {"placeholder": given.text if typed else now.text, "help": about}
    if control.choices is YES_NO:
        url.menu(label, f"choose {key}", YES_NO | each_of({typed} - {"", *YES_NO}), typed, changes, **look)
        return
    # A menu would drop what is typed in it unless Enter is pressed, so the usual values are buttons under a box.
    url.box(label, f"type {key}", typed, changes, **look)
    if control.choices:
        chosen = typed if typed in control.choices else None
        st.pills(
            _titled(key),
            control.choices,
            default=chosen,
            format_func=control.choices.__getitem__,
            label_visibility="collapsed",
            key=url.key_for(f"choose {key}", chosen, changes),
        )
    elif control.slider and given.number is not None and now.number is not None:
        top, step = float(max(control.slider[0], given.number, now.number)), float(control.slider[1])
        slider = url.key_for(f"slide {key}", now.number, lambda new: changes(f"{new:.10g}"))
        st.slider(_titled(key), 0.0, top, float(now.number), step, "%g", slider, label_visibility="collapsed")


def _titled(key: str) -> str:
    unit = input_unit(key)
    return f"{input_label(key)} ({unit})" if unit else input_label(key)


def _changes(key: str, question: Question, scope: str | None, text: str | None) -> url.Changes:
    """A change for every variant replaces those that were made for one."""
    replaced = [name for name in url.state() if scope is None and name.endswith(f":{key}")]
    return {"scenario": question.source.name, **dict.fromkeys(replaced), Edit(scope, key, "").name: text}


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
