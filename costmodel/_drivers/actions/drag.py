from collections.abc import Sequence
from typing import ClassVar

from costmodel._drivers.actions.base import Action, Browsing, Finder, OnElement, Placeholders, Refs
from costmodel._drivers.actions.elements import Target


class Drag(OnElement):
    """Drags the target, and drops it on the one under `to`."""

    to: Target
    verb: ClassVar = "drag"
    samples: ClassVar = {"ref": "1", "to_ref": "1"}

    @property
    def targets(self) -> Sequence[Target]:
        return self.target, self.to

    def values(self, refs: Refs) -> Placeholders:
        return {**super().values(refs), "to_ref": refs[self.to]}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        start, end = find(values.get("ref")), find(values.get("to_ref"))
        return start and end and cls(**dict(start.target), to=end.target)

    async def perform(self, browser: Browsing) -> None:
        await browser.locate(self.target).drag_to(browser.locate(self.to))
