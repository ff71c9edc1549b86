"""Runs: where the seconds and dollars of a real run or an agent's log went."""

from functools import lru_cache
from typing import Any

import streamlit as st

from costmodel import api
from costmodel._analysis.steps import step_rows
from costmodel._dashboard import controls, display, limits, replaying, sources, url
from costmodel._dashboard.question import asked, fitted_to
from costmodel._dashboard.sources import Source
from costmodel._trace.records import Trace
from costmodel._views.breakdown import advice_blocks, breakdown_blocks
from costmodel._views.document import Block, Heading, Row
from costmodel._views.formats import as_csv
from costmodel._views.summary import main_table, step_table

_EXAMPLE = "demo-browser"
_STEPS_SHOWN = 100
_MOST_EPISODES_LISTED = 2000
_PARTS = {"timeline": "Timeline and steps", "split": "Where it goes", "advice": "Advice", "figures": "All figures"}


@lru_cache(8)
def profile_of(source: Source) -> api.Profile:
    return api.profile(*source.paths)


def check_run(source: Source) -> None:
    display.document(profile_of(source))


def _open_run(name: str) -> None:
    url.drop("episode", "step")
    url.put("run", name)


def show() -> None:
    replaying.collect(_open_run)
    with st.sidebar:
        menu = st.container()
        if new := sources.upload("Or upload runs or agent logs", "run", check_run, several=True):
            _open_run(new.name)
        display.note(
            "Logs of Claude Code, Codex, OpenTelemetry or cua-speedrun. They stay on this machine. Add the files of a "
            "session's subagents to its own, or their calls are left out."
        )
        with menu:
            source = sources.pick("Run", "run", sources.runs(), _EXAMPLE, _open_run)
        with st.expander("Replay a task now"):
            replaying.panel()
    with st.container():
        replaying.progress()
    profile = profile_of(source)
    display.answer(display.heading(profile), profile._answer())
    display.cautions(profile.warnings)
    display.blocks([main_table(profile._data["variants"])])
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        part = url.tabs("Part", "part", _PARTS)
        if st.button("Make it a what-if", type="primary", help="Fits a scenario to this run, and opens it."):
            _as_what_if(source)
    with st.container(), display.guarded():
        _part(part, profile)
    display.command("profile", *source.words, "--steps")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download the steps", lambda: as_csv(step_rows(profile._trace)), "steps.csv", "text/csv", on_click="ignore"
        )
        if not source.shareable and len(source.paths) == 1:
            st.download_button("Download the run", source.paths[0].read_bytes, source.words[0], on_click="ignore")
        display.sharing(source.shareable)


def _as_what_if(run: Source) -> None:
    source = fitted_to(run)
    try:
        limits.check_scenario(asked(source, (), ()).scenario)
    except api.InputError as problem:
        display.error(f"This run cannot be made a what-if: {problem}")
        return
    controls.open_scenario(source.name)
    url.put("page", "what-if")
    st.rerun()


def _part(part: str, profile: api.Profile) -> None:
    variants = profile._data["variants"]
    match part:
        case "timeline":
            _timeline(profile)
        case "split":
            display.charts(profile, "time", "cost", otherwise="Every episode failed, so there are no means to split.")
            display.charts(profile, "time_spread", "cost_spread")
            display.charts(profile, "cost_growth")
        case "advice":
            display.blocks([block for each in variants for block in _headed(each, advice_blocks(each))])
            if all(each["failed"] == each["episodes"] for each in variants):
                display.note("Every episode failed, so there is no advice.")
        case "figures":
            replays = [each for each in variants if each["origin"] == "replay"]
            details = [block for each in replays for block in _headed(each, breakdown_blocks(each))]
            display.blocks([*display.document(profile), *details])


def _headed(variant: Row, blocks: list[Block]) -> list[Block]:
    return [Heading(variant["name"]), *blocks] if blocks else []


def _timeline(profile: api.Profile) -> None:
    episodes = {
        str(number): f"{episode.start.variant}, episode {number}{' (failed)' if episode.failed else ''}"
        for number, episode in list(profile._trace.episodes.items())[:_MOST_EPISODES_LISTED]
    }
    overview, columns = st.container(), st.columns(3)
    with columns[0]:
        number = int(url.select("Step by step", "episode", episodes, clears=["step"]))
    steps, first = _steps(profile, number), 1
    last_step = max((row["step"] for row in steps), default=1)
    if last_step > _STEPS_SHOWN:
        with columns[1]:
            first = url.whole(f"From step, of {last_step:,}", "step", 1, last_step, step=_STEPS_SHOWN)
    shown = range(first, first + _STEPS_SHOWN)
    with overview:
        display.charts(profile, "timeline")
    if len(episodes) > len(profile._trace.variants) or last_step > _STEPS_SHOWN:
        display.charts(profile, "timeline", episode=number, steps=(shown[0], shown[-1]))
    display.blocks(step_table([row for row in steps if row["step"] in shown]))


@lru_cache(8)
def _steps(profile: api.Profile, number: int) -> list[dict[str, Any]]:
    trace = profile._trace
    return step_rows(Trace(trace.header, trace.variants, {number: trace.episodes[number]}))
