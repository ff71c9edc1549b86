"""What a replay needs from a driver."""

import io
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple, Protocol

import anyio
import msgspec
from PIL import Image

from costmodel._drivers.actions.base import Action, Placeholders, Refs
from costmodel._drivers.actions.elements import Element, Expect, Target
from costmodel._drivers.sent import sent_bytes
from costmodel._drivers.sight import Sight, label_ref, script, sight_of
from costmodel._inputs.errors import Refused
from costmodel._inputs.secrets import hide
from costmodel._trace.records import Returned, digest


@dataclass
class Observation:
    """What a model would be sent. Reading it is put off until it is needed, to keep that out of device time."""

    text: str
    read_elements: Callable[[], list[Element]] = list
    read_images: Callable[[], list[bytes]] = list
    read_captured: Callable[[], Placeholders] = dict
    read_whole: Callable[[list[Element]], bool] = lambda elements: True
    structured: object = None
    """Its structured content, which some clients send the model in place of the text."""
    ask_page: Callable[[str], Awaitable[str | None]] | None = None
    """Calls a JavaScript function in the page that it is of, if the driver can."""
    sight: Sight | None = None

    async def look_closer(self) -> None:
        """Asks the page what a person could see. That is our own work, so keep it out of the driver's spans."""
        ask, self.ask_page = self.ask_page, None
        if ask:
            with suppress(Refused):
                self.sight = sight_of(self.elements, await ask(script()))

    async def shows(self, expect: Expect) -> bool:
        """The page is asked only if the driver lists what is looked for."""
        if expect.holds(self.elements) != expect.absent:
            await self.look_closer()
        return expect.shown_by(self)

    async def look_for(self, targets: Sequence[Target]) -> None:
        """Asks the page about any that the driver's elements do not settle."""
        for target in targets:
            found = target.matches(self.elements)
            nameless = (each for each in self.elements if each.role == (target.role or "button") and not each.name)
            may_lack_size = (label_ref(self.elements, self.elements.index(each)) for each in found)
            if target.inside or len(found) > 1 or (any(may_lack_size) if found else any(nameless)):
                await self.look_closer()

    @property
    def visible(self) -> list[Element]:
        """Without what the page has said that a person could not see."""
        return list(filter(None, self.sight.as_seen)) if self.sight else self.elements

    @property
    def targets(self) -> list[Element]:
        """A control that appears under the pointer is one, though it is not yet seen."""
        return self.sight.targets if self.sight else self.elements

    @cached_property
    def elements(self) -> list[Element]:
        return self.read_elements()

    @cached_property
    def whole(self) -> bool:
        """If not, elements may have been left out, so it shows nothing to be absent or changed."""
        return self.read_whole(self.elements)

    @cached_property
    def captured(self) -> Placeholders:
        """What the driver wants back with an action that was decided on this, such as its snapshot's id."""
        return self.read_captured()

    @cached_property
    def state(self) -> str:
        return digest(hide(msgspec.json.encode([element.shown for element in self.elements]).decode()).encode())

    def size(self, client: str | None = None) -> Returned:
        images = tuple(Image.open(io.BytesIO(image)).size for image in self.read_images())
        return Returned(sent_bytes(self.text, self.structured, client), images, self.state if self.elements else None)


class OwnWait(NamedTuple):
    """A driver's report of the wait within its action."""

    outcome: str | None
    duration_s: float | None


@dataclass
class Reply(Observation):
    """What an action returned."""

    read_fresh: Callable[[], Observation | None] = lambda: None
    """The state that came with it."""
    read_own_wait: Callable[[], OwnWait | None] = lambda: None


class Aimed(NamedTuple):
    """An action, ready for the driver."""

    action: Action
    refs: Refs = MappingProxyType({})
    captured: Placeholders = MappingProxyType({})
    """From the observation that `refs` are from."""
    with_state: bool = False
    """Whether state in the reply would be used."""


class Expired(Refused):
    """Refused because the element's reference is out of date."""

    fresh: Observation | None = None
    """The state that came with the refusal."""


class RunningApp(NamedTuple):
    url: str | None = None
    pid: int | None = None
    name: str | None = None
    script: str | None = None
    """A JavaScript function to run in each of its pages, before their own scripts."""


class Session(Protocol):
    """One driver on one fresh app. Any call may raise `Refused`, or `DriverError`."""

    @property
    def change_times_s(self) -> Sequence[float]:
        """When each change event arrived, for a driver that has them."""

    @property
    def screenshots_void_references(self) -> bool: ...

    async def act(self, aimed: Aimed) -> Reply: ...

    async def observe(self, fresh: Observation | None = None) -> Observation:
        """A whole look. Given the state that came with an action, it fetches only what that lacks."""

    async def tree(self) -> Observation:
        """The cheapest read of the elements."""

    async def screenshot(self) -> bytes: ...

    async def windows(self) -> frozenset[str]: ...

    async def evaluate(self, function: str) -> str | None:
        """As `Eyes.evaluate`."""

    async def run_in_new_pages(self, function: str) -> None: ...


class Driver(Protocol):
    version: str | None
    tool_definition_bytes: int | None

    def open(self, app: RunningApp) -> AbstractAsyncContextManager[Session]: ...


# Sending a step's calls to a driver as one action.

_RETRY_S = 0.05


async def act(session: Session, calls: Sequence[Aimed]) -> Reply:
    """The reply is the last call's, with the text of them all."""
    reply = await _patiently(session, calls[0])
    for aimed in calls[1:]:
        try:
            later = await _patiently(session, aimed)
        except Expired as refusal:
            # The agent would try the whole step again, and so repeat its first part.
            raise Refused(str(refusal)) from None
        reply = replace(later, text=f"{reply.text}\n{later.text}")
    return reply


async def _patiently(session: Session, aimed: Aimed) -> Reply:
    """A dialog or a tab may open a moment after the click that asked for it."""
    deadline_s = anyio.current_time() + aimed.action.patience_s
    while True:
        try:
            return await session.act(aimed)
        except Refused:
            if anyio.current_time() >= deadline_s:
                raise
        await anyio.sleep(_RETRY_S)
