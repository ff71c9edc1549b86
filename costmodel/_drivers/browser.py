"""The built-in driver: starting Chromium through Playwright, with a fresh context for each episode."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
from playwright.async_api import Browser, async_playwright

from costmodel._drivers.actions.navigate import Navigate
from costmodel._drivers.base import Aimed, RunningApp
from costmodel._drivers.browser_session import BrowserSession
from costmodel._drivers.chromium import NO_BROWSER, find_browser, is_root
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.processes import Family, end_marked
from costmodel._inputs.errors import DriverError
from costmodel._waits.clock import Clock

_CLOSE_S = 3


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
        if not Path(executable).is_file():
            raise DriverError(f"{NO_BROWSER}. Or run: playwright install chromium")
        try:
            browser = await playwright.chromium.launch(
                executable_path=executable,
                args=spec.browser_flags,
                env=dict(family.env),
                headless=options.get("headless", True),
                chromium_sandbox=options.get("sandbox", True) and not is_root(),
                handle_sigint=False,
            )
        except Exception as error:
            hint = " Where its sandbox cannot run, --set driver.sandbox=false." if "sandbox" in str(error) else ""
            raise DriverError(f"the browser {executable} did not start.{hint}\n{str(error)[:600]}") from None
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
