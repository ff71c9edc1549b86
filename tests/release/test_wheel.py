"""The wheel, built from the source archive and installed in a clean environment outside the checkout."""

import json
import os
import signal
import subprocess
import zipfile

import pytest
from playwright.sync_api import sync_playwright

from costmodel._drivers.chromium import QUIET_FLAGS, find_browser
from tests.release.markdown import ROOT

pytestmark = pytest.mark.live
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL_ENV"))}


@pytest.fixture
def installed(program, tmp_path):
    def run(*arguments, expect=0):
        done = subprocess.run([program, *arguments], cwd=tmp_path, env=CLEAN, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (expect, False), done.stderr
        return done

    return run


def test_it_holds_the_package_and_the_bundle_and_nothing_else(wheel):
    def files(name):
        paths = [ROOT / name, *(ROOT / name).rglob("*")]
        return {path.relative_to(ROOT).as_posix() for path in paths if path.is_file() and path.suffix != ".pyc"}

    bundle = set().union(*map(files, ("scenarios", "data", "schemas", "examples", "notebooks", "app.py", ".streamlit")))
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    metadata = {name for name in names if ".dist-info/" in name}
    assert names - metadata == files("costmodel") | {f"costmodel/_bundle/{name}" for name in bundle}
    assert "costmodel/py.typed" in names
    assert any(name.endswith("/licenses/LICENSE") for name in metadata)


def test_the_bundled_scenarios_are_listed_and_make_a_page(installed):
    listed = installed("list").stdout
    assert all(path.stem in listed for path in (ROOT / "scenarios").rglob("*.yaml"))
    page = installed("report", "arc-vs-cua", "--format", "html").stdout
    # The tokens read from the cache, as worked by hand in tests/simulate/test_closed_form.py.
    assert "243,250" in page
    assert "<svg" in page


def test_the_browser_replay_works(installed):
    done = installed("replay", "demo", "--wait", "until", "--think", "0", "--format", "json")
    (variant,) = json.loads(done.stdout)["variants"]
    assert (variant["failed"], variant["model_calls"]) == (0, 5)


def test_a_missing_extra_says_how_to_install_it(installed):
    sweep = ["sweep", "arc-vs-cua", "--vary", "agent.look_rate=0:1:2", "--scheduler", "tcp://127.0.0.1:1"]
    assert "pip install '.[dask]'" in installed(*sweep, expect=2).stderr


def test_the_dashboard_draws_a_chart(program, tmp_path):
    command = [program, "dashboard", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, env=CLEAN, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=find_browser(), args=QUIET_FLAGS).new_page()
                page.goto(server.stdout.readline().strip())
                page.get_by_test_id("stVegaLiteChart").first.wait_for(timeout=120_000)
                assert page.get_by_test_id("stException").count() == 0
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0


def test_the_samples_go_to_a_new_folder_and_never_over_an_old_one(installed, tmp_path):
    installed("samples", "tour")
    assert "wait=settle" in installed("whatif", "tour/data/runs/pixel-agent.jsonl").stdout
    (kept := tmp_path / "tour/examples/orders_agent.py").write_text("mine")
    assert "exists already" in installed("samples", "tour", expect=2).stderr
    assert kept.read_text() == "mine"
