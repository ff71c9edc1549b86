"""`settled(display=…)` and `settled(screenshot=…)` on a real X server. Each test reads the app as the wait left it."""

import asyncio
import io
import itertools
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageGrab

from costmodel import api
from costmodel._drivers.processes import family
from costmodel._replay.desktop import start_desktop
from costmodel._settle.frames import HEIGHT, WIDTH, Box, difference, mask_of, picture_of, share

pytestmark = [pytest.mark.live, pytest.mark.skipif(sys.platform != "linux", reason="X11 is watched on Linux")]
TEST_APP = ["/usr/bin/python3", str(Path(__file__).with_name("gtk_app.py"))]


@pytest.fixture(scope="module")
def desktop():
    with family() as processes, pytest.MonkeyPatch.context() as patch:
        start_desktop(processes)
        for name in ("DISPLAY", "XAUTHORITY"):
            patch.setenv(name, processes.env[name])
        yield processes


def xdotool(*words):
    return subprocess.run(["xdotool", *words], capture_output=True, text=True, timeout=60).stdout.strip()


def title():
    return xdotool("getactivewindow", "getwindowname")


@contextmanager
def opened(desktop, *flags):
    with desktop.branch() as branch:
        branch.start([*TEST_APP, *flags], "app.log")
        deadline = time.monotonic() + 60
        while title() != "old":
            assert time.monotonic() < deadline, branch.log_tail("app.log")
            time.sleep(0.1)
        time.sleep(0.5)
        yield branch


def press(desktop, key, **options):
    with api.settled(display=desktop.env["DISPLAY"], **options) as wait:
        xdotool("key", key)
    return wait


def test_it_waits_for_a_timer_a_thread_a_blocked_window_a_helper_process_and_an_animation(desktop):
    with opened(desktop):
        for key, shown in {"l": "fired", "t": "thought", "b": "unblocked", "h": "helped", "s": "slid"}.items():
            wait = press(desktop, key)
            assert (wait.outcome != "timed_out", title()) == (True, shown), wait


def test_a_clock_a_spinner_a_caret_a_video_and_a_busy_program_do_not_hold_it_up(desktop):
    with opened(desktop, "restless") as branch:
        busy = "from Xlib.display import Display\nscreen = Display()\nwhile True: pass"
        branch.start([sys.executable, "-c", busy], "busy.log")
        time.sleep(1)
        idle, blocked = press(desktop, "x", cap_s=3), press(desktop, "b")
        assert (idle.outcome != "timed_out", blocked.outcome != "timed_out", title()) == (True, True, "unblocked")


def test_what_it_lets_go_is_named(desktop):
    with opened(desktop):
        timer, video = press(desktop, "n"), press(desktop, "v")
    assert (timer.outcome, timer.pending) == ("left_running", ["timer of python3"])
    assert video.outcome == "left_running"


def test_a_window_that_hangs_is_named_at_the_cap(desktop):
    with opened(desktop):
        press(desktop, "x")
        wait = press(desktop, "f", cap_s=0.5)
    assert (wait.outcome, wait.pending) == ("timed_out", ["answer from python3"])


def test_it_waits_for_the_window_of_a_real_app_that_the_action_starts(desktop):
    async def start(branch):
        async with api.settled(display=desktop.env["DISPLAY"], cap_s=30):
            branch.start(["galculator"], "app.log")
        return title()

    with desktop.branch() as branch:
        assert asyncio.run(start(branch)) == "galculator"


def test_a_server_that_stops_answering_does_not_hold_it_past_its_cap(desktop):
    (server,) = (each for each in psutil.Process().children() if f"{desktop.scratch}/Xauthority" in each.cmdline())
    try:
        with api.settled(display=desktop.env["DISPLAY"], cap_s=0.2) as wait:
            server.send_signal(signal.SIGSTOP)
    finally:
        server.send_signal(signal.SIGCONT)
    assert (wait.outcome, wait.pending) == ("timed_out", ["answer from the X server"])
    assert press(desktop, "x").outcome == "ready"


def test_the_command_waits_and_passes_output_and_exit_code_through(desktop, cli):
    with opened(desktop):
        done = cli("settle", "--verbose", "--", "sh", "-c", "echo out; echo err >&2; xdotool key t")
        assert title() == "thought"
    assert (done.stdout, done.stderr.startswith("err\nsettle: ")) == ("out\n", True)
    cli("settle", "--", "sh", "-c", "exit 7", expect=7)
    assert "cannot start" in cli("settle", "--", "no-such-program", expect=127).stderr
    assert "give the action's command" in cli("settle", expect=125).stderr


def test_a_display_that_refuses_it_is_an_error_before_the_action(desktop, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("XAUTHORITY", str(tmp_path / "none"))
    assert "cannot be watched" in cli("settle", "--", "touch", "acted", expect=125).stderr
    assert not (tmp_path / "acted").exists()


def test_from_real_screenshots_it_waits_for_an_animation_and_cannot_see_silent_work(desktop):
    def wait_after(key):
        with api.settled(screenshot=ImageGrab.grab) as wait:
            xdotool("key", key)
        return wait.outcome, title()

    with opened(desktop):
        assert wait_after("s") == ("ready", "slid")
        assert wait_after("n") == ("no_reaction", "slid")


def screen(level, video=0):
    pixels = np.full((200, 320), level, np.uint8)
    pixels[:60, :100] = video
    return pixels


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize("form", [np.asarray, Image.fromarray, png])
def test_frames_of_any_form_are_followed_to_the_last_change_beside_a_video(form):
    """The screen changes with each of the first three frames after the action, however slowly those are taken."""
    frames, levels = itertools.count(), []

    def take():
        return form(screen(levels.pop(0) if len(levels) > 1 else sum(levels), video=next(frames) * 40 % 256))

    with api.settled(screenshot=take) as wait:
        levels += [50, 100, 150, 200]
    assert (wait.outcome, levels) == ("ready", [200])


def test_frames_may_come_from_a_coroutine_and_an_endless_change_is_let_go():
    frames = [0]

    async def take():
        frames[0] += bool(frames[0])
        return screen(0, video=frames[0] * 40 % 256)

    async def act():
        async with api.settled(screenshot=take, cap_s=30) as wait:
            frames[0] = 1
        return wait

    wait = asyncio.run(act())
    assert (wait.outcome, wait.pending[0].split()[0]) == ("left_running", "animation")


@pytest.mark.parametrize(("given", "message"), [(b"junk", "no image file"), ("shot.png", "gave str")])
def test_a_screenshot_that_is_none_says_so(given, message):
    with pytest.raises(ValueError, match=message), api.settled(screenshot=lambda: given):
        pass


@given(st.integers(0, 2**32), st.builds(Box, st.integers(0, 99), st.integers(0, 49), *[st.integers(1, 50)] * 2))
def test_masks_agree_with_numpy(seed, box):
    before, after = np.random.default_rng(seed).integers(0, 256, (2, HEIGHT, WIDTH), np.uint8)
    differs = before // 16 != after // 16
    differs[box.y : box.y + box.height, box.x : box.x + box.width] = False
    change = difference(picture_of(before.tobytes()), picture_of(after.tobytes()))
    assert share(change & ~mask_of([box], Box(0, 0, WIDTH, HEIGHT))) == differs.mean()
