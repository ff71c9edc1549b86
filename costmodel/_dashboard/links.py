"""The changes to the URL that open something. Each drops what was chosen for the thing that it replaces."""

import streamlit as st

from costmodel._dashboard import results, url, visitor
from costmodel._dashboard.sources import OWN, Source
from costmodel._dashboard.url import Changes


def page() -> str:
    return st.query_params.get("page", "what-if")


def scenario_changes() -> dict[str, list[str]]:
    return {key: value for key, value in url.state().items() if key in url.OF_A_SCENARIO or url.is_input(key)}


def to_scenario(name: str) -> Changes:
    """As its file has it."""
    return {**dict.fromkeys(scenario_changes()), "scenario": name}


def back_to_scenario(name: str) -> Changes:
    """As it was left."""
    return {**to_scenario(name), **visitor.current().changes.get(name, {})}


def to_run(name: str) -> Changes:
    return {**dict.fromkeys(url.OF_A_RUN), "page": "runs", "run": name}


def to_comparison(name: str) -> Changes:
    """Of two files in a row, the first is the baseline and the second the candidate."""
    baseline = st.query_params.get("baseline_run", "")
    if baseline.startswith(OWN) and baseline != name and "candidate_run" not in st.query_params:
        return {"page": "compare", "candidate_run": name, "candidate": None}
    return {**dict.fromkeys(url.OF_A_COMPARISON), "page": "compare", "baseline_run": name}


def to_file(source: Source) -> Changes:
    """On this page if it can show the file, and otherwise on the one that can."""
    if source.kind == "scenario":
        return {**to_scenario(source.name), "page": "waits" if page() == "waits" else "what-if"}
    if source.kind == "trials" or (page() == "scoreboard" and results.can_score(source)):
        return {"page": "scoreboard", "board": source.name}
    return to_comparison(source.name) if page() == "compare" and results.can_compare(source) else to_run(source.name)


def away_from(source: Source) -> Changes:
    """For a file that is about to be removed."""
    parts = {
        "scenario": scenario_changes(),
        "run": url.OF_A_RUN,
        "board": (),
        "baseline_run": url.OF_A_COMPARISON,
        "candidate_run": ("candidate",),
    }
    showing = [key for key in parts if st.query_params.get(key, "").endswith(source.name)]
    return dict.fromkeys(each for key in showing for each in (key, *parts[key]))
