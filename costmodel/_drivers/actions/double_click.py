from typing import ClassVar

from costmodel._drivers.actions.base import Browsing, OnElement


class DoubleClick(OnElement):
    """Clicks the target twice."""

    verb: ClassVar = "double_click"

    async def perform(self, browser: Browsing) -> None:
        await browser.locate(self.target).dblclick()
