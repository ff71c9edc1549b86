"""Runs: where the seconds and dollars of a real run or an agent's log went."""

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, files, links, replaying, results, sources, url
from costmodel._dashboard.question import FITTED
from costmodel._dashboard.results import Profiled
from costmodel._dashboard.sources import Source
from costmodel._show.words import dollars, seconds

_STEPS_SHOWN = 100
_MOST_EPISODES_LISTED = 2000


def show() -> None:
    with st.sidebar:
        source = sources.pick("Run", "run", sources.runs(), sources.EXAMPLE_RUN, links.to_run)
        replaying.panel()
    if source is None:
        return
    run = results.profile(source)
    display.answer(f"{source.label}: {run.title}", run.answer)
    display.cautions([*run.result.warnings, *files.unread(source)])
    display.section(run.result, "figures")
    with st.container(horizontal=True):
        url.button("Make it a what-if", {"page": "what-if"}, "primary", help="Tries changes on this run's own calls.")
        url.button("Compare it", links.to_comparison(source.name))
        url.button(
            "Find its best wait",
            lambda: {**links.back_to_scenario(FITTED + source.name), "page": "waits"},
            help="Fits a scenario to this run, and searches the waits on that.",
        )
        display.download_button("Download the steps", "steps.csv", lambda: run.result.render("csv"))
        if source.replayed:
            display.download_button("Download the run", source.word, lambda: source.path.read_text("utf-8"))
    part = url.tabs("Part", "part", _parts(source, run.result))
    with st.container(), display.guarded():
        _part(part, source, run)
    if part != "predicted":
        display.command("profile", source.word, "--steps")
    display.sharing(source)


def _parts(source: Source, result: api.Profile) -> dict[str, str]:
    """Those that this run has."""
    parts = {
        "timeline": "Timeline and steps",
        "episodes": "Episodes" if display.html_of(result, "episodes") else "",
        "split": "Where it goes",
        "calls": "Model calls" if display.html_of(result, "calls") else "",
        "predicted": "Predicted beside measured" if results.can_validate(source) else "",
        "figures": "Advice and all figures",
    }
    return {part: title for part, title in parts.items() if title}


def _part(part: str, source: Source, run: Profiled) -> None:
    result = run.result
    match part:
        case "timeline":
            _timeline(run)
        case "episodes" | "calls":
            display.section(result, part)
        case "split":
            display.charts(result, "time", "cost", otherwise="This run shows neither its time nor its cost.")
            display.charts(result, "time_spread", "cost_spread")
            display.charts(result, "cost_growth")
        case "predicted":
            predicted_beside_measured(source)
        case "figures":
            without_steps = api.profile(result)
            display.section(without_steps, "main")
            display.section(without_steps, "detail")


def predicted_beside_measured(source: Source) -> None:
    validation = results.validation(source)
    display.finding(validation.answer)
    display.cautions(validation.warnings)
    display.charts(validation, "time", "cost")
    with st.expander("Every figure"):
        display.section(validation)
    display.command("validate", source.word)


def _timeline(run: Profiled) -> None:
    """It opens at the slowest step, which the answer names."""
    result, (slowest_episode, slowest_step) = run.result, run.slowest_step or (None, 1)
    names, variants = result.episode_names, result.data.variants
    episodes = {
        str(row["episode"]): f"{names[row['episode']]}: {'≥' * row['time_is_floor']}{seconds(row['time_s'])}, "
        f"{'≥' * row['cost_is_floor']}{dollars(row['cost_usd'])}{' (failed)' * row['failed']}"
        for position, row in enumerate(run.episodes)
        if position < _MOST_EPISODES_LISTED or row["episode"] == slowest_episode
    }
    overview = st.container()
    with st.container(horizontal=True, key="episode-choice"):
        number, first = int(url.select("Step by step", "episode", episodes, str(slowest_episode), clears=["step"])), 1
        last_step = max((row["step"] for row in result.data.steps or () if row["episode"] == number), default=1)
        if last_step > _STEPS_SHOWN:
            first += (slowest_step - 1) // _STEPS_SHOWN * _STEPS_SHOWN if number == slowest_episode else 0
            first = url.whole(f"From step, of {last_step:,}", "step", first, last_step, step=_STEPS_SHOWN)
    shown = (first, first + _STEPS_SHOWN - 1)
    with overview:
        if variants[1:]:
            display.charts(result, "timeline")
    if last_step > _STEPS_SHOWN:
        display.charts(result, "timeline", episode=number)
    if not variants[1:] or len(episodes) > len(variants) or last_step > _STEPS_SHOWN:
        display.charts(result, "timeline", episode=number, steps=shown)
    display.section(result, "steps", episode=number, steps=shown)
