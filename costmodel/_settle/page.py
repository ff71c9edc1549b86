"""Waiting on the page script, in every tab that an action reaches, and how that is done through Playwright.

The script follows the page's own work. The driver tells it of what a page cannot see, and never waits for an answer
without a limit, since a dialog, a navigation or an endless loop holds an answer back.
"""

import json
import time
from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakSet

from .waiting import Ending, Watcher

SCRIPT = Path(__file__).with_name("settle.js").read_text(encoding="utf-8")
QUIET_S = 0.02
BEGIN_S = 0.5
"""How long a page may take to hear that an action begins. The action is not held up for longer."""
_WORK = 'window[Symbol.for("costmodel.work")]'
_ABSENT = "absent"
_DIALOG_OPENS = "settle: a dialog opens"
_SLICE_S = 0.4
_ANSWER_S = 0.15

_T = TypeVar("_T")
Calls = Generator[Any, Any, _T]
"""Yields what each call to the driver gave, and is sent its result, so that one text serves a sync and an async API."""


@dataclass(eq=False)
class Tab:
    """What the driver has seen of one tab since the action began."""

    scripts: dict[str, bool] = field(default_factory=dict)
    """Each that was asked for, and whether it has come."""
    tabs: int = 0
    downloads: int = 0
    navigation: object = None
    """The request for its next document, until that ends."""
    has_dialog: bool = False
    is_closed: bool = False
    is_silent: bool = False
    """It did not answer before the action either, so it is asked only once."""

    def news(self) -> str:
        return json.dumps({"scripts": dict(self.scripts), "tabs": self.tabs, "downloads": self.downloads})


class BrowserWatcher(Watcher):
    quiet_s = QUIET_S
    _has_bystanders = False

    def __init__(self) -> None:
        self._tabs: dict[Any, Tab] = {}
        """By the driver's handle. It grows as tabs open."""

    def _ask(self, handle: Any, expression: str, limit_s: float) -> Calls[str | None]:
        """Gives the string that the expression comes to, or None if the tab does not answer in time."""
        raise NotImplementedError

    def _bystanders(self) -> Calls[set[object]]:
        """The tabs that had no input and no new page, if any other did."""
        idle: set[object] = set()
        tabs = dict(self._tabs)
        for handle, tab in tabs.items():
            answer = yield from self._ask(handle, f"String({_WORK}?.isActedOn())", _ANSWER_S / 3)
            if answer == "false" or (answer is None and tab.is_silent):
                idle.add(handle)
        # A tab that closes, as after a login, often hands its result to another.
        return set() if len(idle) == len(tabs) or any(tab.is_closed for tab in tabs.values()) else idle

    def _wait(self, cap_s: float) -> Calls[Ending]:
        deadline_s, left = time.perf_counter() + cap_s, list[str]()
        done = (yield from self._bystanders()) if len(self._tabs) > 1 and self._has_bystanders else set()
        while handles := [handle for handle in list(self._tabs) if handle not in done]:
            ending = yield from self._wait_in(handles[0], deadline_s)
            if ending.outcome == "timed_out":
                return ending
            done.add(handles[0])
            left += ending.pending
        return Ending.leaving(left)

    def _wait_in(self, handle: Any, deadline_s: float) -> Calls[Ending]:
        tab, answer_s, slice_s, install = self._tabs[handle], _ANSWER_S, _SLICE_S / 4, ""
        pending: list[str] = []
        while not tab.is_closed:
            left_s, news = max(deadline_s - time.perf_counter(), 0), tab.news()
            had_dialog = tab.has_dialog
            most_s = 0 if had_dialog or tab.is_silent else min(slice_s, left_s)
            ask = f'({install}{_WORK}?.settled({1000 * self.quiet_s}, {1000 * most_s}, {news}) ?? "{_ABSENT}")'
            answer = yield from self._ask(handle, ask, min(most_s + answer_s, left_s + _ANSWER_S))
            install = f"{SCRIPT}, " if answer == _ABSENT else ""
            if answer is None:
                if tab.has_dialog or tab.is_silent:
                    return Ending.leaving(["dialog" if tab.has_dialog else "tab that does not answer"])
                pending = ["navigation" if tab.navigation else "page that does not answer"]
                # On a slow machine it may be that every answer takes this long.
                answer_s *= 2
            elif not install:
                reading = json.loads(answer)
                tab.is_silent, tab.has_dialog = False, tab.has_dialog and not had_dialog
                if reading["isOver"] and news == tab.news():
                    return Ending.leaving(reading["left_running"])
                pending, answer_s, slice_s = reading["pending"], _ANSWER_S, min(2 * slice_s, _SLICE_S)
            if time.perf_counter() >= deadline_s and not tab.is_closed:
                return Ending("timed_out", pending)
        return Ending("ready")


