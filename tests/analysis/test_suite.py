import shutil
from collections import Counter

import pytest

from costmodel import api
from costmodel._evidence.suite import STORED, leaderboard, task_groups
from costmodel._replay.task import load_task


def row(case, name, device_s, stale_looks):
    figures = {"episodes": 5, "failed": 0, "time_s": device_s and device_s + 10, "cost_usd": 0.1, "actions": 10}
    return {"case": case, "name": name, "driver": "browser", "device_s": device_s, "stale_looks": stale_looks} | figures


def test_lost_is_device_time_and_three_seconds_a_stale_look_beyond_until():
    rows = [row("a", "until", 4, 0), row("a", "arc", 3, 2), row("b", "until", 6, 0), row("b", "arc", 7, 1)]
    # No episode of arc succeeded in c, so until's easy time there must not count against it.
    rows += [row("c", "until", 2, 0), row("c", "arc", None, None)]
    until, arc = leaderboard(rows)
    assert (until["lost_s"], until["device_s"], until["cases"]) == (0, 4, 3)
    assert (arc["lost_s"], arc["stale_share"]) == (0.45, 0.15)  # (10 + 9 - 10) / 20 actions
    assert (arc["cases"], arc["device_s"]) == (2, None)


def test_a_third_of_the_tasks_are_held_out():
    assert Counter(task_groups().values()) == {"development": 9, "held-out": 5}


@pytest.mark.parametrize("name", task_groups())
def test_each_task_has_enough_steps_a_check_and_a_pinned_app(name):
    task = load_task(name)
    assert 6 <= len(task.steps) <= 15
    assert task.check
    packages = [*task.app.install.pip, *task.app.install.npm] if task.app.url else []
    assert all("==" in each or "@" in each for each in packages)


def test_the_stored_runs_give_the_figures_of_profile_and_every_chart():
    result = api.suite()
    for each in (row for row in result.to_dict()["variants"] if row["name"] == "settle"):
        assert each["time_s"] == api.profile(STORED / each["case"] / "waits.jsonl").variants.loc["settle", "time_s"]
    assert result.charts == ["lost", "stale_looks", "time", "cost"]
    assert max(map(len, result.render().splitlines())) <= 80


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["."], "holds no runs of the suite"),
        (["--repeat", "2"], "give --out FOLDER"),
        (["--out", "runs", "--task", "django-serch"], "did you mean django-search?"),
        (["--out", "runs", "--latency", "soon"], "latency"),
    ],
)
def test_what_cannot_be_judged_or_replayed_is_named(cli, words, said):
    assert said in cli("suite", *words, expect=2).stderr


@pytest.mark.live
def test_a_suite_that_was_stopped_goes_on_with_what_it_lacks(tmp_path):
    case = shutil.copytree(STORED / "django-search-0ms", tmp_path / "django-search-0ms")
    (case / "waits.jsonl").rename(case / "waits.unfinished.jsonl")
    kept = (case / "until.jsonl").read_bytes()
    result = api.suite(out=tmp_path, task="django-search", wait="settle", latency=0, think=0.2, repeat=1)
    board = result.leaderboard.set_index("name")
    assert (board.loc["settle", "stale_share"], board.loc["settle", "failed"]) == (0, 0)
    assert "arc" not in board.index
    assert (case / "until.jsonl").read_bytes() == kept


@pytest.mark.live
@pytest.mark.parametrize("name", ["tiddlywiki-search", "datasette-query"])
def test_a_task_of_the_suite_passes_its_check_under_settle_with_latency(name):
    assert api.replay(name, wait="settle", think=0.3, set={"app.latency_s": 0.3}).failed == 0
