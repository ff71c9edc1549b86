"""Waits: how long to wait before looking, and whether such predictions hold."""

import streamlit as st

from costmodel._dashboard import controls, display, headline, links, results, runs, searching, sources, url
from costmodel._dashboard.choices import USUAL_WAITS, each_of, wait_name
from costmodel._dashboard.question import FITTED, Question, asked
from costmodel._dashboard.searching import WaitSearch
from costmodel._dashboard.what_if import NOT_SEARCHED, opening
from costmodel._predict.charts import MOST_ACTIONS_SEARCHED
from costmodel._profile.summary_wording import main_table
from costmodel._show.document import Column
from costmodel._waits.policies import parse_policy

_EXAMPLE, _CHECKED = "slow-app", "demo-browser"
_EPISODES = 2000
"""Fewer than `report` would simulate, since each wait is a variant."""
_NO_RACE = (
    "This scenario's app is ready at once, so no wait can help. Give the app a reaction time in the sidebar, or "
    "choose a scenario that has one."
)


def show() -> None:
    if (whole := controls.sidebar(_EXAMPLE, "App and wait")) is None:
        searching.cancel()
        return
    names = [variant.name for variant in whole.edited.variants]
    lead, only = st.container(), tuple[str, ...]()
    with st.container(horizontal=True, key="choices"):
        if len(names) > 1:
            only = (url.select("Variant", "waiting", each_of(names)),)
    alone = asked(whole.source, whole.edits, (), only, _EPISODES)
    search = searching.search_for(alone)
    question, now, searched = _side_by_side(whole, alone, search)
    data, race = question.report.to_dict(), question.report.to_vega("reaction")
    searchable = bool(race) and alone.scenario.variants[0].inputs.task.typical_actions <= MOST_ACTIONS_SEARCHED
    pending = searchable and not search.ended
    with lead:
        lines = headline.of_waits(data, now, searched)
        if not race:
            lines.append(_NO_RACE)
        elif pending:
            lines.append("Searching every policy and its times for a better one, which takes a few seconds…")
        elif search.tuning and not searched:
            lines += search.tuning.answer
        elif search.problem:
            lines.append(f"The search for a better one did not finish: {search.problem}.")
        opening(question, data, lines, data["variants"])
    with st.container(key="race"):
        display.blocks([main_table(data["variants"], Column("Wait", "name"))])
        left, right = st.columns(2, gap="medium")
    with left:
        display.charts(question.report, "reaction")
    with right:
        display.charts(alone.report, "wait_curve", otherwise=NOT_SEARCHED if race else "")
    episodes = ("--episodes", str(_EPISODES))
    display.commands([*question.commands("report", *episodes), *alone.commands("tune", *episodes)[-1:]])
    display.sharing(question.source.shareable)
    with st.container(), display.guarded():
        _checked(whole)
    with st.container():
        if pending:
            searching.watch(search)
        elif search.tuning:
            with st.expander("The best wait of each kind"):
                display.document(search.tuning)


def _side_by_side(whole: Question, alone: Question, search: WaitSearch) -> tuple[Question, str | None, bool]:
    """The waits that were chosen, or else one of each kind; with the scenario's own, and the best that was found.

    Also gives the name of the scenario's own, and whether the best is among them.
    """
    if whole.waits and any(edit.key.startswith("wait.") for edit in whole.edits):
        # A change to a parameter applies to every wait that is listed, so no other can be added.
        return asked(whole.source, whole.edits, whole.waits, alone.only, _EPISODES), None, False
    inputs = alone.scenario.variants[0].inputs
    waits, own = {parse_policy(wait): wait for wait in whole.waits or USUAL_WAITS}, inputs.wait
    if not whole.waits:
        waits = {each: name for each, name in waits.items() if not (each.needs_expect or inputs.lacks_signal_of(each))}
    found = search.tuning.best.values() if search.tuning else ()
    for policy in (own, *(parse_policy(best) for best in found if best)):
        waits.setdefault(policy, wait_name(policy))
    edits = tuple(edit for edit in whole.edits if edit.key.partition(".")[0] != "wait")
    return asked(whole.source, edits, tuple(waits.values()), alone.only, _EPISODES), waits[own], bool(search.tuning)


def _checked(question: Question) -> None:
    """Only the run that a scenario was calibrated from says anything of that scenario."""
    name = question.source.name
    run = sources.runs().get(name.removeprefix(FITTED)) if name.startswith(FITTED) else None
    st.divider()
    if run and results.can_validate(run):
        changed = " It is without your changes." if question.edits else ""
        display.note(f"This check is of {run.label}, from which the scenario was calibrated.{changed}")
        runs.predicted_beside_measured(run)
    else:
        display.note(
            "No measurement checks these predictions. To check your own, replay the task under until and another wait."
        )
        link = {**links.to_run(_CHECKED), "part": "predicted"}
        st.button("See such a check, of an unrelated run", on_click=url.put, args=[link])
