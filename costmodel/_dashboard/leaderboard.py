"""Leaderboard: which wait loses least on real apps."""

from functools import cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import display
from costmodel._evidence.suite_wording import suite_document
from costmodel._waits.settle import Settle

_suite = cache(api.suite)


def show() -> None:
    with st.spinner("Judging the stored runs"):
        result = _suite()
    display.answer("The waits on the bundled suite of real apps", result.answer, Settle.how_to_use)
    display.charts(result, "lost")
    display.charts(result, "time", "cost")
    display.blocks(suite_document(result.to_dict())[1:])
    display.cautions(result.warnings)
    display.command("suite")
