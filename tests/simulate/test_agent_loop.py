"""Each expected value is worked by hand from the base scenario below."""

import math

import numpy as np
import pytest

from costmodel import api
from costmodel._simulate.agent_loop import arrival_s

BASE = {
    "task": {"actions": 4},
    "model": {
        "latency_s": 2,
        "output_tokens": 100,
        "prefix_tokens": 10_000,
        "prices": {"input": 1, "output": 10, "cache_read": 0.1, "cache_write": 1.25, "cache_write_1h": 2},
    },
    "driver": {"act_s": 0.1, "observation_tokens": 1000},
}


def predicted(changes, **options):
    return api.report(BASE, set=changes, **options).to_dict()["variants"][0]


def near(mean, variant, key):
    return pytest.approx(mean, abs=4 * variant["spread"][key]["mean_se"])


@pytest.mark.parametrize(
    ("changes", "calls", "stale", "time_s"),
    [
        ({"app.ready_s": 0.8}, 9, 4, 18.4),
        ({"app.ready_s": 0.8, "wait": "fixed:1"}, 5, 0, 14.4),
        ({"app.ready_s": 0.8, "wait": "arc"}, 9, 4, 20.8),
        ({"app.ready_s": 0.3, "wait": "arc"}, 5, 0, 12.24),
        ({"app.ready_s": 0.3, "app.first_change_s": 0, "wait": "arc"}, 9, 4, 19.04),
        ({"app.ready_s": 0.8, "app.opens_window": True, "wait": "cua"}, 5, 0, 13.6),
        ({"app.ready_s": 0.8, "wait": "phoneshell"}, 5, 0, 15.2),
        ({"app.ready_s": 0.8, "wait": "until"}, 5, 0, 13.6),
        ({"app.reacts": False, "wait": "until"}, 5, 0, 10.4),
        ({"app.churn_every_s": 0.05, "wait": "arc"}, 5, 0, 18.4),
        ({"app.ready_s": 5}, 17, 12, 34.4),
        ({"app.ready_s": 5, "agent.second_look_sleep_s": 3}, 9, 4, 30.4),
        ({"app.ready_s": 0.8, "agent.sleep_s": 1}, 5, 0, 14.4),
        ({"app.ready_s": 0.8, "driver.returns_state": False}, 9, 0, 18.4),
        ({"app.ready_s": 0.8, "driver.own_wait": "fixed:0.5", "wait": "fixed:0.4"}, 5, 0, 14),
        ({"app.ready_s": 0.8, "agent.repeat_rate": 1}, 9, 4, 18.8),
        ({"agent.batch_size": 2, "wait": "fixed:1"}, 3, 0, 8.4),
        ({"agent.batch_size": 3, "wait": "fixed:1"}, 3, 0, 8.4),
        ({"model.first_token_s": 0.5, "model.tokens_per_s": 100, "model.reasoning_tokens": 200}, 5, 0, 17.9),
        ({"task.steps": [{"ready_s": 0.8}, {}]}, 7, 2, 14.4),
        ({"task.steps": [{"needs_look": True}], "driver.returns_state": False, "agent.look_rate": 0}, 8, 0, 16.4),
        (
            {"task.steps": [{"ready_s": 5}, {"needs_look": True}], "driver.returns_state": False, "agent.look_rate": 0},
            11,
            4,
            22.4,
        ),
        ({"task.steps": [{}, {"needs_look": True}], "agent.batch_size": 4}, 4, 0, 8.4),
        ({"task.steps": [{"think_s": 5}, {}]}, 5, 0, 16.4),
    ],
)
def test_the_wait_and_the_agent_decide_the_number_of_turns(changes, calls, stale, time_s):
    variant = predicted(changes)
    assert (variant["model_calls"], variant["stale_looks"], variant["time_s"]) == (calls, stale, pytest.approx(time_s))


def test_a_drivers_own_wait_is_part_of_its_act():
    variant = predicted({"driver.own_wait": "cua", "wait": "fixed:0.25"})
    assert (variant["act_s"], variant["wait_s"]) == (4.4, 1)


