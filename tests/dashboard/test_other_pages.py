import re

import pytest

from costmodel import api
from costmodel._inputs.bundled import DATA, bundled
from tests.dashboard.pages import Page, log

RUNS = DATA / "runs"
DEMO = RUNS / "demo-browser.jsonl"


def test_waits_shows_the_chosen_waits_and_names_no_best_until_the_search_has_ended():
    page = Page(
        "page=waits&app.ready_s=0.9&app.first_change_s=0.9&model.latency_s=3&model.output_tokens=9&waits=none&waits=fixed:1&waits=fixed:2"
    )
    # 13 calls of 3 s, and 12 steps of 0.08 + 1 + 0.03 s.
    assert page.table()["fixed:1"]["Total s"] == "52.32"
    assert page.table()["none"]["Stale looks"] == "12"
    assert page.answers[0].startswith("Searching")
    assert len(page.charts) == 1
    assert "No measurement checks these predictions" in page.text
    assert not page.messages


def test_waits_says_so_when_the_app_leaves_nothing_to_wait_for():
    assert "no wait can help" in Page("page=waits&scenario=arc-vs-cua").text


def test_waits_gives_the_answer_of_tune_with_its_flags_and_the_charts_name_no_other():
    page = Page("page=waits&scenario=arc-vs-cua&app.ready_s=800ms&waiting=cua")
    page.app.session_state["search"].join()
    page.app.run()
    assert page.answers == [
        "cua: for the least time, use --wait none in place of the driver's own wait (--set driver.own_wait=none)"
    ]
    # Its own wait is 1 s after each of 10 actions, and the model call before the look outlasts the app anyway.
    assert "takes 65.59 s, against 75.59 s as it is now" in page.text
    assert "A ring marks" not in page.text
    assert page.command[:2] == ["tune", "arc-vs-cua"]
    assert not page.messages


def test_a_time_that_was_meant_as_milliseconds_gets_a_hint():
    assert "for milliseconds, type 800ms" in Page("page=waits&app.ready_s=800").text


def test_a_calibrated_scenario_is_checked_against_its_own_run():
    assert "This check is of demo-browser" in Page("page=runs&run=demo-browser").click("Find its best wait").text


def test_the_leaderboard_is_that_of_the_stored_suite():
    page = Page("page=leaderboard")
    assert page.answers[0] == api.suite().answer[0]
    assert page.table()["until"]["Lost s an action"] == "0.000"
    assert len(page.charts) == 4


def test_the_leaderboard_answers_for_the_latency_that_is_typed():
    page = Page("page=leaderboard").set("latency", "0.5")
    assert page.answers[0] == api.suite(model_latency=0.5).answer[0]
    assert "settle loses least" not in page.answers[0]
    assert "give seconds" in Page("page=leaderboard&latency=soon").messages[0]


def test_every_bundled_run_opens_with_the_figures_of_profile():
    page = Page("page=runs")
    for path in RUNS.rglob("*.jsonl"):
        page.set("run", path.relative_to(RUNS).with_suffix("").as_posix())
        expected = {name: f"{seconds:,.2f}" for name, seconds in api.profile(path).variants["time_s"].dropna().items()}
        assert expected.items() <= {name: row["Total s"] for name, row in page.table().items()}.items()
        assert page.charts
        assert not page.messages


@pytest.mark.parametrize(
    ("part", "shows"),
    [
        ("timeline", "Wait ended"),
        ("split", "Where the seconds go"),
        ("figures", "What to change"),
        ("predicted", "Predicted"),
        ("figures", "By tool"),
    ],
)
def test_each_part_of_a_run_is_drawn(part, shows):
    page = Page(f"page=runs&run=demo-browser&part={part}")
    assert shows in page.text
    assert not page.messages


def test_a_long_log_is_shown_a_hundred_steps_at_a_time():
    page = Page("page=runs").upload("talk.jsonl", log(250))
    assert page.table()["talk"]["Agent s"] == "502.00"
    assert list(page.table(1)) == [str(step) for step in range(1, 101)]
    assert list(page.set("step", 201).table(1)) == [str(step) for step in range(201, 252)]
    assert not page.messages


@pytest.mark.parametrize("name", ["../../notes.jsonl", "..", "-rf"])
def test_an_uploads_name_cannot_lead_out_of_its_folder_or_become_a_flag(name):
    page = Page("page=runs").upload(name, log(1))
    (source,) = page.visitor.files.values()
    assert str(source.path.resolve().parent) == source.folder.name
    assert re.fullmatch(r"\w[\w.]*", page.command[1])


@pytest.mark.parametrize(
    "content",
    [
        "",
        "not a log",
        bundled("task")["calculator"].read_text(),
        DEMO.read_text().replace('"policy":"none"', '"policy":"?"'),
    ],
    ids=["empty", "text", "a task", "a damaged run"],
)
def test_a_bad_run_is_refused_and_the_open_one_stays(content):
    page = Page("page=runs&run=orders-browser")
    before = page.table()
    (message,) = page.upload("bad.jsonl", content).messages
    assert message.startswith("` Not loaded. ")
    assert page.table() == before
    assert page.upload("talk.jsonl", log(2)).table()["talk"]["Total s"] == "8.00"
    assert not page.messages


