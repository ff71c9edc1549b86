import pytest

from costmodel import api


def report(name="claude-sonnet-4-6", **changes):
    model = {"name": name, "latency_s": 1, "prefix_tokens": 20_000, "output_tokens": 100}
    result = api.report({"task": {"actions": 10}, "model": model, "driver": {"observation_tokens": 900}}, set=changes)
    return result.to_dict()["variants"][0]["cost_usd"], "\n".join(result.warnings)


def test_a_scenario_takes_the_ids_and_modifiers_of_a_log():
    slow = {"model.latency_s": 400}
    assert report("us.anthropic.claude-sonnet-4-6", **slow) == (pytest.approx(1.1 * report(**slow)[0]), "")
    assert report(**{"model.service_tier": "batch"}) == (pytest.approx(report()[0] / 2), "")
    assert report("gpt-5.5", **slow) == report("gpt-5.5")


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"model.speed": "fast"}, "speed fast"),
        # 20,900 tokens and then 1,000 for each action pass a million at the 980th.
        ({"task.actions": 10_000}, "window at action 980,"),
        ({"model.output_tokens": 130_000, "task.actions": 1}, "beyond the 128,000"),
        ({"app.first_change_s": 2, "app.ready_s": 1}, "app.first_change_s is 2, later than app.ready_s"),
        ({"model.prices.input": 1, "model.prices.output": 2}, "replace all of claude-sonnet-4-6's rates"),
    ],
)
def test_what_cannot_be_as_given_is_named(changes, warning):
    assert warning in report(**changes)[1]
