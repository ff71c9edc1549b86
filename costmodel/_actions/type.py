from typing import ClassVar

from costmodel._actions.base import Action, Browsing, Finder, OnElement, Placeholders, Refs
from costmodel._actions.elements import Expect, Text


class Type(OnElement):
    """Replaces the target's text."""

    text: Text
    verb: ClassVar = "type"
    samples: ClassVar = {"ref": "1", "text": "1"}

    def values(self, refs: Refs) -> Placeholders:
        return {**super().values(refs), "text": self.text}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        found, text = find(values.get("ref")), values.get("text")
        return cls(**dict(found.target), text=str(text)) if found and text is not None else None

    @property
    def leaves(self) -> Expect | None:
        return Expect(role=self.role, value=self.text) if self.text.strip() else None

    async def perform(self, browser: Browsing) -> None:
        await browser.locate(self.target).fill(self.text)
