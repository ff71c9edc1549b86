"""The agent and the driver cannot tell that the proxy is there, however things end."""

import json
import os
import random
import signal
import subprocess
import sys

import psutil
import pytest

from costmodel._trace.run_file import read_run

ECHO = (
    "import os, shutil, sys; shutil.copyfileobj(sys.stdin.buffer.raw, sys.stdout.buffer); "
    "os.write(2, b'driver log\\n'); sys.exit(7)"
)


def gone(pids):
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(alive, pids))


@pytest.mark.parametrize("flags", [[], ["--wait", "fixed:0", "--late-check"]])
def test_any_bytes_pass_both_ways_with_the_drivers_stderr_and_exit_code(tmp_path, flags):
    lines = [
        b'{ "jsonrpc":"2.0",  "method":"notifications/progress", "params":{"x":1.50,"y":"\\u00e9"}}\r\n',
        b'{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"get_\\ud83d","arguments":[]}}\n',
        b'[{"id":1,"method":"tools/call"},{"id":1,"result":{"content":5}}]\n',
        b'{"method":"notifications/cancelled","params":{"requestId":{}}}\n',
        b'{"id":"a","result":{"content":[{"type":"image","data":"' + b"A" * 3_000_000 + b'"}]}}\n',
        b"\n\xff\xfe junk\n" + b"[" * 100_000 + b"\n",
        random.Random(1).randbytes(50_000) + b"no newline at the end",
    ]
    command = [sys.executable, "-m", "costmodel", "record", "--out", "run.jsonl", *flags, "--"]
    done = subprocess.run(
        [*command, sys.executable, "-c", ECHO], input=b"".join(lines), cwd=tmp_path, capture_output=True, timeout=60
    )
    assert done.stdout == b"".join(lines)
    assert done.returncode == 7
    assert b"driver log\n" in done.stderr
    assert b"were not JSON-RPC" in done.stderr
    assert b"Traceback" not in done.stderr


def test_overlapping_cancelled_and_reverse_requests_are_each_recorded_as_what_they_were(agent):
    client = agent()
    slow = client.begin("ask", method="elicitation/create")
    assert json.loads(client.read())["method"] == "elicitation/create"
    quick = client.begin("get_quick", takes_s=0.2)
    assert json.loads(client.read())["id"] == quick
    # The server's request has the id 1, as the client's handshake had.
    client.send(id=1, result={"action": "accept"})
    assert json.loads(client.read())["id"] == slow
    hung = client.begin("hang")
    client.send(method="notifications/cancelled", params={"requestId": hung})
    client.call("get_last")
    client.leave()

    spans = {span.tool: span for span in client.spans("act", "observe")}
    assert spans["ask"].start_s < spans["get_quick"].start_s < spans["get_quick"].end_s < spans["ask"].end_s
    assert (spans["hang"].outcome, spans["hang"].returned) == ("cancelled", None)
    (person,) = client.spans("human")
    assert (person.basis, person.duration_s >= 0.2) == ("measured", True)
    assert all(span.start_s >= spans["ask"].end_s - 1e-5 for span in client.spans("model"))
    assert client.server_saw[-2]["method"] == "notifications/cancelled"
    assert not client.episode.failed


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_each_usual_ending_finishes_the_episode_and_leaves_no_process(agent, ending):
    client = agent("--close-apps")
    pids = json.loads(client.text("spawn"))
    pids += [child.pid for child in psutil.Process(client.process.pid).children()]
    if ending:
        client.process.send_signal(ending)
        client.ended(130)
    else:
        client.leave()
    assert gone(pids)
    assert not client.episode.failed
    assert [span.tool for span in client.episode.spans] == ["spawn"]


def test_kill_9_keeps_every_finished_span_and_leaves_no_process(agent):
    client = agent("--close-apps", env={"FAKE_STUBBORN": "1"})
    pids = json.loads(client.text("spawn"))
    client.call("get_last")
    client.until_written("get_last")
    client.process.kill()
    client.until(lambda: gone(pids))
    assert [span.tool for span in client.spans("act", "observe")] == ["spawn", "get_last"]
    assert client.episode.end is None


