"""What a command prints when it is asked for nothing more."""

import re

import pytest

from costmodel import api
from costmodel._inputs.bundled import DATA, bundled

RUNS = DATA / "runs"
COMMANDS = [
    *(["report", name] for name in bundled("scenario")),
    *(["score", name] for name in bundled("board")),
    *(["profile", path] for path in (RUNS, RUNS / "demo-browser.jsonl", RUNS / "drivers/demo-web.jsonl")),
    ["profile", DATA / "logs/before"],
    ["compare", DATA / "logs/before", DATA / "logs/after"],
    ["compare", RUNS / "regress/cua-0.32-to-0.34.jsonl"],
    ["compare", RUNS / "regress/cua-0.34-to-0.37.jsonl"],
    ["calibrate", RUNS / "orders-browser.jsonl", "--out", "fitted.yaml"],
    ["validate", RUNS / "orders-browser.jsonl"],
    ["score", RUNS / "drivers/calculator-delivery.jsonl"],
    ["sweep", "arc-vs-cua", "--vary", "agent.look_rate=0:1:11"],
    ["tune", "slow-app"],
    ["published"],
    ["list"],
    ["doctor"],
    ["--help"],
]


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: " ".join(getattr(each, "name", each) for each in words))
def test_it_opens_with_its_answer_and_fits_a_screen(cli, words):
    text = cli(*words, expect=int("0.37" in str(words[-1]))).stdout  # that release is slower
    assert len(text.splitlines()) <= 40
    assert max(map(len, text.splitlines())) <= 80
    assert re.match(r"Verdict|Usage|.*, use --wait |[^─]+\.\n\n", text)
    assert "(s)" not in text


def test_a_long_table_says_what_it_leaves_out_and_detail_has_it():
    names = [f"agent-{number}" for number in range(60)]
    result = api.report({"task": {"actions": 1}, "model": {"latency_s": 1}, "variants": dict.fromkeys(names)})
    brief = result.render()
    shown = int(re.search(r"The first (\d+) of 60 rows", brief)[1])
    assert re.findall(r"^agent-\d+", brief, re.MULTILINE) == names[:shown]
    assert (len(brief.splitlines()), brief.splitlines()[-1]) == (40, "Add --detail to see the rest.")
    assert names[-1] in result.render(detail=True)


def test_the_first_saving_comes_before_any_table():
    opening = " ".join(api.profile(DATA / "logs/before").render().partition("─")[0].split())
    assert re.search(r"Try this first: .* it saves [\d.]+ s", opening)


def test_help_groups_the_commands_by_question(cli):
    assert re.search(r"Did it work, and was the prediction right\?\n +compare ", cli("--help").stdout)


def test_runs_of_different_tasks_are_not_ranked():
    text = api.profile(RUNS / "demo-browser.jsonl", RUNS / "orders-browser.jsonl").render(detail=True)
    assert "so none is ranked" in " ".join(text.split())
    assert "Fastest" not in text
