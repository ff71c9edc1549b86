import numpy as np
import pytest
from distributed import LocalCluster

from costmodel import api

RACE = {
    "task": {"actions": 10},
    "model": {"latency_s": 2, "output_tokens": 100, "prefix_tokens": 10_000, "name": "claude-sonnet-5-5"},
    "driver": {"observation_tokens": 1000},
}


def test_a_sweep_holds_the_worked_rows_and_finds_where_cua_stops_being_cheaper():
    result = api.sweep("arc-vs-cua", vary={"agent.look_rate": "0:1:3"})
    assert list(result.points.query("variant == 'cua'")["cost_usd"]) == pytest.approx([0.064094, 0.124343, 0.195684])
    (found,) = result.to_dict()["break_even"]
    assert (found["measure"], found["better_below"], found["value"]) == ("cost", "cua", 0.4)
    costs = [api.report("arc-vs-cua", set={"agent.look_rate": r}).variants.loc["cua", "cost_usd"] for r in (0.399, 0.4)]
    assert costs[0] < 0.10465 < costs[1]
    assert "cua is cheaper below agent.look_rate 0.4" in result.render()


def test_a_smooth_break_even_is_where_the_algebra_puts_it():
    # 11 L + 12 = 21 L
    variants = {"joined": {"driver": {"act_s": 1.2}}, "apart": {"driver": {"returns_state": False}}}
    result = api.sweep(RACE | {"variants": variants}, vary={"model.latency_s": ("500ms", "4s", 3)})
    assert result.break_even[["measure", "better_below", "value"]].values.tolist() == [["time", "apart", 1.2]]


@pytest.mark.parametrize("changes", [{}, {"agent.second_looks": 3}], ids=["closed form", "simulated"])
def test_an_input_can_be_swept_in_one_variant_alone(changes):
    # 10 actions of 1.2 s against 10 of x, between variants that are the same at the first point.
    scenario = RACE | {"variants": {"Old": {"driver": {"act_s": 1.2}}, "New: b": {}, "idle": {}}}
    result = api.sweep(scenario, vary={"New: b:driver.act_s": "0:2:3"}, set=changes)
    assert result.break_even[["better_below", "better_above", "value"]].values.tolist() == [["New: b", "Old", 1.2]]
    assert result.points.groupby("variant")["time_s"].nunique().to_dict() == {"Old": 1, "New: b": 3, "idle": 1}
    with pytest.raises(api.InputError, match="no variant is named old; use one of"):
        api.sweep(scenario, vary={"old:driver.act_s": "0:2:3"})


def test_a_lead_that_holds_only_at_zero_is_not_said_to_hold_below_zero():
    variants = {"hasty": {}, "patient": {"wait": "fixed:1"}}
    found = api.sweep(RACE | {"variants": variants}, vary={"app.ready_s": "0:1:3"}).to_dict()["break_even"]
    assert [(each["better_below"], each["value"]) for each in found] == [("hasty", 0.0001)]


def test_every_point_of_a_grid_equals_a_report_even_past_the_closed_form():
    changes = {"model.cache.lifetime_s": 5}
    vary = {"model.latency_s": [1, 9], "task.actions": "3:8:3", "agent.look_rate": [0.3, 1]}
    points = api.sweep("arc-vs-cua", vary=vary, set=changes).to_dict()["points"]
    assert len(points) == 2 * 12
    for point in points:
        report = api.report("arc-vs-cua", set=changes | {key: point[key] for key in vary}).variants
        assert (point["time_s"], point["cost_usd"]) == tuple(report.loc[point["variant"], ["time_s", "cost_usd"]])


def test_inputs_are_ranked_by_their_effect():
    ranking = api.sweep("arc-vs-cua", vary={"agent.look_rate": "0:1:2"}).ranking.query("variant == 'arc'")
    swings = ranking.set_index("input")
    assert swings.loc["model.latency_s", "time_swing"] == pytest.approx(0.4 * 33 / 35.146)
    assert swings.loc["model.prices.output", "cost_swing"] == pytest.approx(0.4 * 0.0165 / 0.10465)
    assert list(ranking["input"][:2]) == ["task.actions", "model.latency_s"]


def test_variance_is_shared_out_between_the_swept_inputs():
    # Time is 11 L + 10 a, and both have the same variance.
    rows = api.sweep(RACE, vary={"driver.act_s": "0:1:5", "model.latency_s": "0:1:5"}).to_dict()["variance"]
    assert {row["input"]: row["time_share"] for row in rows} == pytest.approx(
        {"model.latency_s": 121 / 221, "driver.act_s": 100 / 221}
    )


