"""How soon the dashboard redraws in real Chromium, beside a bare Streamlit page on the same machine."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.figures import Figure
from costmodel._drivers.chromium import QUIET_FLAGS, find_browser
from costmodel._inputs.bundled import ROOT
from costmodel.api._dashboard import _free_port, _listens

_CHANGES, _STEPS = 7, 10_000
_CHARTS = "[data-testid=stVegaLiteChart]"
_BARE = """
import streamlit as st

actions = st.slider("Actions in a task", 0, 100, 10)
st.html(f"<table><tbody><tr><td>{actions}</td></tr></tbody></table>")
"""
# Times from the key to the first frame in which the table, and then every watched element, holds something new.
_WATCH = """selector => {
  const texts = () => [...document.querySelectorAll(selector)].map(each => each.textContent);
  const before = texts();
  window.redrawn = new Promise((resolve, reject) => addEventListener("keydown", key => {
    let first;
    const look = () => {
      const now = texts(), elapsed = performance.now() - key.timeStamp;
      if (now[0] !== before[0]) first ??= elapsed;
      if (before.every((text, at) => now[at] && now[at] !== text)) resolve([first, elapsed]);
      else if (elapsed > 30000) reject(new Error(`not redrawn: ${now.filter((text, at) => text === before[at])}`));
      else requestAnimationFrame(look);
    };
    look();
  }, {once: true, capture: true}));
}"""


@contextmanager
def _served(script: Path) -> Iterator[str]:
    port = _free_port(0)
    # From the project's folder, so that the bare page has the same settings.
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _settle(tab: Page) -> None:
    tab.wait_for_selector("tbody")
    tab.wait_for_selector("[data-test-script-state=notRunning]")
    tab.wait_for_function("charts => [...document.querySelectorAll(charts)].every(c => c.textContent)", arg=_CHARTS)
    time.sleep(0.2)


def _redraw_ms(tab: Page, url: str, watched: str, changes: int = _CHANGES) -> tuple[float, float]:
    """Each change is to a value that the server has not met, so no answer comes from a cache."""
    tab.goto(url)
    times = []
    for _ in range(1 + changes):
        _settle(tab)
        tab.evaluate(_WATCH, watched)
        tab.get_by_role("slider", name="Actions in a task").press("ArrowRight")
        times.append(tab.evaluate("window.redrawn"))
    figures, whole = map(statistics.median, zip(*times[1:], strict=True))
    return figures, whole


def _what_if_ms(tab: Page, url: str) -> float:
    """From Enter in the box of one change to the figures of three together."""
    tab.goto(f"{url}/?try=wait=settle&try=keep_screenshots=all&try=prefix=10%25")
    times = []
    for number in range(1 + _CHANGES):
        _settle(tab)
        box = tab.get_by_role("textbox", name="Value of prefix")
        box.fill(f"{20 + 10 * number}%")
        tab.evaluate(_WATCH, ".st-key-outcome tbody, .st-key-outcome .finding")
        box.press("Enter")
        times.append(tab.evaluate("window.redrawn")[1])
    return float(statistics.median(times[1:]))


def _long_log(path: Path) -> Path:
    def line(kind: str, at_s: float, message: dict[str, object]) -> str:
        stamp = (datetime(2026, 5, 1, tzinfo=UTC) + timedelta(seconds=at_s)).isoformat()
        return json.dumps({"type": kind, "sessionId": "s", "timestamp": stamp, "message": message})

    lines = [line("user", 0, {"content": "go"})]
    for step in range(_STEPS):
        call = [{"type": "tool_use", "id": f"t{step}", "name": "mcp__computer__click", "input": {}}]
        usage = {"input_tokens": 50, "cache_read_input_tokens": 20_000, "output_tokens": 150}
        reply = {"id": f"m{step}", "model": "claude-sonnet-5-5", "content": call, "usage": usage}
        result = {"content": [{"type": "tool_result", "tool_use_id": f"t{step}", "content": "done"}]}
        lines += [line("assistant", 4 * step + 3, reply), line("user", 4 * step + 4, result)]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def _long_run(tab: Page, url: str, log: Path) -> Iterator[Figure]:
    tab.goto(f"{url}/?page=runs")
    _settle(tab)
    start = time.perf_counter()
    tab.locator("input[type=file]").set_input_files(log)
    first_step = tab.get_by_label("From step")
    first_step.wait_for()
    _settle(tab)
    open_s = time.perf_counter() - start
    yield Figure(f"a log of {_STEPS:,} steps, from upload to timeline", f"{open_s:.1f} s", "under 10 s", open_s < 10)
    times = []
    for step in (2001, 5001, 9901):
        first_step.fill(str(step))
        tab.evaluate(_WATCH, "tbody:has(tr:nth-child(50))")
        first_step.press("Enter")
        times.append(tab.evaluate("window.redrawn")[1])
        _settle(tab)
    paged_ms = statistics.median(times)
    yield Figure("showing another hundred of its steps", f"{paged_ms:.0f} ms", "under 1 s", paged_ms < 1000)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_browser(), args=QUIET_FLAGS).new_page()
        bare = Path(folder, "bare.py")
        bare.write_text(_BARE, encoding="utf-8")
        with _served(bare) as url:
            bare_ms, _ = _redraw_ms(tab, url, "tbody")
        yield Figure("redraw of a bare Streamlit page, one slider and one number", f"{bare_ms:.0f} ms")
        with _served(ROOT / "app.py") as url:
            what_if_ms = _what_if_ms(tab, url)
            yield Figure("redraw of What if, three changes", f"{what_if_ms:.0f} ms", "under 150 ms", what_if_ms < 150)
            for what, scenario, target_ms in (
                ("closed form", "arc-vs-cua", 150),
                ("simulation of 10,000 episodes", "slow-app", 1000),
            ):
                figures_ms, whole_ms = _redraw_ms(tab, f"{url}/?scenario={scenario}", f"tbody, {_CHARTS}")
                measured = f"{whole_ms:.0f} ms with its charts, {figures_ms:.0f} ms for the figures"
                yield Figure(
                    f"redraw of Scenarios, {what} ({scenario})", measured, f"under {target_ms} ms", whole_ms < target_ms
                )
            # The chart of reactions is the same for any number of actions, so the command after it is watched.
            watched = ".st-key-race tbody, [data-testid=stCode]"
            figures_ms, whole_ms = _redraw_ms(tab, f"{url}/?page=waits&task.actions=12", watched)
            measured = f"{whole_ms:.0f} ms with its charts, {figures_ms:.0f} ms for the figures"
            what = "redraw of Waits, which simulates the usual waits"
            yield Figure(what, measured, "under 500 ms", whole_ms < 500)
            start = time.perf_counter()
            tab.get_by_text("for the least time").wait_for(timeout=120_000)
            yield Figure("from then to the answer of tune, with its charts", f"{time.perf_counter() - start:.1f} s")
            yield from _long_run(tab, url, _long_log(Path(folder, "long.jsonl")))
