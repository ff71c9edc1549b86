"""What a wait sees of a live app."""

import sys
from collections.abc import Mapping, Sequence
from typing import TypeVar, cast

from costmodel._drivers.actions.elements import Expect
from costmodel._drivers.base import Observation, Session
from costmodel._drivers.driver_file import DriverSpec
from costmodel._settle.desktop import DesktopWatcher
from costmodel._settle.waiting import Watcher
from costmodel._waits.signals.base import Signal

_S = TypeVar("_S", bound=Signal[object])


def is_on_x11(spec: DriverSpec, env: Mapping[str, str]) -> bool:
    """Under Wayland there is a DISPLAY too, which shows only some of the windows."""
    has_display = sys.platform == "linux" and ":" in env.get("DISPLAY", "") and not env.get("WAYLAND_DISPLAY")
    return spec.file.uses_display and has_display


class LiveScreen:
    """A session as signals read it. It keeps track of which of the agent's references those reads have voided."""

    def __init__(self, session: Session, spec: DriverSpec, env: Mapping[str, str] | None = None) -> None:
        """`env` is the driver's environment, which names its display."""
        self._session, self._spec = session, spec
        self.desktop: Watcher | None = None
        if env and is_on_x11(spec, env):
            self.desktop = DesktopWatcher(env["DISPLAY"], env.get("XAUTHORITY"))
        self.unfinished: Sequence[str] = ()
        self.change_source = spec.change_signal
        self._signals: dict[type, object] = {}
        self.expect: Expect | None = None
        self.newer_tree: Observation | None = None
        """A probe's read of the tree, if there has been one since the agent last looked."""
        self._tree_reads = 0
        self.voided = False
        """Whether a probe has voided every reference and given no new ones."""
        self.warnings: list[str] = []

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

    def signal(self, kind: type[_S]) -> _S:
        if kind not in self._signals:
            self._signals[kind] = kind(self)
        return cast(_S, self._signals[kind])

    def change_events(self) -> int:
        return len(self._session.change_times_s)

    async def tree_state(self) -> str:
        return (await self.tree()).state

    async def windows(self) -> frozenset[str]:
        return await self._session.windows()

    async def evaluate(self, function: str) -> str | None:
        return await self._session.evaluate(function)

    async def run_in_new_pages(self, function: str) -> None:
        await self._session.run_in_new_pages(function)

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    async def expected(self) -> bool | None:
        return self.expect.shown_by(await self.tree()) if self.expect else None

    async def survey(self) -> None:
        """Only a `Timeline` has anything to note."""
