import csv
import io
from xml.etree import ElementTree

import pytest

from costmodel import api
from tests.regression.builders import Timed, pairs, run_file

STEADY = [1.0, 1.01, 0.99, 1.0]
SLOW = [1.5, 1.51, 1.49, 1.5]


def warned(result, text):
    return any(text in warning for warning in result.warnings)


@pytest.fixture
def before(tmp_path):
    return run_file(tmp_path / "before.jsonl", {"none": STEADY}, paired=False)


@pytest.mark.parametrize(
    ("times", "verdict", "code"), [(STEADY, "pass", 0), (SLOW, "slower", 1), ([0.8, 1.3, 0.9, 1.2], "inconclusive", 3)]
)
def test_the_exit_code_is_the_verdict(cli, tmp_path, times, verdict, code):
    run = run_file(tmp_path / "run.jsonl", pairs(STEADY, times))
    data = cli("compare", run, "--format", "json", expect=code).json
    assert (data["verdict"], data["paired"], data["warnings"]) == (verdict, True, [])
    assert data["interval"][0] <= data["ratio"] <= data["interval"][1]


def test_two_runs_are_not_taken_for_pairs(tmp_path):
    # Launch by launch the ratio is exactly 1.2, which only a false pairing would make certain.
    one = run_file(tmp_path / "one.jsonl", {"a": [1, 2, 3, 4]})
    other = run_file(tmp_path / "other.jsonl", {"a": [1.2, 2.4, 3.6, 4.8]})
    result = api.compare(one, other)
    assert (result.verdict, result.ratio) == ("inconclusive", pytest.approx(1.2))
    assert warned(result, "not paired")


def test_many_episodes_of_one_launch_are_one_sample(tmp_path, before):
    result = api.compare(before, run_file(tmp_path / "after.jsonl", {"none": SLOW}, paired=False, one_launch=True))
    assert (result.verdict, result.interval) == ("inconclusive", None)
    assert warned(result, "--repeat")


def test_each_run_in_a_folder_is_a_launch_of_its_own(tmp_path, before):
    for number, seconds in enumerate(SLOW):
        run_file(tmp_path / "after" / f"{number}.jsonl", {"none": [seconds]}, paired=False, one_launch=True)
    assert api.compare(before, tmp_path / "after").verdict == "slower"


@pytest.mark.parametrize(
    ("unlike", "text"),
    [
        ({"machine": "elsewhere"}, "different machines"),
        ({"task": "shop", "task_hash": "2"}, "different tasks (form and shop)"),
        ({"task_hash": "2"}, "two versions of form"),
        ({"policy": "fixed:1"}, "different wait policies"),
    ],
)
def test_unlike_runs_are_warned_of(tmp_path, before, unlike, text):
    assert warned(api.compare(before, run_file(tmp_path / "after.jsonl", {"x": STEADY}, **unlike)), text)
    assert not warned(api.compare(before, before), text)


def test_two_drivers_names_for_one_call_are_matched_by_step(tmp_path, before):
    after = run_file(tmp_path / "after.jsonl", {"none": SLOW}, tools=("browser_click", "browser_snapshot"))
    assert api.compare(before, after).calls.loc["click → browser_click", "change"] == "slower"


def test_a_choice_of_variants_is_left_to_the_user(tmp_path, before):
    run = run_file(tmp_path / "run.jsonl", {"a": STEADY, "b": STEADY, "c": SLOW}, paired=False)
    with pytest.raises(api.InputError, match="name one with --candidate: a, b, c"):
        api.compare(before, run)
    with pytest.raises(api.InputError, match="holds one variant"):
        api.compare(before)
    assert api.compare(run, baseline="a", candidate="c").verdict == "slower"


def test_a_stored_trial_keeps_its_margin_and_can_be_judged_by_another(tmp_path):
    run = run_file(tmp_path / "run.jsonl", pairs(STEADY, SLOW), settings={"regress.margin": 0.6})
    assert [api.compare(run).verdict, api.compare(run, run).verdict] == ["pass", "pass"]
    assert api.compare(run, margin="10%").verdict == "slower"


def test_junit_has_a_case_for_each_check_and_keeps_names_as_text(cli, tmp_path):
    name = '<a href="x">&\x1b]]>'
    run = run_file(tmp_path / "run.jsonl", pairs(STEADY, [Timed((each,), stale=1) for each in SLOW]), task=name)
    suite = ElementTree.fromstring(cli("compare", run, "--format", "junit", expect=1).stdout).find("testsuite")
    cases = {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")}
    assert cases == {"device_time": ["failure"], "failures": [], "stale_looks": ["error"], "forced_looks": []}
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert '<a href="x">&' in suite.get("name")


def test_markdown_and_csv_lead_with_the_verdict(tmp_path):
    result = api.compare(run_file(tmp_path / "run.jsonl", pairs(STEADY, SLOW), task="@everyone"))
    assert result.render("markdown").startswith("## Verdict: slower")
    assert "\\@everyone" in result.render("markdown")
    whole, click = csv.DictReader(io.StringIO(result.render("csv")))
    assert (whole["verdict"], float(whole["ratio"]), click["call"]) == ("slower", pytest.approx(1.5, abs=1e-3), "click")
    assert (float(whole["interval_low"]), float(whole["interval_high"])) == result.interval
