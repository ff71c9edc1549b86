"""The built-in driver: starting Chromium through Playwright, with a fresh context for each episode."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress

import anyio
from playwright.async_api import Browser, async_playwright

from costmodel._drivers.actions.navigate import Navigate
from costmodel._drivers.base import Aimed, RunningApp
from costmodel._drivers.browser_session import BrowserSession
from costmodel._drivers.chromium import check_browser, find_browser, is_root, not_started
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.processes import Family, end_marked
from costmodel._waits.clock import Clock

_START_S, _CLOSE_S = 60, 3


async def _close(closing: Awaitable[None]) -> None:
    """Also after Ctrl-C, and without waiting long on a browser that hangs or is gone."""
    with anyio.move_on_after(_CLOSE_S, shield=True), suppress(Exception):
        await closing


@asynccontextmanager
async def launch(spec: DriverSpec, family: Family, timeout_s: float, clock: Clock) -> AsyncIterator["BrowserDriver"]:
    options = spec.file.options
    with anyio.CancelScope(shield=True):
        playwright = await async_playwright().start()
    try:
        executable = find_browser() or playwright.chromium.executable_path
        check_browser(executable)
        try:
            browser = await playwright.chromium.launch(
                executable_path=executable,
                args=spec.browser_flags,
                env=dict(family.env),
                headless=options.get("headless", True),
                chromium_sandbox=options.get("sandbox", True) and not is_root(),
                timeout=1000 * max(timeout_s, _START_S),
                handle_sigint=False,
            )
        except Exception as error:
            raise not_started(executable, str(error)) from None
        try:
            yield BrowserDriver(browser, options.get("screenshots", False), timeout_s, clock)
        finally:
            await _close(browser.close())
    finally:
        # Playwright does not stop while a browser of its own lives on.
        end_marked(family.mark)
        await _close(playwright.stop())


class BrowserDriver:
    tool_definition_bytes: int | None = None

    def __init__(self, browser: Browser, screenshots: bool, timeout_s: float, clock: Clock) -> None:
        self.version: str | None = f"Chromium {browser.version}"
        self._browser, self._screenshots = browser, screenshots
        self._timeout_s, self._clock = timeout_s, clock

    @asynccontextmanager
    async def open(self, app: RunningApp) -> AsyncIterator[BrowserSession]:
        session = BrowserSession(self._browser, self._screenshots, self._timeout_s, self._clock)
        try:
            await session.start()
            if app.script:
                await session.run_in_new_pages(app.script)
            await session.act(Aimed(Navigate(value=app.url or "")))
            yield session
        finally:
            await _close(session.close())
