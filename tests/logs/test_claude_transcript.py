import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from tests.logs.builders import counts, figures, image, prompt, reply, result, save, split, stamp, usd


@pytest.fixture
def log(tmp_path):
    return tmp_path / "talk.jsonl"


def test_each_gap_belongs_to_the_line_that_ends_it(log):
    save(log, prompt(0), reply(2, "a", "Bash"), result(5, "a"), reply(9, "b"), prompt(109), reply(110, "c"))
    assert split(figures(log)) == (110, 2 + 4 + 1, 3, 100, 0)


def test_a_response_on_several_lines_is_one_call_with_its_fullest_output(log):
    lines = [reply(at, "a", input=10, read=500, output=output) for at, output in ((1, 2), (2, 300), (3, 7))]
    variant = figures(save(log, prompt(0), lines))
    assert (variant["model_calls"], counts(variant), variant["agent_s"]) == (1, (10, 0, 500, 300), 3)


def test_one_hour_writes_cost_more_than_five_minute_ones(log):
    save(
        log,
        prompt(0),
        reply(1, "a", model="claude-sonnet-5-5", input=100, write=1000, write_1h=2000, read=5000, output=200),
    )
    assert figures(log)["cost_usd"] == pytest.approx(0.0002 + 0.0025 + 0.008 + 0.0005 + 0.002)


def _parent(log):
    bill = {"toolUseResult": {"totalTokens": 77_777, "usage": {"input_tokens": 77_777}}}
    return save(log, prompt(0), reply(1, "a", "Agent", input=10), result(11, "a", **bill), reply(12, "b", input=20))


_CHILD = [prompt(1), reply(4, "c", "Bash", input=300), result(9, "c"), reply(11, "d", input=4000)]


@pytest.mark.parametrize("child", ["talk/subagents/agent-1.jsonl", "talk/subagents/team/agent-1.jsonl"])
@pytest.mark.parametrize("give_folder", [False, True])
def test_children_join_their_parent_and_its_total_for_them_is_not_billed(log, child, give_folder):
    save(_parent(log).parent / child, _CHILD)
    variant = figures(log.parent if give_folder else log)
    assert (variant["episodes"], variant["model_calls"], variant["cost_usd"]) == (1, 4, usd(input=4330))
    assert split(variant) == (12, 1 + 3 + 2 + 1, 5, 0, 0)


def test_a_child_beside_its_parent_joins_it_by_session(log):
    save(_parent(log).with_name("agent-1.jsonl"), [line | {"isSidechain": True} for line in _CHILD])
    variant = figures(log.parent)
    assert (variant["episodes"], variant["cost_usd"]) == (1, usd(input=4330))


def test_missing_children_are_warned_of(log):
    assert "1 child agent has no file" in figures(_parent(log))["warnings"]


def test_history_copied_into_a_child_is_billed_once(log):
    save(_parent(log).parent / "talk/subagents/agent-1.jsonl", prompt(0), reply(1, "a", "Agent", input=10), _CHILD)
    assert figures(log)["cost_usd"] == usd(input=4330)


def test_a_resumed_conversation_does_not_pay_again_for_its_history(tmp_path):
    history = [prompt(0), reply(2, "a", input=100)]
    save(tmp_path / "1.jsonl", history)
    save(tmp_path / "2.jsonl", history, prompt(2), reply(5, "b", input=7))
    episodes = api.profile(tmp_path).episodes
    assert (list(episodes["input_tokens"]), list(episodes["time_s"])) == ([100, 7], [2, 3])


def test_parallel_tools_count_once_in_the_timeline_and_in_full_by_tool(log):
    save(log, prompt(0), reply(1, "a", "Bash", "Bash"), result(5, "a", tool=1), result(7, "a"), reply(8, "b"))
    variant = figures(log)
    assert (variant["device_s"], variant["breakdown"]["by_tool"][0]["time_s"]) == (6, 4 + 6)


def test_a_question_to_the_user_is_human_time(log):
    save(log, prompt(0), reply(1, "a", "AskUserQuestion"), result(61, "a"), reply(62, "b"))
    assert split(figures(log)) == (62, 2, 0, 60, 0)


def test_compaction_is_neither_a_call_nor_a_person(log):
    boundary = {"type": "system", "subtype": "compact_boundary", "timestamp": stamp(41)}
    save(log, prompt(0), reply(1, "a"), boundary, prompt(42, isCompactSummary=True), reply(44, "b"))
    variant = figures(log)
    assert (variant["model_calls"], split(variant)) == (2, (44, 3, 0, 0, 41))


def test_a_notice_from_a_background_task_is_not_a_person(log):
    save(log, prompt(0), reply(1, "a"), prompt(31, "<task-notification>done"), reply(32, "b"))
    assert split(figures(log)) == (32, 2, 0, 0, 30)


def test_a_timestamp_that_steps_back_takes_no_time(log):
    save(log, prompt(0), reply(10, "a", "Bash"), result(4, "a"), reply(12, "b"))
    assert split(figures(log)) == (12, 12, 0, 0, 0)


def test_an_error_that_claude_code_wrote_is_not_a_call(log):
    variant = figures(save(log, prompt(0), reply(1, "a", input=5), reply(2, "b", model="<synthetic>")))
    assert (variant["model_calls"], variant["warnings"]) == (1, "")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_a_screenshot_stored_twice_counts_once_at_the_size_in_its_header(log, kind):
    shot = [image(1000, 1000, kind)]
    looked = [reply(1, "a", "screenshot", write=9), result(2, "a", shot, toolUseResult=shot)]
    save(log, prompt(0), looked, reply(3, "b", read=9, write=1296))
    results = figures(log)["breakdown"]["results"]
    assert (results["screenshots"], results["screenshot_tokens"]) == (1, 1296)


def test_half_an_emoji_does_not_lose_the_line(log):
    save(log, prompt(0), reply(1, "a", "Bash"), result(4, "a", "cut \ud83d"))
    variant = figures(log)
    assert (variant["device_s"], variant["warnings"]) == (3, "")


@given(
    st.lists(st.tuples(st.sampled_from("pat"), st.integers(0, 50), st.integers(0, 3), st.integers(0, 99)), max_size=20)
)
def test_any_order_of_lines_adds_up_and_bills_each_response_once(tmp_path_factory, lines):
    lines = [("a", 0, 0, 1), *lines]
    make = {
        "p": lambda at, id, output: prompt(at),
        "a": lambda at, id, output: reply(at, id, "Bash", output=output),
        "t": lambda at, id, output: result(at, id),
    }
    records = [make[kind](at, str(id), output) for kind, at, id, output in lines]
    variant = figures(save(tmp_path_factory.getbasetemp() / "any.jsonl", records))
    time_s, *parts = split(variant)
    assert time_s == max(at for _, at, _, _ in lines) == pytest.approx(sum(parts))
    assert min(parts) >= 0
    outputs = [max((out for kind, _, i, out in lines if kind == "a" and i == id), default=0) for id in range(4)]
    assert variant["tokens"]["output"] == sum(outputs)
