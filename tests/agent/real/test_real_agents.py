"""Each real agent, unchanged, alone and then under `record`. `make test-agents` installs them and runs this."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from costmodel import api
from costmodel._trace.run_file import read_run
from tests.agent.real.scene import ISOLATED, REAL
from tests.agent.real.vendors import ANSWER, MODEL_S

pytestmark = pytest.mark.agents
CHOSEN = os.environ.get("COSTMODEL_AGENTS", "").replace("all", " ".join(REAL)).split()
# What differs between any two runs: ids, times, durations, process ids and scratch names.
_VARYING = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,}|cch=\w+|\b1\d{9}(\d{3})?(\.\d+)?\b|"
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d[\d:.]*|(Bash=|PGID: |Chunk ID: |Wall time: |Tab |Current tab: )[\w.]+"
)
_OF_THE_CONNECTION = ("connection", "content-length", "sec-websocket-key")


@pytest.fixture(scope="module", params=CHOSEN)
def scene(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    command = [*ISOLATED, sys.executable, "-m", "tests.agent.real.scene", request.param, folder]
    subprocess.run(command, cwd=Path(__file__).parents[3], check=True, timeout=300)
    return SimpleNamespace(name=request.param, folder=folder, **json.loads((folder / "runs.json").read_text()))


def steady(request):
    headers = [f"{name}: {value}" for name, value in request["headers"] if name.lower() not in _OF_THE_CONNECTION]
    body = json.dumps(json.loads(request["body"] or "{}"), sort_keys=True)
    return [_VARYING.sub("*", text) for text in (request["to"], *sorted(headers), *body.split(","))]


def figures(path):
    data = api.profile(path).to_dict()
    (variant,) = data["variants"]
    return variant, data["warnings"]


def test_the_agent_finishes_and_the_server_sees_the_same_requests(scene):
    assert (scene.alone["code"], scene.recorded["code"]) == (0, 0), scene.recorded["stderr"]
    assert all(ANSWER in (scene.folder / f"{name}.out").read_text() for name in ("alone", "recorded"))
    assert len(scene.alone["bills"]) == 3
    alone, recorded = (sorted(map(steady, run["seen"])) for run in (scene.alone, scene.recorded))
    for one, other in zip(alone, recorded, strict=True):
        assert one == other


def test_the_bill_from_the_recording_and_from_each_log_of_the_agents_own_is_the_servers(scene):
    variant, warnings = figures(scene.folder / "run.jsonl")
    assert (variant["model_calls"], variant["cost_usd"]) == (3, pytest.approx(sum(scene.recorded["bills"])))
    assert warnings == []
    assert "costmodel: warning" not in scene.recorded["stderr"]
    (episode,) = read_run(scene.folder / "run.jsonl").episodes.values()
    calls = [span for span in episode.spans if span.kind == "model"]
    assert {call.agent for call in calls} == {None}
    assert all(call.duration_s >= MODEL_S for call in calls)
    # browser-use writes its message afresh for each step.
    assert {call.changed.part for call in calls[1:]} == {"history" if scene.name == "browser-use" else "nothing"}

    logs = [scene.folder / "recorded" / path for path in filter(None, [REAL[scene.name].logs])]
    logs += [scene.folder / "recorded.out"] if scene.name == "claude-code" else []
    for log in logs:
        variant, warnings = figures(log)
        assert (variant["model_calls"], variant["cost_usd"]) == (3, pytest.approx(sum(scene.recorded["bills"])))
        assert (warnings, variant["human_s"] < 0.2) == ([], True)
        assert variant["wait_s"] >= 0.55
        assert variant["agent_s"] >= 3 * MODEL_S


def test_the_recording_leaves_no_secret_and_no_other_file(scene):
    assert not re.search("secret|PRIVATE KEY|authorization", (scene.folder / "run.jsonl").read_text(), re.I)
    assert list((scene.folder / "recorded/tmp").glob("costmodel*")) == []
