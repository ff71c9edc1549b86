import pytest

from costmodel import api
from tests.logs.builders import counts, figures, save, split, stamp


def line(at_s, kind, **payload):
    return {"timestamp": stamp(at_s), "type": kind, "payload": payload}


def start(at_s, id, model="gpt-5.4", **meta):
    return [line(at_s, "session_meta", id=id, **meta), line(at_s, "turn_context", model=model)]


def turn(at_s):
    return line(at_s, "event_msg", type="task_started")


def said(at_s):
    return line(at_s, "response_item", type="message", role="assistant")


def done(at_s):
    return line(at_s, "event_msg", type="task_complete")


def call(at_s, id):
    return line(at_s, "response_item", type="function_call", name=f"tool_{id}", call_id=id, arguments="{}")


def output(at_s, id):
    return line(at_s, "response_item", type="function_call_output", call_id=id, output="ok")


def count(at_s, total, last=None):
    keys = ("input_tokens", "cached_input_tokens", "output_tokens", "cache_write_input_tokens")

    def usage(values):
        return dict(zip(keys, values, strict=False)) | {"reasoning_output_tokens": 7}

    info = {"total_token_usage": usage(total), "last_token_usage": usage(last or total)}
    return line(at_s, "event_msg", type="token_count", info=info)


def first_turn(at_s, step_s=1):
    return [turn(at_s), said(at_s + step_s), count(at_s + step_s, (1000, 400, 50)), done(at_s + step_s)]


def second_turn(at_s):
    return [turn(at_s), said(at_s + 2), count(at_s + 2, (3000, 1400, 80), (2000, 1000, 30)), done(at_s + 2)]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "rollout.jsonl"


def test_input_includes_the_cache_and_output_the_reasoning(log):
    variant = figures(save(log, start(0, "p"), first_turn(0)))
    assert counts(variant) == (600, 0, 400, 50)
    assert variant["cost_usd"] == pytest.approx((600 * 2.5 + 400 * 0.25 + 50 * 15) / 1e6)


def test_null_and_repeated_counts_are_not_calls(log):
    empty = line(0, "event_msg", type="token_count", info=None)
    variant = figures(save(log, start(0, "p"), empty, first_turn(0), count(60, (1000, 400, 50)), second_turn(61)))
    assert (variant["model_calls"], counts(variant), split(variant)) == (2, (1600, 0, 1400, 80), (63, 3, 0, 60, 0))


def test_newer_rollouts_count_after_the_tool_and_report_writes(log):
    first = [turn(0), call(2, "x"), output(7, "x"), count(7, (100, 40, 10, 30))]
    second = [said(8), count(8, (300, 140, 15, 30), (200, 100, 5, 0))]
    variant = figures(save(log, start(0, "p", "gpt-5.6-terra"), first, second))
    assert (variant["model_calls"], counts(variant), split(variant)) == (2, (130, 30, 140, 15), (8, 3, 5, 0, 0))


def test_tools_pair_by_id_whatever_their_order(log):
    save(log, start(0, "p"), turn(0), call(1, "x"), call(1, "y"), count(1, (9, 0, 1)), output(3, "y"), output(8, "x"))
    assert {row["tool"]: row["time_s"] for row in figures(log)["breakdown"]["by_tool"]} == {"tool_x": 7, "tool_y": 2}


def _fork():
    return [*start(10, "f", forked_from_id="p"), *start(10, "p"), *first_turn(10, 0.001), *second_turn(20)]


def test_a_fork_joined_to_its_parent_bills_the_history_once(log):
    variant = figures(save(log, start(0, "p"), first_turn(0), _fork()))
    assert (variant["model_calls"], counts(variant)) == (2, (1600, 0, 1400, 80))


def test_a_fork_alone_is_not_billed_for_its_parent(log):
    variant = figures(save(log, _fork()))
    assert (variant["model_calls"], counts(variant)) == (1, (1000, 0, 1000, 30))
    assert "1 call that a fork or child copied" in variant["warnings"]


def test_a_child_joins_its_parent_and_does_not_bill_its_history_again(tmp_path):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}
    save(tmp_path / "a-child.jsonl", start(1, "c", source=source), first_turn(1), second_turn(2))
    save(tmp_path / "parent.jsonl", start(0, "p"), first_turn(0))
    save(tmp_path / "stranger.jsonl", start(0, "s"), first_turn(0))
    episodes = api.profile(tmp_path).episodes
    assert (list(episodes["model_calls"]), list(episodes["output_tokens"])) == ([2, 1], [80, 50])


def test_a_response_cut_off_before_its_count_is_warned_of(log):
    variant = figures(save(log, start(0, "p"), first_turn(0), turn(5), said(6)))
    assert counts(variant) == (600, 0, 400, 50)
    assert "1 call has no token count" in variant["warnings"]