@pytest.mark.parametrize(("refuses", "calls", "refusals", "blind"), [(True, 8, 3, 1), (False, 5, 0, 4)])
def test_an_unnoticed_stale_look_costs_a_refusal_or_leaves_an_action_blind(refuses, calls, refusals, blind):
    variant = predicted({"app.ready_s": 0.8, "agent.notice_rate": 0, "driver.refuses_stale": refuses})
    assert (variant["model_calls"], variant["refusals"], variant["blind_actions"]) == (calls, refusals, blind)


def test_wrong_actions_are_tried_again_a_geometric_number_of_times():
    variant = predicted({"agent.retry_rate": 0.5})
    assert variant["model_calls"] == near(9, variant, "model_calls")


def test_a_share_of_stale_looks_follows_from_the_apps_distribution():
    variant = predicted({"app.ready_s": {"uniform": [0, 1]}, "wait": "fixed:0.75"})
    assert variant["stale_looks"] == near(1, variant, "stale_looks")


def test_a_fraction_of_an_action_is_a_mix_of_whole_ones():
    variant = predicted({"task.actions": 4.25})
    assert variant["model_calls"] == near(5.25, variant, "model_calls")


# The five prompts are 11,000, 12,100, 13,200, 14,300 and 15,400 tokens: 66,000 in all.
@pytest.mark.parametrize(
    ("changes", "uncached", "written", "read", "usd"),
    [
        ({}, 0, 5400, 60_600, 0.01781),
        ({"model.prefix_cached": False}, 0, 15_400, 50_600, 0.02931),
        ({"model.cache.lifetime_s": 2}, 0, 56_000, 10_000, 0.076),
        ({"model.cache.lifetime_s": "1h"}, 0, 5400, 60_600, 0.02186),
        ({"model.cache.min_tokens": 13_000}, 23_100, 15_400, 27_500, 0.0501),
        ({"model.cache.miss_rate": 1}, 0, 66_000, 0, 0.0875),
        ({"model.cache.enabled": False}, 66_000, 0, 0, 0.071),
        ({"model.prices.tiers": [{"above_tokens": 14_300, "output": 110}]}, 0, 5400, 60_600, 0.02781),
    ],
)
def test_the_bill_follows_the_cache_rules(changes, uncached, written, read, usd):
    variant = predicted(changes)
    assert variant["tokens"] == {"input": uncached, "cache_write": written, "cache_read": read, "output": 500}
    assert variant["cost_usd"] == usd


def test_pruning_shortens_the_context_and_loses_the_cache_from_the_first_dropped_screenshot():
    changes = {"task.actions": 2, "driver.screenshot": "750x1000", "model.cache.keep_screenshots": 1}
    # Prompts of 12,000, 13,100 and 14,200, of which 10,000, 11,000 and 12,100 come before the dropped image.
    assert predicted(changes)["tokens"] == {"input": 0, "cache_write": 6200, "cache_read": 33_100, "output": 300}


@pytest.mark.parametrize(
    ("changes", "spent_usd"),
    [
        ({"task.budget_turns": 2}, 0.006725),
        ({"task.budget_s": 4}, 0.006725),
        ({"app.ready_s": 99, "agent.second_looks": 1}, 0.006725),
        ({"task.budget_s": 10}, 0.01781),
    ],
)
def test_an_episode_that_runs_out_fails_and_keeps_its_bill(changes, spent_usd):
    variant = predicted(changes)
    assert (variant["failed"], variant["time_s"], variant["cost_per_success_usd"]) == (1, None, None)
    assert variant["failed_cost_usd"] == spent_usd


def test_cost_per_success_includes_the_failures():
    variant = predicted({"task.success_rate": 0.5})
    assert variant["cost_usd"] == 0.01781
    assert variant["cost_per_success_usd"] == pytest.approx(2 * 0.01781, rel=0.03)


def test_a_lognormal_has_the_median_and_p95_that_it_was_given():
    spread = predicted({"task.actions": 0, "model.latency_s": {"median": 3, "p95": 9}})["spread"]["time_s"]
    assert spread["p50"] == pytest.approx(3, abs=4 * spread["p50_se"])
    assert spread["p95"] == pytest.approx(9, abs=4 * spread["p95_se"])
    sigma = math.log(3) / 1.645
    assert spread["mean_se"] == pytest.approx(3 * math.sqrt(math.exp(sigma**2) * math.expm1(sigma**2)) / 100, rel=0.1)


