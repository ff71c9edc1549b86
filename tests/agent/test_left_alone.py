"""The agent's signals, open files and children are its own."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from costmodel._trace.run_file import read_run

COUNTS_SIGNALS = """
    import signal
    got = []
    signal.signal(signal.SIGINT, lambda *_: got.append(1))
    post().read()
    print("ready", flush=True)
    while not got:
        time.sleep(0.01)
    time.sleep(2.3 if "slow" in sys.argv else 0.5)
    post(TASK + turn(0)).read()
    sys.exit(len(got) - 1)
"""
WAITS = "post().read(); print('ready', flush=True); sys.stdin.read()"


@pytest.fixture
def started(agent, tmp_path, monkeypatch):
    """A recording in a process group of its own, once its agent has said that it is ready."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    @contextmanager
    def start(source, *arguments, flags=(), **options):
        out = tmp_path / "run.jsonl"
        command = [sys.executable, "-m", "costmodel", "record", "--agent", "--out", out, *flags, "--"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            [*command, *agent(source), *arguments],
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **pipes,
            **options,
        ) as recording:
            try:
                assert recording.stdout.readline() == "ready\n"
                recording.out, recording.episodes = out, lambda: list(read_run(out).episodes.values())
                yield recording
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(recording.pid, signal.SIGKILL)

    return start


@pytest.mark.parametrize(("send", "pace"), [(os.killpg, "slow"), (os.kill, "quick")])
def test_an_agent_that_handles_ctrl_c_gets_it_once_and_works_on(started, send, pace):
    with started(COUNTS_SIGNALS, pace) as recording:
        send(recording.pid, signal.SIGINT)
        assert recording.wait(60) == 0
    (episode,) = recording.episodes()
    assert (episode.failed, [span.kind for span in episode.spans].count("model")) == (False, 2)


@pytest.mark.parametrize(("sign", "code", "failed"), [(signal.SIGINT, 130, False), (signal.SIGTERM, 143, True)])
def test_ctrl_c_is_a_normal_end_and_stops_the_repeats(started, sign, code, failed):
    with started(WAITS, flags=["--repeat", "3"]) as recording:
        os.killpg(recording.pid, sign)
        assert recording.wait(60) == code
    (episode,) = recording.episodes()
    assert (episode.failed, episode.spans[0].tokens.output) == (failed, 30)


def test_a_killed_recording_keeps_its_finished_calls(started):
    with started(WAITS) as recording:
        wait_for(lambda: '"model"' in recording.out.read_text())
        recording.kill()
    (episode,) = recording.episodes()
    assert (episode.failed, episode.spans[0].tokens.output) == (True, 30)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_agent_inherits_open_files(started):
    reading, writing = os.pipe()
    os.write(writing, b"ready\n")
    with started(f"print(os.read({reading}, 6).decode(), end='')", pass_fds=[reading]) as recording:
        assert recording.wait(60) == 0
    os.close(reading), os.close(writing)


def test_a_child_that_outlives_the_agent_is_recorded_while_it_works_and_never_refused(started, tmp_path):
    source = """
        post().read()
        if os.fork():
            sys.exit()
        time.sleep(0.3)
        post(TASK + turn(0)).read()
        print("ready", flush=True)
        os.close(2)
        sys.stdin.readline()
        print(post().status, os.path.exists(os.environ["SSL_CERT_FILE"]), flush=True)
    """
    with started(source) as recording:
        assert recording.wait(60) == 0
        assert "running, and nothing more is recorded" in recording.stderr.read()
        assert recording.communicate("\n", 60)[0] == "200 True\n"
    (episode,) = recording.episodes()
    assert [span.kind for span in episode.spans].count("model") == 2
    wait_for(lambda: not list(tmp_path.glob("costmodel-*")))
