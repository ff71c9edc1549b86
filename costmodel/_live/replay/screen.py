"""What a wait sees of a live app."""

import io

import numpy as np
from PIL import Image

from costmodel._drivers.base import Observation, Session
from costmodel._drivers.driver_file import DriverSpec
from costmodel._live.task import Expect
from costmodel._waits.base import Frame
from costmodel._waits.stable_frames import changed_share


def _grey(screenshot: bytes) -> Image.Image:
    return Image.open(io.BytesIO(screenshot)).convert("L")


def as_frame(screenshot: bytes) -> Frame:
    return np.asarray(_grey(screenshot).resize((64, 64), Image.Resampling.BOX))


class Repaints:
    """Counts the visible changes in a series of screenshots. The last trace of a fading button is not one."""

    def __init__(self) -> None:
        self._count = 0
        self._latest = self._counted = b""

    def count(self, screenshot: bytes) -> int:
        if screenshot != self._latest and self._differs(screenshot):
            self._count, self._counted = self._count + 1, screenshot
        self._latest = screenshot
        return self._count

    def _differs(self, screenshot: bytes) -> bool:
        if not self._counted:
            return True
        before, after = np.asarray(_grey(self._counted)), np.asarray(_grey(screenshot))
        return before.shape != after.shape or changed_share(before, after) > 0


class LiveScreen:
    def __init__(self, session: Session, spec: DriverSpec) -> None:
        self._session, self._spec = session, spec
        self._repaints = Repaints()
        self.expect: Expect | None = None
        self.newer_tree: Observation | None = None
        """A probe's read of the tree, if there has been one since the agent last looked."""
        self._tree_reads = 0
        self.voided = False
        """Whether a probe has voided every reference and given no new ones."""

    def looked(self) -> None:
        self.newer_tree, self.voided, self._tree_reads = None, False, 0

    @property
    def replacement(self) -> Observation | None:
        """The read to take references from, if those of the agent's own look no longer hold."""
        kept = 1 if self._spec.file.reads_void_references else self._spec.file.snapshots_kept
        return self.newer_tree if kept and self._tree_reads >= kept - 1 else None

    async def tree(self) -> Observation:
        # A read that is refused may still have voided them.
        self.voided = self._spec.file.reads_void_references
        self.newer_tree, self.voided = await self._session.tree(), False
        self._tree_reads += 1
        return self.newer_tree

    async def screenshot(self) -> bytes:
        self.voided |= self._session.screenshots_void_references
        return await self._session.screenshot()

    async def fingerprint(self) -> object:
        match self._spec.change_signal:
            case "events":
                return len(self._session.change_times_s)
            case "screenshots":
                return self._repaints.count(await self.screenshot())
            case "tree":
                return (await self.tree()).state

    async def windows(self) -> frozenset[str]:
        return await self._session.windows()

    async def frame(self) -> Frame:
        return as_frame(await self.screenshot())

    async def expected(self) -> bool | None:
        return self.expect.shown_by(await self.tree()) if self.expect else None

    async def survey(self) -> None:
        """Only a `Timeline` has anything to note."""
