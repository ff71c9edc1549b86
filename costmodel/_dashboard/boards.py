"""The three pages that rank or check others' figures: Leaderboard, Scoreboard and Published claims."""

from functools import cache, lru_cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, links, results, sources, url

_EXAMPLE_TRIALS = "drivers/calculator-delivery"
_USUAL_LATENCY = "3"
_suite = lru_cache(16)(api.suite)
_published = cache(api.published)


def leaderboard() -> None:
    """Which wait loses least on real apps, with a model as slow as the user's."""
    with st.sidebar:
        latency = url.typed("Model latency (s)", "latency", _USUAL_LATENCY, help="A stale look costs one more call.")
    with st.spinner("Judging the stored runs"):
        result = _suite(model_latency=latency)
    display.answer("The waits on the bundled suite of real apps", result.answer)
    display.charts(result, "lost", "desktop_lost")
    display.section(result, "main")
    display.charts(result, "time", "cost")
    display.section(result, "detail")
    display.cautions(result.warnings)
    display.command("suite", "--model-latency", latency)


def scoreboard() -> None:
    """Which variant is really ahead."""
    with st.sidebar:
        among = sources.own("trials") | sources.runs() | sources.titled("board")
        source = sources.pick("Trials", "board", among, _EXAMPLE_TRIALS, lambda name: {"board": name})
    if source is None:
        return
    board = results.score(source)
    display.answer(f"Who is really ahead? {source.label}", board.answer)
    display.cautions(board.warnings)
    display.charts(board, "scores")
    display.charts(board, "disturbance")
    display.charts(board, "time_frontier", "cost_frontier")
    display.section(board, "main")
    display.section(board, "detail")
    display.command("score", source.word)
    display.sharing(source)


def claims() -> None:
    """Theirs beside ours."""
    with st.spinner("Predicting each published figure"):
        result = _published()
    titles = {figure.scenario: figure.title for figure in result.data.figures}
    with st.sidebar:
        name = url.chosen("claim", list(titles))
        key = url.key_for("claim", name, lambda new: {"claim": new})
        st.radio("Claim", titles, list(titles).index(name), format_func=titles.__getitem__, key=key)
    display.answer(result.title, result.answer)
    display.section(result, name)
    display.charts(result, name)
    url.button("Open its scenario", lambda: {**links.to_scenario(name), "page": "scenarios"}, "primary")
    st.divider()
    display.section(result, "main")
    display.command("published")
