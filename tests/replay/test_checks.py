"""Budgets, the check of the final state and the GUI-only rule, on a fake MCP server with a counter."""

import json

import pytest

from costmodel import api
from costmodel._trace.run_file import read_run

ADD = {"click": "Add"}
COUNTS = ("focus_switches", "windows_raised", "popups", "cursor_moves", "cursor_travel_px")
KEYS = ("keys_typed", "keys_lost", "keys_misdirected")


@pytest.fixture
def replay(fake_driver, write, tmp_path):
    """Gives the result and the episode's checks."""

    def run(steps, task=None, **options):
        file = write("task.yaml", json.dumps({"app": {"url": "file:///unused"}, "steps": steps, **(task or {})}))
        out = tmp_path / "run.jsonl"
        result = api.replay(file, **{"driver": fake_driver, "think": 0, **options}, out=out, overwrite=True)
        (event,) = read_run(out).episodes[1].named("checks")
        return result, event.detail

    return run


def test_what_nothing_checked_is_null(replay):
    result, checks = replay([ADD])
    unknown = dict.fromkeys(("gui_only", "undisturbed", "completed", *COUNTS, *KEYS))
    assert checks == unknown | {"timed_out": False, "monitored": False}
    assert "disturb" not in result.render().lower()


def test_a_browser_with_no_desktop_is_unmeasured_and_never_zero(replay):
    result, checks = replay([ADD], simulate_user=True)
    assert [checks[key] for key in ("monitored", "undisturbed", *COUNTS, *KEYS)] == [True] + [None] * 9
    assert "Disturbance: unmeasured" in result.render()
    assert "no desktop to watch" in result.warnings[0]


@pytest.mark.parametrize(("check", "completed"), [("Count 2", True), (["Count 2", {"name": "Undo"}], False)])
def test_the_final_state_is_checked_off_the_clock(replay, check, completed):
    result, checks = replay([ADD, ADD], {"check": check})
    assert (checks["completed"], checks["timed_out"], result.failed) == (completed, False, not completed)
    assert list(result.spans["kind"]).count("observe") == 2
    assert result.episodes["time_s"].item() == pytest.approx(result.spans.eval("start_s + duration_s").max())


@pytest.mark.parametrize(("turns", "timed_out"), [(4, False), (3, True)])
def test_three_actions_need_four_turns_as_in_a_scenario(replay, turns, timed_out):
    result, checks = replay([ADD] * 3, {"budget_turns": turns})
    scenario = {"task.actions": 3, "task.budget_turns": turns, "driver.returns_state": True, "model.latency_s": 0}
    predicted = api.report(scenario | {"model.name": "claude-sonnet-5-5"}).to_dict()["variants"][0]
    assert (checks["timed_out"], result.failed, predicted["failed"] > 0) == (timed_out,) * 3
    assert (result.episodes["model_calls"].item(), bool(result.warnings)) == (turns, timed_out)


def test_an_episode_that_runs_out_of_time_fails_and_keeps_its_cost(replay):
    result, checks = replay([ADD] * 3, {"budget_s": 100}, wait="fixed:0.3", set={"task.budget_s": 0.2})
    assert (checks["timed_out"], checks["completed"], result.episodes["model_calls"].item()) == (True, False, 1)
    assert result.variants["failed_cost_usd"].item() == pytest.approx(result.spans["cost_usd"].sum())
    assert result.variants["failed_cost_usd"].item() > 0


def test_a_task_that_cannot_fit_the_default_budget_is_told_so_before_it_starts(replay):
    lines = []
    separate = {"driver.returns_state": False}
    result, _ = replay([ADD] * 23, set=separate, progress=lambda text, _: lines.append(text))
    assert "needs at least 47 model calls and its budget_turns is 45" in lines[0]
    assert result.episodes["model_calls"].item() == 45


@pytest.mark.parametrize("bad", [{"budget_s": 0}, {"budget_turns": 2.5}, {"check": {}}])
def test_a_bad_budget_or_check_is_named(replay, bad):
    with pytest.raises(api.InputError, match=str(*bad)):
        replay([ADD], bad)


@pytest.mark.parametrize(
    ("marked", "gui_only"),
    [("[]", True), ("[write]", True), ("[press]", False), ("[look]", False), ("[{tool: press, args: shell}]", True)],
)
def test_using_a_tool_that_bypasses_the_gui_fails_that_rule_only(replay, fake_driver, write, marked, gui_only):
    result, checks = replay([ADD], driver=write("marked.yaml", f"extends: {fake_driver}\nbypasses_gui: {marked}"))
    assert (checks["gui_only"], result.failed, bool(result.warnings)) == (gui_only, 0, not gui_only)
