"""Compare: whether a driver got slower, and which variant is really ahead."""

from collections.abc import Iterable
from functools import lru_cache

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, sources, url
from costmodel._dashboard.runs import check_run, profile_of
from costmodel._dashboard.sources import Source
from costmodel._views.document import Heading, Row

_BOARD = "driver-bench"
_SIDES = ("baseline_run", "baseline", "candidate_run", "candidate")


def show() -> None:
    with st.container(), display.guarded():
        _regression()
    st.divider()
    with st.container(), display.guarded():
        _scoreboard()


def _first(names: Iterable[str], folder: str) -> str | None:
    return next((name for name in names if name.startswith(folder)), None)


def _open_baseline(name: str) -> None:
    url.drop(*_SIDES)
    url.put("baseline_run", name)


def _open_candidate(name: str) -> None:
    url.drop("candidate")
    url.put("candidate_run", name)


def _variant(label: str, key: str, run: Source, besides: str | None = None) -> str:
    names = [variant["name"] for variant in profile_of(run)._data["variants"]]
    names = [name for name in names if name != besides] or names
    return url.select(label, key, {name: name for name in names}, key)


def _sides() -> tuple[Source, str, Source, str]:
    with st.sidebar:
        st.subheader("Regression")
        menus = st.container()
        new = sources.upload("Or upload a run, for either side", "run", check_run)
        among = {name: run for name, run in sources.runs().items() if len(run.paths) == 1}
        if new:
            # The second of two uploads is the candidate for the first.
            first = among.get(st.query_params.get("baseline_run", ""))
            is_second = first and not first.shareable and first is not new and "candidate_run" not in st.query_params
            (_open_candidate if is_second else _open_baseline)(new.name)
        with menus:
            newest = _first(reversed(among), "regress/")
            before = sources.pick("Baseline's run", "baseline_run", among, newest, _open_baseline)
            baseline = _variant("Baseline's variant", "baseline", before)
            after = sources.pick("Candidate's run", "candidate_run", among, before.name, _open_candidate)
            candidate = _variant("Candidate's variant", "candidate", after, baseline if after is before else None)
    return before, baseline, after, candidate


def _named(side: Row) -> str:
    driver = " ".join(filter(None, (side["driver"], side["driver_version"])))
    return f"{side['name']} ({driver})" if driver else str(side["name"])


def _regression() -> None:
    before, baseline, after, candidate = _sides()
    runs = (before,) if after is before else (before, after)
    comparison = _comparison(runs, baseline, candidate)
    old, new = (_named(comparison._data[side]) for side in ("baseline", "candidate"))
    lines = [f"Verdict: {comparison.verdict}.", *comparison._answer()]
    display.answer(f"Is {new} slower than {old}?", lines)
    display.cautions(comparison.warnings)
    display.charts(comparison, "ratio")
    display.charts(comparison, "calls")
    with st.expander("Every figure"):
        display.blocks(display.document(comparison))
    display.command("compare", *(run.words[0] for run in runs), f"--baseline={baseline}", f"--candidate={candidate}")
    display.sharing(before.shareable and after.shareable)


@lru_cache(16)
def _comparison(runs: tuple[Source, ...], baseline: str, candidate: str) -> api.Comparison:
    return api.compare(*(run.paths[0] for run in runs), baseline=baseline, candidate=candidate)


def _scoreboard() -> None:
    def open_board(name: str) -> None:
        url.put("board", name)

    with st.sidebar:
        st.subheader("Scoreboard")
        menu = st.container()
        if new := sources.upload("Or upload trials as CSV, or runs", "trials", _score, several=True):
            open_board(new.name)
        with menu:
            among = sources.own("trials") | sources.titled("board") | sources.runs()
            source = sources.pick("Trials", "board", among, _first(among, "drivers/") or _BOARD, open_board)
    board = _score(source)
    display.answer(f"Who is really ahead? {source.label}", board._answer())
    display.cautions(board.warnings)
    display.charts(board, "scores")
    display.charts(board, "disturbance", otherwise="These trials hold no counts of disturbance to draw.")
    display.charts(board, "time_frontier", "cost_frontier", otherwise="These trials have no frontier of time or cost.")
    display.blocks([block for block in display.document(board) if not isinstance(block, Heading)])
    display.command("score", *source.words)
    display.sharing(source.shareable)


@lru_cache(16)
def _score(source: Source) -> api.Scoreboard:
    return api.score(*source.paths)