def test_the_stated_errors_are_the_scatter_between_seeds():
    changes = {"model.latency_s": {"median": 3, "p95": 9}}
    runs = [predicted(changes, episodes=2000, seed=seed)["spread"]["time_s"] for seed in range(60)]
    for key in ("p50", "p95"):
        assert np.mean([run[f"{key}_se"] for run in runs]) == pytest.approx(np.std([run[key] for run in runs]), rel=0.3)


def test_variants_meet_the_same_draws():
    episodes = api.report(BASE, set={"model.latency_s": {"median": 3, "p95": 9}}, wait=["none", "fixed:1"]).episodes
    time_s = episodes.pivot(index="episode", columns="variant", values="time_s")
    assert time_s["none"].std() > 1
    assert np.allclose(time_s["fixed:1"] - time_s["none"], 4)


def test_a_variants_episodes_are_the_same_alone_and_beside_others():
    """Beside others it shares their draws, and among few episodes it sets none aside while it looks again."""
    changes = {"agent.repeat_rate": 0.3, "agent.look_rate": {"median": 0.6, "p95": 0.9}, "task.actions": 3}
    waits = ["none", "fixed:1", "arc"]
    beside = api.report("slow-app", set=changes, wait=waits, episodes=3000).episodes.query("variant == 'arc'")
    for count in (3000, 500):
        alone = api.report("slow-app", set=changes, wait="arc", episodes=count).episodes
        for key in ("time_s", "cost_usd", "stale_looks"):
            assert list(alone[key]) == pytest.approx(list(beside[key][:count]), rel=1e-12)
    assert beside["stale_looks"].max() > 2


def test_a_seed_repeats_and_another_differs():
    first, again, other = (api.report("slow-app", episodes=200, seed=seed).to_dict() for seed in (1, 1, 2))
    assert first == again
    assert first["variants"][0]["time_s"] != other["variants"][0]["time_s"]


@pytest.mark.parametrize("number", [1, 77, 17_000])
def test_any_episode_can_be_had_as_a_trace_that_adds_up_to_its_totals(number):
    changes = {"agent.repeat_rate": 0.3, "agent.retry_rate": 0.1, "model.cache.miss_rate": 0.1, "task.actions": 5.5}
    result = api.report("slow-app", set=changes, episodes=17_000)
    spans, totals = result.trace(number), result.episodes.iloc[number - 1]
    assert spans["duration_s"].sum() == pytest.approx(totals["time_s"])
    assert spans["cost_usd"].sum() == pytest.approx(totals["cost_usd"])
    assert (spans["outcome"] == "stale").sum() == totals["stale_looks"]
    assert set(spans["basis"]) == {"modelled"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episodes": 2_000_000}, "episodes is 2000000; the limit is 1,000,000"),
        ({"episodes": 0}, "1 or more"),
        ({"episodes": "1m", "set": {"task.actions": 9000}}, "the limit is 500,000,000"),
    ],
)
def test_too_much_work_is_refused_at_once(options, message):
    with pytest.raises(api.InputError, match=message):
        api.report("slow-app", **options)


@pytest.mark.parametrize(
    ("style", "arrivals_ms"),
    [
        ("signature_arc", [294, 616, 836, 785]),
        ("magnetic", [None, 667, 1058, 1183]),
        ("adaptive", [287, 615, 720, 788]),
    ],
)
def test_cursor_arrivals_are_within_a_tenth_of_the_drivers_own_fixtures(style, arrivals_ms):
    for move, expected_ms in zip([(19, 10), (594, 40), (1176, 24), (1369, 40)], arrivals_ms, strict=True):
        assert expected_ms is None or arrival_s(style, *move) * 1000 == pytest.approx(expected_ms, rel=0.1)
    assert arrival_s(style, 0, 24) == 0


@pytest.mark.parametrize(("wait", "look_s"), [("fixed:0.5", 0.4), ("fixed:1", 0.05 + 0.02)])
def test_a_look_is_held_up_until_the_app_can_be_read_and_a_new_page_is_slower_to_read(wait, look_s):
    step = {"recorded": [{"ready_s": 0.4, "readable_s": 0.9}]}
    changes = {"task": {"actions": 1, "steps": [step]}, "driver.observe_s": 0.05, "driver.first_read_s": 0.02}
    variant = predicted(changes, wait=wait)
    assert (variant["observe_s"], variant["stale_looks"]) == (pytest.approx(look_s), 0)
