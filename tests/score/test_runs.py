import shutil

import pytest

from costmodel import api
from tests.score.builders import CALM, run_file, scored, warned

PASSED = (CALM, "passed")


def test_checks_decide_the_rules_and_a_timeout_is_priced_from_its_tokens(tmp_path):
    episodes = [
        (CALM | {"focus_switches": 0, "keys_lost": None}, "passed"),
        (CALM | {"undisturbed": False, "focus_switches": 3}, "passed"),
        (CALM | {"gui_only": False, "focus_switches": 0}, "passed"),
        (CALM | {"timed_out": True, "focus_switches": 0}, "failed"),
    ]
    data = scored(run_file(tmp_path / "r.jsonl", episodes))
    arc = data["variants"]["arc"]
    assert (data["ranked_by"], arc["passed"], arc["completed"]["passed"], arc["timed_out"]) == ("full_pass", 1, 3, 1)
    assert (arc["cost_per_success_usd"], arc["cost_is_floor"], arc["time_per_success_s"]) == (0.12, False, 40)
    assert (arc["disturbance"]["focus_switches"], arc["disturbance"]["keys_lost"]) == (3, None)
    assert data["warnings"] == []


@pytest.mark.parametrize("checks", [None, CALM | {"undisturbed": None, "monitored": False}])
def test_without_the_monitor_nothing_passes_in_full_and_completion_ranks(tmp_path, checks):
    run_file(tmp_path / "1.jsonl", [(checks, "passed"), (checks, "failed")], "none")
    run_file(tmp_path / "2.jsonl", [(checks, "passed")] * 2, "arc")
    data = scored(tmp_path)
    assert [(name, v["passed"], v["score"]) for name, v in data["variants"].items()] == [
        ("arc", 0, 1),
        ("none", 0, 0.5),
    ]
    assert data["variants"]["arc"]["undisturbed"]["passed"] is None
    assert warned(data, "replay with --monitor")
    assert warned(data, "different waits")
    assert "unmeasured" in api.score(tmp_path).render(detail=True)


def test_a_monitor_that_saw_nothing_is_not_blamed_on_the_flag(tmp_path):
    data = scored(run_file(tmp_path / "r.jsonl", [(CALM | {"undisturbed": None}, "passed")]))
    assert warned(data, "could not measure")
    assert not warned(data, "--monitor")


def test_a_driver_that_nothing_guards_is_not_gui_only(tmp_path):
    data = scored(run_file(tmp_path / "r.jsonl", [(CALM | {"gui_only": None}, "passed")]))
    assert (data["variants"]["arc"]["passed"], data["ranked_by"]) == (0, "completed")
    assert warned(data, "GUI-only is unmeasured")


def test_an_unfinished_episode_is_not_completed_and_what_it_spent_is_a_floor(tmp_path):
    arc = scored(run_file(tmp_path / "r.jsonl", [PASSED, (CALM, "unfinished")]))["variants"]["arc"]
    assert (arc["completed"]["passed"], arc["cost_is_floor"], arc["time_is_floor"]) == (1, True, True)


@pytest.mark.parametrize("checks", [None, CALM | {"completed": None}])
def test_nothing_says_that_a_recording_was_completed(tmp_path, checks):
    path = run_file(tmp_path / "r.jsonl", [(checks, "passed")], basis="inferred", task=None)
    arc = scored(path)["variants"]["arc"]
    assert (arc["passed"], arc["score"], arc["cost_per_success_usd"], arc["cost_usd"]) == (0, None, None, 0.03)
    assert "USD" in api.score(path).render(detail=True)


def test_tasks_pool_and_other_drivers_and_settings_do_not(tmp_path):
    back, front = {"driver.delivery": "background"}, {"driver.delivery": "foreground"}
    run_file(tmp_path / "1.jsonl", [PASSED], settings=back)
    run_file(tmp_path / "2.jsonl", [PASSED], settings=back, task="orders")
    run_file(tmp_path / "3.jsonl", [PASSED], settings=front)
    run_file(tmp_path / "4.jsonl", [PASSED], driver="browser")
    data = scored(tmp_path)
    assert {name: variant["tasks"] for name, variant in data["variants"].items()} == {
        "cua-driver/arc delivery=background": 2,
        "cua-driver/arc delivery=foreground": 1,
        "browser/arc": 1,
    }
    assert warned(data, "did not run orders")


def test_an_edited_task_is_another_task_and_other_think_times_are_warned_of(tmp_path):
    run_file(tmp_path / "1.jsonl", [PASSED], task_hash="aaaaaaaa", settings={"think_s": 1})
    run_file(tmp_path / "2.jsonl", [PASSED], driver="other", task_hash="bbbbbbbb", settings={"think_s": 3})
    assert warned(scored(tmp_path), "did not run form@bbbbbb")
    assert warned(scored(tmp_path), "different think times")


def test_a_copy_of_a_run_is_not_more_trials(tmp_path):
    shutil.copy(run_file(tmp_path / "r.jsonl", [PASSED]), tmp_path / "s.jsonl")
    data = scored(tmp_path)
    assert data["variants"]["arc"]["trials"] == 1
    assert warned(data, "is a copy of")
