"""The library's side of the dashboard."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costmodel import api
from costmodel._inputs.bundled import DATA, bundled
from costmodel._inputs.yaml_file import parse_yaml
from costmodel._predict.switching import monthly, switch
from costmodel._scenario.loading import load_scenario
from costmodel._scenario.writing import as_content, as_yaml


def variants(**own):
    """One call of 1,000 output tokens, at $10 a million."""
    model = {"latency_s": 10, "output_tokens": 1000, "prices": {"input": 0, "output": 10}}
    return api.report({"task": {"actions": 0}, "model": model, "variants": own}).to_dict()["variants"]


def test_a_month_is_thirty_days_of_tasks():
    assert monthly(*variants(a={}), 120) == {"time_h": 10, "cost_usd": 36}


def test_a_month_pays_for_the_tries_that_fail():
    month = monthly(*variants(a={"task": {"success_rate": 0.5}}), 120)
    assert month == pytest.approx({"time_h": 20, "cost_usd": 72}, rel=0.03)


def test_a_switch_gives_the_way_and_size_of_each_change():
    change = switch(*variants(a={}, b={"model": {"latency_s": 4, "output_tokens": 1500}}), 120)
    sizes = {"times": 2.5, "share": 0.6, "a_month": 6}
    assert change["time"] == {"before": 10, "after": 4, "way": "down", "unsure": False, **sizes}
    assert (change["cost"]["way"], change["cost"]["share"], change["cost"]["a_month"]) == ("up", 0.5, 18)


def test_a_difference_within_the_sampling_error_is_not_called_a_change():
    a, b = variants(a={"task": {"success_rate": 0.05}}, b={"task": {"success_rate": 0.052}})
    assert abs(a["time_per_success_s"] / b["time_per_success_s"] - 1) > 0.01
    assert [switch(a, b, 1)["time"][key] for key in ("way", "unsure")] == ["same", True]


def test_nothing_is_said_of_a_variant_that_never_succeeds():
    a, b = variants(a={}, b={"task": {"success_rate": 0}})
    assert switch(a, b, 1) == {"time": None, "cost": None}
    assert monthly(b, 1) == {"time_h": None, "cost_usd": None}


CHANGES = {
    "model.latency_s": {"median": 2, "p95": "5s"},
    "model.name": "claude-haiku-4-5",
    "task.actions": 3,
    "driver.act_s": "5ms",
    "driver.screenshot": "800x600",
    "driver.observation_tokens": "1k",
    "app.ready_s": 0.4,
    "wait": "quiet:cap_s=1",
}
changes = st.sets(st.sampled_from(list(CHANGES)), max_size=3).map(lambda keys: {k: CHANGES[k] for k in sorted(keys)})


@pytest.fixture(scope="module")
def scenarios():
    fitted = api.calibrate(DATA / "runs" / "demo-browser.jsonl").scenario
    return [fitted | {"variants": {"a": None, "b": None}}, *bundled("scenario")]


@settings(max_examples=25)
@given(data=st.data(), of_all=changes, of_first=changes)
def test_a_downloaded_scenario_has_the_inputs_and_bases_that_were_on_the_page(scenarios, data, of_all, of_first):
    shown = load_scenario(data.draw(st.sampled_from(scenarios)), of_all)
    shown.variants[0] = shown.variants[0].changed(of_first)
    read = load_scenario(parse_yaml(as_yaml(as_content(shown)), "download"))
    for before, after in zip(shown.variants, read.variants, strict=True):
        assert (after.name, repr(after.inputs), after.inputs.steps()) == (
            before.name,
            repr(before.inputs),
            before.inputs.steps(),
        )
        assert all(after.layer[key][1:] == each[1:] for key, each in before.layer.items() if each.value is not None)
