from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field

from costmodel._drivers.actions.base import Action, Browsing, Finder, OnElement, Placeholders, Refs, Uses
from costmodel._drivers.actions.click import Click
from costmodel._drivers.actions.elements import Target
from costmodel._drivers.actions.typed_text import Text
from costmodel._inputs.bundled import typed_path
from costmodel._inputs.model import one_or_more

_IN_CHOOSER = "file chooser"
"""Stands for the target until the click that opened the chooser is known."""


class Upload(OnElement):
    """Gives a file beside the task, or a list of them, to the chooser that the target opens."""

    file: Annotated[tuple[Text, ...], BeforeValidator(one_or_more), Field(min_length=1)]
    verb: ClassVar = "upload"
    samples: ClassVar = {"ref": "1", "paths": ["1"]}

    def within(self, app_url: str | None, folder: Path) -> Self:
        return self.model_copy(update={"file": tuple(str(typed_path(name, folder)) for name in self.file)})

    def problem(self, folder: Path) -> str | None:
        lacking = [name for name in self.file if not typed_path(name, folder).is_file()]
        return f"there is no file {lacking[0]} to upload; put it beside the task" if lacking else None

    def parts(self, uses: Uses) -> Sequence[Action]:
        return (self,) if uses(self.verb, "ref") else (Click(**dict(self.target)), self)

    def values(self, refs: Refs) -> Placeholders:
        return {**super().values(refs), "paths": list(self.file)}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        paths, found = values.get("paths"), find(values.get("ref"))
        if not (isinstance(paths, list) and paths) or ("ref" in values and not found):
            return None
        return cls(**dict(found.target if found else Target(role=_IN_CHOOSER)), file=tuple(map(str, paths)))

    def joined(self, previous: Action | None) -> Action | None:
        answers = self.role == _IN_CHOOSER and isinstance(previous, Click)
        return type(self)(**dict(previous), file=self.file) if answers and previous else None

    async def perform(self, browser: Browsing) -> None:
        async with browser.page.expect_file_chooser() as opened:
            await browser.locate(self.target).click()
        await (await opened.value).set_files(self.file)
