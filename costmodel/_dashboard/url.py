"""The URL holds the state. A widget shows what the URL says, and a change to it is written there."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from costmodel._dashboard import display
from costmodel._inputs.errors import InputError
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import Quantity

OF_A_SCENARIO = ("waits", "change", "from", "to", "vary", "vary_in", "vary_from", "vary_to", "waiting")
OF_A_RUN = ("part", "episode", "step")
OF_A_COMPARISON = ("baseline_run", "baseline", "candidate_run", "candidate", "on")
KEYS = (
    *("page", "scenario", "tasks_a_day", "view", "run", "board", "claim"),
    *(OF_A_SCENARIO + OF_A_RUN + OF_A_COMPARISON),
)
NEW_PAGE = "new page"
"""Set in the session by a change that opens a page, whose answer must then be brought into view."""
Changes = Mapping[str, str | Sequence[str] | None]
"""For each key its new value. An empty one removes it."""


def is_input(key: str) -> bool:
    """An input is named as `--set` names it, after `VARIANT:` if it is of one variant alone."""
    name = key.rpartition(":")[2]
    return name == "wait" or "." in name


def state() -> dict[str, list[str]]:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def put(changes: Changes) -> None:
    """Each write is an entry in the browser's history, so an action must make all of its changes in one."""
    before = state()
    after = {
        key: [value] if isinstance(value, str) else list(value) for key, value in {**before, **changes}.items() if value
    }
    if after != before:
        st.query_params.from_dict(after)
    if "page" in changes:
        st.session_state[NEW_PAGE] = True


def bound(key: str, value: object, write: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show that value, and hand each change to `write`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: write(st.session_state[key])}


def chosen(key: str, options: Sequence[str], default: str | None = None) -> str:
    """Always one of the options, so that a link cannot name anything else."""
    fallback = default if default and default in options else options[0]
    asked = st.query_params.get(key, fallback)
    if asked not in options:
        display.warning(f"The link has {key}={asked[:80]}, which is not one of the choices, so that is left out.")
        return fallback
    return asked


def menu(label: str, key: str, options: Mapping[str, str], value: str | None, write: Callable[[str], None]) -> None:
    """A menu shows its options as plain text, so it is safe for names from files."""
    # The browser keeps showing an option's old text, unless the value is sent again.
    if st.session_state.get(f"{key} text") != (text := options.get(value or "")):
        st.session_state[key], st.session_state[f"{key} text"] = value, text
    st.selectbox(label, list(options), format_func=lambda each: options.get(each, each), **bound(key, value, write))


def select(
    label: str, key: str, options: Mapping[str, str], default: str | None = None, clears: Sequence[str] = ()
) -> str:
    value = chosen(key, list(options), default)
    menu(label, key, options, value, lambda new: put({**dict.fromkeys(clears), key: new}))
    return value


def typed(label: str, key: str, default: str) -> str:
    """An empty box shows the default in grey."""
    text = st.query_params.get(key, "")[:80]
    st.text_input(label, placeholder=default, **bound(key, text, lambda new: put({key: new.strip()})))
    return text or default


def tabs(label: str, key: str, options: Mapping[str, str]) -> str:
    """Unlike Streamlit's own tabs, only the one that is open is worked out."""
    value = chosen(key, list(options))
    st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bound(key, value, lambda new: put({key: new})),
    )
    return value


def whole(label: str, key: str, default: int, most: int, step: int = 1) -> int:
    quantity = Quantity(f"give a whole number from 1 to {most:,}", least=1, most=most, whole=True, grouped=True)
    try:
        value = int(checked(key, st.query_params.get(key, str(default))[:80], quantity))
    except InputError as error:
        display.warning(f"In the link, {error}. It is taken as {default:,}.")
        value = default
    st.number_input(label, 1, most, step=step, **bound(key, value, lambda new: put({key: str(new or default)})))
    return value
