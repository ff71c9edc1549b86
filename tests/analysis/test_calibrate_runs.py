import math

import pytest

from costmodel import api
from costmodel._inputs.bundled import DATA
from costmodel._predict.from_replays import recorded_reaction
from costmodel._trace.records import Event

RUNS = DATA / "runs"


def change(of, at_s, after_s=None, **detail):
    return Event(1, 1, "change", at_s, {"of": of, **detail} | ({} if after_s is None else {"after_s": after_s}))


def ready(after_s, at_s):
    return Event(1, 1, "ready", at_s, {"after_s": after_s})


def watched(at_s):
    return Event(1, 1, "watched", at_s)


def test_what_polling_found_is_moved_to_the_change_event_that_explains_it():
    events = [
        change("events", 9.98),
        change("pixels", 10.05, 9.8, share=0.1),
        change("events", 10.31),
        ready(10.26, 10.35),
        change("pixels", 10.4, 10.29, share=0.5),
        change("windows", 10.43, 10.3),
        watched(12),
    ]
    assert recorded_reaction(events, 10, "events") == {
        "ready_s": 0.31,
        "window_s": 0.31,
        "changes_s": [0, 0.31],
        "repaints": [[0, 0.1], [0.31, 0.5]],
    }


def test_without_events_readiness_is_the_middle_of_what_all_the_probes_allow():
    events = [ready(10.4, 10.6), change("pixels", 10.65, 10.5, share=0.2), watched(12)]
    assert recorded_reaction(events, 10, "screenshots") == {
        "ready_s": 0.55,
        "changes_s": [0.55],
        "repaints": [[0.55, 0.2]],
    }


def test_changes_that_outlast_the_watch_are_churn_and_those_that_stop_are_not():
    ticks = [change("events", 10.05 + tick * 0.05) for tick in range(20)]
    assert recorded_reaction([*ticks, watched(11.02)], 10, "events") == {
        "churn_from_s": 0.05,
        "churn_every_s": 0.05,
        "churn_share": 0,
    }
    assert len(recorded_reaction([*ticks, watched(13)], 10, "events")["changes_s"]) == 20


def test_calibration_keeps_each_steps_own_reaction_time(cli, tmp_path):
    cli("calibrate", RUNS / "reactions-browser.jsonl", "--out", "mine.yaml")
    inputs = api.report(tmp_path / "mine.yaml", episodes=10).inputs.set_index("key")
    for step, delay_s in {2: 0, 3: 0.3, 4: 0.8, 5: 1.5}.items():
        recorded = inputs.loc[f"task.steps.{step}.recorded"]
        assert [each["ready_s"] for each in recorded["value"]] == pytest.approx(
            [delay_s] * len(recorded["value"]), abs=0.03
        )
        assert recorded["basis"] == "measured"
    assert inputs["basis"].notna().all()
    assert "--overwrite" in cli("calibrate", RUNS / "reactions-browser.jsonl", "--out", "mine.yaml", expect=2).stderr


def test_calibration_never_sees_the_policies_that_it_is_judged_on(tmp_path):
    run = RUNS / "reactions-browser.jsonl"
    kept = {f'"episode":{number},' for number in api.profile(run).episodes.query("variant == 'until'")["episode"]}
    lines = [line for line in run.read_text().splitlines() if '"episode":' not in line or any(k in line for k in kept)]
    (tmp_path / "until.jsonl").write_text("\n".join(lines))
    assert api.calibrate(tmp_path / "until.jsonl").scenario == api.calibrate(run).scenario


def test_without_an_until_run_calibration_says_that_it_knows_little(tmp_path):
    run = (RUNS / "reactions-browser.jsonl").read_text()
    (tmp_path / "blind.jsonl").write_text(run.replace('"policy":"until:every_s=0.02,cap_s=10"', '"policy":"none"'))
    result = api.calibrate(tmp_path / "blind.jsonl")
    assert "--wait until" in result.warnings[0]
    low, high = result.scenario["task"]["steps"][4]["ready_s"]["uniform"]
    assert low < 1.5 < high
    with pytest.raises(api.InputError, match="needs an until run"):
        api.validate(tmp_path / "blind.jsonl")


@pytest.mark.parametrize("setting", [{"driver": "cua-driver"}, {"repeat": 3}, {"think": 1}])
def test_a_stored_run_refuses_a_setting_that_it_would_pass_over(setting):
    with pytest.raises(api.InputError, match="takes no settings"):
        api.validate(RUNS / "demo-browser.jsonl", **setting)


REPLAYS = sorted(set(RUNS.glob("*.jsonl")) - set(RUNS.glob("pixel-agent*")))


@pytest.mark.parametrize("run", REPLAYS, ids=lambda path: path.stem)
def test_predictions_for_the_stored_real_runs_are_within_the_tolerance(run):
    result = api.validate(run)
    assert len(result.variants) >= 4
    assert result.within, result


def test_a_wrong_prediction_fails_the_validation(cli, write):
    run = (RUNS / "reactions-browser.jsonl").read_text()
    done = cli("validate", write("wrong.jsonl", run.replace('"policy":"fixed:1"', '"policy":"fixed:0.1"')), expect=1)
    assert "outside the tolerance, or episodes failed, for --wait fixed:1." in " ".join(done.stdout.split())


def test_calibrate_warns_when_its_scenario_misses_its_own_episodes(write):
    run = RUNS / "orders-browser.jsonl"
    assert not api.calibrate(run).warnings
    # These episodes now claim a wait that polls once a second, which they plainly did not have.
    wrong = write("wrong.jsonl", run.read_text().replace("until:every_s=0.02", "until:every_s=1"))
    assert "misses the episodes of until that it was fitted to" in api.calibrate(wrong).warnings[0]


@pytest.mark.parametrize(("episodes", "t"), [(2, 6.314), (5, 2.132), (30, 1.699)])
def test_an_interval_narrows_with_the_episodes_behind_it(episodes, t):
    """The t values are from a table. An episode is 4 s on the device, and 5 calls of 2 s."""
    task = {"actions": 4, "measured_episodes": episodes}
    (variant,) = api.report({"task": task, "model": {"latency_s": 2}, "driver": {"act_s": 1}}).to_dict()["variants"]
    half_s = t * math.hypot(0.05 * 4, 2 / (episodes + 1))
    assert variant["interval"]["time_s"] == pytest.approx([14 - half_s, 14 + half_s], rel=1e-3)


def test_one_episode_gives_no_interval():
    assert api.report(api.calibrate(RUNS / "demo-browser.jsonl").scenario).to_dict()["variants"][0]["interval"] is None


@pytest.mark.live
def test_a_live_validation_judges_each_wait_and_says_that_the_machine_was_busy(monkeypatch):
    """Accuracy is judged on stored runs, since one stall of the machine would spoil it here."""
    monkeypatch.setattr("psutil.cpu_percent", lambda seconds: 90)
    result = api.validate("demo", think=0.5, wait=["fixed:1"])
    assert list(result.variants["measured.model_calls"]) == [5]
    assert any("the machine was busy" in warning for warning in result.warnings)
