"""The real cua-driver, on a private desktop."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from costmodel import api
from costmodel._drivers.processes import family
from costmodel._replay.desktop import start_desktop

pytestmark = [pytest.mark.live, pytest.mark.skipif(sys.platform != "linux", reason="the test apps are Linux programs")]
# On a busy machine the driver would give up on a read, and the agent would rightly pay for another look.
WALK_MS = 20_000


@pytest.mark.parametrize(("returns_state", "calls"), [(False, 9), (True, 5)])
def test_the_calculator_takes_two_calls_an_action_or_one(cli, started, returns_state, calls):
    options = ["--think", "0.2", "--set", f"driver.returns_state={returns_state}", "--format", "json"]
    options += ["--set", f"driver.walk_ms={WALK_MS}"]
    done = cli("replay", "calculator", "--driver", "cua-driver", "--wait", "none", "--wait", "arc", *options)
    for variant in done.json["variants"]:
        assert (variant["failed"], variant["model_calls"], variant["forced_looks"]) == (0, calls, 0)
        assert variant["other_s"] < 0.01 * variant["time_s"]
        assert variant["driver_version"] == "0.37.0"
        assert variant["settings"]["change_signal"] == "screenshots"
    assert not started()


@pytest.mark.parametrize(("returns_state", "calls"), [(False, 23), (True, 12)])
def test_the_native_app_takes_two_calls_an_action_or_one(returns_state, calls):
    options = {"wait": "until", "think": 0.2, "set": {"driver.returns_state": returns_state, "driver.walk_ms": WALK_MS}}
    result = api.replay("reactions-native", driver="cua-driver", **options)
    assert tuple(result.variants.loc["until", ["failed", "model_calls", "stale_looks"]]) == (0, calls, 0)
    assert result.steps["app_ready_s"].notna().sum() == 11
    assert (result.spans.query("kind == 'observe'")["images"] == 1).all()


def calculator(write, steps):
    return write("task.yaml", f"app: {{command: [galculator]}}\nsteps:\n{steps}")


def test_keys_reach_the_app_and_a_doubled_wait_is_warned_of(write):
    task = calculator(write, "  - {key: 5, expect: {value: 5}}\n  - {key: Esc, expect: {role: textbox, value: 0}}")
    result = api.replay(task, driver="cua-driver", wait="cua", think=0.2, set={"driver.screenshots": False})
    assert result.failed == 0
    assert result.spans["images"].sum() == 0
    assert "doubles" in result.warnings[0]


def test_own_desktop_uses_the_display_that_it_is_given(monkeypatch, write):
    task = calculator(write, "  - {click: 7, expect: {role: textbox, value: 7}}")
    lines = []
    with family() as users_session, monkeypatch.context() as patch:
        start_desktop(users_session)
        patch.setattr(os, "environ", users_session.env)
        options = {"think": 0, "own_desktop": True, "progress": lambda text, _: lines.append(text)}
        assert api.replay(task, driver="cua-driver", **options).failed == 0
    assert lines[0] == "Starting cua-driver"


@pytest.mark.parametrize(
    ("victim", "code", "message"), [("cua-driver", 4, "the driver died"), ("galculator", 1, "the app exited")]
)
def test_a_driver_or_an_app_that_dies_names_the_step(started, replaying, victim, code, message):
    child = replaying("calculator", "--driver", "cua-driver", "--think", "1")
    for process in started():
        if process.name() == victim:
            process.kill()
    _, stderr = child.communicate(timeout=90)
    assert child.returncode == code
    assert f'step 2 (click button "*"): {message}' in stderr
    assert not started()


def test_the_desktop_does_not_outlive_a_killed_replay(tmp_path, started, replaying):
    child = replaying("calculator", "--driver", "cua-driver", "--think", "1")
    assert {"Xvfb", "openbox", "galculator"} <= {process.name() for process in started()}
    child.kill()
    deadline = time.monotonic() + 20
    while started() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not started()
    result = api.profile(tmp_path / "run.jsonl")
    assert result.failed == 1
    assert list(result.spans["kind"][:5]) == ["model", "act", "wait", "model", "observe"]


def test_two_replays_at_once_each_have_a_desktop_of_their_own(write):
    """On one desktop, a key would reach the other's calculator."""

    def press(digit):
        step = f"{{key: {digit}, expect: {{role: textbox, value: {digit}}}}}"
        task = write(f"{digit}.yaml", f"app: {{command: [galculator]}}\nsteps: [{step}]")
        return api.replay(task, driver="cua-driver", think=0.2).failed

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(press, "57")) == [0, 0]


def test_an_app_that_is_not_installed_is_named(write):
    task = write("task.yaml", "app: {command: [no-such-app]}\nsteps: [{key: a}]")
    with pytest.raises(api.DriverError, match="the app no-such-app cannot start"):
        api.replay(task, driver="cua-driver")
