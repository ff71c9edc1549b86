"""`settle` on desktop apps beside the best sleep, its own load on the processor, and the start-up of its command.

The desktop's figures are from the runs of `bench_suite`. The rest are measured now.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.bench_suite import judged
from benchmarks.desktop_apps import desktop, xdotool
from benchmarks.figures import Figure
from costmodel import api
from costmodel._drivers.chromium import QUIET_FLAGS, find_browser

_TEST_APP = ["/usr/bin/python3", str(Path(__file__).parent.parent / "tests" / "waits" / "gtk_app.py")]
_PAGE = "<button id=go onclick='setTimeout(() => document.title = Date.now(), 500)'>Go</button>"
_WAITS, _BETWEEN_S, _STARTS = 6, 1.0, 9


def _stored() -> Iterator[Figure]:
    board = {row["name"]: row for row in judged()["desktop"] if row["group"] == "held-out"}
    ours, sleep = board["settle"], board["best-fixed"]
    lost = f"{1000 * ours['lost_s']:.0f} ms, against {1000 * sleep['lost_s']:.0f} ms for the best sleep"
    yield Figure("lost on an action, on desktop apps", lost, "half", ours["lost_s"] <= sleep["lost_s"] / 2)
    yield Figure("stale looks, on desktop apps", f"{ours['stale_share']:.1%}", "under 3%", ours["stale_share"] < 0.03)


def _load(what: str, settled: Callable[[], api.Settled], act: Callable[[], object]) -> Iterator[Figure]:
    """This process's own time, over waits of half a second. The first is left out, as it connects and imports."""
    used_s, waited_s, entering_s = 0.0, 0.0, []
    for number in range(_WAITS + 1):
        time.sleep(0.3)
        before_s = time.process_time()
        with settled() as wait:
            entering_s.append(time.process_time() - before_s)
            act()
            before_s = time.process_time()
        if number:
            used_s, waited_s = used_s + time.process_time() - before_s, waited_s + wait.waited_s
    before_s = time.process_time()
    time.sleep(_BETWEEN_S)
    between = (time.process_time() - before_s) / _BETWEEN_S
    share = used_s / waited_s
    yield Figure(f"{what}: load while it waits", f"{share:.1%} of a core", "under 5%", share < 0.05)
    yield Figure(f"{what}: load between waits", f"{between:.2%} of a core", "none", between < 0.001)
    yield Figure(f"{what}: processor time before each action", f"{1000 * median(entering_s):.1f} ms")


def _command(what: str, flags: list[str], act: list[str]) -> Figure:
    """Around an action that starts nothing, so this is its start-up and its wait for that together."""
    commands = [[str(Path(sys.executable).with_name("costmodel")), "settle", *flags, "--", *act], act]
    commands.append([sys.executable, "-c", ""])

    def time_s(command: list[str]) -> float:
        start_s = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start_s

    wrapped, alone, python = map(median, zip(*([*map(time_s, commands)] for _ in range(_STARTS)), strict=True))
    added = f"{1000 * (wrapped - alone):.0f} ms, where Python starts in {1000 * python:.0f} ms"
    return Figure(f"{what}: what the command adds to an action", added)


def _on_desktop() -> Iterator[Figure]:
    with desktop() as everyone:
        everyone.start(_TEST_APP, "app.log")
        xdotool("search", "--sync", "--onlyvisible", "--name", "old")
        display = everyone.env["DISPLAY"]
        yield from _load("desktop", lambda: api.settled(display=display), lambda: xdotool("key", "t"))
        yield _command("desktop", ["--display", display], ["xdotool", "key", "x"])


def _in_browser() -> Iterator[Figure]:
    with desktop() as everyone, sync_playwright() as playwright:
        flags = [*QUIET_FLAGS, "--remote-debugging-port=0"]
        context = playwright.chromium.launch_persistent_context(
            everyone.scratch / "profile", executable_path=find_browser(), args=flags
        )
        port = (everyone.scratch / "profile" / "DevToolsActivePort").read_text().split()
        page, address = context.pages[0], f"ws://127.0.0.1:{port[0]}{port[1]}"
        page.set_content(_PAGE)
        yield from _load("Playwright", lambda: api.settled(page), lambda: page.click("#go"))
        yield from _load("DevTools", lambda: api.settled(cdp=address), lambda: page.click("#go"))
        yield _command("DevTools", ["--cdp", address], ["true"])


def run() -> Iterator[Figure]:
    yield from _on_desktop()
    yield from _in_browser()
    yield from _stored()
