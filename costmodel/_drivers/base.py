"""What a replay needs from a driver."""

import io
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import msgspec
from PIL import Image

from costmodel._trace.records import Returned, digest

Verb = Literal["click", "type", "key", "navigate"]


class Element(NamedTuple):
    role: str
    """ARIA's name for it."""
    name: str = ""
    value: str = ""
    ref: str | None = None
    """What the driver wants back in order to act on it."""


@dataclass
class Observation:
    """What a model would be sent. Reading it is put off until it is needed, to keep that out of device time."""

    text: str
    read_elements: Callable[[], list[Element]] = list
    read_images: Callable[[], list[bytes]] = list

    @cached_property
    def elements(self) -> list[Element]:
        return self.read_elements()

    @cached_property
    def state(self) -> str:
        return digest(msgspec.json.encode([element[:3] for element in self.elements]))

    def size(self) -> Returned:
        images = tuple(Image.open(io.BytesIO(image)).size for image in self.read_images())
        return Returned(len(self.text.encode(errors="replace")), images, self.state if self.elements else None)


class Action(NamedTuple):
    verb: Verb
    ref: str | None = None
    text: str = ""
    """The text to type, the key to press, or the address to open."""


class Refused(Exception):
    """The driver answered, and did not do what was asked. The message is its own."""


class Expired(Refused):
    """Refused because the element's reference is out of date."""


class RunningApp(NamedTuple):
    url: str | None = None
    pid: int | None = None


class Session(Protocol):
    """One driver on one fresh app. Any call may raise `Refused`, or `DriverError`."""

    @property
    def change_times_s(self) -> Sequence[float]:
        """When each change event arrived, for a driver that has them."""

    async def act(self, action: Action) -> Observation:
        """Gives the acknowledgement."""

    async def observe(self) -> Observation: ...

    async def tree(self) -> Observation:
        """The cheapest read of the elements."""

    async def screenshot(self) -> bytes: ...

    async def windows(self) -> frozenset[str]: ...


class Driver(Protocol):
    version: str | None
    tool_definition_bytes: int | None

    def open(self, app: RunningApp) -> AbstractAsyncContextManager[Session]: ...
