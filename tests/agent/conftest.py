import os
import re
import sys
import textwrap

import pytest

from costmodel._trace.run_file import read_run
from tests.agent.model_server import ModelServer

_OF_A_VENDOR = re.compile(
    r"ANTHROPIC|OPENAI|GOOGLE|GEMINI|CLAUDE|AZURE|AWS|VERTEX|COSTMODEL_JOIN|_PROXY$|_CA_|_CERT", re.I
)
KEY = "dummy-secret-key"
PRELUDE = """
import gzip, json, os, sys, time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

ANTHROPIC, OPENAI = os.environ.get("ANTHROPIC_BASE_URL", ""), os.environ.get("OPENAI_BASE_URL", "")
TOOLS = [{"name": "click", "input_schema": {"type": "object"}}]
TASK = [{"role": "user", "content": "secret task"}]

def turn(n, text="secret page"):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": f"c{n}", "name": "click", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": f"c{n}", "content": text}]},
    ]

def post(messages=TASK, fault="", url=ANTHROPIC + "/v1/messages", **more):
    body = {"model": "claude-sonnet-5-5+" + fault, "system": "secret", "tools": TOOLS, "messages": messages, **more}
    return urlopen(Request(url, json.dumps(body).encode(), {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}))
"""


def point_at(monkeypatch, url):
    for name, path in (("ANTHROPIC", ""), ("OPENAI", "/v1"), ("GOOGLE_GEMINI", "")):
        monkeypatch.setenv(f"{name}_BASE_URL", url + path)


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every test here starts with no vendor's variable, then has dummy keys and this server as every upstream."""
    for name in filter(_OF_A_VENDOR.search, list(os.environ)):
        monkeypatch.delenv(name)
    for name in ("ANTHROPIC", "OPENAI", "GEMINI"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    with ModelServer() as server:
        point_at(monkeypatch, server.url)
        yield server


@pytest.fixture
def agent(write):
    """The command of an agent with that source, which may use the prelude's plain HTTP client."""
    return lambda source: [sys.executable, str(write("agent.py", PRELUDE + textwrap.dedent(source)))]


@pytest.fixture
def record(cli, agent, tmp_path):
    """Records an agent, and holds every recording to keeping no key or text."""

    def run(source, *flags, expect=0):
        done = cli("record", "--agent", "--out", "run.jsonl", *flags, "--", *agent(source), expect=expect)
        done.path = tmp_path / "run.jsonl"
        assert "secret" not in done.stderr
        if done.path.exists():
            assert "secret" not in done.path.read_text()
            done.episodes = list(read_run(done.path).episodes.values())
            done.spans = done.episodes[0].spans
            done.calls = [span for span in done.spans if span.kind == "model"]
        return done

    return run
