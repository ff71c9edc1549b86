"""`settle`: wait for the work that the action started, and for nothing else. The watching is done in `_settle`."""

from typing import ClassVar, Literal

from costmodel._inputs.errors import Refused
from costmodel._inputs.quantities import Interval, Seconds
from costmodel._settle.page import QUIET_S, SCRIPT
from costmodel._settle.waiting import CAP_S
from costmodel._waits.base import Outcome, Screen
from costmodel._waits.clock import Clock
from costmodel._waits.page_idle import PageIdle
from costmodel._waits.quiet import Quiet
from costmodel._waits.signals.in_page import PageSignal


class Work(PageSignal):
    """What the latest action started in a page, and whatever that started in turn."""

    name, script = "work", SCRIPT


class Settle(PageIdle):
    kind: Literal["settle"] = "settle"
    quiet_s: Seconds = QUIET_S
    """Bridges the gaps that the page's script cannot follow. A desktop has a longer least value of its own."""
    cap_s: Seconds = CAP_S
    every_s: Interval = 0.01
    about: ClassVar = "Waits for the work that the action started"
    how_to_use: ClassVar = (
        "To use settle in your agent, wrap each action in api.settled(page), api.settled(display=...) or "
        "costmodel settle -- COMMAND, or put costmodel record --wait settle --return-state in front of its MCP driver."
    )
    watches: ClassVar = Work
    watches_desktops: ClassVar = True
    fallback: ClassVar = Quiet.usual()
    counts_earlier_quiet: ClassVar = True
    searched: ClassVar = ("quiet_s",)

    async def baseline(self, screen: Screen) -> None:
        if not screen.desktop:
            return await super().baseline(screen)
        screen.desktop.quiet_s = max(screen.desktop.quiet_s, self.quiet_s)
        try:
            await screen.desktop.begin_async()
        except ConnectionError as error:
            raise Refused(str(error)) from None

    async def wait(self, screen: Screen, clock: Clock, baseline: object) -> Outcome:
        if not screen.desktop:
            return await super().wait(screen, clock, baseline)
        try:
            return self._ended(screen, await screen.desktop.wait_async(self.cap_s))
        finally:
            screen.desktop.end()

    def describe(self) -> str:
        return f"waits until the work that the action started is over; {self.cap_s:g} s at most"
