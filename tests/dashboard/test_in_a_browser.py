"""The real server, started as a user starts it, and the real page in Chromium."""

import csv
import http.client
import json
import re
import select
import signal
import socket
import time
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from costmodel._dashboard.sources import EXAMPLE_RUN
from costmodel._inputs.bundled import ROOT
from tests.dashboard.visiting import PATIENCE_MS, dashboard, download, shows, started, upload
from tests.logs.builders import prompt, reply, result, save

ODD = "**b** $x$ :smile: :red[r] :material/home: <b>i</b> `c` ![](x.png) a -> b"


def addresses(process):
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    return {each.laddr.ip for member in family for each in member.net_connections() if each.status == "LISTEN"}


@pytest.mark.live
def test_a_visit_from_the_first_page_to_ctrl_c(tab, cli, tmp_path, write):
    with dashboard(tmp_path, STREAMLIT_BROWSER_GATHER_USAGE_STATS="true", TMPDIR=str(tmp_path)) as server:
        tab.goto(server.stdout.readline())
        shows(tab, ".finding", "As modelled")
        tab.get_by_text("Scenarios", exact=True).click()
        shows(tab, ".answer", "arc is the fastest")
        assert addresses(server) == {"127.0.0.1"}

        tab.get_by_role("slider", name="Model latency").press("ArrowRight")
        printed = cli("report", "arc-vs-cua", "--set", "model.latency_s=3.1", "--format", "json").json["variants"]
        shows(tab, "tbody tr", f"{printed[0]['time_s']:.2f}")
        shows(tab, "[data-testid=stVegaLiteChart]", f"{printed[0]['time_s']:.2f} s")
        # A chart's table of data would have a CSV download of Streamlit's own.
        assert not tab.locator("[aria-label^='Show data'], [data-testid=stDataFrame]").count()
        scenario = download(tab, "Download", tmp_path / "what-if.yaml")
        assert cli("report", scenario, "--format", "json").json["variants"] == printed
        shared = tab.url

        # Names from a file stay text, on the page and in a spreadsheet.
        content = {"title": ODD, "task": {"actions": 1}, "model": {"latency_s": 1}, "variants": {ODD: {}, "b": {}}}
        upload(tab, write("odd.yaml", json.dumps(content)))
        shows(tab, ".subject", ODD)
        shows(tab, "tbody td", ODD)
        upload(tab, write("bad.yaml", json.dumps(content | {"wait": ODD})))
        shows(tab, "[data-testid=stAlert]", "no wait policy is named")
        assert f"wait is {ODD};" in tab.get_by_test_id("stAlert").inner_text().replace("\N{WORD JOINER}", "")

        tab.get_by_text("Runs", exact=True).click()
        shows(tab, ".subject", EXAMPLE_RUN)
        log = save(tmp_path / "talk.jsonl", prompt(0), reply(2, "a", "=1+1", input=9), result(5, "a"), reply(9, "b"))
        upload(tab, log)
        shows(tab, "tbody tr", "talk9.006.003.00")
        expect(tab.get_by_role("combobox", name="Step by step")).to_have_value(
            re.compile("talk.jsonl: 9.00 s"), timeout=PATIENCE_MS
        )
        with download(tab, "Download the steps", tmp_path / "steps.csv").open(newline="") as file:
            assert next(csv.DictReader(file))["label"] == "'=1+1"

        tab.goto(shared)
        shows(tab, "tbody tr", f"{printed[0]['time_s']:.2f}")
        assert tab.hosts == {"127.0.0.1"}

        children = psutil.Process(server.pid).children(recursive=True)
        assert list(tmp_path.glob("*/talk.jsonl"))
        server.send_signal(signal.SIGINT)
        assert (server.wait(30), server.stderr.read()) == (0, "The dashboard is running. Ctrl-C ends it.\n")
        assert not any(child.is_running() for child in children)
        assert not list(tmp_path.glob("*/talk.jsonl"))


def answer_to_a_foreign_page(port):
    headers = {"Origin": "http://elsewhere.test", "Connection": "Upgrade", "Upgrade": "websocket"}
    headers |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "A" * 22 + "=="}
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=90)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status


@pytest.mark.live
def test_plain_streamlit_run_is_on_loopback_and_sends_nothing_from_any_folder(tab, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = ("streamlit", "run", ROOT / "app.py", "--server.port", port)
    # Any request of the server's own would come to this proxy, which never answers.
    proxy = socket.create_server(("127.0.0.1", 0))
    env = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{proxy.getsockname()[1]}")
    with (
        proxy,
        started(*words, folder=tmp_path, HOME=str(tmp_path), TMPDIR=str(tmp_path), no_proxy="", **env) as server,
    ):
        while not addresses(server):
            assert server.poll() is None
            time.sleep(0.1)
        assert answer_to_a_foreign_page(port) == 403
        assert not select.select([proxy], [], [], 0)[0]
        tab.goto(f"http://127.0.0.1:{port}?page=scenarios")
        shows(tab, "[data-testid=stVegaLiteChart]", "35.15 s")
        assert addresses(server) == tab.hosts == {"127.0.0.1"}
        assert not tab.get_by_role("button", name="Deploy").count()
        upload(tab, ROOT / "scenarios" / "slow-app.yaml")
        shows(tab, ".subject", "sometimes slow")
        assert list(tmp_path.glob("*/slow-app.yaml"))
        server.terminate()
        said = "".join(server.communicate())
    assert not list(tmp_path.glob("*/slow-app.yaml"))
    assert not any(words in said for words in ("Email", "External URL", "usage statistics"))


def test_sigterm_ends_the_server_too(tmp_path):
    with dashboard(tmp_path) as command:
        assert command.stdout.readline().startswith("http://127.0.0.1:")
        (server,) = psutil.Process(command.pid).children()
        command.terminate()
        assert command.wait(30) == 0
        assert "Traceback" not in command.stderr.read()
        assert not server.is_running()


def test_a_busy_port_is_named_with_the_remedy(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use; give another with --port" in cli("dashboard", "--port", port, expect=2).stderr
