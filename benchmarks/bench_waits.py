"""`settle` beside its rivals on the suite's held-out tasks, and what its script costs a page.

The runs are those of `bench_suite`. The last two figures are measured now.
"""

import asyncio
import math
from collections.abc import Iterator
from statistics import fmean, median, stdev

from msgspec import structs
from playwright.async_api import Browser, async_playwright

from benchmarks.bench_suite import judged
from benchmarks.figures import Figure
from costmodel import api
from costmodel._drivers.chromium import QUIET_FLAGS, find_browser
from costmodel._drivers.processes import family
from costmodel._evidence.suite import leaderboard
from costmodel._replay.apps import Apps
from costmodel._replay.task import load_task
from costmodel._waits.settle import Work
from costmodel._waits.signals.in_page import installer

_RIVALS = ("network-idle", "arc", "playwright-mcp", "best-fixed")
_APPS = ("django-assign", "tiddlywiki-settings", "node-red-flows", "jupyterlab-console")
_PAIRS, _LOADED_S = 10, 2


def _stored() -> Iterator[Figure]:
    rows = [row for row in judged()["variants"] if row["group"] == "held-out"]
    for where, latencies_s in (("without latency", [0]), ("with 300 ms", [0.3]), ("in both", [0, 0.3])):
        ranked = leaderboard([row for row in rows if row["latency_s"] in latencies_s], 3)
        board = {entry.name: structs.asdict(entry) for entry in ranked.entries}
        ours, rival = board["settle"], min((board[name] for name in _RIVALS), key=lambda row: row["lost_s"])
        lost = f"{1000 * ours['lost_s']:.0f} ms, against {1000 * rival['lost_s']:.0f} ms for {rival['name']}"
        yield Figure(f"lost on an action, {where}", lost, "a third", ours["lost_s"] <= rival["lost_s"] / 3)
        yield Figure(f"stale looks, {where}", f"{ours['stale_share']:.1%}", "under 1.5%", ours["stale_share"] < 0.015)
    yield Figure("lost on an action", f"{1000 * ours['lost_s']:.0f} ms", "under 200 ms", ours["lost_s"] < 0.2)


async def _load(browser: Browser, url: str, followed: bool) -> tuple[float, float]:
    """The processor time of the page's main thread as it loads, and then the wait after a key that does nothing."""
    async with await browser.new_context() as context:
        if followed:
            await context.add_init_script(f"({installer([Work])})()")
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        await session.send("Performance.enable", {"timeDomain": "threadTicks"})
        await page.goto(url)
        await asyncio.sleep(_LOADED_S)
        metrics = (await session.send("Performance.getMetrics"))["metrics"]
        async with api.settled(page) as wait:
            await page.keyboard.press("Shift")
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration"), wait.waited_s


async def _pairs(browser: Browser, task: str) -> list[tuple[float, float]]:
    """For each pair of loads, the logarithm of the slowdown, and the idle wait."""
    pairs = []
    with family() as everyone:
        async with Apps(load_task(task), everyone, print).fresh(everyone, False) as app:
            url = app.running.url or ""
            await _load(browser, url, False)
            for pair in range(_PAIRS):
                loads = {on: await _load(browser, url, on) for on in (pair % 2 == 0, pair % 2 == 1)}
                pairs.append((math.log(loads[True][0] / loads[False][0]), loads[True][1]))
    return pairs


async def _live() -> list[tuple[float, float]]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_browser(), args=QUIET_FLAGS)
        return [pair for task in _APPS for pair in await _pairs(browser, task)]


def run() -> Iterator[Figure]:
    yield from _stored()
    logs, waits_s = zip(*asyncio.run(_live()), strict=True)
    idle_ms = 1000 * median(waits_s)
    yield Figure("wait after an action that starts nothing", f"{idle_ms:.0f} ms", "under 60 ms", idle_ms < 60)
    slowdown, reach = math.expm1(fmean(logs)), 2 * stdev(logs) / math.sqrt(len(logs))
    yield Figure("slowdown of the page's own work", f"{slowdown:+.1%} ± {reach:.1%}", "under 2%", slowdown < 0.02)