def beginning(install: bool) -> str:
    """An expression that tells a page that an action begins."""
    return f'({f"{SCRIPT}, " if install else ""}{_WORK} ? ({_WORK}.begin(), "begun") : "{_ABSENT}")'


def run(calls: Calls[_T]) -> _T:
    result = None
    try:
        while True:
            result = calls.send(result)
    except StopIteration as stop:
        ending: _T = stop.value
        return ending


async def _run_async(calls: Calls[_T]) -> _T:
    result = None
    try:
        while True:
            result = await calls.send(result)
    except StopIteration as stop:
        ending: _T = stop.value
        return ending


_prepared: WeakSet[object] = WeakSet()
"""The contexts whose new documents get the script."""
_blocked: WeakKeyDictionary[object, bool] = WeakKeyDictionary()
"""Whether each page had a dialog open at the end of its last wait."""


class PlaywrightWatcher(BrowserWatcher):
    """It never listens for `dialog`, as that would stop Playwright from dismissing the dialogs that nobody handles."""

    def __init__(self, page: Any) -> None:
        if not hasattr(page, "main_frame") or not hasattr(page, "context"):
            raise ValueError(f"{page!r} is not a Playwright page; name anything else, as in cdp=URL or display=':1'")
        super().__init__()
        self._page = page
        self._is_async = type(page).__module__.startswith("playwright.async_api")
        self._listeners: list[tuple[Any, str, Callable[[Any], None]]] = []

    def begin(self) -> None:
        if self._is_async:
            raise TypeError("this page is from Playwright's async API; write `async with settled(page)`")
        run(self._begin())

    async def begin_async(self) -> None:
        if not self._is_async:
            raise TypeError("this page is from Playwright's sync API; write `with settled(page)`")
        await _run_async(self._begin())

    def wait(self, cap_s: float) -> Ending:
        return run(self._wait(cap_s))

    async def wait_async(self, cap_s: float) -> Ending:
        return await _run_async(self._wait(cap_s))

    def end(self) -> None:
        for page, tab in self._tabs.items():
            _blocked[page] = tab.has_dialog
        for page, event, listener in self._listeners:
            page.remove_listener(event, listener)
        self._tabs, self._listeners = {}, []

    def _begin(self) -> Calls[None]:
        page, context = self._page, self._page.context
        self._listen(page)
        limit_s = _ANSWER_S if _blocked.get(page) else BEGIN_S
        if (answer := (yield from self._ask(page, beginning(False), limit_s))) == _ABSENT:
            yield from self._ask(page, beginning(True), BEGIN_S)
        self._tabs[page].has_dialog = answer is None and _blocked.get(page, False)
        if context not in _prepared:
            _prepared.add(context)
            yield self._within(4 * limit_s, context._impl_obj.add_init_script(SCRIPT, None))

    def _listen(self, page: Any) -> None:
        tab = self._tabs[page] = Tab(is_closed=page.is_closed())

        def on_request(request: Any) -> None:
            if request.resource_type == "script":
                tab.scripts[request.url] = False
            elif request.is_navigation_request() and _frame_of(request) is page.main_frame:
                tab.navigation, tab.scripts = request, {}

        def on_answer(request: Any) -> None:
            if request.url in tab.scripts:
                tab.scripts[request.url] = True
            if request is tab.navigation:
                tab.navigation = None

        def on_popup(popup: Any) -> None:
            self._listen(popup)
            tab.tabs += 1

        def on_download(_: object) -> None:
            tab.downloads += 1

        def on_console(message: Any) -> None:
            tab.has_dialog |= message.text == _DIALOG_OPENS

        def on_close(_: object) -> None:
            tab.is_closed = True

        listeners: dict[str, Callable[[Any], None]] = {
            "request": on_request,
            "requestfinished": on_answer,
            "requestfailed": on_answer,
            "popup": on_popup,
            "download": on_download,
            "console": on_console,
            "close": on_close,
        }
        for event, listener in listeners.items():
            page.on(event, listener)
            self._listeners.append((page, event, listener))

    def _ask(self, handle: Any, expression: str, limit_s: float) -> Calls[str | None]:
        answer = yield self._within(limit_s, handle._impl_obj.evaluate(expression, None))
        return answer if isinstance(answer, str) else None

    def _within(self, limit_s: float, call: Awaitable[object]) -> object:
        """Comes to None if the call fails or is late.

        No public call has a limit that holds once a dialog opens under it, so this uses the coroutines behind them.
        """
        import asyncio

        async def limited() -> object:
            try:
                return await asyncio.wait_for(call, limit_s)
            except Exception:  # the page navigated, closed or crashed, or the time is up
                await asyncio.sleep(0.01)
                return None

        return limited() if self._is_async else self._page._sync(limited())


def _frame_of(request: Any) -> object:
    from playwright.sync_api import Error

    try:
        return request.frame
    except Error:  # a new tab's first request has none
        return None
