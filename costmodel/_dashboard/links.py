"""The changes to the URL that open something. Each drops what was chosen for the thing that it replaces."""

from costmodel._dashboard import sources, url
from costmodel._dashboard.sources import Source
from costmodel._dashboard.url import Changes


def scenario_changes() -> dict[str, list[str]]:
    return {key: value for key, value in url.state().items() if key in url.OF_A_SCENARIO or url.is_input(key)}


def to_scenario(name: str) -> Changes:
    """As its file has it."""
    return {**dict.fromkeys(scenario_changes()), "scenario": name}


def back_to_scenario(name: str) -> Changes:
    """As it was left."""
    return {**to_scenario(name), **sources.visitor().changes.get(name, {})}


def to_run(name: str) -> Changes:
    return {**dict.fromkeys(url.OF_A_RUN), "run": name}


def to_comparison(name: str) -> Changes:
    """With that run as the one before the change."""
    return {**dict.fromkeys(url.OF_A_COMPARISON), "page": "compare", "baseline_run": name}


def to_file(source: Source) -> Changes:
    """On this page if it can show the file, and otherwise on the one that can."""
    page = url.page()
    if source.kind == "scenario":
        return {**to_scenario(source.name), "page": "waits" if page == "waits" else "scenarios"}
    if source.kind == "trials" or page == "scoreboard":
        return {"page": "scoreboard", "board": source.name}
    return {**to_run(source.name), "page": "runs" if page == "runs" else "what-if"}


def away_from(source: Source) -> Changes:
    """For a file that is about to be removed."""
    parts = {
        "scenario": scenario_changes(),
        "run": url.OF_A_RUN,
        "board": (),
        "baseline_run": ("baseline",),
        "candidate_run": ("candidate",),
    }
    showing = [key for key in parts if url.get(key).endswith(source.name)]
    return dict.fromkeys(each for key in showing for each in (key, *parts[key]))
