import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._inputs.quantities import SECONDS, SHARE, TOKENS
from costmodel._inputs.yaml_file import parse_yaml
from costmodel._scenario.loading import load_scenario

PLAIN = """\
task: {actions: 10}
model:
  latency_s: 3
  output_tokens: 150
  prefix_tokens: 15000
  prices: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5}
variants:
  arc:
    driver: {act_s: 0.2146, returns_state: true, observation_tokens: 1300}
  cua:
    driver: {act_s: 1.109, observe_s: 0.15, returns_state: false, observation_tokens: 1732, ack_tokens: 50}
    agent: {look_rate: 1}
"""


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace(": ", ":\u00a0").encode(),
        f"---\n# Mine\n\n{PLAIN}\n\n".encode(),
        PLAIN.replace("latency_s: 3", "Latency-S: 3000ms").replace("15000", "15,000").replace("true", "Yes").encode(),
        PLAIN.replace("15000", "15k").replace("look_rate: 1", "look_rate: 100%").replace("model:", "MODEL:").encode(),
        PLAIN.replace("15000", "1.5e4").replace("latency_s: 3", "latency_s: {value: 3, basis: Measured}").encode(),
    ],
)
def test_a_scenario_as_people_save_it_gives_the_same_result(tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content)
    variants = api.report(tmp_path / "mine.yaml").variants
    assert variants["time_s"].to_dict() == {"arc": 35.146, "cua": 75.59}
    assert variants["cost_usd"].to_dict() == {"arc": 0.10465, "cua": 0.195684}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("latency_s: 3", "latency_s: -3", "model.latency_s is -3; give seconds, 0 or more"),
        ("latency_s: 3", "latency_s: .nan", "model.latency_s is .nan; give seconds"),
        ("latency_s: 3", "latency_s: nan", "model.latency_s is nan; give seconds"),
        ("latency_s: 3", "latency_s: 2,5", "with a point, not a comma"),
        ("latency_s: 3", "latncy_s: 3", "model.latncy_s is not a known key; did you mean latency_s?"),
        ("latency_s: 3", "latency_s: {median: 3, p95: 2}", "give 0 < median <= p95"),
        ("latency_s: 3", "latency_s: {samples: [1, -2]}", "model.latency_s: it holds -2"),
        ("latency_s: 3", "latency_s: {median: 3}", "give a number, {median: M, p95: P}"),
        ("latency_s: 3", "latency_s: {value: 3, basis: guess}", "model.latency_s.basis is guess"),
        ("latency_s: 3", "latency_s: 3\n  latency_s: 4", "line 4: not valid YAML: the key latency_s is given twice"),
        ("latency_s: 3", "latency_s: 3\n  Latency_s: 4", "latency_s is given twice"),
        ("latency_s: 3", "first_token_s: 3", "both model.first_token_s and model.tokens_per_s"),
        ("15000", "15.000", "could mark thousands or decimals"),
        ("look_rate: 1", "look_rate: 1.5", "(variant cua): agent.look_rate is 1.5; give a share from 0 to 1"),
        ("actions: 10", "actions: 1e9", "task.actions is 1e9; the limit is 10,000"),
        ("actions: 10", "steps: [{ready_s: soon}]", "task.steps.1.ready_s is soon"),
        ("task: {actions: 10}", "", "task: give actions, or a list of steps"),
        ("task: {actions: 10}", "task: {actions: 10}\nwait: ark", "wait is ark"),
        ("returns_state: true", "returns_state: maybe", "driver.returns_state is maybe; give true or false"),
        ("  latency_s", "\tlatency_s", "indent with spaces"),
        ("input: 2, ", "", "model.prices needs both input and output"),
    ],
)
def test_an_impossible_input_names_the_file_the_field_and_the_remedy(write, old, new, message):
    with pytest.raises(api.InputError) as error:
        api.report(write("slow.yaml", PLAIN.replace(old, new)))
    assert "slow.yaml" in str(error.value)
    assert message in str(error.value)


def test_an_empty_value_is_warned_of(write):
    assert "driver.act_s is empty" in api.report(write("s.yaml", PLAIN.replace("0.2146", ""))).warnings[0]


def test_set_applies_after_variants_are_merged(write):
    variants = api.report(write("s.yaml", PLAIN), set={"driver.act_s": 1}).variants
    assert list(variants["act_s"]) == [10, 10]


