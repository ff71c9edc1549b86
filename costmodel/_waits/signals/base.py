"""What every signal is, and what it may read."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, Literal, Protocol, TypeVar

Reading = TypeVar("Reading", covariant=True)
ChangeSource = Literal["events", "screenshots", "tree"]


class Eyes(Protocol):
    """A driver's ways of seeing an app. Nothing read through them is sent to the model."""

    change_source: ChangeSource

    def change_events(self) -> int:
        """How many the app has sent so far."""

    async def tree_state(self) -> str: ...

    async def screenshot(self) -> bytes: ...

    async def windows(self) -> frozenset[str]: ...

    async def evaluate(self, function: str) -> str | None:
        """Calls a JavaScript function in the page. Gives the driver's answer, or None if a script dialog is open."""

    async def run_in_new_pages(self, function: str) -> None:
        """From now on, before a page's own scripts. A driver that cannot does nothing."""


class Signal(ABC, Generic[Reading]):
    """One thing about an app that a wait can poll, such as its windows. An instance lasts for one app."""

    name: ClassVar[str]
    call: ClassVar[str | None] = None
    """The driver file's call that it needs."""

    def __init__(self, eyes: Eyes) -> None:
        self._eyes = eyes

    @abstractmethod
    async def read(self) -> Reading: ...
