import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from costmodel._trace.run_file import read_run

FAKE_SERVER = [sys.executable, str(Path(__file__).with_name("fake_server.py"))]
FAKE_DRIVER_FILE = """
command: [unused]
reads_void_references: true
own_wait: window-poll
calls:
  observe: {tool: view, args: {pid: "{pid}"}}
  screenshot: {tool: photo, args: {pid: "{pid}"}}
  click: {tool: tap, args: {pid: "{pid}", ref: "{ref}"}}
  type: {tool: put, args: {pid: "{pid}", ref: "{ref}", words: "{text}"}}
  key: {tool: hit, args: {key: "{key}", with: "{modifiers}"}}
  navigate: {tool: go, args: {to: "{url}"}}
tools: {status: other}
snapshot: {elements: {path: elements, ref: id}}
refusals: {expired: expired reference}
keys: {Control: ctrl}
"""
PATIENCE_S = 30


def _heed_signals():
    """A shell that runs the tests in the background, or under nohup, has told them to ignore these."""
    for ending in (signal.SIGINT, signal.SIGHUP):
        signal.signal(ending, signal.SIG_DFL)


class Agent:
    """A bare JSON-RPC client of the real `costmodel record`, which keeps every line that it is sent."""

    def __init__(self, folder, flags, server, env, command):
        self.folder, self.received, self._lines, self._id = folder, [], queue.SimpleQueue(), 0
        self._log = folder / f"server-{id(self)}.log"
        self._errors = self._log.with_suffix(".err")
        with self._errors.open("wb") as errors:
            self.process = subprocess.Popen(
                [sys.executable, *command, "record", *map(str, flags), "--", *server],
                cwd=folder,
                env=os.environ | {"FAKE_LOG": str(self._log)} | env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                preexec_fn=_heed_signals,
            )
        threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)], daemon=True).start()

    def write(self, line):
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def read(self):
        self.received.append(self._lines.get(timeout=PATIENCE_S))
        return self.received[-1]

    def start(self, method, **params):
        self._id += 1
        self.send(id=self._id, method=method, params=params)
        return self._id

    def request(self, method, **params):
        id, answer = self.start(method, **params), json.loads(self.read())
        assert answer["id"] == id
        return answer["result"]

    def begin(self, tool, **arguments):
        return self.start("tools/call", name=tool, arguments=arguments)

    def call(self, tool, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)

    def text(self, tool, **arguments):
        return self.call(tool, **arguments)["content"][0]["text"]

    def refs(self, pid=1):
        return [each["id"] for each in self.call("view", pid=pid)["structuredContent"]["elements"]]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, self.stderr
            time.sleep(0.02)

    def until_written(self, text, name="run.jsonl"):
        self.until(lambda: (self.folder / name).exists() and text in (self.folder / name).read_text())

    def ended(self, expect):
        assert self.process.wait(PATIENCE_S) == expect, self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        return self

    def leave(self, expect=0):
        self.process.stdin.close()
        return self.ended(expect)

    @property
    def stderr(self):
        return self._errors.read_text()

    @property
    def server_saw(self):
        return [json.loads(line) for line in self._log.read_bytes().splitlines()]

    @property
    def variant(self):
        (variant,) = read_run(self.folder / "run.jsonl").variants.values()
        return variant

    @property
    def episode(self):
        (episode,) = read_run(self.folder / "run.jsonl").episodes.values()
        return episode

    def spans(self, *kinds):
        return [span for span in self.episode.spans if span.kind in kinds]

    @property
    def warnings(self):
        return "\n".join(self.variant.warnings + [event.detail["text"] for event in self.episode.named("warning")])


@pytest.fixture
def agent(tmp_path):
    """Starts `record` on the fake server and shakes hands. `--driver fake.yaml` describes that server."""
    (tmp_path / "fake.yaml").write_text(FAKE_DRIVER_FILE)
    started = []

    def start(*flags, name="fake", server=None, env=None, out="run.jsonl", command=("-m", "costmodel")):
        started.append(Agent(tmp_path, ["--out", out, *flags], server or [*FAKE_SERVER, name], env or {}, command))
        if not server:
            started[-1].request("initialize")
            started[-1].request("tools/list")
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()