def test_a_real_dask_cluster_gives_identical_results():
    options = {"vary": {"app.ready_s.median": "0.1:1.5:4"}, "wait": ["none", "fixed:1"], "episodes": 300, "seed": 5}
    here = api.sweep("slow-app", **options).to_dict()
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        there = api.sweep("slow-app", scheduler=cluster.scheduler_address, **options).to_dict()
        assert cluster.scheduler.n_tasks > 0
    assert there == here
    assert here["break_even"]


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        (
            {"model.latency_s": "1:2:2000", "driver.act_s": "0:1:2000"},
            "4,000,000 grid points over all variants; the limit is 2,000,000",
        ),
        ({"app.ready_s": "0:1:30000"}, "one by one, outside the closed form; the limit is 20,000"),
        ({"agent.look_rate": "0:2:3"}, "agent.look_rate is 2; give a share"),
        ({"agent.lookrate": "0:1:3"}, "did you mean look_rate"),
        ({"agent.look_rate": "0:1"}, "give START:STOP:COUNT"),
        ({"driver.returns_state": "0:1:2"}, "only numbers can be swept"),
    ],
)
def test_a_bad_grid_is_refused_at_once(vary, message):
    with pytest.raises(api.InputError, match=message):
        api.sweep("arc-vs-cua", vary=vary)


def test_tune_finds_the_sleep_that_calculus_gives():
    # A step takes w + L·P(ready > w), which is least where the density of ready is 1 / L. With ready uniform up to
    # 1.3 s, times a margin uniform from 1 to 1.1, that density is ln(1.43 / w) / 0.13, so w = 1.34 for L = 2.
    result = api.tune(RACE, set={"app.ready_s": {"uniform": [0, 1.3]}}, policy="fixed")
    assert result.best == {"scenario": "fixed:1.3"}
    assert result.policies["time_s"].item() == pytest.approx(22 + 13)


@pytest.mark.parametrize("ready_s", [0.076, 0.8, 1.5])
def test_the_best_wait_still_holds_if_the_app_slows_a_little(ready_s):
    best = api.tune(RACE, set={"app.ready_s": ready_s}, policy="fixed").best["scenario"]
    slower = api.report(RACE, set={"app.ready_s": ready_s, "app.stretch": 1.05}, wait=best).variants
    assert slower["stale_looks"].item() == 0
    assert float(best.removeprefix("fixed:")) <= 1.2 * ready_s


def test_without_reactions_nothing_is_recommended():
    result, usual = api.tune(RACE), api.tune(RACE, set={"app.ready_s": 1}, policy="none")
    assert result.best == {"scenario": None}
    assert "use --wait" not in result.render()
    assert "replay TASK --wait until" in result.render()
    (found,), (keys,) = result.to_dict()["variants"], usual.to_dict()["variants"]
    assert (found.keys(), found["best"].keys()) == (keys.keys(), keys["best"].keys())
    assert all(result.render(format) for format in ("csv", "html"))


def test_a_drivers_own_sleep_can_be_replaced():
    # Eleven calls of 2 s, and ten waits of 0.1 s with a margin in place of 0.8 s.
    result = api.tune(RACE, set={"app.ready_s": 0.1, "driver.own_wait": "fixed:0.8"}, policy=["none", "fixed"])
    (tuned,) = result.to_dict()["variants"]
    assert (tuned["best"]["time_s"], tuned["current"]["time_s"]) == pytest.approx((22 + 1.1, 22 + 8))
    assert "use --wait fixed:0.11 in place of the driver's own wait" in " ".join(result.render().split())


@pytest.mark.parametrize("objective", ["time", "cost", "mix"])
def test_one_winner_is_named(objective):
    (tuned,) = api.tune("late-sheet", objective=objective, policy=["fixed", "quiet"], episodes=500).to_dict()[
        "variants"
    ][:1]
    assert tuned["best"] == tuned["policies"][0]
    assert tuned["best"] in {"time": tuned["frontier"][:1], "cost": tuned["frontier"][-1:]}.get(
        objective, tuned["frontier"]
    )


def test_time_cost_and_a_mix_pick_different_ends_of_the_frontier():
    # Sleeping 3 s for the one slow step in ten costs 30 s and saves two calls.
    changes = {"app.ready_s": {"samples": [0] * 9 + [3]}}

    def best(objective, **options):
        return api.tune(RACE, set=changes, policy=["none", "fixed"], objective=objective, **options)

    assert best("time").best == best("mix", usd_per_hour=100).best == {"scenario": "none"}
    cheapest = best("cost").best["scenario"]
    assert best("mix", usd_per_hour=0.01).best == {"scenario": cheapest}
    # 3 s and its margin of 10%, found to within the search's finest step of 5%.
    assert 3.3 <= float(cheapest.removeprefix("fixed:")) <= 3.3 * 1.05
    frontier = best("time").frontier
    assert (frontier["policy"].iloc[0], frontier["policy"].iloc[-1]) == ("none", cheapest)
    assert (np.diff(frontier["time_s"]) > 0).all()
    assert (np.diff(frontier["cost_usd"]) < 0).all()


def test_the_tuned_wait_beats_every_preset_and_report_confirms_its_figures():
    (tuned,) = api.tune("slow-app", episodes=3000, seed=3).to_dict()["variants"]
    waits = [tuned["best"]["policy"], "none", "osworld", "arc", "cua", "phoneshell"]
    times_s = api.report("slow-app", wait=waits, episodes=3000, seed=3).variants["time_per_success_s"]
    assert times_s.iloc[0] == pytest.approx(tuned["best"]["time_per_success_s"])
    assert times_s.idxmin() == waits[0]
