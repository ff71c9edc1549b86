import json
import re
import shlex

import pytest

from costmodel import api
from costmodel._inputs.bundled import DATA, bundled
from tests.dashboard.pages import Page
from tests.logs.builders import prompt, reply, result

RUNS = DATA / "runs"
DEMO = RUNS / "demo-browser.jsonl"


def log(steps, ids="m"):
    """Each step is 2 s of the model, and 1 s of a tool."""
    lines = [prompt(0)]
    for step in range(steps):
        call = f"{ids}{step}"
        lines += [reply(3 * step + 2, call, "Bash", input=100, output=10), result(3 * step + 3, call)]
    return "\n".join(map(json.dumps, lines))


def test_waits_names_the_fastest_and_draws_the_race_and_the_curve():
    page = Page(
        "page=waits&app.ready_s=0.9&app.first_change_s=0.9&model.latency_s=3&model.output_tokens=9&waits=none&waits=fixed:1&waits=fixed:2"
    )
    # 13 calls of 3 s, and 12 steps of 0.08 + 1 + 0.03 s.
    assert page.table()["fixed:1"]["Total s"] == "52.32"
    assert "because 12.0 looks a task come before the app is ready" in page.text
    assert len(page.charts) == 2
    assert "No measurement checks these predictions" in page.text
    assert not page.messages


def test_waits_says_so_when_the_app_leaves_nothing_to_wait_for():
    assert "no wait can help" in Page("page=waits&scenario=arc-vs-cua").text


def test_waits_leads_with_the_best_wait_that_a_search_finds():
    page = Page("page=waits&scenario=phoneshell-fuse")
    page.app.session_state["search"].join()
    page.app.run()
    best = next(iter(api.tune("phoneshell-fuse", episodes=2000).best.values()))
    assert page.answers[0].startswith(f"The best wait is {best},")
    assert not page.messages


def test_a_time_that_was_meant_as_milliseconds_gets_a_hint():
    assert "for milliseconds, type 800ms" in Page("page=waits&app.ready_s=800").text


def test_a_calibrated_scenario_is_checked_against_its_own_run():
    assert "This check is of demo-browser" in Page("page=waits&scenario=run:demo-browser").text


def test_the_leaderboard_is_that_of_the_stored_suite():
    page = Page("page=leaderboard")
    assert page.answers[0] == api.suite().answer[0]
    assert page.table()["until"]["Lost s an action"] == "0.000"
    assert len(page.charts) == 3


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
        ("advice", "What to change"),
        ("predicted", "Predicted"),
        ("figures", "By tool"),
    ],
)
def test_each_part_of_a_run_is_drawn(part, shows):
    page = Page(f"page=runs&part={part}")
    assert shows in page.text
    assert not page.messages


def test_a_long_log_is_shown_a_hundred_steps_at_a_time():
    page = Page("page=runs").upload("talk.jsonl", log(250))
    assert page.table()["talk"]["Agent s"] == "500.00"
    assert list(page.table(1)) == [str(step) for step in range(1, 101)]
    assert list(page.set("step", 201).table(1)) == [str(step) for step in range(201, 251)]
    assert not page.messages


def test_one_click_makes_a_log_a_what_if():
    page = Page("page=runs").upload("talk.jsonl", log(6)).click("Make it a what-if")
    (row,) = page.table().values()
    assert page.url["page"] == "what-if"
    assert float(row["Total s"]) == pytest.approx(18, rel=0.15)
    assert page.app.code[0].value.startswith("costmodel calibrate talk.jsonl")


@pytest.mark.parametrize("name", ["../../notes.jsonl", "..", "-rf"])
def test_an_uploads_name_cannot_lead_out_of_its_folder_or_become_a_flag(name):
    page = Page("page=runs").upload(name, log(1))
    (source,) = page.visitor.files.values()
    assert str(source.paths[0].resolve().parent) == source.folder.name
    assert re.fullmatch(r"\w[\w.]*", shlex.split(page.app.code[0].value)[2])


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
    assert page.upload("talk.jsonl", log(2)).table()["talk"]["Total s"] == "6.00"
    assert not page.messages


def test_logs_are_counted_together_only_by_choice():
    page = Page().upload("talk.jsonl", log(2)).upload("other.jsonl", log(4, "n"))
    assert page.table()["other"]["Total s"] == "12.00"
    page.open("your files").set("files in a set", ["talk.jsonl", "other.jsonl"]).open("your files").click("Combine")
    (row,) = page.table().values()
    assert row["Total s"] == "9.00"
    assert list(page.set("part", "episodes").table(1)) == ["other.jsonl", "talk.jsonl"]


