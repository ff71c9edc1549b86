"""`app.serve`, `app.reset`, `app.latency_s`, `setup` and secrets."""

import json
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import ProxyHandler, Request, build_opener

import anyio
import pytest

from costmodel import api
from costmodel._drivers.processes import family
from costmodel._replay.apps import Apps
from costmodel._replay.task import load_task

pytestmark = pytest.mark.live
SERVE = ["{python}", str(Path(__file__).with_name("chat_server.py")), "{port}"]
SECRET = 'corréct "horse" 7&7'


@pytest.fixture
def chat(write):
    def task(steps, setup=(), **app):
        app = {"url": "http://127.0.0.1:{port}/", "serve": SERVE} | app
        return write("task.yaml", json.dumps({"app": app, "setup": list(setup), "steps": steps}))

    return task


@pytest.mark.parametrize("driver", ["browser", "playwright-mcp", "chrome-devtools-mcp", "agent-browser"])
def test_latency_delays_requests_and_leaves_streams_and_sockets_working(chat, driver):
    steps = [
        {"click": {"role": "button", "name": name}, "expect": f"[{heard}]"}
        for name, heard in (("Ask", "request late"), ("Send", "socket late"), ("Listen", "first event"))
    ]
    task = chat(steps, [{"key": "Shift", "expect": "[open]"}], latency_s=0.4)
    assert api.replay(task, driver=driver, wait="until", think=0).failed == 0


@pytest.mark.parametrize(
    ("app", "message"),
    [
        ({"serve": ["{python}", "-c", "print('no database'); exit(3)"]}, "exited with code 3"),
        ({"reset": ["{python}", "-c", "print('no database'); exit(5)"]}, "app.reset exited with code 5"),
    ],
)
def test_an_app_that_does_not_start_gives_the_end_of_its_output(chat, cli, started, app, message):
    done = cli("replay", chat([{"click": "Ask"}], **app), expect=4)
    assert message in done.stderr
    assert "no database" in done.stderr
    assert started() == []


def test_the_server_ends_after_kill_9(chat, started, replaying):
    child = replaying(chat([{"click": "Ask"}] * 40), "--think", "0.5")
    assert any("chat_server.py" in " ".join(each.cmdline()) for each in started())
    child.kill()
    deadline = time.monotonic() + 30
    while started() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert started() == []


def test_a_secret_reaches_no_file_or_message_even_when_the_app_shows_it(chat, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CHAT_PASSWORD", SECRET)
    steps = [
        {"type": {"role": "textbox", "name": "Password", "text": {"env": "CHAT_PASSWORD"}}},
        {"click": "Log in"},
        {"click": {"role": "status", "name": "Welcome"}},
    ]
    flags = ["--think", "0", "--set", "agent.second_looks=1", "--steps", "--out", "run.jsonl"]
    replayed = cli("replay", chat(steps), *flags, expect=1)
    inspected = cli("inspect", chat(steps[:2]), "--out", "more.yaml")
    assert "wrong password ***" in inspected.stdout
    files = [(tmp_path / name).read_text() for name in ("run.jsonl", "more.yaml")]
    assert "horse" not in "".join([*files, replayed.stdout, replayed.stderr, inspected.stdout, inspected.stderr])


def _status(url, **headers):
    try:
        with build_opener(ProxyHandler({})).open(Request(url, headers=headers)) as response:
            return response.status
    except HTTPError as error:
        with error:
            return error.code


@pytest.mark.parametrize(
    ("task", "path", "scheme"),
    [("jupyterlab-console", "/api/kernels", "token"), ("node-red-flows", "/flows", "Bearer")],
)
def test_an_app_that_runs_code_refuses_a_request_without_this_launchs_secret(task, path, scheme, started):
    async def launch(apps, processes, earlier):
        async with apps.fresh(processes, False) as app:
            api_url, secret = urljoin(app.running.url, path), app.running.url.rpartition("=")[2]
            assert _status(api_url) in (401, 403)
            assert _status(api_url, Authorization=f"{scheme} {earlier}") in (401, 403)
            assert _status(api_url, Authorization=f"{scheme} {secret}") == 200
            assert not any(secret in " ".join(each.cmdline()) for each in started())
            return secret

    with family() as processes:
        apps = Apps(load_task(task), processes, print)
        anyio.run(launch, apps, processes, anyio.run(launch, apps, processes, "guess"))
