"""The sidebar of What if and Waits: which scenario, and what to change in it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import streamlit as st

from costmodel._dashboard import display, limits, sources, url
from costmodel._dashboard.question import Edit, Question, answerable, asked, fitted_to
from costmodel._dashboard.sources import Source
from costmodel._scenario.layers import Given, overlay
from costmodel._scenario.loading import ScenarioVariant, load_scenario
from costmodel._scenario.provenance import understood
from costmodel._views.labels import input_label, input_unit

_MOST_CHANGES = 60
_MOST_SCENARIO_MB = 2
_EVERY = ""
_OF_THE_SCENARIO = ("waits", "change", "from", "to", "vary", "waiting")
_YES_NO = {"true": "yes", "false": "no"}
_MODELS = ("claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5", "gpt-6-astra", "gemini-3-flash-preview")
_WAITS = ("none", "fixed:0.5", "fixed:1", "fixed:2", "arc", "cua", "phoneshell", "until")


class Control(NamedTuple):
    key: str
    about: str
    slider: tuple[float, float] | None = None
    """The top of its range, and its step."""
    choices: Mapping[str, str] = {}


def _each(names: Sequence[str]) -> dict[str, str]:
    return {name: name for name in names}


_GROUPS = {
    "Task and model": (
        Control("model.latency_s", "How long one model call takes.", (20, 0.1)),
        Control("task.actions", "How many actions the task needs.", (100, 1)),
        Control("agent.look_rate", "How often the agent looks, where a look is a separate call.", (1, 0.05)),
        Control("model.name", "Sets the prices and cache rules, and not the latency.", choices=_each(_MODELS)),
        Control("model.output_tokens", "What the model writes in one call."),
    ),
    "Latency by tokens": (
        Control("model.first_token_s", "The fixed part of a call. With the output speed, it replaces the latency."),
        Control("model.tokens_per_s", "How fast the model writes."),
        Control("model.input_tokens_per_s", "How fast the model reads what is not in its cache."),
        Control("model.input_slowdown_s", "Added to 1,000 uncached tokens by each 1,000 tokens of context."),
        Control("model.output_slowdown_s", "Added to 1,000 output tokens by each 1,000 tokens of context."),
    ),
    "Driver and screenshots": (
        Control("driver.act_s", "How long the driver takes over one action."),
        Control("driver.returns_state", "Whether an action's result holds the new state.", choices=_YES_NO),
        Control("driver.observation_tokens", "The text of one look."),
        Control(
            "driver.screenshot",
            "The image that each look adds to its text.",
            choices={"false": "none"} | _each(("1024x768", "1280x800", "1920x1080")),
        ),
    ),
    "Cache": (
        Control("model.cache.enabled", "Whether earlier context is read from the cache.", choices=_YES_NO),
        Control("model.prefix_tokens", "The system prompt and tool definitions."),
        Control("model.cache.keep_screenshots", "How many screenshots survive a pruning."),
        Control("model.cache.prune_every", "How often old screenshots are dropped."),
    ),
    "App and wait": (
        Control("app.ready_s", "How long after an action the app is ready.", (5, 0.05)),
        Control("wait", "What is done between an action and the look after it.", choices=_each(_WAITS)),
    ),
}
_UNSET = {"model.name": "own prices", "model.latency_s": "set by speed", "model.cache.keep_screenshots": "all"}


class _Setting(NamedTuple):
    """What some variants say of one input."""

    number: float | None
    """If they all give the same plain number."""
    text: str
    basis: str
    source: str


def open_scenario(name: str) -> None:
    """Changes that were made to one scenario would mislead in another."""
    url.drop(*_OF_THE_SCENARIO, *filter(url.is_input, list(st.query_params)))
    url.put("scenario", name)


def sidebar(default: str, first_group: str) -> Question:
    with st.sidebar:
        source = _scenario(default)
        question = _from_url(source)
        names = [variant.name for variant in question.edited.variants]
        scope = _EVERY
        if len(names) > 1:
            scope = url.select("Change the inputs of", "change", {_EVERY: "every variant"} | _each(names))
        for title in sorted(_GROUPS, key=lambda each: each != first_group):
            _group(title, title == first_group, question, scope or None)
        changed = "waits" in st.query_params or any(map(url.is_input, st.query_params))
        st.button("Undo every change", on_click=open_scenario, args=[source.name], disabled=not changed)
    return question


def _group(title: str, first: bool, question: Question, scope: str | None) -> None:
    """The browser redraws even the widgets that are folded away, so those are not sent."""
    keys = [control.key for control in _GROUPS[title]]
    changed = any(edit.key in keys for edit in question.edits) or ("wait" in keys and bool(question.waits))
    key = f"{'first ' if first else ''}group {title}"
    st.session_state.setdefault(key, first or changed)
    group = st.expander(title, key=key, on_change="rerun")
    if group.open:
        with group:
            for control in _GROUPS[title]:
                _control(control, question, scope)
            if "wait" in keys:
                _waits(question)


def _scenario(default: str) -> Source:
    menu = st.container()
    new = sources.upload("Or upload a scenario", "scenario", _check, most_mb=_MOST_SCENARIO_MB)
    # A link to a file that had to be uploaded again keeps its changes.
    if new and st.query_params.get("scenario") != new.name:
        open_scenario(new.name)
    fitted = {each.name: each for each in map(fitted_to, sources.runs().values())}
    with menu:
        among = sources.own("scenario") | sources.titled("scenario") | fitted
        return sources.pick("Scenario", "scenario", among, default, open_scenario)


def _check(source: Source) -> object:
    """Loaded by its path too, so that a message names the file."""
    loaded = load_scenario(source.paths[0])
    limits.check_scenario(loaded)
    loaded.warnings()
    return asked(source, (), ()).report


def _from_url(source: Source) -> Question:
    edits = []
    for name in filter(url.is_input, st.query_params):
        variant, colon, key = name.rpartition(":")
        edits.append(Edit(variant if colon else None, key, st.query_params[name]))
    waits = st.query_params.get_all("waits")
    if max(len(edits), len(waits)) > _MOST_CHANGES:
        display.warning(f"The link has over {_MOST_CHANGES} changes, and the rest are left out.")
    question, refusals = answerable(source, tuple(edits[:_MOST_CHANGES]), tuple(waits[:_MOST_CHANGES]))
    if refusals:
        display.error("\n".join(refusals))
    return question


def _control(control: Control, question: Question, scope: str | None) -> None:
    key, name = control.key, Edit(scope, control.key, "").name
    given, now = _setting(asked(question.source, (), ()), key, scope), _setting(question, key, scope)
    typed = st.query_params.get(name)

    def write(text: str | None) -> None:
        url.put("scenario", question.source.name)
        url.drop(*(edit.name for edit in question.edits if scope is None and edit.key == key and edit.variant))
        url.put(name, text and text.strip())

    unit, basis = input_unit(key), f":gray[{now.basis}]" if now == given else f":primary[{now.basis}, by you]"
    label = f"{input_label(key)}{f' ({unit})' if unit else ''} &nbsp;{basis}"
    about = f"{control.about}\n\n{display.literal(now.source and f'Source: {now.source}')}"
    placeholder = given.text if typed else now.text
    if control.slider and given.number is not None and now.number is not None:
        top, step = max(control.slider[0], given.number, now.number), control.slider[1]
        state = url.bound(f"slide {key}", float(now.number), lambda new: write(f"{new:.10g}"))
        st.slider(label, 0.0, float(top), step=float(step), format="%g", help=about, **state)
    elif control.choices:
        st.selectbox(
            label,
            [*dict.fromkeys([*control.choices, *filter(None, [typed])])],
            index=None,
            format_func=lambda each: control.choices.get(each, each),
            placeholder=placeholder,
            accept_new_options=control.choices is not _YES_NO,
            help=about,
            **url.bound(f"choose {key}", typed or None, write),
        )
    else:
        st.text_input(label, placeholder=placeholder, help=about, **url.bound(f"type {key}", typed or "", write))


def _waits(question: Question) -> None:
    def write(waits: list[str]) -> None:
        url.put("scenario", question.source.name)
        url.drop("from", "to")
        url.put("waits", waits)

    st.multiselect(
        "Waits side by side",
        [*dict.fromkeys([*_WAITS, *question.waits])],
        placeholder="Choose or type some",
        accept_new_options=True,
        help="Each makes a variant. You can type any that --wait takes, such as fixed:0.3.",
        **url.bound("waits", list(question.waits), write),
    )


@lru_cache(1024)
def _setting(question: Question, key: str, scope: str | None) -> _Setting:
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
    if key == "wait":
        value = variant.inputs.wait.briefly()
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
