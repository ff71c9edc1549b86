import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from costmodel import api
from costmodel._logs.reading import read_paths
from costmodel._models.listing import resolve_model
from costmodel._predict.from_logs import fit_logged, recurring
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Returned, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter
from tests.logs import test_speedrun
from tests.logs.builders import SONNET, figures, image, prompt, real_logs, reply, result, save, streamed
from tests.whatif.test_advice import talk


def fit(*paths):
    trace = read_paths(paths)
    return yaml.safe_load(yaml.safe_dump(fit_logged(trace, *trace.variants)[0]))


def predicted(scenario, actions=None):
    changes = {} if actions is None else {"task.actions": actions}
    return api.report(scenario, set=changes, episodes=2000).to_dict()["variants"][0]


def assert_predicts(scenario, actions, *paths, within=1e-6):
    expected, got = figures(*paths), predicted(scenario, actions)
    for key in ("time_s", "cost_usd"):
        assert got[key] == pytest.approx(expected[key], rel=within)


@settings(max_examples=15)
@given(st.integers(1, 6), st.integers(7, 20), st.integers(0, 5000), st.sampled_from(["write", "write_1h"]))
def test_a_steady_agent_is_predicted_exactly_at_another_length(tmp_path_factory, short, long, tokens, write):
    folder = tmp_path_factory.getbasetemp()
    logs = [talk(folder / f"steady-{n}.jsonl", [("click", tokens, "ok")] * n, write=write) for n in (short, long)]
    assert_predicts(fit(logs[0]), long, logs[1])


def test_an_agent_that_looks_after_each_action_is_fitted_with_separate_looks(tmp_path):
    step = [("click", 50, "ok"), ("screenshot", 1500, [image(1000, 1000)])]
    scenario = fit(talk(tmp_path / "a.jsonl", step * 6))
    values = {key: each["value"] for key, each in (scenario["driver"] | scenario["agent"]).items()}
    assert (values["returns_state"], values["look_rate"], values["ack_tokens"]) == (False, 1, 50)
    assert predicted(scenario, 20)["model_calls"] == 41
    assert_predicts(scenario, 20, talk(tmp_path / "b.jsonl", step * 20), within=0.01)


def test_a_slow_first_action_stays_device_time_and_is_paid_once(tmp_path):
    with RunWriter(tmp_path / "run.jsonl") as run:
        run.add(Variant("live"))
        run.add(EpisodeStart(1, "live"))
        run.add(Span(1, 1, "act", 0, 1.6, "measured"))
        for step in range(2, 9):
            run.add(Span(1, step, "model", 3 * step - 4.4, 2, "inferred"))
            run.add(Span(1, step, "act", 3 * step - 2.4, 1, "measured"))
        run.add(EpisodeEnd(1, 22.6, False))
    scenario = fit(tmp_path / "run.jsonl")
    assert [predicted(scenario)[key] for key in ("device_s", "other_s")] == [8.6, 0]
    assert predicted(scenario, 20)["device_s"] == 20.6


def test_a_recording_keeps_its_last_look_and_says_what_it_only_assumed(tmp_path):
    with RunWriter(tmp_path / "run.jsonl") as run:
        run.add(Variant("live", model=SONNET, rates=resolve_model(SONNET).rates, tokens_basis="estimated"))
        run.add(EpisodeStart(1, "live"))
        for number, kind in enumerate(["act", "observe"] * 8):
            if number:
                tokens = Tokens(cache_read=5000 + 100 * number, cache_write=100, output=50)
                run.add(Span(1, 1, "model", 3 * number - 2, 2, "inferred", tokens=tokens))
            run.add(Span(1, 1, kind, 3 * number, 1, "measured", returned=Returned(175)))
        run.add(EpisodeEnd(1, 46, False))
    scenario = fit(tmp_path / "run.jsonl")
    assert (scenario["agent"]["look_rate"]["value"], predicted(scenario, 10)["time_s"]) == (1, 21 * 2 + 20)
    assert scenario["task"]["actions"]["value"] == 8
    assert {scenario["model"][key]["basis"] for key in ("name", "output_tokens", "prefix_tokens")} == {"assumed"}


def test_a_slow_first_action_is_paid_once(tmp_path):
    def run(actions):
        lines, now = [prompt(0)], 0
        for number in range(actions):
            end = now + 2 + (1 if number else 20)
            lines += [reply(now + 2, str(number), "click"), result(end, str(number))]
            now = end
        return save(tmp_path / "a.jsonl", lines, reply(now + 2, "end"))

    assert predicted(fit(run(6)), 30)["time_s"] == pytest.approx(31 * 2 + 20 + 29)


def test_large_results_recur_only_if_longer_episodes_have_more_of_them():
    lengths = [10, 20, 30] * 4
    episode = np.repeat(np.arange(len(lengths)), lengths)
    position = np.concatenate([np.arange(length) for length in lengths])
    assert recurring(np.where(position == 0, 10_000, 100), episode) == pytest.approx(100)
    assert recurring(np.where(position % 10 == 0, 10_000, 100), episode) == pytest.approx((10_000 + 900) / 10)


def test_what_a_scenario_leaves_out_is_said(tmp_path):
    save(tmp_path / "a/subagents/agent-1.jsonl", prompt(1), reply(2, "c", input=10_000))
    log = save(tmp_path / "a.jsonl", prompt(0), reply(2, "a", write=2000), prompt(62), reply(64, "b", read=2000))
    scenario = fit(log)
    assert "60.0 s of waiting for a person" in scenario["about"]
    assert "$0.0300 of child agents" in scenario["about"]
    assert predicted(scenario)["time_s"] == 4


def test_a_log_with_no_tokens_gives_a_time_and_no_cost(tmp_path):
    variant = predicted(fit(save(tmp_path / "runlog.jsonl", test_speedrun.events())))
    assert (variant["time_s"], variant["cost_usd"]) == (pytest.approx(10, rel=0.05), None)


def test_runs_that_were_cut_off_cannot_be_fitted(tmp_path):
    with pytest.raises(api.InputError, match="nothing can be fitted"):
        fit(save(tmp_path / "a.jsonl", streamed("a", input=5)))


@pytest.mark.parametrize("direction", [1, -1])
def test_half_of_the_real_browser_runs_predict_the_other_half_within_15_percent(direction):
    episodes = api.profile(real_logs() / "claude-stream/chrome-devtools-mcp").episodes
    paths = [real_logs() / each for each in episodes.sort_values("model_calls", kind="stable")["source"]]
    fitted, held_out = (paths[:40], paths[40:])[::direction]
    assert_predicts(fit(*fitted), figures(*held_out)["model_calls"] - 1, *held_out, within=0.15)
