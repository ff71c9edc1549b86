from typing import ClassVar

from costmodel._drivers.actions.base import Browsing, OnElement


class Click(OnElement):
    """Clicks the target."""

    verb: ClassVar = "click"

    async def perform(self, browser: Browsing) -> None:
        await browser.locate(self.target).click()
