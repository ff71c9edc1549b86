"""The monitor on a real X server and window manager, against another program's known intrusions."""

import os
import subprocess
import sys
from collections import Counter

import psutil
import pytest

from costmodel._disturbance.events import Setup
from costmodel._disturbance.monitor import Checks, monitoring
from costmodel._trace.records import DISTURBANCES

pytestmark = pytest.mark.live
TYPING = Setup(private=True, typing=True, overlay=None)


def verdict(monitor, intrusion=lambda: None):
    monitor.begin()
    intrusion()
    *_, checks = Checks(None, {}, seen=monitor.finish(), typing=True).events(1, [], 0, 0)
    return checks.detail


class TestIntrusions:
    @pytest.fixture(scope="class")
    @classmethod
    def monitor(cls, desktop):
        with monitoring(TYPING, desktop.env) as monitor:
            assert monitor.warnings == []
            yield monitor

    @pytest.mark.parametrize("intrusion", ["flash", "blink"])
    def test_a_popup_of_50_ms_or_of_no_time_is_caught_20_times_in_20(self, monitor, intrude, intrusion):
        seen = verdict(monitor, lambda: intrude(intrusion))
        assert (seen["popups"], seen["undisturbed"], seen["focus_switches"], seen["keys_lost"]) == (20, False, 0, 0)

    def test_windows_that_nobody_can_see_are_not_popups(self, monitor, intrude):
        assert verdict(monitor, lambda: intrude("unseen"))["undisturbed"] is True

    def test_focus_that_is_given_straight_back_was_still_taken(self, monitor, intrude):
        assert verdict(monitor, lambda: intrude("borrow_focus"))["focus_switches"] >= 1

    def test_a_pointer_that_is_put_straight_back_has_still_travelled(self, monitor, intrude):
        assert verdict(monitor, lambda: intrude("borrow_pointer"))["cursor_travel_px"] == 600

    def test_xdotool_is_seen_to_move_the_pointer_and_to_type_in_the_users_window(self, monitor, desktop):
        command = ["xdotool", "mousemove_relative", "30", "40", "type", "abc"]
        seen = verdict(monitor, lambda: subprocess.run(command, env=desktop.env, check=True))
        assert [seen[key] for key in ("cursor_moves", "cursor_travel_px", "keys_misdirected")] == [1, 50, 3]

    def test_keys_that_a_grab_swallows_are_lost(self, monitor, intrude):
        seen = verdict(monitor, lambda: intrude("grab_keyboard"))
        assert seen["keys_lost"] >= 1
        assert (seen["keys_misdirected"], seen["focus_switches"]) == (0, 0)


def test_a_monitor_that_dies_leaves_the_episode_unmeasured(desktop):
    earlier = set(psutil.Process().children())
    with monitoring(TYPING, desktop.env) as monitor:
        (watcher,) = set(psutil.Process().children()) - earlier
        seen = verdict(monitor, watcher.kill)
    assert [seen[key] for key in ("undisturbed", *DISTURBANCES)] == [None] * 9
    assert monitor.warnings == ["the monitor stopped, so disturbance is unmeasured"]


def test_a_driver_may_move_a_second_pointer_of_its_own(desktop, intrude):
    with monitoring(Setup(private=False, typing=False, overlay=None), desktop.env) as monitor:
        monitor.begin()
        intrude("second_pointer")
        report = monitor.finish()
    assert "cursor_moves" in report.measured
    assert not Counter(each.kind for each in report.disturbances)
    assert "no self-check" in report.warnings[0]


@pytest.mark.parametrize(
    ("env", "cause"), [({"DISPLAY": ""}, "no desktop"), ({"WAYLAND_DISPLAY": "wayland-0"}, "Wayland")]
)
def test_a_desktop_that_cannot_be_watched_is_unmeasured(desktop, env, cause):
    with monitoring(Setup(private=False, typing=False, overlay=None), desktop.env | env) as monitor:
        assert verdict(monitor)["undisturbed"] is None
    assert cause in monitor.warnings[0]


def test_the_monitor_ends_when_its_parent_has_gone(desktop):
    command = [sys.executable, "-m", "costmodel._disturbance.watcher"]
    setup = b'{"private": false, "typing": false, "overlay": null}\n'
    done = subprocess.run(command, env=os.environ | desktop.env, input=setup, capture_output=True, timeout=30)
    assert (done.returncode, b"popups" in done.stdout) == (0, True)
