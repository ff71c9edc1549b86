from pathlib import Path
from typing import ClassVar

from costmodel._drivers.actions.base import Action, Browsing, Finder, OneValue, Placeholders
from costmodel._inputs.errors import Refused


class Unsupported(OneValue):
    """The tool of a recorded call that no action can say. It keeps the place, so that a replay cannot skip it."""

    value: str
    verb: ClassVar = "unsupported"

    def problem(self, folder: Path) -> str:
        return (
            f"the recorded call to {self.value} could not be kept; write the action that it stood for in its place, "
            "or remove the step if it changed nothing"
        )

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        return None

    async def perform(self, browser: Browsing) -> None:
        raise Refused(self.problem(Path()))
