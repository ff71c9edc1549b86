"""Reading a page that may be between two documents.

Chromium holds a read back until the next document arrives, and Playwright then sleeps for a second if that has no body
yet. Such a look would be a wait in disguise, so it is not taken.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import anyio
from playwright.async_api import Error, Frame, Page, Request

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
