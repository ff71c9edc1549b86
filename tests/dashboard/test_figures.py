"""The library's side of the dashboard."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costmodel import api
from costmodel._inputs.bundled import DATA, bundled
from costmodel._inputs.yaml_file import parse_yaml
from costmodel._scenario.loading import load_scenario
from costmodel._scenario.writing import as_content, as_yaml


def report(**variants):
    """One call of 1,000 output tokens, at $10 a million."""
    model = {"latency_s": 10, "output_tokens": 1000, "prices": {"input": 0, "output": 10}}
    return api.report({"task": {"actions": 0}, "model": model, "variants": variants}, tasks_a_day=120)


def month(**variant):
    figures = report(a=variant).data.variants[0].month
    return figures.time_h, figures.cost_usd


def test_a_month_is_thirty_days_of_tasks():
    assert month() == (10, 36)


def test_a_month_pays_for_the_tries_that_fail():
    assert month(task={"success_rate": 0.5}) == pytest.approx((20, 72), rel=0.03)


def test_a_lead_within_the_sampling_error_is_said_to_be_so():
    close = report(a={"task": {"success_rate": 0.05}}, b={"task": {"success_rate": 0.052}})
    assert close.answer[0].endswith("Its lead in time over a may be chance.")
    assert "chance" not in report(a={"task": {"success_rate": 0.05}}, b={"task": {"success_rate": 0.1}}).answer[0]


def test_a_variant_that_never_succeeds_has_no_month_and_is_given_a_reason():
    assert month(task={"success_rate": 0}) == (None, None)
    assert "No episode succeeds where the task's success rate is 0." in report(a={"task": {"success_rate": 0}}).answer


def test_a_section_is_a_part_of_the_whole_and_a_wrong_name_is_refused():
    result = api.report("arc-vs-cua")
    assert result.title == "arc-driver against cua-driver"
    assert [">75.59<" in result.to_html(name) for name in (None, "main", "figures", "detail")] == [True] * 3 + [False]
    assert result.to_html("spread") == ""
    with pytest.raises(api.InputError, match="did you mean figures"):
        result.to_html("figure")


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
