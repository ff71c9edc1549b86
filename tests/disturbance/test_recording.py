"""The checks that close a recording, and the budget of the task that it writes."""

import pytest

from costmodel._replay.task import load_task
from tests.record.conftest import agent as agent


@pytest.mark.parametrize(
    ("marked", "tool", "gui_only"),
    [("", "status", None), ("[]", "status", True), ("[]", "scroll", None), ("[scroll]", "scroll", False)],
)
def test_gui_only_is_known_only_for_tools_that_the_driver_file_describes(agent, write, marked, tool, gui_only):
    client = agent("--driver", write("marked.yaml", f"extends: fake.yaml\nbypasses_gui: {marked}"))
    client.call(tool)
    (checks,) = client.leave().episode.named("checks")
    assert [checks.detail[key] for key in ("gui_only", "completed", "monitored")] == [gui_only, None, False]


def test_the_agent_carries_on_where_there_is_no_desktop_to_watch(agent):
    client = agent("--monitor", env={"DISPLAY": ""})
    client.call("status")
    (checks,) = client.leave().episode.named("checks")
    assert [checks.detail[key] for key in ("monitored", "undisturbed", "popups")] == [True, None, None]
    assert "disturbance is unmeasured" in client.warnings


def test_a_long_task_gets_a_budget_that_it_fits(agent, tmp_path):
    client = agent("--driver", "fake.yaml", "--task-out", "task.yaml")
    client.call("go", to="http://localhost/form")
    for _ in range(50):
        client.call("hit", key="Tab")
    client.leave()
    task = load_task(tmp_path / "task.yaml")
    assert task.budget.budget_turns > 2 * len(task.steps) == 100
