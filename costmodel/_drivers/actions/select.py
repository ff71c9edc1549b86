from collections.abc import Sequence
from typing import ClassVar, Self

from costmodel._drivers.actions.base import Action, Browsing, Finder, Found, OnElement, Placeholders, Refs
from costmodel._drivers.actions.elements import Element, Expect
from costmodel._drivers.actions.typed_text import Text


def has_options(found: Found) -> bool:
    """A combobox may also be a text field that makes suggestions."""
    following = found.among[found.among.index(found.element) + 1 :][:2]
    return found.element.role in ("combobox", "listbox") and any(each.role == "option" for each in following)


class Select(OnElement):
    """Chooses an option of a dropdown, by the text that it shows."""

    option: Text
    verb: ClassVar = "select"
    samples: ClassVar = {"ref": "1", "text": "1"}

    def values(self, refs: Refs) -> Placeholders:
        return {**super().values(refs), "text": str(self.option)}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        found, text = find(values.get("ref")), values.get("text")
        return (
            cls(**dict(found.target), option=str(text)) if found and text is not None and has_options(found) else None
        )

    def as_shown(self, after: Sequence[Element]) -> Self:
        """Playwright also takes an option's hidden value."""
        shown = next((each.value for each in self.target.matches(after)), "")
        named = any(each.role == "option" and each.name == self.option for each in after)
        return self if named or not shown else self.model_copy(update={"option": shown})

    @property
    def leaves(self) -> Expect:
        return Expect(role=self.role, name=self.name, value=self.option)

    async def perform(self, browser: Browsing) -> None:
        await browser.locate(self.target).select_option(self.option)
