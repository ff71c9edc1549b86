"""The real server, started as a user starts it, and what a visitor does on its page."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import expect

PATIENCE_MS = 90_000


@contextmanager
def started(*words, folder, **env):
    command = [sys.executable, "-m", *map(str, words)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell that runs the tests in the background has told them to ignore Ctrl-C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=folder, env=os.environ | env, preexec_fn=heed, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def dashboard(folder, **env):
    return started("costmodel", "dashboard", "--port", 0, "--no-browser", folder=folder, **env)


def shows(tab, selector, text):
    expect(tab.locator(selector).first).to_contain_text(text, timeout=PATIENCE_MS)


def download(tab, label, path, press_ms=0):
    with tab.expect_download() as started:
        tab.get_by_role("button", name=label, exact=True).click(delay=press_ms)
    started.value.save_as(path)
    return path


def idle(tab):
    expect(tab.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning", timeout=PATIENCE_MS)


def upload(tab, paths, box=0):
    """Each upload leaves a new box, and one that is on its way out would drop the file."""
    idle(tab)
    tab.locator("input[type=file]").nth(box).set_input_files(paths)
