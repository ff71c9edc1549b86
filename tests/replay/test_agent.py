"""The scripted agent's counting and pricing, on a fake MCP server whose replies have known sizes."""

import asyncio
import json

import pytest

from costmodel import api

ADD = {"click": "Add"}


@pytest.fixture
def replay(fake_driver, clicks):
    return lambda *steps, **options: api.replay(clicks(*steps), **{"driver": fake_driver, "think": 0, **options})


@pytest.mark.parametrize(("look_rate", "looks"), [(1, [1, 2, 3, 4]), (0.5, [2, 4]), (0, [])])
def test_a_separate_look_costs_a_call_at_the_look_rate(replay, look_rate, looks):
    result = replay(ADD, ADD, ADD, ADD, set={"driver.returns_state": False, "agent.look_rate": look_rate})
    assert list(result.spans.query("kind == 'observe'")["step"]) == looks
    assert result.variants["model_calls"].item() == 5 + len(looks)


@pytest.mark.parametrize("returns_state", [True, False])
def test_a_replay_is_priced_as_the_same_scenario_would_be(replay, returns_state):
    shared = {"driver.returns_state": returns_state, "model.prefix_tokens": 9000, "model.name": "claude-opus-5-5"}
    result = replay(ADD, ADD, ADD, set=shared | {"model.bytes_per_token": 1})
    screen_bytes = result.spans.query("kind == 'observe'")["text_bytes"].iloc[0]
    sizes = {"driver.observation_tokens": screen_bytes, "driver.ack_tokens": len("ok"), "model.output_tokens": 150}
    (predicted,) = api.report(shared | sizes | {"task.actions": 3, "model.latency_s": 0}).to_dict()["variants"]
    (measured,) = result.to_dict()["variants"]
    assert (measured["tokens"], measured["cost_usd"]) == (predicted["tokens"], predicted["cost_usd"])
    assert measured["basis"] == {"agent_s": "scripted", "device_s": "measured", "tokens": "estimated"}


def test_tool_definitions_join_the_prefix_on_request(replay):
    without, joined = (replay(ADD, set={"driver.tools_in_prefix": on}).variants.iloc[0] for on in (False, True))
    assert joined["tokens.cache_read"] - without["tokens.cache_read"] == 2 * round(
        joined["tool_definition_bytes"] / 3.5
    )


def test_an_expired_reference_forces_a_look_which_is_counted(replay):
    result = replay("Expire once")
    assert list(result.spans.query("kind == 'model'")["purpose"]) == ["action", "forced_look", "action", "answer"]
    assert (result.variants["forced_looks"].item(), result.failed) == (1, 0)


def test_second_looks_are_bounded(replay):
    result = replay(ADD | {"expect": "Count 9"}, set={"agent.second_looks": 2})
    assert list(result.spans.query("kind == 'observe'")["outcome"]) == ["stale"] * 3
    assert result.failed == 1


def test_an_agent_that_never_looks_does_not_pass_for_one_that_succeeded(replay):
    blind = {"driver.returns_state": False, "agent.look_rate": 0}
    assert [replay(ADD | {"expect": text}, set=blind).failed for text in ("Count 1", "Count 9")] == [0, 1]


def test_a_skipped_result_is_checked_even_if_a_step_without_an_expect_follows(replay):
    blind = {"driver.returns_state": False, "agent.look_rate": 0}
    assert [replay(ADD | {"expect": text}, ADD, set=blind).failed for text in ("Count 1", "Count 9")] == [0, 1]


def test_calibration_keeps_a_steps_own_think_time_and_a_budget_that_was_set(replay, tmp_path):
    steps = (ADD | {"think_s": 0.3}, ADD | {"think_s": 0})
    replay(*steps, wait="until", think=None, out=tmp_path / "run.jsonl", set={"task.budget_turns": 3})
    scenario = api.calibrate(tmp_path / "run.jsonl").scenario
    first, second = (step["think_s"] for step in scenario["task"]["steps"])
    assert first >= 0.3 > second
    assert api.report(scenario, set={"task.actions": 3}).variants["success_rate"].item() == 0


def test_an_expect_that_already_holds_is_warned_of(replay):
    assert [warning[:22] for warning in replay(ADD | {"expect": "Count 1"}, ADD | {"expect": "Count"}).warnings] == [
        "step 2's expect alread"
    ]


def test_policies_take_turns_and_each_episode_starts_afresh(replay):
    result = replay(ADD | {"expect": "Count 1."}, wait=["none", "fixed:0", "until"], repeat=2)
    assert list(result.episodes["variant"]) == ["none", "fixed:0", "until", "fixed:0", "until", "none"]
    assert result.failed == 0


def test_think_time_is_really_slept_and_a_step_may_have_its_own(replay):
    result = replay(ADD | {"think_s": "200ms"}, think=None)
    assert (result.spans.query("kind == 'model'")["duration_s"] >= 0.2).all()


def test_a_tasks_text_reaches_the_driver_as_it_is(replay, tmp_path):
    text = '{ref} {text} $(true) "Zoë" 007'
    replay({"type": {"name": "{url} $(x)", "text": text}})
    assert json.loads((tmp_path / "typed.json").read_text()) == {"ref": "8", "text": text, "slowly": False}


def test_it_works_where_an_event_loop_already_runs(replay):
    async def notebook_cell():
        return replay(ADD)

    assert asyncio.run(notebook_cell()).variants["model_calls"].item() == 2


def test_a_wait_that_the_driver_cannot_probe_for_is_refused(replay):
    with pytest.raises(api.InputError, match=r"needs calls\.windows"):
        replay(ADD, wait="cua")
