from typing import ClassVar, Self

from pydantic import model_validator

from costmodel._drivers.actions.base import Action, Browsing, Finder, OneValue, Placeholders


class Back(OneValue):
    """Goes back to the page before: `back: true`."""

    value: bool
    verb: ClassVar = "back"

    @model_validator(mode="after")
    def _is_true(self) -> Self:
        if not self.value:
            raise ValueError("give true, or remove the step")
        return self

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action:
        return cls(value=True)

    async def perform(self, browser: Browsing) -> None:
        await browser.page.go_back(timeout=0)

    def __str__(self) -> str:
        return self.verb
