from typing import ClassVar

from costmodel._drivers.actions.base import Browsing, OnElement


class Hover(OnElement):
    """Moves the pointer onto the target."""

    verb: ClassVar = "hover"

    async def perform(self, browser: Browsing) -> None:
        await browser.locate(self.target).hover()
