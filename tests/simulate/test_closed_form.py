import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._waits.policies import POLICIES, PRESETS


@pytest.mark.parametrize(
    ("name", "calls", "seconds", "read", "write", "output", "usd"),
    [
        ("arc", 11, 35.146, 243_250, 15_800, 1650, 0.104650),
        ("cua", 21, 75.59, 539_020, 22_552, 3150, 0.195684),
        ("cua-half", 16, 59.84, 337_440, 13_142, 2400, 0.124343),
        ("cua-blind", 11, 44.09, 191_320, 3732, 1650, 0.064094),
    ],
)
def test_the_four_worked_rows_come_out_exactly(name, calls, seconds, read, write, output, usd):
    (variant,) = (each for each in api.report("arc-vs-cua").to_dict()["variants"] if each["name"] == name)
    assert variant["method"] == "closed form"
    assert (variant["model_calls"], variant["time_s"], variant["cost_usd"]) == (calls, seconds, usd)
    assert variant["tokens"] == {"input": 0, "cache_write": write, "cache_read": read, "output": output}


def test_thirty_percent_cheaper_needs_a_look_rate_that_gives_1_88x():
    cua = api.report("arc-vs-cua", set={"agent.look_rate": 0.7}).variants.loc["cua"]
    assert (round(cua["time_ratio"], 2), round(cua["first_saves_share"], 1)) == (1.88, 0.3)


def test_a_screenshot_replaces_the_one_that_cua_already_sends():
    cua = api.report("arc-vs-cua", set={"driver.screenshot": "1280x800"}).variants.loc["cua"]
    # Eleven looks of 900 tokens and 1280 × 800 / 750, ten acknowledgements, and the output of twenty calls.
    assert cua["tokens.cache_write"] == 11 * (900 + 1365) + 10 * 50 + 20 * 150


def test_arc_waits_for_an_app_that_takes_a_millisecond():
    arc = api.report("arc-vs-cua", set={"app.ready_s": "1ms"}).variants.loc["arc"]
    # The change is seen one poll of 20 ms later.
    assert (arc["stale_looks"], arc["time_s"], arc["cost_usd"]) == (0, 35.346, 0.10465)


def test_a_variant_that_never_looks_is_said_to():
    assert "cua-blind never looks" in api.report("arc-vs-cua").render()
    assert "never looks" not in api.report("arc-vs-cua", set={"agent.look_rate": 0.1}).render()


def test_a_look_is_not_lost_to_binary_fractions():
    cua = api.report("arc-vs-cua", set={"agent.look_rate": 0.29, "task.actions": 100}).variants.loc["cua"]
    assert cua["model_calls"] == 101 + 29


SECONDS, TOKENS = st.integers(0, 5000).map(lambda ms: ms / 1000), st.integers(0, 30_000)
CONSTANT = st.fixed_dictionaries(
    {
        "task.actions": st.integers(0, 25),
        "task.other_s": SECONDS,
        "driver.startup_s": SECONDS,
        "model.name": st.sampled_from(["claude-sonnet-5-5", "claude-haiku-4-5", "gpt-6-astra", "gemini-3.8-flash"]),
        "model.latency_s": SECONDS,
        "model.output_tokens": st.integers(0, 500),
        "model.reasoning_tokens": st.integers(0, 500),
        "model.prefix_tokens": TOKENS,
        "model.prefix_cached": st.booleans(),
        "model.cache.lifetime_s": st.sampled_from([None, 6, 3600]),
        "driver.act_s": SECONDS,
        "driver.observe_s": SECONDS,
        "driver.returns_state": st.booleans(),
        "driver.observation_tokens": TOKENS,
        "driver.first_observation_tokens": st.none() | TOKENS,
        "driver.ack_tokens": st.integers(0, 100),
        "driver.screenshot": st.sampled_from([False, "1280x800"]),
        "driver.own_wait": st.sampled_from([None, *PRESETS, *(kind for kind in POLICIES if kind != "fixed")]),
        "agent.look_rate": st.integers(0, 100).map(lambda percent: percent / 100),
        "wait": st.sampled_from(["none", "fixed:0.5"]),
    }
)


@given(CONSTANT)
def test_with_constant_inputs_the_simulator_equals_the_closed_form(scenario):
    (solved,), (simulated,) = (api.report(scenario, episodes=count).to_dict()["variants"] for count in (None, 2))
    assert simulated["method"] == "simulation"
    for key in ("time_s", "agent_s", "act_s", "wait_s", "observe_s", "other_s", "model_calls", "cost_usd", "tokens"):
        assert simulated[key] == pytest.approx(solved[key]), key


@pytest.mark.parametrize(
    "change",
    [
        {"model.cache.lifetime_s": 3},
        {"model.cache.min_tokens": 20_000},
        {"model.name": "gpt-6-astra", "task.actions": 200},
        {"app.ready_s": 1},
        {"task.actions": 10.5},
    ],
)
def test_the_closed_form_steps_aside_where_it_would_be_wrong(change):
    assert api.report("arc-vs-cua", set=change).variants.loc["arc", "method"] == "simulation"
