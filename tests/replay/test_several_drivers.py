"""Several drivers in a replay, and two in a regression trial, on the fake MCP server."""

import json
import sys
from pathlib import Path

import pytest

from costmodel import api
from costmodel._trace.run_file import read_run


@pytest.fixture
def other_driver(write, fake_driver):
    calls = "calls: {click: {tool: press, args: {ref: '{ref}', twice: '{twice}'}}}"
    return write("other.yaml", f"extends: {fake_driver}\noptions: {{twice: false}}\n{calls}\n")


def test_each_driver_and_policy_is_a_variant_and_each_round_a_new_launch(tmp_path, fake_driver, other_driver, clicks):
    run, changes = tmp_path / "run.jsonl", {"driver.twice": True}
    both = [fake_driver, other_driver]
    result = api.replay(clicks("Add"), driver=both, wait=["none", "fixed:0"], think=0, repeat=2, set=changes, out=run)
    assert list(result.variants["name"]) == ["fake/none", "fake/fixed:0", "other/none", "other/fixed:0"]
    assert list(result.variants["episodes"]) == [2] * 4
    assert result.warnings == ["fake has no option driver.twice, so it ran as its file has it"]
    trace = read_run(run)
    assert trace.variants["other/none"].settings["driver.twice"] is True
    assert [episode.start.launch for episode in trace.episodes.values()] == [1, 1, 2, 2, 3, 3, 4, 4]


def test_a_trial_stores_its_pairs_without_the_warm_up(tmp_path, other_driver, clicks):
    run, sides = tmp_path / "run.jsonl", {"baseline": other_driver, "candidate": other_driver}
    result = api.regress(clicks("Add"), **sides, pairs=2, think=0, set={"candidate.driver.twice": True}, out=run)
    assert sorted(zip(result.launches["pair"], result.launches["side"], strict=True)) == [
        (pair, side) for pair in (1, 2) for side in sides
    ]
    assert [each.settings["driver.twice"] for each in read_run(run).variants.values()] == [False, True]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "there is no program no-such-driver"),
        ("import sys; print('junk'); sys.exit('no licence')", "no licence"),
    ],
)
def test_a_candidate_that_does_not_start_gives_no_verdict(cli, write, fake_driver, clicks, script, message):
    command = [sys.executable, "-c", script] if script else ["no-such-driver"]
    broken = write("broken.yaml", f"extends: {fake_driver}\ncommand: {json.dumps(command)}\n")
    done = cli("regress", clicks("Add"), "--baseline", fake_driver, "--candidate", broken, "--format", "json", expect=4)
    assert (done.stdout, message in done.stderr) == ("", True)


@pytest.mark.parametrize(("button", "message"), [("Hang", "no answer within 2 s"), ("Die", "out of cheese")])
def test_a_driver_that_breaks_down_gives_no_verdict(cli, started, fake_driver, clicks, button, message):
    sides = ["--baseline", fake_driver, "--candidate", fake_driver]
    done = cli("regress", clicks(button), *sides, "--set", "driver.timeout_s=2", expect=4)
    assert (done.stdout, message in done.stderr, started()) == ("", True, [])


def test_nor_does_the_run_that_it_leaves(cli, fake_driver, clicks):
    cli("replay", clicks("Die"), "--driver", fake_driver, "--think", "0", "--out", "run.jsonl", expect=4)
    done = cli("compare", "run.jsonl", "run.jsonl", expect=4)
    assert (done.stdout, "the driver died in press" in done.stderr) == ("", True)


def test_nor_does_a_run_whose_driver_did_not_start_again(cli, write, fake_driver, clicks):
    server = str(Path(__file__).with_name("fake_driver.py"))
    first_time = "os.path.exists('started') and sys.exit('not again')\nos.mkdir('started')"
    once = write("once.py", f"import os, runpy, sys\n{first_time}\nrunpy.run_path({server!r})\n")
    driver = write("once.yaml", f"extends: {fake_driver}\ncommand: {json.dumps([sys.executable, str(once)])}\n")
    cli("replay", clicks("Add"), "--driver", driver, "--think", "0", "--repeat", "2", "--out", "run.jsonl", expect=4)
    assert "gives no verdict" in cli("compare", "run.jsonl", "run.jsonl", expect=4).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--pairs", "1"], "2 or more"),
        (["--margin", "5"], "such as 0.5 or 50%"),
        (["--set", "candidate.driver.nope=1"], "driver.nope is not a setting"),
    ],
)
def test_a_bad_flag_is_refused_before_anything_starts(cli, flags, message):
    done = cli("regress", "demo", "--baseline", "browser", "--candidate", "browser", *flags, expect=2)
    assert message in done.stderr
    assert "Starting" not in done.stderr
