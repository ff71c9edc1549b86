import math
import shutil
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._evidence.suite import leaderboard, task_groups
from costmodel._evidence.suite_boards import STORED, winners_of
from costmodel._replay.task import load_task


def row(case, name, device_s, stale_looks):
    figures = {"episodes": 2, "failed": 0, "time_s": device_s and device_s + 10, "cost_usd": 0.1, "actions": 10}
    each = {"device_s": [device_s] * 2, "stale_looks": [stale_looks] * 2}
    return {
        "case": case,
        "name": name,
        "driver": "browser",
        "group": "own",
        "device_s": device_s,
        "each": each,
    } | figures


def test_lost_is_device_time_and_a_model_call_for_each_stale_look_beyond_until():
    rows = [row("a", "until", 4, 0), row("a", "arc", 3, 2), row("b", "until", 6, 0), row("b", "arc", 7, 1)]
    # No episode of arc succeeded in c, so until's easy time there must not count against it.
    rows += [row("c", "until", 2, 0), row("c", "arc", None, None)]
    board = leaderboard(rows, 3)
    until, arc = board.entries
    assert (until.lost_s, until.device_s, until.cases) == (0, 4, 3)
    assert (arc.lost_s, arc.stale_share) == (0.45, 0.15)  # (10 + 9 - 10) / 20 actions
    assert (arc.cases, arc.device_s, board.winners) == (2, None, [])
    assert leaderboard(rows, 10).entries[1].lost_s == 1.5


def test_the_winner_changes_where_a_sleeps_stale_looks_cost_what_it_saves():
    rows = [row("a", "until", 4, 0), row("a", "sleep", 5, 2), row("a", "settle", 9, 0), row("a", "settle", 8, 0)]
    # The later run of settle stands. 5 + 2 L = 8 at L = 1.5.
    board = leaderboard(rows, 1)
    assert [(each.name, each.from_s, each.to_s) for each in board.winners] == [("sleep", 0, 1.5), ("settle", 1.5, None)]
    assert (board.margin.name, board.margin.over, board.margin.ratio) == ("sleep", "settle", 7 / 8)


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 9)), min_size=1, max_size=6), st.integers(0, 200))
def test_the_winner_at_any_latency_is_the_lowest_line_there(lines, tenths):
    latency_s, spans = tenths / 10, winners_of([(str(n), *line) for n, line in enumerate(lines)])
    (name,) = (name for name, from_s, to_s in spans if from_s <= latency_s < (math.inf if to_s is None else to_s))
    losses = [base_s + slope * latency_s for base_s, slope in lines]
    assert losses[int(name)] == pytest.approx(min(losses), abs=0.01)


def test_the_desktop_board_judges_every_wait_on_the_same_actions(write, cli):
    heading = "app,group,ready_s,settle_baseline_s,settle_s,frames_baseline_s,frames_s\n"
    write("runs/desktop.csv", heading + "A,held-out,0,0.01,0.03,0.05,0.2\nB,held-out,0.48,0.01,0.55,0.05,0.3\n")
    data = cli("suite", "runs", "--model-latency", "2s", "--format", "json").json
    board = {each["name"]: (each["lost_s"], each["stale_share"], each["wait_s"]) for each in data["desktop"]}
    # The apps need 0.24 s on average. A sleep of 0.5 s is never early, and any shorter one is early half the time.
    assert board["settle"] == (0.06, 0, 0.3)
    assert board["best-fixed"] == (0.26, 0, 0.5)
    assert board["settle-screenshots"] == (1.06, 0.5, 0.3)
    # No sleep at all loses -0.24 + L / 2, which is 0.06 at L = 0.6.
    assert [(each["name"], each["from_s"]) for each in data["winners"]] == [("best-fixed", 0), ("settle", 0.6)]
    write("runs/desktop.csv", heading + "A,held-out,soon,0,0,0,0\n")
    assert "ready_s" in cli("suite", "runs", expect=2).stderr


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
        assert (
            each["time_s"]
            == api.profile(STORED / each["case"] / f"{each['part']}.jsonl").variants.loc["settle", "time_s"]
        )
    assert result.charts == ["lost", "stale_looks", "time", "cost", "desktop_lost"]
    assert max(map(len, result.render().splitlines())) <= 80


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["."], "holds no runs of the suite"),
        (["--model-latency", "-1"], "model_latency"),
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
