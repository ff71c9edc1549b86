from typing import ClassVar

from costmodel._drivers.actions.base import Browsing
from costmodel._drivers.actions.navigate import Navigate


class NewTab(Navigate):
    """Opens an address in a new tab, and switches to it."""

    verb: ClassVar[str] = "new_tab"

    async def perform(self, browser: Browsing) -> None:
        await (await browser.page.context.new_page()).goto(self.value, timeout=0)