def test_setting_a_model_name_drops_the_prices_that_would_hide_it(write):
    variants = api.report(write("s.yaml", PLAIN), set={"model.name": "claude-sonnet-5-5"}).variants
    # With reads at 0.05x of input, the article's 47% becomes 43%.
    assert round(variants.loc["cua", "first_saves_share"], 2) == 0.43


def test_setting_a_driver_time_reaches_the_steps_that_have_their_own():
    scenario = {"task": {"steps": [{"act_s": 5}, {}]}, "model": {"latency_s": 0}, "driver": {"act_s": 1}}
    assert api.report(scenario).variants["act_s"].item() == 6
    assert api.report(scenario, set={"driver.act_s": 2}).variants["act_s"].item() == 4
    assert api.report(scenario, set={"task.steps.2.act_s": 2}).variants["act_s"].item() == 7


def test_one_parameter_of_a_wait_or_a_distribution_can_be_set():
    (variant,) = load_scenario("slow-app", {"wait.cap_s": 9, "app.ready_s.p95": "4s"}).variants
    assert str(variant.inputs.wait) == "quiet:quiet_s=0.15,reaction_s=0.6,cap_s=9,every_s=0.02"
    assert (variant.inputs.app.ready_s.median, variant.inputs.app.ready_s.p95) == (0.25, 4)


def test_a_waits_parameter_can_be_set_on_top_of_the_wait_flag():
    assert (
        api.report("slow-app", wait="cua", set={"wait.cap_s": 0.2}, episodes=5)
        .variants["policy"]
        .item()
        .endswith("cap_s=0.2")
    )


def test_a_recorded_reaction_is_replaced_whole_or_not_at_all():
    scenario = {"task": {"steps": [{"recorded": [{"ready_s": 1}]}]}, "model": {"latency_s": 2}}
    assert api.report(scenario, set={"app.ready_s": 0}).variants["stale_looks"].item() == 0
    partial = api.report(scenario, set={"app.opens_window": True})
    assert partial.variants["stale_looks"].item() == 1
    assert "do not change recorded reactions" in partial.warnings[-1]
    with pytest.raises(api.InputError, match="opens_window cannot change a recorded reaction"):
        api.report(scenario, set={"task.steps.1.opens_window": True})


def test_waits_make_variants_named_as_typed(write):
    assert list(api.report("slow-app", wait=["Arc", "fixed:1s"], episodes=5).variants.index) == ["Arc", "fixed:1s"]
    assert list(api.report(write("s.yaml", PLAIN), wait="none").variants.index) == ["arc/none", "cua/none"]


def test_every_input_shows_its_basis_and_an_unlabelled_one_has_none(write):
    inputs = api.report("arc-vs-cua", set={"task.actions": 5}).to_dict()["inputs"]
    basis = {row["key"]: row["basis"] for row in inputs if row["variant"] == "cua"}
    assert (basis["driver.act_s"], basis["driver.ack_tokens"], basis["task.actions"]) == (
        "reported",
        "fitted",
        "assumed",
    )
    assert {row["basis"] for row in api.report(write("s.yaml", PLAIN)).to_dict()["inputs"]} == {None}


def test_a_wait_that_doubles_the_drivers_own_is_warned_of():
    assert [w.split(":")[0] for w in api.report("late-sheet", wait="arc").warnings] == ["arc/arc"]


def test_yaml_does_not_guess_at_scalars():
    assert parse_yaml("[no, on, 007, 1e3, 1:30, ~]", "test") == ["no", "on", "007", "1e3", "1:30", None]


@given(st.integers(0, 10**7))
def test_units_scale_exactly(count):
    assert SECONDS(f"{count}ms") == SECONDS(f"{count / 1000} s") == count / 1000
    assert TOKENS(f"{count:,}") == TOKENS(f"{count / 1000}k") == count
    assert SHARE(f"{count % 101}%") == count % 101 / 100


@given(st.text(alphabet="0123456789.,e-+kms% naif", max_size=8))
def test_any_text_is_a_number_in_range_or_a_clear_refusal(text):
    try:
        assert 0 <= SECONDS(text) <= 1e7
    except ValueError as error:
        assert "give seconds" in str(error) or "the limit is" in str(error)
