from collections.abc import Sequence
from typing import ClassVar

from costmodel._drivers.actions.base import Action, Browsing, Finder, OnElement, Placeholders, Refs, Uses
from costmodel._drivers.actions.elements import BOXES, Expect, folded
from costmodel._drivers.actions.key import Key
from costmodel._drivers.actions.typed_text import TypedText, as_typed
from costmodel._inputs.secrets import Secret


class Type(OnElement):
    """Replaces the target's text, and with submit presses Enter."""

    text: TypedText
    submit: bool = False
    verb: ClassVar = "type"
    samples: ClassVar = {"ref": "1", "text": "1", "submit": False}

    def parts(self, uses: Uses) -> Sequence[Action]:
        if self.submit and not uses(self.verb, "submit"):
            return self.model_copy(update={"submit": False}), Key(value="Enter")
        return (self,)

    def values(self, refs: Refs) -> Placeholders:
        return {**super().values(refs), "text": str(self.text), "submit": self.submit}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        found, text, submit = find(values.get("ref")), values.get("text"), values.get("submit") or False
        if not found or text is None or found.element.role in BOXES or submit not in (True, False, "Enter"):
            return None
        return cls(**dict(found.target), text=as_typed(text), submit=bool(submit))

    @property
    def leaves(self) -> Expect | None:
        shown = self.text.strip() and not (self.submit or isinstance(self.text, Secret))
        # Some drivers show dots in a password field.
        return Expect(role=self.role, value=self.text) if shown and "password" not in folded(self.name or "") else None

    async def perform(self, browser: Browsing) -> None:
        await browser.locate(self.target).fill(self.text)
        if self.submit:
            await browser.page.keyboard.press("Enter")