def test_a_second_what_if_from_one_run_keeps_the_changes_to_the_first():
    page = Page("page=runs").click("Make it a what-if").set("type model.latency_s", "7").set("page", "runs")
    assert page.click("Make it a what-if").url["model.latency_s"] == "7"


def test_runs_names_the_slowest_step():
    said = "The slowest is step 3 (800 ms) of arc: 2.63 s, with 2.00 s in the model. It looked before the app was ready"
    assert said in Page("page=runs").text


def test_compare_gives_the_verdict_of_the_command_that_it_shows_and_swaps_the_sides(cli, tmp_path):
    (tmp_path / "data").symlink_to(DATA)
    page = Page("page=compare")
    compare = shlex.split(page.app.code[0].value)[1:]
    flags = dict(flag[2:].split("=") for flag in compare[2:])
    verdict = api.compare(compare[1], **flags)
    assert f"The verdict that CI would get: {verdict.verdict}." in page.text
    assert verdict.ratio is None or "{:.3f} to {:.3f}".format(*verdict.interval) in page.text
    assert page.click("Swap them").url["baseline"] == flags["candidate"]
    assert not page.messages


def test_a_run_can_be_compared_with_itself():
    page = Page("page=compare&baseline_run=demo-browser&baseline=until&candidate_run=demo-browser&candidate=until")
    assert "The verdict that CI would get" in page.text
    assert not page.messages


def test_the_first_log_of_a_comparison_is_asked_for_its_partner():
    page = Page("page=compare").upload("talk.jsonl", log(2))
    assert (page.answers, page.messages) == (["talk.jsonl is the baseline."], [])


def test_every_published_board_is_scored():
    page = Page("page=scoreboard")
    for name in bundled("board"):
        assert "as reported by its source" in page.set("board", name).text
        assert not page.messages
    assert "23 of 40" in page.set("board", "driver-bench").answers[0]


def test_two_uploaded_runs_become_the_baseline_and_the_candidate():
    page = Page("page=compare").upload("old.jsonl", DEMO.read_bytes()).upload("new.jsonl", DEMO.read_bytes())
    assert page.app.code[0].value.startswith("costmodel compare old.jsonl new.jsonl")


def test_uploaded_trials_open_on_the_scoreboard_from_any_page():
    rows = [f"{name},t{task},1,{task < passes}" for name, passes in (("a", 3), ("b", 9)) for task in range(10)]
    page = Page("page=runs").upload("trials.csv", "\n".join(["driver,task,trial,completed", *rows]))
    assert page.answers[0].startswith("b leads, with 90.0% (9 of 10; 95% interval 60–98%)")


def test_each_published_claim_is_beside_ours_and_opens_as_a_what_if():
    page = Page("page=claims")
    assert page.table()["arc is faster, look rate 1"]["Published"] == "2.15×"
    # The announcement says 30% cheaper, and the article's own calculator 16%.
    assert page.answers == ["At worst, ours is 16% against a published 30%."]
    for name in api.published().to_frame()["scenario"].unique():
        assert "Source:" in page.set("claim", name).text
        assert not page.messages
    assert page.set("claim", "fastcua").charts
    assert page.click("Open as a what-if").url == {"page": "what-if", "claim": "fastcua", "scenario": "fastcua"}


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
    page = Page("page=runs").open("replay panel")
    monkeypatch.setenv("COSTMODEL_BROWSER", str(tmp_path / "no-browser"))
    (message,) = ended(replay(page)).messages
    assert "The replay did not finish" in message
    assert "no Chrome or Chromium was found" in message
    assert page.app.selectbox(key="run").value == "demo-browser"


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


def test_two_runs_of_one_file_name_stay_two():
    page = Page("page=compare").upload("run.jsonl", DEMO.read_bytes())
    page.upload("run.jsonl", (RUNS / "orders-browser.jsonl").read_bytes())
    assert "different tasks (demo and orders)" in page.text + " ".join(page.messages)


def test_a_change_to_a_waits_parameter_gives_the_figure_of_the_command():
    page = Page("page=waits&scenario=fastcua&waiting=fastcua&wait=arc&wait.quiet_s=1&waits=arc")
    report = api.report("fastcua", set={"wait": "arc", "wait.quiet_s": 1}, wait=["arc"], episodes=2000)
    assert page.table()["arc"]["Total s"] == f"{report.variants.loc['fastcua/arc', 'time_s']:,.2f}"
