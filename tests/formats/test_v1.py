"""Version 1 of each format stays readable. The figures are worked out by hand from the samples."""

from pathlib import Path

import pytest

from costmodel import api
from costmodel._drivers.driver_file import load_driver
from costmodel._replay.task import load_task
from costmodel._trace.run_file import read_run

V1 = Path(__file__).parent / "v1"
# Three calls and two actions: 400 + 500 + 500 tokens are written, 1,000 + 1,400 + 1,900 are read, and 300 come out.
PLAIN_S = 3 * 2 + 2 * (0.5 + 0.25)
PLAIN_MICRO_USD = 1400 * 2.5 + 4300 * 0.2 + 300 * 10


@pytest.fixture(scope="module")
def predicted():
    result = api.report(V1 / "scenario.yaml", episodes=3)
    assert result.warnings == []
    return {variant["name"]: variant for variant in result.to_dict()["variants"]}


@pytest.mark.parametrize(
    ("name", "seconds", "micro_usd"),
    [
        ("plain", PLAIN_S, PLAIN_MICRO_USD),
        ("separate look", 4 * (1 + 2) + 3 + 2 * (0.5 + 1) + 0.25 + 1, 2100 * 2.5 + 3750 * 0.2 + 800 * 10),
        ("named", PLAIN_S, 1700 * 6 + 4600 * 0.3 + 300 * 15),
        ("tiered", PLAIN_S, (1400 + 1900) * 2 + 2400 * 4 + 200 * 10 + 100 * 20),
        ("late app", PLAIN_S + 2 * (0.5 + 2 + 1 + 0.25), 2400 * 2.5 + 9600 * 0.2 + 500 * 10),
        # A minimum-jerk move has covered 99 of its 100 points after 0.8944 of its 1.43 s.
        ("batched", 2 * 2 + 2 * (0.8944 * 1.43 + 0.5 + 0.1) + 0.25, 900 * 2.5 + 2400 * 0.2 + 200 * 10),
        ("steps", (1 + 1 + 0.5) + (2 + 0.5 + 0.25) + 2, PLAIN_MICRO_USD),
        ("quiet", PLAIN_S + 2 * 0.5, PLAIN_MICRO_USD),
        ("window poll", PLAIN_S + 2 * 1, PLAIN_MICRO_USD),
        ("stable frames", PLAIN_S + 2 * (0.5 + 0.25), PLAIN_MICRO_USD),
        ("until", PLAIN_S, PLAIN_MICRO_USD),
        ("no sleep", PLAIN_S, PLAIN_MICRO_USD),
    ],
)
def test_the_scenario_predicts_what_it_did(predicted, name, seconds, micro_usd):
    assert predicted[name]["time_s"] == pytest.approx(seconds, abs=1e-3)
    assert predicted[name]["cost_usd"] == pytest.approx(micro_usd / 1e6)


def test_the_run_file_opens_whole():
    trace = read_run(V1 / "run.jsonl")
    assert trace.warnings == []
    assert [(len(each.spans), len(each.events)) for each in trace.episodes.values()] == [(5, 9), (1, 3), (4, 2)]
    result = api.profile(V1 / "run.jsonl")
    assert result.warnings == ["a warning of the variant", "a warning of the episode"]
    replayed, logged = result.to_dict()["variants"]
    keys = ("episodes", "failed", "time_s", "agent_s", "device_s", "human_s", "other_s", "actions", "stale_looks")
    # One episode passed in 5.5 s, and the other failed after 2 s.
    assert [replayed[key] for key in keys] == [2, 1, (5.5 + 2) / 2, (4 + 2) / 2, 1.5 / 2, 0, 0, 1 / 2, 0]
    assert [logged[key] for key in keys] == [1, 0, 16, 3, 1, 10, 2, 3, None]
    first_call, above_the_tier = 1000 * (2 + 2.5 + 4 + 0.2) + 100 * 10, 200_000 * 4 + 100 * 20
    assert replayed["cost_usd"] == pytest.approx(((first_call + above_the_tier) / 1e6 + 0.01) / 2)
    assert (replayed["failed_cost_usd"], logged["cost_usd"]) == (0.01, 0.006)
    assert (replayed["over_waited_s"], replayed["disturbance"]["cursor_travel_px"]) == (0.25, 40)


def test_the_run_file_can_be_calibrated_from(write):
    lines = (V1 / "run.jsonl").read_text().splitlines()
    replayed = write(
        "run.jsonl", "\n".join(line for line in lines if "logged" not in line and '"episode":3' not in line)
    )
    (step,) = api.calibrate(replayed).scenario["task"]["steps"]
    assert (step["act_s"], step["observation_tokens"]["value"], step["recorded"][0]["ready_s"]) == (0.5, 200, 0.5)


def test_the_trials_are_scored_as_they_were():
    result = api.score(V1 / "trials.csv")
    assert result.warnings == []
    (variant,) = result.to_dict()["variants"]
    assert [variant[rule]["passed"] for rule in ("completed", "gui_only", "undisturbed")] == [3, 3, 3]
    keys = ("passed", "trials", "tasks", "timed_out", "turns", "time_s", "cost_per_success_usd")
    assert [variant[key] for key in keys] == [1, 4, 2, 1, 8, 30, 1]
    assert list(variant["disturbance"].values()) == [4, 8, 12, 16, 400, 80, 4, 8]


def test_the_tasks_mean_what_they_did():
    task = load_task(V1 / "task.yaml")
    assert [str(step) for step in task.steps] == [
        'type textbox "Name"',
        'click button "007"',
        "key Control+a",
        "navigate task.html",
    ]
    assert task.hash == "da343bd972928f9c", "runs of the task from any release must compare"
    typing, click = task.steps[:2]
    assert (typing.type.text, typing.expect.value, typing.label, typing.think_s) == ("Ada", "Ada", "name", 0.3)
    assert (click.click.nth, click.expect.text, str(*task.check)) == (2, "Saved Ada", 'no role "dialog"')
    assert (task.budget.budget_s, task.budget.budget_turns) == (60, 20)
    assert load_task(V1 / "task-url.yaml").app.url == "http://127.0.0.1:8000/"
    assert load_task(V1 / "task-command.yaml").app.command == ("galculator", "--version")


def test_the_driver_files_mean_what_they_did():
    mcp, cli, extended = (load_driver(V1 / f"driver{name}.yaml") for name in ("", "-cli", "-extended"))
    values = {"ref": "7", "snapshot": "s1"}
    assert mcp.file.calls.click.arguments(values) == {"element": 7, "snapshot": "s1", "times": 1}
    assert cli.file.calls.click.arguments(values) == {"argv": ["click", "7"]}
    assert (mcp.file.returns_state, mcp.file.own_wait.seconds) == (True, 0.5)
    assert (extended.file.returns_state, extended.file.own_wait, extended.file.snapshot.aria) == (False, None, True)
    assert [mcp.bypasses_gui("open", {"url": url}) for url in ("javascript:go()", "about:blank")] == [True, False]


@pytest.mark.parametrize(("name", "read"), [("scenario", api.report), ("task", load_task), ("driver", load_driver)])
def test_a_file_from_a_newer_release_says_so_before_any_key_is_judged(write, name, read):
    text = (V1 / f"{name}.yaml").read_text() + "\nhologram: true\n"
    with pytest.raises(api.InputError, match=r"has format version 2.*reads up to 1; upgrade costmodel"):
        read(write("new.yaml", text.replace("format_version: 1", "format_version: 2")))
    with pytest.raises(api.InputError, match=r"hologram is not a known key.*upgrade costmodel"):
        read(write("new.yaml", text))
