import json

import pytest

from costmodel import api
from tests.logs.builders import (
    SONNET,
    counts,
    ending,
    figures,
    model_usage,
    reply,
    result,
    save,
    split,
    streamed,
    streamed_result,
    usd,
)

_CALLS = [
    streamed("a", "click", write_1h=10_000, output=1),
    streamed_result("a"),
    streamed("b", write_1h=1000, read=10_000, output=1),
]
_TOKENS = {"write_1h": 11_000, "read": 10_000, "output": 400}
_USD = 0.066 + 0.003 + 0.006


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


def test_output_comes_from_the_result_and_calls_from_the_messages(log):
    variant = figures(save(log, _CALLS, ending(10, 8, _USD, **_TOKENS)))
    assert (variant["model_calls"], counts(variant), split(variant)) == (2, (0, 11_000, 10_000, 400), (10, 8, 2, 0, 0))
    assert variant["breakdown"]["reported_bill"]["causes"] == []


def test_no_time_is_shown_for_a_tool_or_a_step(log):
    profile = api.profile(save(log, _CALLS, ending(10, 8, _USD, **_TOKENS)))
    assert profile.to_dict()["variants"][0]["breakdown"]["by_tool"][0]["time_s"] is None
    assert profile.steps["agent_s"].isna().all()
    assert "no time by tool" in " ".join(profile.render(detail=True).split())


@pytest.mark.parametrize(
    ("reported", "cause"),
    [
        (0.04125 + 0.009, "one-hour cache writes at the five-minute rate"),
        (1, "not found"),
    ],
)
def test_a_gap_to_the_reported_bill_has_its_cause_named(log, reported, cause):
    by_model = {SONNET: model_usage(**_TOKENS)}
    variant = figures(save(log, _CALLS, ending(10, 8, reported, by_model, **_TOKENS)))
    bill = variant["breakdown"]["reported_bill"]
    assert (variant["cost_usd"], bill["reported_usd"], bill["gap_usd"]) == pytest.approx(
        (_USD, reported, _USD - reported)
    )
    (named,) = bill["causes"]
    assert cause in named["cause"]


def test_children_and_side_calls_are_billed_from_the_totals_by_model(log):
    by_model = {
        f"{SONNET}[1m]": model_usage(write=2000, write_1h=11_000, read=10_000, output=500),
        "claude-haiku-4-5-20251001": model_usage(input=1000),
    }
    child = streamed("c", parent="a.0", write=1500, output=1)
    variant = figures(save(log, _CALLS, child, ending(10, 8, 0, by_model, **_TOKENS)))
    assert counts(variant) == (1000, 13_000, 10_000, 500)
    assert variant["cost_usd"] == pytest.approx(_USD + 0.0075 + 0.0015 + 0.001)


def test_api_time_beyond_the_run_is_cut_to_it(log):
    variant = figures(save(log, _CALLS, ending(10, 13, _USD, **_TOKENS)))
    assert split(variant) == (10, 10, 0, 0, 0)
    assert "in parallel" in variant["warnings"]


def test_a_run_with_no_result_costs_at_least_its_messages_and_has_no_time(log):
    variant = figures(save(log, _CALLS, '{"type":"assis'))
    assert (variant["failed"], variant["time_s"]) == (1, None)
    assert variant["cost_usd"] == usd(write_1h=11_000, read=10_000, output=2)
    assert "lower bound" in variant["warnings"]


def test_a_run_with_no_time_makes_the_mean_time_a_lower_bound(tmp_path):
    save(tmp_path / "cut.jsonl", _CALLS)
    save(tmp_path / "whole.jsonl", _CALLS, ending(10, 8, _USD, **_TOKENS))
    variant = figures(tmp_path)
    assert (variant["episodes"], split(variant)) == (2, (5, 4, 1, 0, 0))
    assert "time_s" in variant["lower_bounds"]


def test_a_tool_s_time_and_calls_are_means_over_the_same_episodes(tmp_path):
    save(tmp_path / "stream.jsonl", _CALLS, ending(10, 8, _USD, **_TOKENS))
    save(tmp_path / "talk.jsonl", reply(0, "x", "Bash", "click"), result(4, "x"), result(4, "x", tool=1))
    tools = {row["tool"]: (row["calls"], row["time_s"]) for row in figures(tmp_path)["breakdown"]["by_tool"]}
    assert tools == {"Bash": (0.5, 2), "click": (1, None)}


def test_a_run_fails_when_its_result_says_so(log):
    variant = figures(save(log, _CALLS, ending(10, 8, _USD, **_TOKENS) | {"subtype": "error_max_turns"}))
    assert (variant["failed"], variant["cost_usd"], variant["failed_cost_usd"]) == pytest.approx((1, _USD, _USD))


def test_a_second_result_of_one_process_includes_the_first(log):
    so_far = {SONNET: model_usage(write_1h=11_000, read=21_000, output=450)}
    second = [streamed("c", read=11_000), ending(3, 10, _USD + 0.00405, so_far, read=11_000, output=50)]
    variant = figures(save(log, _CALLS, ending(10, 8, _USD, **_TOKENS), second))
    assert (counts(variant), split(variant)) == ((0, 11_000, 21_000, 450), (13, 10, 3, 0, 0))


def test_a_result_alone_gives_the_bill_and_no_count_of_calls(log):
    variant = figures(save(log, ending(10, 8, _USD, **_TOKENS)))
    assert (variant["model_calls"], variant["time_s"], variant["cost_usd"]) == (None, 10, pytest.approx(_USD))
    assert variant["breakdown"]["by_model"][0]["cost_usd"] == pytest.approx(_USD)


def test_the_verbose_json_array_reads_as_the_stream_does(log):
    log.write_text(json.dumps([*_CALLS, ending(10, 8, _USD, **_TOKENS)]))
    assert counts(figures(log)) == (0, 11_000, 10_000, 400)
