"""What if: where a run's bill went, and what some changes to its agent would save together."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, files, links, results, sources, url
from costmodel._dashboard.choices import each_of
from costmodel._dashboard.sources import Source
from costmodel.api._whatif import Option

_VIEWS = {"bill": "Where the bill went", "prompts": "What each prompt held", "ranking": "Each change on its own"}


@lru_cache(8)
def _advice(source: Source, variant: str | None) -> tuple[api.WhatIf, list[Option], list[str]]:
    """The ranking, the changes on offer, and the sentences that say what was measured."""
    ranked = api.whatif(source.path, variant=variant)
    measured = api.profile(ranked).answer if variant else results.profile(source).answer
    return ranked, ranked.options, measured[:2]


@lru_cache(64)
def _tried(ranked: api.WhatIf, changes: tuple[str, ...], tasks_a_day: int) -> api.WhatIf:
    return ranked.with_changes(changes, tasks_a_day=tasks_a_day)


def show() -> None:
    with st.sidebar:
        source = sources.pick("Run", "run", sources.runs(), sources.EXAMPLE_RUN, links.to_run)
        if source is None:
            return
        names = [each.name for each in results.profile(source).result.data.variants]
        variant = url.select("Variant", "variant", each_of(names), clears=["try", "off"]) if names[1:] else None
        tasks_a_day = url.tasks_a_day()
        url.button("Model an agent that has not been run", {"page": "scenarios"})
    ranked, options, measured = _advice(source, variant)
    # Nothing above the switches depends on them, so that none moves from under the mouse.
    example = "This is a bundled run. Upload your own run or logs in the sidebar." * source.shareable
    display.answer(source.label, measured, example)
    display.cautions([*ranked.warnings, *files.unread(source)])
    _view(url.tabs("View", "shows", _VIEWS), ranked)
    _changes(source, variant, ranked, options, tasks_a_day)


@st.fragment
def _changes(
    source: Source, variant: str | None, ranked: api.WhatIf, options: Sequence[Option], tasks_a_day: int
) -> None:
    """A switch redraws only this part of the page."""
    url.put({})
    if url.page() == "compare":
        st.rerun()
    best = [_spelt(made.change, made.value) for made in ranked.data.changes]
    changes = url.every("try") if url.every("try") or url.every("off") else tuple(best)
    left, right = st.columns([5, 6], gap="medium")
    with left:
        _switches(options, changes)
    words = [source.word, *([f"--variant={variant}"] if variant else [])]
    with right, st.container(key="outcome"), display.guarded():
        if changes:
            display.note("The best combination" if sorted(changes) == sorted(best) else "Your changes together")
            _outcome(_tried(ranked, changes, tasks_a_day), source, variant, changes)
        else:
            display.finding(["Switch on a change to see what it would save."] if best else ranked.answer)
    flags = [word for change in changes for word in ("--change", change)]
    display.command("whatif", *words, *flags, "--tasks-a-day", str(tasks_a_day))
    display.sharing(source)


def _view(view: str, ranked: api.WhatIf) -> None:
    with st.container():
        match view:
            case "bill":
                display.charts(ranked, "cost_parts", otherwise="This run's cost is unknown.")
            case "prompts":
                display.charts(ranked, "prompts", otherwise="This run does not show the size of its prompts.")
            case "ranking":
                display.charts(ranked, "time", "cost", otherwise="No change would save anything on this run.")


def _outcome(result: api.WhatIf, source: Source, variant: str | None, changes: Sequence[str]) -> None:
    display.finding(result.answer)
    display.section(result, "figures")
    display.section(result, "how")
    display.section(result, "basis")
    link = {**links.to_comparison(source.name), "baseline": variant, "expect": changes}
    url.button("Check it against a new run", link, help="Make the changes, run the agent again, and compare the two.")


def _spelt(name: str, value: str | None) -> str:
    return f"{name}={value}" if value else name


def _by_name(changes: Sequence[str]) -> dict[str, str]:
    return {change.partition("=")[0]: change for change in changes}


def _switches(options: Sequence[Option], changes: Sequence[str]) -> None:
    on, others = _by_name(changes), [each for each in options if not each.advised]
    display.note("Changes, best first")
    for option in options:
        if option.advised:
            _switch(option, on)
    st.session_state.setdefault("other changes", len(others) == len(options) or any(o.change in on for o in others))
    if (group := st.expander("Other changes", key="other changes", on_change="rerun")).open:
        with group:
            for option in others:
                _switch(option, on)
    if unknown := [change for name, change in on.items() if name not in {each.change for each in options}]:
        url.button("Leave out what has no switch", {"try": [each for each in changes if each not in unknown]})


def _switch(option: Option, shown: Mapping[str, str]) -> None:
    """A value that is typed switches its change on. One that is switched off keeps its value."""
    name = option.change

    def now() -> tuple[dict[str, str], dict[str, str]]:
        on, off = _by_name(url.every("try")), _by_name(url.every("off"))
        return on if on or off else dict(shown), off

    def spelling() -> str:
        on, off = now()
        return on.get(name) or off.get(name) or _spelt(name, option.value)

    def changed(is_on: bool, spelt: str) -> url.Changes:
        on, off = now()
        (off if is_on else on).pop(name, None)
        (on if is_on else off)[name] = spelt
        return {"try": [*on.values()], "off": [*off.values()]}

    with st.container(horizontal=True, vertical_alignment="center", key=f"change-{name}"):
        key = url.key_for(f"switch {name}", name in shown, lambda is_on: changed(is_on, spelling()))
        st.toggle(f"`{name}`", name in shown, key=key, width="stretch")
        if option.value:
            url.box(
                f"Value of {name}",
                f"value {name}",
                spelling().partition("=")[2],
                lambda text: changed(True, _spelt(name, text or option.value)),
                label_visibility="collapsed",
                width=170,
            )
        display.note(option.about)
