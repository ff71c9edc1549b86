"""A tab's state, which its URL carries, and the widgets that show and change it.

The state has one owner, which is the server's copy. A press of the mouse can send two requests: one as it leaves a box,
and one as it ends. The second has the URL and the widgets as they were before the first was answered. So the URL is
read only when a tab opens or moves through its history, and the server never sets a widget's value. A widget that is to
show another value is made anew, and whatever the old one still reports is ignored.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from costmodel._dashboard import display
from costmodel._inputs.errors import InputError
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import Quantity

OF_A_SCENARIO = ("waits", "change", "from", "to", "vary", "vary_in", "vary_from", "vary_to", "waiting")
OF_A_RUN = ("part", "episode", "step", "variant", "shows", "try", "off")
OF_A_COMPARISON = ("baseline_run", "baseline", "candidate_run", "candidate", "on", "expect")
KEYS = (
    *("page", "scenario", "tasks_a_day", "view", "run", "board", "claim", "latency"),
    *(OF_A_SCENARIO + OF_A_RUN + OF_A_COMPARISON),
)
Changes = Mapping[str, str | Sequence[str] | None]
"""For each key its new value. An empty one removes it."""
_LONGEST_VALUE = 80
_TASKS_A_DAY, _MOST_TASKS_A_DAY = 1000, 1_000_000_000


@dataclass
class _Widget:
    key: str
    value: object
    """What it was made with, or last reported."""
    options: object
    changes: Callable[[Any], Changes]
    """What a new value in it does to the state."""


@dataclass
class _Tab:
    state: dict[str, list[str]]
    widgets: dict[str, _Widget] = field(default_factory=dict)
    page_is_new: bool = False

    def change(self, changes: Changes) -> None:
        merged = {**self.state, **changes}
        self.state = {key: [each] if isinstance(each, str) else list(each) for key, each in merged.items() if each}
        self.page_is_new |= "page" in changes

    def hear_widgets(self) -> None:
        """A newer request can stop this at any point, so a value counts as heard only once it is in the state."""
        for widget in list(self.widgets.values()):
            if (value := st.session_state.get(widget.key, widget.value)) != widget.value:
                self.change(widget.changes(value))
                widget.value = value


def _tab() -> _Tab:
    tab: _Tab = st.session_state["tab"]
    return tab


def _in_the_browser() -> dict[str, list[str]]:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def begin() -> None:
    """At the start of each redraw."""
    st.session_state.setdefault("tab", _Tab(_in_the_browser()))
    if (request := get_script_run_ctx()) and request.is_history_navigation:
        _tab().state = _in_the_browser()
    put({})


def put(changes: Changes | Callable[[], Changes]) -> None:
    """Each write is an entry in the browser's history, so an action must make all of its changes in one."""
    tab = _tab()
    tab.hear_widgets()
    tab.change(changes() if callable(changes) else changes)
    if tab.state != _in_the_browser():
        st.query_params.from_dict(tab.state)


def state() -> Mapping[str, list[str]]:
    return _tab().state


def get(key: str, default: str = "") -> str:
    return state().get(key, [default])[-1]


def every(key: str) -> tuple[str, ...]:
    """Of a key that can be repeated."""
    return tuple(dict.fromkeys(state().get(key, ())))


def page() -> str:
    return get("page", usual_page())


def usual_page() -> str:
    """For a link that names none."""
    return "scenarios" if any(key == "scenario" or is_input(key) for key in state()) else "what-if"


def page_is_new() -> bool:
    """Whether a change has opened a page since this was last asked."""
    tab = _tab()
    is_new, tab.page_is_new = tab.page_is_new, False
    return is_new


def is_input(key: str) -> bool:
    """An input is named as `--set` names it, after `VARIANT:` if it is of one variant alone."""
    name = key.rpartition(":")[2]
    return name == "wait" or "." in name


def key_for(name: str, value: object, changes: Callable[[Any], Changes], options: object = None) -> str:
    """The key of a widget that is given that value to start with. It is a new one if the widget shows anything else."""
    widgets = _tab().widgets
    widget = widgets.get(name)
    if widget is None or (widget.value, widget.options) != (value, options):
        widget = widgets[name] = _Widget(f"{name} {uuid4().hex[:8]}", value, options, changes)
    widget.changes = changes
    return widget.key


def button(
    label: str,
    changes: Changes | Callable[[], Changes],
    kind: Literal["primary", "secondary"] = "secondary",
    **look: Any,
) -> None:
    st.button(label, type=kind, on_click=put, args=[changes], **look)


def chosen(key: str, options: Sequence[str], default: str | None = None) -> str:
    """Always one of the options, so that a link cannot name anything else."""
    fallback = default if default and default in options else options[0]
    asked = get(key, fallback)
    if asked not in options:
        display.warning(
            f"The link has {key}={asked[:_LONGEST_VALUE]}, which is not one of the choices, so that is left out."
        )
        return fallback
    return asked


def menu(
    label: str,
    name: str,
    options: Mapping[str, str],
    value: str | None,
    changes: Callable[[str], Changes],
    **look: Any,
) -> None:
    """A menu shows its options as plain text, so it is safe for names from files."""
    index = list(options).index(value) if value is not None and value in options else None
    key = key_for(name, None if index is None else value, changes, options)
    st.selectbox(label, list(options), index, format_func=lambda each: options.get(each, each), key=key, **look)


def select(
    label: str, key: str, options: Mapping[str, str], default: str | None = None, clears: Sequence[str] = ()
) -> str:
    value = chosen(key, list(options), default)
    menu(label, key, options, value, lambda new: {**dict.fromkeys(clears), key: new})
    return value


def box(label: str, name: str, text: str, changes: Callable[[str], Changes], **look: Any) -> None:
    st.text_input(label, text, key=key_for(name, text, lambda new: changes(new.strip())), **look)


def typed(label: str, key: str, default: str, **look: Any) -> str:
    """An empty box shows the default in grey."""
    text = get(key)[:_LONGEST_VALUE]
    box(label, key, text, lambda new: {key: new}, placeholder=default, **look)
    return text or default


def words(text: str) -> list[str]:
    """What a box for several values holds. A comma inside one, as between a wait's parameters, stays."""
    return [word for each in text.split() if (word := each.strip(",;"))]


def tabs(label: str, key: str, options: Mapping[str, str], default: str | None = None) -> str:
    """Unlike Streamlit's own tabs, only the one that is open is worked out."""
    value = chosen(key, list(options), default)
    st.segmented_control(
        label,
        list(options),
        default=value,
        format_func=options.__getitem__,
        required=True,
        label_visibility="collapsed",
        key=key_for(key, value, lambda new: {key: new}, options),
    )
    return value


def whole(label: str, key: str, default: int, most: int, step: int = 1) -> int:
    quantity = Quantity(f"give a whole number from 1 to {most:,}", least=1, most=most, whole=True, grouped=True)
    try:
        value = int(checked(key, get(key, str(default))[:_LONGEST_VALUE], quantity))
    except InputError as error:
        display.warning(f"In the link, {error}. It is taken as {default:,}.")
        value = default
    st.number_input(label, 1, most, value, step, key=key_for(key, value, lambda new: {key: str(new or default)}, most))
    return value


def tasks_a_day() -> int:
    return whole("Tasks a day", "tasks_a_day", _TASKS_A_DAY, _MOST_TASKS_A_DAY, step=100)
