"""The sidebar of What if and Waits: which scenario, and what to change in it."""

from collections.abc import Mapping, Sequence

import streamlit as st

from costmodel._dashboard import boxes, browser, display, links, sources, url, visitor
from costmodel._dashboard.choices import CONTROLS, GROUPS, INPUT_KEYS, WAITS, each_of, keys_named
from costmodel._dashboard.question import DOWNLOAD, FITTED, Edit, Question, answerable, fitted_to
from costmodel._dashboard.sources import Source
from costmodel._inputs.errors import InputError
from costmodel._show.inputs import input_label

_MOST_CHANGES = 60
_EVERY = ""
_OTHERS = "Any other input"


def sidebar(default: str, first_group: str) -> Question | None:
    """None, with the reason on the page, unless the figures would be for just what the URL asks."""
    with st.sidebar:
        if (source := _scenario(default)) is None:
            return None
        visitor.current().changes[source.name] = links.scenario_changes()
        question, refusals = _from_url(source)
        # Above the inputs, so that a value that is typed just before the click cannot move them from under it.
        with st.container(horizontal=True):
            if refusals:
                st.button("Download", disabled=True)
            else:
                browser.download_button("Download", DOWNLOAD, question.as_yaml)
            unchanged = not (question.edits or question.waits or refusals)
            st.button("Undo every change", on_click=lambda: url.put(links.to_scenario(source.name)), disabled=unchanged)
        names, scope = [variant.name for variant in question.edited.variants], _EVERY
        if len(names) > 1:
            scope = url.select("Change the inputs of", "change", {_EVERY: "every variant"} | each_of(names))
        for title in sorted([*GROUPS, _OTHERS], key=lambda each: each != first_group):
            _group(title, title == first_group, question, scope or None)
    if refusals:
        _refuse(question, refusals)
    return None if refusals else question


def _scenario(default: str) -> Source | None:
    """A run is among the scenarios once it has been made a what-if."""
    opened = {st.query_params.get("scenario"), *visitor.current().changes}
    fitted = {each.name: each for each in (fitted_to(r) for r in sources.runs().values() if FITTED + r.name in opened)}
    among = sources.own("scenario") | fitted | sources.titled("scenario")
    return sources.pick("Scenario", "scenario", among, default, links.back_to_scenario)


def _from_url(source: Source) -> tuple[Question, Mapping[Edit | str, str]]:
    edits = []
    for name in filter(url.is_input, st.query_params):
        variant, colon, key = name.rpartition(":")
        edits.append(Edit(variant if colon else None, key, st.query_params[name]))
    waits = st.query_params.get_all("waits")
    if max(len(edits), len(waits)) > _MOST_CHANGES:
        raise InputError(f"The link has over {_MOST_CHANGES} changes; put them in a scenario file.")
    return answerable(source, tuple(edits), tuple(waits))


def _refuse(question: Question, refusals: Mapping[Edit | str, str]) -> None:
    lines = [
        f"{(f'{change.name}={change.text}' if isinstance(change, Edit) else f'The wait {change}')[:120]}: {reason}"
        for change, reason in refusals.items()
    ]
    display.ask("These inputs cannot be predicted yet.", *lines)
    edits = [change for change in refusals if isinstance(change, Edit)]
    mending_boxes(question, [*(edit.key for edit in edits), *refusals.values()])
    without = {**dict.fromkeys(edit.name for edit in edits), "waits": question.waits}
    st.button("Leave out what is refused", on_click=url.put, args=[without])


def mending_boxes(question: Question, messages: Sequence[str]) -> None:
    """A box for each input that the messages name."""
    scope = st.query_params.get("change")
    with st.container(horizontal=True):
        for key in keys_named(messages):
            boxes.box_for_a_message(
                key, question, scope if scope in [v.name for v in question.edited.variants] else None
            )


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
                boxes.box(key, question, scope)
            if "wait" in keys:
                _waits(question)


def _waits(question: Question) -> None:
    def write(waits: list[str]) -> None:
        url.put({"scenario": question.source.name, "from": None, "to": None, "vary_in": None, "waits": waits})

    given = list(dict.fromkeys(st.query_params.get_all("waits")))
    st.multiselect(
        "Waits side by side",
        [*dict.fromkeys([*WAITS, *given])],
        placeholder="Choose or type some",
        accept_new_options=True,
        help="Each makes a variant. You can type any that --wait takes, such as fixed:0.3.",
        **url.bound("waits", given, write),
    )
