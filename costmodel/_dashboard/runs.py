"""Runs: where the seconds and dollars of a real run or an agent's log went."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import browser, display, limits, links, replaying, results, sources, url
from costmodel._dashboard.question import asked, fitted_to
from costmodel._dashboard.results import Profiled
from costmodel._dashboard.sources import Source
from costmodel._profile.breakdown_wording import advice_notes, advice_table, cache_blocks, first_change
from costmodel._profile.profiling import ProfiledVariant
from costmodel._profile.summary_wording import main_table, step_table
from costmodel._profile.wording import episode_names, run_title, worst_steps
from costmodel._show.document import SECONDS, Block, Column, Heading, Note, Row, Table
from costmodel._show.words import dollars, seconds

_EXAMPLE = "demo-browser"
_STEPS_SHOWN = 100
_MOST_EPISODES_LISTED = 2000


def show() -> None:
    with st.sidebar:
        source = sources.pick("Run", "run", sources.runs(), _EXAMPLE, links.to_run)
        replaying.panel()
    if source is None:
        return
    run = results.profile(source)
    display.answer(f"{source.label}: {run_title(run.result.data.variants)}", run.answer)
    display.cautions(run.result.warnings)
    display.blocks([main_table(run.data["variants"])])
    with st.container(horizontal=True):
        if st.button("Make it a what-if", type="primary", help="Fits a scenario to this run, and opens it."):
            _as_what_if(source)
        st.button("Compare it", on_click=lambda: url.put(links.to_comparison(source.name)))
        browser.download_button("Download the steps", "steps.csv", lambda: run.result.render("csv"))
        if source.replayed:
            browser.download_button("Download the run", source.word, lambda: source.path.read_text("utf-8"))
    part = url.tabs("Part", "part", _parts(source, run))
    with st.container(), display.guarded():
        _part(part, source, run)
    if part != "predicted":
        display.command("profile", *source.words, "--steps")
    display.sharing(source.shareable)


def _as_what_if(run: Source) -> None:
    source = fitted_to(run)
    try:
        limits.check_scenario(asked(source, (), ()).scenario)
    except api.InputError as problem:
        display.error(f"This run cannot be made a what-if: {problem}")
        return
    url.put({**links.back_to_scenario(source.name), "page": "what-if"})
    st.rerun()


def _parts(source: Source, run: Profiled) -> dict[str, str]:
    """Those that this run has."""
    variants = run.result.data.variants
    billed = any(each.origin != "replay" and (cache_blocks(each) or each.first_token_s) for each in variants)
    parts = {
        "timeline": "Timeline and steps",
        "episodes": "Episodes" if len(run.episodes) > len(variants) else "",
        "split": "Where it goes",
        "calls": "Model calls" if billed else "",
        "advice": "Advice",
        "predicted": "Predicted beside measured" if results.can_validate(source) else "",
        "figures": "All figures",
    }
    return {part: title for part, title in parts.items() if title}


def _part(part: str, source: Source, run: Profiled) -> None:
    result, variants = run.result, run.result.data.variants
    match part:
        case "timeline":
            _timeline(source, run)
        case "episodes":
            display.blocks([_episode_table(run)])
        case "split":
            display.charts(result, "time", "cost", otherwise="Every episode failed, so there are no means to split.")
            display.charts(result, "time_spread", "cost_spread")
            display.charts(result, "cost_growth")
        case "calls":
            display.blocks([block for each in variants for block in _headed(each, variants, cache_blocks(each))])
            display.blocks(_first_tokens(run))
        case "advice":
            display.blocks(
                [
                    block
                    for each in variants
                    for block in _headed(
                        each, variants, [*first_change(each), *advice_table(each), *advice_notes(each)]
                    )
                ]
            )
        case "predicted":
            predicted_beside_measured(source)
        case "figures":
            display.document(api.profile(result))


def predicted_beside_measured(source: Source) -> None:
    validation = results.validation(source)
    display.finding(validation.answer)
    display.cautions(validation.warnings)
    display.charts(validation, "time", "cost")
    with st.expander("Every figure"):
        display.document(validation)
    display.command("validate", *source.words)


def _headed(variant: ProfiledVariant, variants: Sequence[ProfiledVariant], blocks: list[Block]) -> list[Block]:
    return [Heading(variant.name), *blocks] if blocks and variants[1:] else blocks


def _first_tokens(run: Profiled) -> list[Block]:
    names = episode_names(run.episodes)
    timed = sorted((row for row in run.data["steps"] if row["first_token_s"]), key=lambda row: -row["first_token_s"])
    if not timed:
        return [Note("The time to each call's first token is known only from a streamed call under record --agent.")]
    columns = [
        Column("Episode", "name"),
        Column("Step", "step", "{}"),
        Column("First token s", "first_token_s", SECONDS),
        Column("Agent s", "agent_s", SECONDS),
    ]
    return [Table(columns, [{**row, "name": names[row["episode"]]} for row in timed[:10]], "The latest first tokens")]


def _episode_table(run: Profiled) -> Table:
    names = episode_names(run.episodes)
    rows = [{**row, "name": names[row["episode"]], "failed": int(row["failed"])} for row in run.episodes]
    rows = sorted(rows, key=lambda row: -(row["time_s"] or 0))[:_MOST_EPISODES_LISTED]
    columns = main_table(
        [{**row, "origin": run.data["variants"][0]["origin"]} for row in rows], Column("Episode", "name")
    )
    return Table(columns.columns, rows, "Each episode, slowest first")


@lru_cache(8)
def _slowest(source: Source) -> Row | None:
    data = results.profile(source).result.data
    return worst_steps(data.steps or [], data.variants).slowest


def _timeline(source: Source, run: Profiled) -> None:
    """It opens at the slowest step, which the answer names."""
    names, slowest = episode_names(run.episodes), _slowest(source) or {"episode": None, "step": 1}
    episodes = {
        str(row["episode"]): f"{names[row['episode']]}: {seconds(row['time_s'])}, {dollars(row['cost_usd'])}"
        + (" (failed)" if row["failed"] else "")
        for position, row in enumerate(run.episodes)
        if position < _MOST_EPISODES_LISTED or row["episode"] == slowest["episode"]
    }
    overview = st.container()
    with st.container(horizontal=True, key="episode-choice"):
        number = int(url.select("Step by step", "episode", episodes, str(slowest["episode"]), clears=["step"]))
        steps, first = [row for row in run.data["steps"] if row["episode"] == number], 1
        last_step = max((row["step"] for row in steps), default=1)
        if last_step > _STEPS_SHOWN:
            first += (slowest["step"] - 1) // _STEPS_SHOWN * _STEPS_SHOWN if number == slowest["episode"] else 0
            first = url.whole(f"From step, of {last_step:,}", "step", first, last_step, step=_STEPS_SHOWN)
    shown = range(first, first + _STEPS_SHOWN)
    several = len(run.data["variants"]) > 1
    with overview:
        if several:
            display.charts(run.result, "timeline")
    if last_step > _STEPS_SHOWN:
        display.charts(run.result, "timeline", episode=number)
    if not several or len(episodes) > len(run.data["variants"]) or last_step > _STEPS_SHOWN:
        display.charts(run.result, "timeline", episode=number, steps=(shown[0], shown[-1]))
    tables = step_table([row for row in steps if row["step"] in shown])
    display.blocks([replace(each, title=names[number]) if isinstance(each, Table) else each for each in tables])