def test_logs_are_counted_together_only_by_choice():
    page = Page("page=runs").upload("talk.jsonl", log(2)).upload("other.jsonl", log(4, "n"))
    assert page.table()["other"]["Total s"] == "14.00"
    page.open("your files").set("files in a set", ["talk.jsonl", "other.jsonl"]).open("your files").click("Combine")
    (row,) = page.table().values()
    assert row["Total s"] == "11.00"
    assert list(page.set("part", "episodes").table(1)) == ["other.jsonl", "talk.jsonl"]


def test_a_session_is_titled_after_its_own_log_and_not_a_subagents():
    child = log(1, "c").replace('"type":', '"isSidechain": true, "agentId": "a1", "type":')
    page = Page("page=runs").upload("agent-a1.jsonl", child, "session.jsonl", log(2))
    assert list(page.table()) == ["session+1"]


def test_runs_names_the_slowest_step():
    said = "The slowest is step 3 (800 ms) of arc: 2.63 s, with 2.00 s in the model. It looked before the app was ready"
    assert said in Page("page=runs&run=demo-browser").text


def test_every_published_board_is_scored():
    page = Page("page=scoreboard")
    for name in bundled("board"):
        assert "as reported by its source" in page.set("board", name).text
        assert not page.messages
    assert "23 of 40" in page.set("board", "driver-bench").answers[0]


def test_uploaded_trials_open_on_the_scoreboard_from_any_page():
    rows = [f"{name},t{task},1,{task < passes}" for name, passes in (("a", 3), ("b", 9)) for task in range(10)]
    page = Page("page=runs").upload("trials.csv", "\n".join(["driver,task,trial,completed", *rows]))
    assert page.answers[0].startswith("b leads, with 90.0% (9 of 10; 95% interval 60–98%)")


def test_a_csv_with_other_columns_is_told_which_it_has_and_which_it_needs():
    (message,) = Page("page=scoreboard").upload("prices.csv", "item,price\ntea,2").messages
    assert "its first line starts “item,price”; a trials CSV has the columns" in message


def test_each_published_claim_is_beside_ours_and_opens_as_a_scenario():
    page = Page("page=claims")
    assert page.table()["arc is faster, look rate 1"]["Published"] == "2.15×"
    # The announcement says 30% cheaper, and the article's own calculator 16%.
    assert ("30%", "16%") in [(row["Published"], row["Ours"]) for row in page.table().values()]
    for name in api.published().to_frame()["scenario"].unique():
        assert "Source:" in page.set("claim", name).text
        assert not page.messages
    assert page.set("claim", "fastcua").charts
    assert page.click("Open its scenario").url == {"page": "scenarios", "claim": "fastcua", "scenario": "fastcua"}


def replay(page):
    page.open("replay panel")
    page.app.multiselect(key="replay waits").set_value(["until"])
    page.app.number_input(key="replay think").set_value(0.0)
    page.app.session_state["replay panel"] = True
    return page.click("Replay")


def ended(page):
    if job := page.visitor.replay:
        job.join()
        page.app.run()
    return page


@pytest.mark.live
def test_a_replay_that_cannot_start_says_why_and_the_open_run_stays(monkeypatch, tmp_path):
    page = Page("page=runs&run=orders-browser").open("replay panel")
    monkeypatch.setenv("COSTMODEL_BROWSER", str(tmp_path / "no-browser"))
    (message,) = ended(replay(page)).messages
    assert "The replay did not finish" in message
    assert "COSTMODEL_BROWSER" in message
    assert page.widget("run").value == "orders-browser"


@pytest.mark.live
def test_a_replay_shows_its_progress_and_then_its_run():
    page = replay(Page("page=runs"))
    assert page.app.progress
    row = ended(page).table()["until"]
    assert (row["Model calls"], row["Stale looks"], page.messages) == ("5", "0", [])
    assert float(row["Device s"]) > 0.3 + 0.8 + 0.3  # the demo's three delays


@pytest.mark.live
def test_a_replay_can_be_stopped():
    page = ended(replay(Page("page=runs")).click("Stop the replay"))
    assert "stopped on request" in page.messages[0]


def test_a_change_to_a_waits_parameter_gives_the_figure_of_the_command():
    page = Page("page=waits&scenario=fastcua&waiting=fastcua&wait=arc&wait.quiet_s=1&waits=arc")
    report = api.report("fastcua", set={"wait": "arc", "wait.quiet_s": 1}, wait=["arc"], episodes=2000)
    assert page.table()["arc"]["Total s"] == f"{report.variants.loc['fastcua/arc', 'time_s']:,.2f}"