def test_the_apps_that_the_driver_started_are_left_and_a_stubborn_driver_is_ended(agent):
    client = agent(env={"FAKE_STUBBORN": "1"})
    driver, app = json.loads(client.text("spawn"))
    try:
        client.leave()
        assert (gone([driver]), gone([app])) == (True, False)
        assert "had not exited" in client.stderr
    finally:
        os.kill(app, signal.SIGKILL)


def test_a_driver_that_dies_fails_the_episode_and_gives_its_exit_code(agent):
    client = agent("--close-apps")
    client.call("spawn")  # which keeps the driver's output open
    client.begin("die", code=3)
    client.ended(3)
    assert client.episode.end.cause == "the driver ended during a call, with exit code 3"
    assert [(span.tool, span.outcome) for span in client.spans("act")] == [("spawn", "done"), ("die", "failed")]


def test_a_restart_never_overwrites_unless_asked(agent, tmp_path):
    (tmp_path / "run.jsonl").write_text("precious")
    clients = [agent(), agent()]
    for number, client in enumerate(clients, 2):
        client.call(f"tool_{number}")
        client.until_written(f"tool_{number}", f"run-{number}.jsonl")
    assert "run-3.jsonl, because run.jsonl exists" in clients[1].leave().stderr
    assert "nothing is written" in agent("--overwrite").leave().stderr
    assert (tmp_path / "run.jsonl").read_text() == "precious"
    client = agent("--overwrite")
    client.call("again")
    assert client.leave().episode.spans[0].tool == "again"


def test_the_agent_carries_on_when_the_disk_is_full(agent):
    client = agent("--wait", "fixed:0", out="/dev/full")
    assert [client.text("click", bytes=size) for size in (1, 2, 3)] == ["x", "xx", "xxx"]
    assert client.leave().stderr.count("No space left") == 1


def test_the_agent_carries_on_after_a_bug_of_ours(agent, tmp_path):
    broken = (
        "from costmodel._record.mcp_proxy import ledger, reader; from costmodel._waits.fixed import Fixed; "
        "Fixed.wait = reader.Reader.look = ledger.CallLedger._receive = None; "
        "from costmodel._cli.main import main; main()"
    )
    client = agent("--wait", "fixed:0", command=("-c", broken))
    assert [client.text("click", bytes=size) for size in (1, 2)] == ["x", "xx"]
    assert "failed (TypeError); the agent carries on" in client.leave().stderr
    assert "figures may be incomplete" in client.warnings
    assert not read_run(tmp_path / "run.jsonl").warnings


@pytest.mark.parametrize(
    ("flags", "message", "code"),
    [
        (["--wait", "until", "--", "true"], "a live agent has none", 2),
        (["--driver", "browser", "--", "true"], "not an MCP server", 2),
        (["--set", "agent.look_rate=1", "--", "true"], "not a setting of record", 2),
        (["--task-out", "run.jsonl", "--", "true"], "a file of its own", 2),
        (["--out", ".", "--", "true"], "is a folder", 2),
        (["--out", "/dev/null/run.jsonl", "--", "true"], "cannot be written", 2),
        (["--task-out", ".", "--", "true"], "is a folder", 2),
        (["--out", "/dev/stdout", "--", "true"], "carries the protocol", 2),
        (["--task-out", "/dev/stdout", "--", "true"], "carries the protocol", 2),
        (["--", "no-such-driver"], "no-such-driver cannot start", 4),
    ],
)
def test_what_cannot_work_is_refused_before_anything_starts(cli, tmp_path, flags, message, code):
    done = cli("record", "--out", "run.jsonl", *flags, expect=code)
    assert message in done.stderr
    assert (done.stdout, list(tmp_path.iterdir())) == ("", [])
