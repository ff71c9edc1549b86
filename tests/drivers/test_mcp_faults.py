"""MCP servers that go wrong before any step. Faults within a step are in tests/replay/test_faults.py."""

import json
import sys
from pathlib import Path

import pytest

from costmodel import api
from costmodel._drivers import mcp_driver
from costmodel._replay import untimed as untimed

FAKE = Path(__file__).parents[1] / "replay" / "fake_driver"
COMPLAIN = "import sys, time; print('out of cheese', file=sys.stderr, flush=True); "
TASK = "app: {url: 'file:///unused'}\nsteps: [{click: Add}]"


@pytest.fixture
def replay(write):
    def replay(arguments, more="", **options):
        command = json.dumps([sys.executable, "-S", *arguments])
        driver = write("driver.yaml", f"extends: {FAKE}.yaml\ncommand: {command}\n{more}")
        return api.replay(write("task.yaml", TASK), driver=driver, think=0, **options)

    return replay


def test_junk_ends_the_start_without_waiting_for_the_timeout(replay):
    with pytest.raises(api.DriverError, match=r"(?s)printed junk as it started.*'Welcome!'.*out of cheese"):
        replay(["-c", COMPLAIN + "print('Welcome!', flush=True); sys.stdin.read()"], set={"driver.timeout_s": 600})


def test_a_server_that_never_answers_is_given_up_on(replay, monkeypatch):
    monkeypatch.setattr(mcp_driver, "_START_S", 1)
    with pytest.raises(api.DriverError, match=r"(?s)did not start within 1 s.*out of cheese"):
        replay(["-c", COMPLAIN + "sys.stdin.read()"], set={"driver.timeout_s": 1})


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("calls: {click: {tool: babble}}", r"(?s)printed junk in babble.*'Segmentation\?'.*out of cheese"),
        ("snapshot: {pattern: (?P<role>nothing like it)}", r"finds no element in its answer: '\[0\] button"),
        ("calls: {observe: {tool: lok}}", "has no tool lok, for calls.observe; did you mean look"),
        ("setup: [{tool: open, capture: {tab: id}}]", "setup failed in open: its answer has nothing for capture.tab"),
        ("refusals: {unreadable: Count}", "could not read the app"),
    ],
)
def test_an_answer_that_cannot_be_read_is_the_drivers_fault_and_no_failed_episode(replay, monkeypatch, more, message):
    monkeypatch.setattr(untimed, "_OPEN_S", 0)
    with pytest.raises(api.DriverError, match=message):
        replay([f"{FAKE}.py", "--no-child"], more)


@pytest.mark.skipif(sys.platform == "darwin", reason="it runs on macOS")
def test_a_driver_for_another_platform_says_so():
    with pytest.raises(api.DriverError, match="arc-cua runs only on macos"):
        api.replay("calculator", driver="arc-cua")


def test_a_missing_tool_is_a_fault_only_for_a_task_that_needs_it(write):
    command = json.dumps([sys.executable, "-S", f"{FAKE}.py", "--no-child"])
    driver = write("driver.yaml", f"extends: {FAKE}.yaml\ncommand: {command}\ncalls: {{key: {{tool: strike}}}}")
    assert api.replay(write("click.yaml", TASK), driver=driver, think=0).failed == 0
    with pytest.raises(api.DriverError, match=r"has no tool strike, for calls\.key"):
        api.replay(write("key.yaml", TASK.replace("click: Add", "key: Enter")), driver=driver, think=0)


def test_looks_that_turn_to_junk_are_no_failed_episode(write):
    command = json.dumps([sys.executable, "-S", f"{FAKE}.py", "--no-child"])
    # Once the count has moved, this pattern finds nothing.
    pattern = r'^\[(?P<ref>\d+)\] (?P<role>\w+) "(?P<name>.*)"$(?=(?s:.*)Count 0)'
    driver = write("driver.yaml", f"extends: {FAKE}.yaml\ncommand: {command}\nsnapshot:\n  pattern: '{pattern}'")
    with pytest.raises(api.DriverError, match="last look had no elements"):
        api.replay(write("task.yaml", TASK.replace("Add}", "Add, expect: Count 1}")), driver=driver, think=0)
