"""What a wait sees of a live app."""

import io

import numpy as np
from PIL import Image

from costmodel._drivers.base import Observation, Session
from costmodel._drivers.driver_file import DriverSpec
from costmodel._replay.task import Expect
from costmodel._trace.records import digest
from costmodel._waits.base import Frame


def as_frame(screenshot: bytes) -> Frame:
    return np.asarray(Image.open(io.BytesIO(screenshot)).convert("L").resize((64, 64), Image.Resampling.BOX))


class LiveScreen:
    def __init__(self, session: Session, spec: DriverSpec) -> None:
        self._session, self._spec = session, spec
        self.expect: Expect | None = None
        self.newer_tree: Observation | None = None
        """A probe's read of the tree, if there has been one since the agent last looked."""

    async def tree(self) -> Observation:
        self.newer_tree = await self._session.tree()
        return self.newer_tree

    async def screenshot(self) -> bytes:
        return await self._session.screenshot()

    async def fingerprint(self) -> object:
        match self._spec.change_signal:
            case "events":
                return len(self._session.change_times_s)
            case "screenshots":
                return digest(await self.screenshot())
            case "tree":
                return (await self.tree()).state

    async def windows(self) -> frozenset[str]:
        return await self._session.windows()

    async def frame(self) -> Frame:
        return as_frame(await self.screenshot())

    async def expected(self) -> bool | None:
        return self.expect.holds((await self.tree()).elements) if self.expect else None

    async def survey(self) -> None:
        """Only a `Timeline` has anything to note."""
