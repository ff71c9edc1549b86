import json
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def own_secrets(monkeypatch):
    """A secret stays masked for the whole process, which would garble later tests' messages."""
    monkeypatch.setattr("costmodel._inputs.secrets._spellings", set())


@pytest.fixture
def started(monkeypatch):
    """Lists the processes that this test has started, directly or not, and that still run."""
    mark = uuid.uuid4().hex
    monkeypatch.setenv("STARTED_BY_TEST", mark)

    def running():
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("STARTED_BY_TEST") == mark and process != psutil.Process():
                    found.append(process)
        return found

    return running


@pytest.fixture
def fake_driver(write):
    command = json.dumps([sys.executable, str(HERE / "fake_driver.py")])
    return write("fake.yaml", f"extends: {HERE / 'fake_driver.yaml'}\ncommand: {command}\n")


@pytest.fixture
def clicks(write):
    """A task for the fake driver, which opens no address."""

    def task(*names):
        steps = [name if isinstance(name, dict) else {"click": {"role": "button", "name": name}} for name in names]
        return write("task.yaml", json.dumps({"app": {"url": "file:///unused"}, "steps": steps}))

    return task


@pytest.fixture
def replaying(tmp_path):
    """Starts a replay, and gives it back once its run file holds a finished look."""
    children = []

    def start(*arguments):
        run = tmp_path / "run.jsonl"
        child = subprocess.Popen(
            [sys.executable, "-m", "costmodel", "replay", *map(str, arguments), "--out", run],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A shell that runs the tests in the background has told them to ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        children.append(child)
        deadline = time.monotonic() + 90
        while not (run.exists() and '"kind":"observe"' in run.read_text()):
            assert child.poll() is None, child.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return child

    yield start
    for child in children:
        child.kill()
        child.communicate()
