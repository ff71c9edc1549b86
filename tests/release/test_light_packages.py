"""The waits on their own: the Python wheel and the npm package, each built and then installed from that file."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import playwright
import pytest

from costmodel import __version__
from costmodel._drivers.chromium import QUIET_FLAGS, find_browser, is_root
from costmodel._drivers.processes import family
from costmodel._replay.desktop import start_desktop
from tests.release.conftest import uv
from tests.release.markdown import ROOT
from tests.waits.site import serving

pytestmark = pytest.mark.live
PLAYWRIGHT = Path(playwright.__file__).with_name("driver")


@pytest.fixture(scope="module")
def light_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "packages/python", "--python", sys.executable, "--out-dir", folder)
    return next(folder.glob("*.whl"))


def test_both_wheels_hold_the_same_code_and_neither_asks_an_index_for_the_other(wheel, light_wheel):
    def read(path, folder):
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            metadata = archive.read(next(name for name in names if name.endswith("/METADATA"))).decode()
            assert not any(line.startswith("Requires-Dist: costmodel") for line in metadata.splitlines())
            code = (name for name in names if name.startswith(folder) and name.endswith((".py", ".js")))
            return {name.removeprefix(folder): archive.read(name) for name in code}

    code = read(light_wheel, "costmodel_settle/")
    assert "settle.js" in code
    assert code == read(wheel, "costmodel/_settle/")


def test_all_three_packages_have_one_version():
    python = tomllib.loads((ROOT / "packages/python/pyproject.toml").read_text())["project"]
    node = json.loads((ROOT / "packages/node/package.json").read_text())
    assert python["version"] == node["version"] == __version__


def test_the_python_package_is_under_5_mb_with_its_dependencies_and_waits_on_a_desktop(light_wheel, tmp_path):
    uv("venv", "--no-project", "--python", sys.executable, tmp_path)
    pinned = ["--constraints", "requirements-lock.txt"]
    uv("pip", "install", "--python", tmp_path, "--compile-bytecode", *pinned, light_wheel)
    assert sum(path.stat().st_size for path in (tmp_path / "lib").rglob("*") if path.is_file()) < 5e6
    with family() as processes:
        start_desktop(processes)
        action = ["--verbose", "--cap", "30", "--", "sh", "-c", "galculator >/dev/null 2>&1 &"]
        env = {name: value for name, value in processes.env.items() if name != "PYTHONPATH"}
        options = {"env": env, "cwd": tmp_path, "capture_output": True, "text": True, "timeout": 60}
        done = subprocess.run([tmp_path / "bin" / "costmodel-settle", *action], **options)
        shown = subprocess.run(["xdotool", "getactivewindow", "getwindowname"], **options).stdout
    assert (done.returncode, shown) == (0, "galculator\n"), done.stderr


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """Runs a script in a project that has the packed file installed, beside Playwright and Puppeteer."""
    clone, project = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("project")
    for name in ("packages/node", "costmodel/_settle"):
        shutil.copytree(ROOT / name, clone / name)
    shutil.copy(ROOT / "LICENSE", clone)
    quiet = ["--offline", "--no-audit", "--no-fund", "--no-update-notifier"]
    subprocess.run(["npm", "pack", *quiet, "--pack-destination", project], cwd=clone / "packages/node", check=True)
    subprocess.run(["npm", "install", *quiet, "--prefix", project, *project.glob("*.tgz")], check=True)
    (project / "node_modules/playwright-core").symlink_to(PLAYWRIGHT / "package")
    (project / "node_modules/puppeteer-core").symlink_to(
        Path(sys.prefix, "drivers/puppeteer/node_modules/puppeteer-core")
    )

    def run(script, *arguments):
        command = [PLAYWRIGHT / "node", shutil.copy(script, project), *arguments]
        env = {name: value for name, value in os.environ.items() if name != "NODE_PATH"}
        return subprocess.check_output(command, cwd=ROOT, env=env, text=True, timeout=180)

    return run


def test_the_node_example_waits(node):
    printed = node(ROOT / "examples/settle.cjs", find_browser(), "scenarios/tasks/reactions.html", "800 ms")
    assert printed.startswith("ready\n")
    assert "Slow done" in printed


CLICKS = """
import {settled} from "costmodel-settle";
const [library, options, url] = process.argv.slice(2), {chromium, launch} = await import(library);
const browser = await (chromium ? chromium.launch(JSON.parse(options)) : launch(JSON.parse(options)));
const page = await browser.newPage(), seen = {};
let dialog;
page.on("dialog", opened => dialog = opened);
await settled(page, () => page.goto(url));
const status = () => page.evaluate("document.querySelector('#status').textContent");
for (const id of ["load", "poll", "ask"]) {
  const {outcome, pending} = await settled(page, () => page.click(`#${id}`), {capS: 20});
  seen[id] = [outcome, id == "load" ? await status() : pending];
}
await settled(page, () => dialog.accept());
seen.answer = await status();
await settled(page, () => page.click("#tab"));
seen.tab = await page.title();
console.log(JSON.stringify(seen));
await browser.close();
"""


@pytest.mark.parametrize("library", ["playwright-core", "puppeteer-core"])
def test_the_npm_package_serves(library, node, write):
    options = {"executablePath": find_browser(), "args": [*QUIET_FLAGS, *["--no-sandbox"] * is_root()]}
    with serving() as site:
        other = site.page("", "setTimeout(() => opener.document.title = 'opened', 300)")
        script = f"""
            load.onclick = () => import('/code?ms=500&type=text/javascript&say=0').then(() => show('loaded'));
            poll.onclick = () => setInterval(() => {{}}, 5000);
            ask.onclick = () => setTimeout(() => confirm('Sure?') && setTimeout(show, 300, 'accepted'), 300);
            tab.onclick = () => open('{other}?ms=1200');"""
        url = site.page("".join(f"<button id={id}>{id}</button>" for id in ("load", "poll", "ask", "tab")), script)
        seen = json.loads(node(write("clicks.mjs", CLICKS), library, json.dumps(options), url))
    assert seen == {
        "load": ["ready", "loaded"],
        "poll": ["left_running", ["timer of 5000 ms"]],
        "ask": ["left_running", ["dialog"]],
        "answer": "accepted",
        "tab": "opened",
    }
