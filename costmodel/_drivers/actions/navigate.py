from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import urljoin

from costmodel._drivers.actions.base import Action, Browsing, Finder, OneValue, Placeholders, Refs
from costmodel._drivers.actions.typed_text import Address


class Navigate(OneValue):
    """Opens an address, which may be relative to the app's."""

    value: Address
    verb: ClassVar = "navigate"
    also_under: ClassVar = ("url", "page")
    samples: ClassVar = {"url": "1", "text": "1"}

    def within(self, app_url: str | None, folder: Path) -> Self:
        return type(self)(value=urljoin(app_url or "", self.value))

    @property
    def address(self) -> str:
        return self.value

    def values(self, refs: Refs) -> Placeholders:
        return dict.fromkeys(("url", "text"), str(self.value))

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        return cls(value=str(values["url"])) if values.get("url") else None

    async def perform(self, browser: Browsing) -> None:
        await browser.page.goto(self.value, timeout=0)
