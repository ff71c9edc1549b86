"""Scoreboard: which variant is really ahead."""

import streamlit as st

from costmodel._dashboard import display, results, sources

_EXAMPLE = "drivers/calculator-delivery"


def show() -> None:
    with st.sidebar:
        among = sources.own("trials") | sources.runs(results.can_score) | sources.titled("board")
        source = sources.pick("Trials", "board", among, _EXAMPLE, lambda name: {"board": name})
    if source is None:
        return
    board = results.score(source)
    display.answer(f"Who is really ahead? {source.label}", board.answer)
    display.cautions(board.warnings)
    display.charts(board, "scores")
    display.charts(board, "disturbance")
    display.charts(board, "time_frontier", "cost_frontier")
    display.document(board)
    display.command("score", *source.words)
    display.sharing(source.shareable)
