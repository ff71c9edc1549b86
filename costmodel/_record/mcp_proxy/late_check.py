"""`--late-check`: when an action seems to have changed nothing, was the app merely late?"""

import asyncio
import io
from collections.abc import Callable
from contextlib import suppress

from PIL import Image, ImageChops

from costmodel._inputs.errors import Refused
from costmodel._record.mcp_proxy.ledger import CallLedger
from costmodel._record.mcp_proxy.messages import ToolCall
from costmodel._record.mcp_proxy.reader import Look
from costmodel._record.outputs import Warnings
from costmodel._replay.screen import LiveScreen
from costmodel._show.words import counted
from costmodel._waits.signals.changes import Changes

DELAY_S = 3.0
_IDLE_POLL_S = 0.02
_CARET_PX = 4


def repainted(before: bytes, after: bytes) -> bool:
    """A blinking caret is no reply, so a change must be wider than one."""
    old, new = (Image.open(io.BytesIO(each)).convert("RGB") for each in (before, after))
    if old.size != new.size:
        return True
    box = ImageChops.difference(old, new).getbbox()
    return box is not None and box[2] - box[0] > _CARET_PX


def _unchanged(before: Look, after: Look) -> bool:
    """The tree decides if there is one: a button that merely looks pressed has not replied."""
    return before.content == after.content if before.content and after.content else before.pixels == after.pixels


class LateCheck:
    def __init__(
        self, ledger: CallLedger, warnings: Warnings, screen: Callable[[], LiveScreen], by_pixels: bool
    ) -> None:
        self._ledger, self._warnings, self._screen, self._by_pixels = ledger, warnings, screen, by_pixels
        self._latest: dict[str, Look] = {}
        """For each view, the last look at it."""
        self._before: dict[str, Look] = {}
        """The looks from before the latest action, until one of them has been compared."""
        self._acting: set[ToolCall] = set()
        self._acted_s = 0.0
        self._check: tuple[asyncio.Task[None], Look, int] | None = None
        self._skipped = 0

    def asked(self, call: ToolCall) -> None:
        """Whatever changes after another action may be that action's doing."""
        if call.kind == "act":
            self._acting.add(call)
            self._skip()

    def answered(self, call: ToolCall, look: Look | None, at_s: float) -> None:
        if call in self._acting:
            self._acting.remove(call)
            self._acted_s = at_s
            self._before = dict(self._latest) if call.outcome == "done" else {}
        elif call.asked_s < self._acted_s:
            return
        if not look or self._acting:
            return
        view = repr(look.view)
        self._latest[view] = look
        if before := self._before.get(view):
            self._before = {}
            if _unchanged(before, look):
                self._check = (asyncio.create_task(self._look_again()), look, call.step)
        elif self._check:
            first = self._check[1]
            comparable = first.tree and look.tree and (first.view, first.tree.exact) == (look.view, look.tree.exact)
            if comparable and first.content != look.content:
                self._conclude(True)

    async def _look_again(self) -> None:
        screen, due_s = self._screen(), asyncio.get_running_loop().time() + DELAY_S
        with self._warnings.guard("a late check"), suppress(Refused):
            before = await self._probe(screen)
            await asyncio.sleep(due_s - asyncio.get_running_loop().time())
            after = await self._probe(screen)
            if isinstance(before, bytes) and isinstance(after, bytes):
                self._conclude(before != after and await asyncio.to_thread(repainted, before, after))
            else:
                self._conclude(before != after)
        if self._check and self._check[0] is asyncio.current_task():
            self._skip()

    async def _probe(self, screen: LiveScreen) -> object:
        # A driver may serve one call at a time, so ours goes only when the agent has none under way.
        while self._ledger.outstanding:
            await asyncio.sleep(_IDLE_POLL_S)
        return await (screen.screenshot() if self._by_pixels else screen.signal(Changes).read())

    def _conclude(self, changed: bool | None) -> None:
        if self._check:
            (task, _, step), self._check = self._check, None
            task.cancel()
            if changed is None:
                self._skipped += 1
            else:
                self._ledger.event("late_check", step, changed=changed)

    def _skip(self) -> None:
        self._conclude(None)

    def end(self) -> None:
        self._skip()
        if self._skipped:
            self._ledger.note(
                f"{counted(self._skipped, 'late check')} could not be made: the agent acted again or left within "
                f"{DELAY_S:g} s, or the driver would not look"
            )
