"""What if and Compare: from a run to a saving, and from two sets of runs to a verdict."""

import pytest

from costmodel import api
from costmodel._inputs.bundled import DATA
from tests.dashboard.pages import Page, log

RUNS = DATA / "runs"
DEMO = RUNS / "demo-browser.jsonl"


def mine(query=""):
    """9 calls of 2 s, of which 4 only ask for a look, and 8 tools of 1 s. Nothing is cached."""
    return Page(query).upload("talk.jsonl", log(8, looks=True))


def after(page):
    return page.table()["Time s"]["After, modelled"]


def test_it_opens_on_a_bundled_run_with_the_best_combination_of_the_command(cli, tmp_path):
    (tmp_path / "data").symlink_to(DATA)
    page = Page()
    best = cli(*page.command[:2], "--format", "json").json
    assert best["saves_usd"] > 0
    assert after(page) == f"{best['after']['time_s']:.2f}"
    assert page.table()["Cost USD"]["After, modelled"] == f"{best['after']['cost_usd']:.4f}"
    ranked = [f"`{each['change']}`" for each in best["ranking"]]
    assert [each.label for each in page.app.toggle][: len(ranked)] == ranked
    assert page.charts == ["Which part of the prompt the dollars go on"]


def test_a_run_is_a_what_if_with_its_own_figures():
    page = mine("page=runs")
    figures = page.table()["talk"]
    table = page.click("Make it a what-if").table()
    assert [row["Before, measured"] for row in table.values()] == ["26.00", figures["Cost USD"], "9"]


def test_changes_combine_and_one_that_is_switched_off_keeps_its_value():
    page = mine().set("switch wait", False).open("other changes").set("value latency", "25%")
    assert after(page) == "10.50"  # 5 calls of 0.5 s
    assert after(page.open("other changes").set("switch latency", False)) == "18.00"
    assert page.open("other changes").widget("value latency").value == "25%"
    assert "At 10 tasks a day, that is 0.7 hours saved" in page.set("tasks_a_day", 10).text  # 8 s, 300 times
    for name in ("returns_state", "prompt_caching", "shared_prefix"):
        page.set(f"switch {name}", False)
    assert page.findings == ["Switch on a change to see what it would save."]


def test_a_bad_value_is_named_and_can_be_mended_in_its_box():
    page = mine().set("value prefix", "half")
    (message,) = page.messages
    assert "prefix is half" in message
    assert not page.set("value prefix", "40%").messages
    assert "prefix=40%" in page.command


def test_a_link_with_no_such_change_says_so_and_can_leave_it_out():
    page = Page("try=magic&try=latency=50%25")
    assert "there is no such change" in page.messages[0]
    assert page.click("Leave out what has no switch").url["try"] == "latency=50%"


def test_a_run_of_several_variants_is_tried_one_at_a_time():
    page = Page("run=demo-browser&variant=until&try=latency=50%25")
    time_s = api.profile(DEMO).variants.loc["until", "time_s"]
    assert page.answers[0].startswith(f"“until” took {time_s:.2f} s")
    assert page.table()["Time s"]["Before, measured"] == f"{time_s:.2f}"


@pytest.mark.parametrize("view", ["prompts", "ranking"])
def test_each_view_of_the_run_is_drawn(view):
    page = Page(f"shows={view}")
    assert page.charts
    assert not page.messages


def runs(ids, steps):
    """Three logs, of the same names on either side."""
    return [each for n in range(3) for each in (f"run{n}.jsonl", log(steps, f"{ids}{n}-", 2 + n / 10))]


def test_compare_opens_with_the_verdict_of_the_command_that_it_shows_and_swaps_the_sides(cli, tmp_path):
    (tmp_path / "data").symlink_to(DATA)
    page = Page("page=compare")
    flags = dict(flag[2:].split("=") for flag in page.command[2:])
    verdict = api.compare(page.command[1], **flags)
    assert f"Verdict: {verdict.verdict}." in page.text
    assert "{:.3f} to {:.3f}".format(*verdict.interval) in page.text
    assert page.click("Swap the sides").url["baseline"] == flags["candidate"]
    assert not page.messages


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_two_sets_of_the_same_file_names_go_where_they_are_dropped_and_can_be_told_apart(order):
    sets, page = (runs("b", 8), runs("a", 4)), Page("page=compare")
    page.upload(*sets[order[0]], box=order[0])
    assert f"from {('before', 'after')[order[1]]} the change" in page.answers[0]
    page.upload(*sets[order[1]], box=order[1])
    assert page.command == ["compare", "before", "after"]
    assert sorted(page.widget("baseline_run").options[:2]) == ["after (3 files)", "before (3 files)"]
    assert (page.table()["Time"]["Before"], page.table()["Time"]["After"]) == ("26.90 s", "14.50 s")


def test_no_file_of_a_set_is_left_out_silently_and_none_refuses_the_rest():
    page = Page("page=compare").upload(*runs("b", 8), "empty.jsonl", "", "notes.txt", "hello")
    page.upload(*runs("a", 4), box=1)
    assert page.table()["Time"]["Before"] == "26.90 s"
    assert "before/empty.jsonl" in page.text
    assert "leaves out notes.txt" in page.text


def test_a_side_is_replaced_only_by_what_can_be_read_and_the_page_says_so():
    page = Page("page=compare").upload(*runs("b", 8)).upload(*runs("a", 4), box=1)
    (message,) = page.upload("notes.jsonl", "not a log", box=1).messages
    assert message.startswith("` Not loaded. notes.jsonl")
    assert page.command == ["compare", "before", "after"]
    assert page.upload(*runs("c", 2), box=1).command == ["compare", "before", "after-2"]
    assert "after (3 files)" in page.widget("candidate_run").options


def test_two_runs_of_one_file_name_are_two_files_in_the_command():
    page = Page("page=compare").upload("run.jsonl", DEMO.read_bytes())
    page.upload("run.jsonl", (RUNS / "orders-browser.jsonl").read_bytes(), box=1)
    assert page.command[:3] == ["compare", "before/run.jsonl", "after/run.jsonl"]
    assert "different tasks (demo and orders)" in page.text


def test_the_librarys_own_reason_is_shown_for_what_cannot_be_compared():
    page = Page("page=compare").upload(*runs("b", 8)).upload(*runs("a", 4), box=1).set("expect", "magic")
    assert "there is no such change" in page.messages[0]


def test_a_run_is_not_compared_with_itself():
    page = Page("page=compare&baseline_run=demo-browser&baseline=until&candidate_run=demo-browser&candidate=until")
    assert page.answers == ["Both sides are the same run."]
