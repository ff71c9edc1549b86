"""`settled(cdp=…)` and `costmodel settle --cdp`, on a Chromium that the real agent-browser or browser-use drives."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from costmodel import api
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.processes import family
from costmodel._drivers.program import prepare
from tests.release.markdown import ROOT
from tests.waits.test_settled import BUTTON, HELPERS, RESTLESS, WORK, on_click

pytestmark = pytest.mark.live
SLOW = HELPERS + on_click("await sleep(400); show(await get('ms=900&say=finished'))")


class AgentBrowser:
    def __init__(self, program):
        self.command, self.env = program.command, program.env
        self.run("stream", "disable")
        self.address = self.run("get", "cdp-url")

    def run(self, *words):
        command = [*self.command, *words]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=60).stdout.strip()

    def settled(self, *words, **options):
        with api.settled(cdp=self.address, **options) as wait:
            self.run(*words)
        return wait

    @property
    def status(self):
        return self.run("get", "text", "#status")


@pytest.fixture(scope="module")
def browser():
    with family() as processes:
        yield AgentBrowser(prepare(load_driver("agent-browser"), processes))


@pytest.mark.parametrize("name", ["requests and timers in turn", "a module", "an event source"])
def test_it_waits_for(name, browser, site):
    browser.settled("open", site.page(BUTTON, HELPERS + on_click(WORK[name])))
    assert (browser.settled("click", "#go").outcome, browser.status) == ("ready", "done")


def test_a_restless_page_that_was_open_already_does_not_hold_it(browser, site):
    browser.run("open", site.page(BUTTON, SLOW + RESTLESS))
    assert (browser.settled("click", "#go", cap_s=20).outcome != "timed_out", browser.status) == (True, "finished")


def test_it_follows_a_navigation_and_a_frame_of_another_site(browser, site):
    inner = site.page("", HELPERS + "get('ms=400').then(() => top.postMessage('done', '*'));")
    frame = f"<iframe src='{inner.replace('127.0.0.1', 'localhost')}'></iframe>"
    following = site.page(frame, "onmessage = ({data}) => show(data);")
    browser.settled("open", site.page(BUTTON, on_click(f"setTimeout(() => location = '{following}?ms=300', 200)")))
    assert (browser.settled("click", "#go").outcome, browser.status) == ("ready", "done")


def test_it_follows_a_slow_new_tab(browser, site):
    inner = site.page("", HELPERS + "get('ms=300').then(() => opener.document.title = 'done');")
    browser.settled("open", site.page(BUTTON, on_click(f"window.other = open('{inner}?ms=1300')")))
    assert browser.settled("click", "#go").outcome == "ready"
    assert "done" in browser.run("eval", "(opener ?? window).document.title")
    browser.run("eval", "setTimeout(() => (window.other ?? window).close())")


def test_a_dialog_ends_the_wait_and_its_answer_is_followed(browser, site):
    script = on_click("await sleep(200); confirm('Sure?'); show(await get('ms=500&say=done'))")
    browser.settled("open", site.page(BUTTON, HELPERS + script))
    assert browser.settled("click", "#go", cap_s=60).pending == ["dialog"]
    assert (browser.settled("dialog", "accept").outcome, browser.status) == ("ready", "done")


def test_the_command_wraps_agent_browser_by_any_form_of_its_address(browser, site, cli, monkeypatch):
    for name, value in browser.env.items():
        monkeypatch.setenv(name, value)
    port = urlsplit(browser.address).port
    cli("settle", "--cdp", port, "--", *browser.command, "open", site.page(BUTTON, SLOW))
    done = cli("settle", "--cdp", f"http://127.0.0.1:{port}/", "--", *browser.command, "click", "#go")
    assert ("Done" in done.stdout, done.stderr, browser.status) == (True, "", "finished")
    done = cli("settle", "--cdp", browser.address, "--", *browser.command, "eval", "setTimeout(() => {}, 9000)")
    assert "left running: timer of 9000 ms" in done.stderr


def test_an_address_that_is_no_browser_is_an_error_that_does_not_repeat_its_key(site, cli):
    for address in (f"{site.url}/?key=secret", f"{site.url.replace('http', 'ws')}/?key=secret"):
        said = cli("settle", "--cdp", address, "--", "true", expect=125).stderr
        assert ("no browser could be reached" in said, "secret" in said) == (True, False)


def test_the_command_loads_none_of_the_profiler():
    command = [sys.executable, "-X", "importtime", "-m", "costmodel", "settle", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--cdp URL" in done.stdout
    assert not any(name in done.stderr for name in ("typer", "pydantic", "costmodel.api"))


def test_browser_use_sees_the_finished_page(browser, site, tmp_path):
    quiet = dict.fromkeys(["ANONYMIZED_TELEMETRY", "BROWSER_USE_CLOUD_SYNC", "BROWSER_USE_VERSION_CHECK"], "false")
    env = quiet | {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT), "BROWSER_USE_DISABLE_EXTENSIONS": "1"}
    python = Path(sys.prefix, "drivers", "browser-use", "bin", "python")
    command = [python, "-P", Path(__file__).with_name("browser_use_agent.py"), browser.address, site.page(BUTTON, SLOW)]
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert ("ready " in done.stdout, "finished" in done.stdout) == (True, True), done.stdout + done.stderr
