"""A call's time by its tokens: in the closed form, in the simulator, and fitted back from calls."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costmodel import api
from costmodel._models.latency import work_of
from costmodel._models.listing import resolve_model
from costmodel._trace.latency_fit import fit_latency
from costmodel._trace.records import EpisodeEnd, EpisodeStart, PromptChange, Returned, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter

SPEEDS = {"input_tokens_per_s": 1000, "input_slowdown_s": 0.1, "tokens_per_s": 50, "output_slowdown_s": 2}
IMAGE_TOKENS = 28 * 28  # of 784 by 784 pixels, in patches of 28
SCENARIO = {
    "task": {"actions": 1},
    "model": {"first_token_s": 0.5, **SPEEDS, "output_tokens": 100, "prefix_tokens": 4000},
    "driver": {"observation_tokens": 1000},
}


def predicted(episodes=None, scenario=SCENARIO, **changes):
    changes = {key.replace("__", "."): value for key, value in changes.items()}
    return api.report(scenario, set=changes, episodes=episodes).to_dict()["variants"][0]


def call_s(cached, new, output):
    """By SPEEDS, token by token."""
    reading_s = sum(1 / 1000 + 0.1 / 1000 * (place + 0.5) / 1000 for place in range(cached, cached + new))
    return 0.5 + reading_s + output * (1 / 50 + 2 / 1000 * (cached + new) / 1000)


def test_two_calls_take_what_a_hand_calculation_gives():
    # 0.5 + 1 + 0.1 × 4.5 + 2 + 2 × 0.1 × 5, then 0.5 + 1.1 + 0.1 × 1.1 × 5.55 + 2 + 2 × 0.1 × 6.1
    assert (predicted()["agent_s"], predicted()["method"]) == (pytest.approx(4.95 + 5.4305), "closed form")
    assert predicted(model__cache__enabled=False)["agent_s"] == pytest.approx(
        call_s(0, 5000, 100) + call_s(0, 6100, 100)
    )


def test_a_whole_latency_replaces_every_term_and_a_term_adds_to_one():
    assert predicted(model__latency_s=2)["agent_s"] == 4
    plain = SCENARIO | {"model": {"latency_s": 2}}
    assert predicted(scenario=plain, model__input_tokens_per_s=500)["agent_s"] == pytest.approx(4 + 2000 / 500)


@settings(max_examples=20)
@given(st.integers(0, 12), st.sampled_from([0, 0.4, 1]), st.booleans(), st.booleans())
def test_the_closed_form_agrees_with_the_simulator(actions, look_rate, returns_state, cached):
    changes = {"task__actions": actions, "agent__look_rate": look_rate, "driver__returns_state": returns_state}
    changes |= {"model__prefix_cached": cached, "driver__ack_tokens": 30}
    assert predicted(**changes)["agent_s"] == pytest.approx(predicted(1, **changes)["agent_s"])


def test_a_sweep_varies_a_slowdown():
    rows = api.sweep(SCENARIO, vary={"model.output_slowdown_s": "0:2:2"}).points
    assert list(rows["time_s"]) == pytest.approx([10.3805 - 2.22, 10.3805])


def test_terms_that_play_no_part_are_seldom_kept():
    kept = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        work = work_of(random.uniform(0, 9e4, 40), random.uniform(100, 3000, 40), random.uniform(20, 400, 40))
        kept += any(fit_latency(work, random.lognormal(1, 0.5, 40), np.full(40, np.nan)).each_s)
    assert kept <= 5


def test_input_of_one_size_is_not_told_apart_from_the_fixed_part():
    output = np.random.default_rng(0).uniform(20, 400, 30)
    fit = fit_latency(work_of(np.zeros(30), np.full(30, 1000.0), output), 3 + output / 50, np.full(30, np.nan))
    assert (fit.each_s.input, fit.each_s.input_by_context) == (0, 0)
    assert fit.fixed_s == pytest.approx(np.full(30, 3))


def write_run(path, streamed, images=(), edited_step=None):
    """Three episodes of six calls, timed by SPEEDS."""
    random, rates = np.random.default_rng(1), resolve_model("claude-sonnet-5-5").rates
    with RunWriter(path) as run:
        run.add(
            Variant("agent", model="claude-sonnet-5-5", rates=rates, tokens_basis="reported", origin="agent recording")
        )
        for episode in (1, 2, 3):
            run.add(EpisodeStart(episode, "agent"))
            now_s, length, calls = 0.0, 0, []
            sizes = [(int(random.integers(1500, 4000)), int(random.integers(20, 200))) for _ in range(6)]
            for step, (new, output) in enumerate(sizes, 1):
                cached = 0 if step == edited_step else length
                length += new
                calls.append((cached, length - cached, output))
                call = Span(episode, step, "model", now_s, call_s(*calls[-1]), "measured", model="claude-sonnet-5-5")
                call.tokens = Tokens(0, length - cached, 0, cached, output)
                call.first_token_s = call_s(cached, length - cached, 0) if streamed else None
                call.changed = PromptChange("system") if step == edited_step else None
                run.add(call)
                now_s = call.end_s
                if step < 6:
                    returned = Returned(4 * (sizes[step][0] - output - IMAGE_TOKENS * len(images)), images)
                    run.add(Span(episode, step, "act", now_s, 0, "inferred", tool="t", returned=returned))
            run.add(EpisodeEnd(episode, now_s, False))
            yield calls


@pytest.mark.parametrize("streamed", [True, False])
def test_calibrate_finds_the_speeds_that_timed_the_calls(tmp_path, streamed):
    list(write_run(tmp_path / "run.jsonl", streamed))
    model = api.calibrate(tmp_path / "run.jsonl").scenario["model"]
    assert {key: model[key]["value"] for key in ("first_token_s", *SPEEDS)} == pytest.approx(
        {"first_token_s": 0.5, **SPEEDS}, rel=1e-3
    )
    assert model["input_slowdown_s"]["basis"] == "fitted"


def test_dropping_screenshots_saves_the_seconds_of_reading_and_carrying_them(tmp_path):
    saved_s = sum(
        call_s(cached, new, output) - call_s(cached - IMAGE_TOKENS * (place - 1), new - IMAGE_TOKENS, output)
        for calls in write_run(tmp_path / "run.jsonl", True, images=((784, 784),))
        for place, (cached, new, output) in enumerate(calls)
        if place
    )
    advice = {each["change"]: each for each in api.profile(tmp_path / "run.jsonl").to_dict()["variants"][0]["advice"]}
    assert advice["no_screenshots"]["saves_s"] == pytest.approx(saved_s / 3, rel=1e-3)


def test_a_lost_cache_costs_the_seconds_of_reading_it_again(tmp_path):
    lost = [sum(calls[2][:2]) for calls in write_run(tmp_path / "run.jsonl", True, edited_step=4)]
    lost_s = np.mean([call_s(0, tokens, 0) - 0.5 for tokens in lost])
    (variant,) = api.profile(tmp_path / "run.jsonl").to_dict()["variants"]
    assert variant["breakdown"]["cache_losses"]["time_s"] == pytest.approx(lost_s, rel=1e-3)
    advice = variant["advice"][0]
    assert (advice["change"], advice["saves_s"]) == ("stable_prefix", pytest.approx(lost_s, rel=1e-3))
