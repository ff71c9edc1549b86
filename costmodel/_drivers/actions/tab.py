from typing import ClassVar

from costmodel._drivers.actions.base import Action, Browsing, Finder, OneValue, Placeholders, Refs
from costmodel._inputs.errors import Refused
from costmodel._inputs.quantities import Natural


class Tab(OneValue):
    """Switches to an open tab, counted from 1 in the order that they opened."""

    value: Natural
    verb: ClassVar = "tab"
    samples: ClassVar = {"index": 0}
    patience_s: ClassVar = 5

    def values(self, refs: Refs) -> Placeholders:
        return {"index": self.value - 1}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        return cls(value=index + 1) if isinstance(index := values.get("index"), int) and index >= 0 else None

    async def perform(self, browser: Browsing) -> None:
        if self.value > len(browser.tabs):
            raise Refused(f"there is no tab {self.value}")
        await browser.show(browser.tabs[self.value - 1])
