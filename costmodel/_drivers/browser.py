"""The built-in driver: Chromium through Playwright, with its pages, script dialogs and change events."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import anyio
from playwright.async_api import Browser, BrowserContext, Dialog, Error, Frame, Locator, Page, Request, async_playwright

from costmodel._drivers.actions.base import Placeholders, Refs
from costmodel._drivers.actions.elements import Element, Target
from costmodel._drivers.actions.navigate import Navigate
from costmodel._drivers.aria_snapshot import parse_snapshot
from costmodel._drivers.base import Aimed, Expired, Observation, Reply, RunningApp
from costmodel._drivers.chromium import check_browser, find_browser, is_root, not_started
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.processes import Family, end_marked
from costmodel._inputs.errors import DriverError, Refused
from costmodel._waits.clock import Clock

# Reading a page that may be between two documents.
# Chromium holds a read back until the next document arrives, and Playwright then sleeps for a second if that has no
# body yet. Such a look would be a wait in disguise, so it is not taken.

_T = TypeVar("_T")
_LACKS_BODY = "!document.body && document.readyState == 'loading'"


class Transit:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._request: Request | None = None
        self._may_lack_body = False
        self.is_loading = False
        """From the request for a document until it is parsed. Chromium may paint nothing meanwhile."""
        self._reads: set[anyio.CancelScope] = set()
        page.on("request", self._on_request)
        page.on("requestfailed", self._on_end)
        page.on("requestfinished", self._on_end)
        page.on("framenavigated", self._on_arrival)
        page.on("domcontentloaded", self._on_parsed)

    @property
    def is_leaving(self) -> bool:
        """Whether the old document is still on screen, and the next has been asked for."""
        return self._request is not None

    def _on_request(self, request: Request) -> None:
        with suppress(Error):  # the request of a frame that does not exist yet has none
            if request.is_navigation_request() and request.frame is self._page.main_frame:
                self._request, self.is_loading = request, True
                self._interrupt()

    def _on_end(self, request: Request) -> None:
        if request is self._request:
            self._request, self.is_loading = None, False

    def _on_parsed(self, _: Page) -> None:
        self.is_loading = self.is_leaving

    def _on_arrival(self, frame: Frame) -> None:
        if frame is self._page.main_frame:
            self._request, self._may_lack_body = None, True
            self._interrupt()

    def _interrupt(self) -> None:
        for read in self._reads:
            read.cancel()

    async def read(self, start: Callable[[], Awaitable[_T]], old: _T, blank: _T) -> _T:
        """Gives `old` while the page is leaving, and `blank` while the next has nothing to show."""
        while not self.is_leaving:
            with anyio.CancelScope() as read:
                self._reads.add(read)
                try:
                    if self._may_lack_body:
                        self._may_lack_body = await self._page.evaluate(_LACKS_BODY)
                    return blank if self._may_lack_body else await start()
                finally:
                    self._reads.discard(read)
        return old


_NO_BODY = "\n"
"""The tree of a page that has no body yet. Unlike an empty page, it cannot show that something is absent."""
_ACTIONABLE_MS = 5000
"""How long Playwright may wait for a target to be visible, still, enabled and uncovered."""

# A MutationObserver does not see typing or a ticked box, hence the `input` event. `change` is left out:
# it comes when a field loses focus, and would pass for a reaction to the next click.
_REPORT_CHANGES = """(() => {
  const changed = () => window.__costmodelChanged();
  new MutationObserver(changed).observe(
    document, {subtree: true, childList: true, attributes: true, characterData: true});
  addEventListener("input", changed, true);
})()"""
_NUMBER_DIALOGS = """dialogs => {
  const known = window.__costmodelDialogs ??= new WeakMap();
  return dialogs.map(dialog => {
    if (!known.has(dialog)) known.set(dialog, Math.random().toString(36));
    return known.get(dialog);
  });
}"""


class BrowserSession:
    """The agent sees the page that last opened or was switched to, or the script dialog that blocks it."""

    _context: BrowserContext
    screenshots_void_references = False

    def __init__(self, browser: Browser, screenshots: bool, timeout_s: float, clock: Clock) -> None:
        self.change_times_s: list[float] = []
        self._browser, self._screenshots = browser, screenshots
        self._timeout_s, self._clock = timeout_s, clock
        self._pages: list[Page] = []
        self._shown: list[Page] = []
        self._dialog: asyncio.Future[Dialog] = asyncio.get_running_loop().create_future()
        self._prompt_text: str | None = None
        self._transits: dict[Page, Transit] = {}
        self._last_screenshot, self._last_tree = b"", ""
        self._crashed = False
        self._refs: Refs = {}

    async def start(self) -> None:
        await self._guarded(self._start(), "as it started")

    async def _start(self) -> None:
        self._context = await self._browser.new_context(accept_downloads=False)
        self._context.set_default_timeout(_ACTIONABLE_MS)
        self._context.on("page", self._on_page)
        self._context.on("dialog", self._on_dialog)
        await self._context.expose_function("__costmodelChanged", self._on_change)
        await self._context.add_init_script(_REPORT_CHANGES)
        await self._context.new_page()

    async def close(self) -> None:
        await self._context.close()

    def _on_change(self, *_: object) -> None:
        self.change_times_s.append(self._clock.now())

    def _on_page(self, page: Page) -> None:
        self._transits[page] = Transit(page)
        self._pages.append(page)
        self._shown.append(page)
        page.on("framenavigated", self._on_change)
        page.on("close", self._on_change)
        page.on("crash", self._on_crash)
        self._on_change()

    def _on_crash(self, _: Page) -> None:
        self._crashed = True

    def _on_dialog(self, dialog: Dialog) -> None:
        if not self._dialog.done():
            self._dialog.set_result(dialog)
        self._on_change()

    @property
    def page(self) -> Page:
        for page in reversed(self._shown):
            if not page.is_closed():
                return page
        raise Error("every page has closed")

    @property
    def tabs(self) -> list[Page]:
        return [page for page in self._pages if not page.is_closed()]

    async def show(self, tab: Page) -> None:
        self._shown.append(tab)
        await tab.bring_to_front()
        self._on_change()

    async def _guarded(self, work: Awaitable[_T], when: str) -> _T:
        try:
            with anyio.fail_after(self._timeout_s):
                return await work
        except TimeoutError:
            raise DriverError(
                f"the browser hung {when}: no answer within {self._timeout_s:g} s (driver.timeout_s)"
            ) from None
        except Refused:
            raise
        except Exception as error:
            # When its own helper process dies, Playwright raises a bare Exception.
            if not isinstance(error, Error) and type(error) is not Exception:
                raise
            await anyio.sleep(0.1)  # the call can fail a moment before the news of a crash arrives
            if self._crashed or not self._browser.is_connected() or not isinstance(error, Error):
                raise DriverError(f"the browser died {when}") from None
            raise Refused(_reason(error)) from None

    async def _unless_dialog(self, start: Callable[[], Awaitable[_T]]) -> _T | None:
        """A script dialog blocks every call into its page until it is answered, so None is given instead."""
        if self._dialog.done():
            return None
        task = asyncio.ensure_future(start())
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        racing: list[asyncio.Future[Any]] = [task, self._dialog]
        await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
        return task.result() if task.done() else None

    async def _read(self, start: Callable[[], Awaitable[_T]], when: str) -> _T | None:
        async def read() -> _T | None:
            # A read fails if its page navigates or closes under it. What took its place is then read.
            for _ in range(3):
                try:
                    return await self._unless_dialog(start)
                except Error:
                    await anyio.sleep(0.02)
            return await self._unless_dialog(start)

        return await self._guarded(read(), when)

    async def act(self, aimed: Aimed) -> Reply:
        if self._dialog.done():
            await self._guarded(self._answer_dialog(aimed.action.values(aimed.refs)), "in a dialog")
        else:
            await self._guarded(self._unless_dialog(lambda: self._act(aimed)), f"in {aimed.action.verb}")
        return Reply("Done.")

    def locate(self, target: Target) -> Locator:
        return self.page.locator(f"aria-ref={self._refs[target]}")

    async def _act(self, aimed: Aimed) -> None:
        page, self._refs = self.page, aimed.refs
        for target in aimed.action.targets:
            with suppress(Error):
                if await self.locate(target).count():
                    continue
            raise Expired("the element is no longer on the page")
        try:
            await aimed.action.perform(self)
        except Error as error:
            # A page that closes on the input may be gone before Playwright hears that the input arrived.
            if aimed.action.address or not page.is_closed() or not self._browser.is_connected():
                raise
            if _was_still_waiting(error.message):
                raise Expired("the page has closed") from None

    async def _answer_dialog(self, values: Placeholders) -> None:
        """The dialog's buttons have the keys that press them for references."""
        dialog, keys = self._dialog.result(), values.get("keys")
        choice = keys[-1] if isinstance(keys, list) else values.get("ref")
        if "accept" in values:
            choice = "Enter" if values["accept"] else "Escape"
            self._prompt_text = str(values["text"]) if "text" in values else self._prompt_text
        if choice == "prompt":
            self._prompt_text = str(values["text"]) if "text" in values else self._prompt_text
        elif choice in ("Enter", "Escape"):
            text, self._prompt_text = self._prompt_text, None
            self._dialog = asyncio.get_running_loop().create_future()
            await (
                dialog.accept(dialog.default_value if text is None else text) if choice == "Enter" else dialog.dismiss()
            )
        else:
            raise Expired("a script dialog is open")
        self._on_change()

    def _dialog_tree(self) -> Observation:
        dialog = self._dialog.result()
        elements = [Element("dialog", dialog.message), Element("button", "OK", ref="Enter")]
        if dialog.type != "alert":
            elements.append(Element("button", "Cancel", ref="Escape"))
        if dialog.type == "prompt":
            elements.append(Element("textbox", dialog.message, self._prompt_text or dialog.default_value, "prompt"))
        return Observation("\n".join(f"- {each.role} {json.dumps(each.name)}" for each in elements), lambda: elements)

    async def tree(self) -> Observation:
        def snapshot() -> Awaitable[str]:
            page = self.page
            return self._transits[page].read(
                lambda: page.aria_snapshot(mode="ai", timeout=0), self._last_tree, _NO_BODY
            )

        if (text := await self._read(snapshot, "in a snapshot")) is None:
            return self._dialog_tree()
        self._last_tree = text
        return Observation(
            text, lambda: parse_snapshot(text), read_whole=lambda _: text != _NO_BODY, ask_page=self._ask_page
        )

    async def _ask_page(self, function: str) -> str | None:
        """Unlike `evaluate`, it never waits for the next document."""

        def ask() -> Awaitable[str | None]:
            return self._transits[self.page].read(partial(self.page.evaluate, function), None, None)

        return await self._read(ask, "as the page was asked what it shows")

    async def observe(self, fresh: Observation | None = None) -> Observation:
        observation = fresh or await self.tree()
        if self._screenshots:
            image = await self.screenshot()
            observation.read_images = lambda: [image]
        return observation

    async def screenshot(self) -> bytes:
        async def take() -> bytes:
            # Hiding the caret would change the page, and count as a reaction.
            shot, transit = partial(self.page.screenshot, caret="initial", timeout=0), self._transits[self.page]
            if not self._last_screenshot:
                return await shot()
            return b"" if transit.is_loading else await transit.read(shot, b"", b"")

        image = await self._read(take, "in a screenshot")
        self._last_screenshot = image or self._last_screenshot
        if not self._last_screenshot:
            raise Refused("a script dialog hides the page")
        return self._last_screenshot

    async def evaluate(self, function: str) -> str | None:
        return await self._read(lambda: self.page.evaluate(function), "in a wait's script")

    async def run_in_new_pages(self, function: str) -> None:
        await self._guarded(self._context.add_init_script(f"({function})()"), "in a wait's script")

    async def windows(self) -> frozenset[str]:
        async def visible_dialogs() -> list[str]:
            dialogs = self.page.get_by_role("dialog").or_(self.page.get_by_role("alertdialog"))
            return list(await self._transits[self.page].read(partial(dialogs.evaluate_all, _NUMBER_DIALOGS), [], []))

        dialogs = await self._read(visible_dialogs, "in a window poll")
        pages = [f"page {number}" for number, page in enumerate(self._pages) if not page.is_closed()]
        return frozenset([*pages, *([f"script {id(self._dialog.result())}"] if dialogs is None else dialogs)])


def _was_still_waiting(call_log: str) -> bool:
    """Playwright logs each new try at a target that is not ready, and the sending of a click but of no other input."""
    _, retried, last_try = call_log.rpartition("retrying")
    is_click = re.match(r"\w+\.(dbl)?click", call_log)
    return not re.search(r"performing \w+ action", last_try) if is_click else bool(retried)


def _reason(error: Error) -> str:
    """Playwright's message, with the line of its call log that says what was in the way."""
    obstacles = re.findall(r"- (element is not .*|.* intercepts pointer events)", error.message)
    return " ".join([error.message.splitlines()[0], *obstacles[-1:]])


# Starting Chromium, with a fresh context for each episode.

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
