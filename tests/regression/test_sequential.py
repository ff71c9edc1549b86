"""The gate that adds pairs until its answer is clear, and what it says."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from costmodel import api
from costmodel._compare.sides import (
    ALPHA_EACH_TIME,
    LEAST_PAIRS,
    MOST_PAIRS,
    PAIRS_AT_A_TIME,
    SIDES,
    StoredRuns,
    sides_of,
)
from costmodel._compare.verdict import is_settled, judge
from tests.regression.builders import Timed, pairs, trace
from tests.release.markdown import ROOT

QUICKER = ROOT / "data/runs/regress/cua-0.32-to-0.34.jsonl"


def sequential(baseline, candidate):
    run = trace(pairs(baseline, candidate), settings={"regress.pairs": 6, "regress.budget_s": 600})
    return sides_of(StoredRuns("run", [run]), None, *SIDES)


def test_the_error_rate_holds_however_often_the_run_is_judged():
    logs = np.random.default_rng(5).normal(size=(40_000, MOST_PAIRS))
    sizes = np.arange(LEAST_PAIRS, MOST_PAIRS + 1, PAIRS_AT_A_TIME)
    t = np.array([logs[:, :n].mean(1) / logs[:, :n].std(1, ddof=1) * math.sqrt(n) for n in sizes]).T
    ours, naive = ((t > stats.t.ppf(1 - alpha / 2, sizes - 1)).any(1).mean() for alpha in (ALPHA_EACH_TIME, 0.05))
    assert 0.018 < ours <= 0.025 < 0.1 < naive


def test_the_interval_is_the_wider_one():
    logs = np.array([0.1, 0.2, 0.3, 0.15, 0.25, 0.2])
    times = np.exp(logs)
    expected = times.mean() * np.exp(
        stats.ttest_1samp(times / times.mean() - 1, 0).confidence_interval(1 - ALPHA_EACH_TIME)
    )
    assert judge(sequential([1] * 6, times), "device", 0.05).interval == pytest.approx(expected)


@pytest.mark.parametrize(
    ("candidate", "settled"),
    [
        ([1, 1.01, 0.99] * 2, True),
        ([1.2, 1.21, 1.19] * 2, True),
        ([1.06, 1.16, 1.11] * 2, False),  # clear at one fixed look, and not at one of many
        ([Timed((0.5,), stale=1)] * 6, False),
        ([Timed((0.5,), stale=1)] * 10, True),
        ([Timed(failed=True)] * 10, True),
    ],
)
def test_it_stops_only_when_the_answer_is_clear(candidate, settled):
    assert is_settled(sequential([1] * len(candidate), candidate), 0.05) == settled


def test_it_gives_up_on_a_task_that_neither_driver_can_do():
    assert is_settled(sequential(*[[Timed(failed=True)] * 6] * 2), 0.05)


def test_pairs_and_a_budget_exclude_each_other(cli):
    done = cli("regress", "demo", "--baseline=browser", "--candidate=browser", "--pairs=12", "--budget=9", expect=2)
    assert "give one" in done.stderr


@pytest.mark.live
def test_a_real_run_goes_on_while_it_is_unclear_and_stops_at_its_budget(write, tmp_path, monkeypatch):
    write("page.html", "<button>Go</button>")
    task = write("task.yaml", "app: {page: page.html}\nsteps: [{click: {role: button, name: Go}}]")
    monkeypatch.setattr("costmodel.api._regress.LEAST_PAIRS", 2)
    monkeypatch.setattr("costmodel.api._regress.is_settled", lambda trial, margin: False)
    monkeypatch.setattr("costmodel.api._regress.time", SimpleNamespace(monotonic=iter([0, 599, 601]).__next__))
    data = api.regress(task, baseline="browser", candidate="browser", think=0, out=tmp_path / "run.jsonl").to_dict()
    assert (data["pairs"], data["sequential"], data["finished"]) == (4, True, True)
    stored = api.compare(tmp_path / "run.jsonl").to_dict()
    assert stored | {"launches": None} == data | {"launches": None}


def test_a_speed_up_is_reported_as_one_and_the_sentence_holds_both_ways_round():
    forward, backward = (
        " ".join(api.compare(QUICKER, baseline=side).render().split()) for side in ("baseline", "candidate")
    )
    assert "cua-driver-0.34 (0.34.0), takes 46% less device time than the baseline, cua-driver-0.32" in forward
    assert "shows a speed-up" in forward
    assert "cua-driver-0.32 (0.32.0), takes 86% more device time than the baseline, cua-driver-0.34" in backward


@pytest.mark.parametrize("on", ["device", "time"])
def test_a_run_compared_with_itself_gives_1(tmp_path, on):
    (tmp_path / "copy.jsonl").write_bytes(QUICKER.read_bytes())
    for other in (QUICKER, tmp_path / "copy.jsonl"):
        result = api.compare(QUICKER, other, on=on)
        assert (result.ratio, result.interval, result.change) == (1, (1, 1), "unclear")
        assert any("the same runs" in warning for warning in result.warnings)


def test_compare_and_score_give_one_answer_on_a_stored_run():
    rows = {row["of"]: row for row in api.score(QUICKER).to_dict()["differences"]}
    for measure in ("time", "cost"):
        result, scored = api.compare(QUICKER, on=measure), rows[measure]
        assert scored["ratio"] == pytest.approx(max(result.ratio, 1 / result.ratio))
        assert (scored["verdict"] != "not_significant") == (result.change != "unclear")
