"""Keys that were added to version 1 stay readable. The samples of run files are read where those keys are tested."""

from pathlib import Path

from costmodel import api
from costmodel._drivers.driver_file import load_driver
from costmodel._replay.task import load_task

ADDED = Path(__file__).parent / "added"


def test_a_served_task_opens_whole(monkeypatch):
    monkeypatch.setenv("APP_PASSWORD", "made-up")
    task = load_task(ADDED / "served-task.yaml")
    assert (task.app.latency_s, task.app.reset, task.app.install.pip) == (
        0.3,
        ("python", "reset.py"),
        ("django==5.2.7",),
    )
    assert (task.setup[0].action.text, task.setup[0].action.submit) == ("made-up", True)
    verbs = "select fill double_click right_click scroll drag upload click click new_tab tab back unsupported"
    assert [step.action.verb for step in task.steps] == verbs.split()
    assert [step.answer.values({}) for step in task.steps if step.answer] == [
        {"accept": True, "answer": "accept"},
        {"accept": True, "answer": "accept", "text": "Ada"},
    ]


def test_a_task_with_variables_opens_whole(monkeypatch):
    monkeypatch.setenv("APP_USER", "a@b")
    task = load_task(ADDED / "task-with-variables.yaml")
    assert task.app.url == "http://127.0.0.1:{port}/?token={secret}&user=a%40b"
    assert [step.action.values(dict.fromkeys(step.action.targets, "1")).get("text") for step in task.steps[:2]] == [
        "/users/a%40b",
        "a@b",
    ]
    assert task.steps[2].action.name == "Log out a@b"
    assert [step.action.targets[0].inside for step in task.steps[3:]] == ["Ada", "Orders"]


def test_a_command_line_driver_opens_whole():
    file = load_driver(ADDED / "command-line-driver.yaml").file
    assert (file.drop_env, file.calls.type.stdin) == ("^MY_CLI_", [["fill", "{ref}", "{text}"]])
    assert (file.snapshot.elements.disabled, file.snapshot.json_names) == ("off_limits", True)
    assert file.record.masks_passwords


def test_a_calibrated_scenario_keeps_its_count_of_episodes():
    assert (
        api.report(ADDED / "calibrated-scenario.yaml").inputs.set_index("key").loc["task.measured_episodes", "value"]
        == 5
    )


def test_a_driver_file_with_notices_opens_whole():
    file = load_driver(ADDED / "driver-with-notices.yaml", replayable=False).file
    assert (file.uses_display, file.record.notices.dialog) == (True, "^A dialog asks .+")
    assert (file.record.notices.events, file.record.notices.updates) == (("^Downloaded .+",), ("^Tabs: .+",))


def test_a_scenario_whose_first_prompt_has_no_screenshot_opens_whole():
    inputs = api.report(ADDED / "no-first-screenshot.yaml").inputs.set_index("key")["value"]
    assert inputs["driver.first_screenshot"] is False
