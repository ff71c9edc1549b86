"""`settle`: wait for the work that the action started, and for nothing else."""

from typing import ClassVar, Literal

from costmodel._inputs.quantities import Interval, Seconds
from costmodel._waits.page_idle import PageIdle
from costmodel._waits.quiet import Quiet
from costmodel._waits.signals.work import Work


class Settle(PageIdle):
    kind: Literal["settle"] = "settle"
    quiet_s: Seconds = 0.02
    """Bridges the gaps that the page's script cannot follow."""
    cap_s: Seconds = 5.0
    every_s: Interval = 0.01
    about: ClassVar = "Waits for the work that the action started"
    how_to_use: ClassVar = (
        "To use settle in your agent, put costmodel record --wait settle --return-state in front of its MCP driver, "
        "wrap its Playwright actions in api.settled(page), or require settle.js in Node."
    )
    watches: ClassVar = Work
    fallback: ClassVar = Quiet.usual()
    counts_earlier_quiet: ClassVar = True
    searched: ClassVar = ("quiet_s",)

    def describe(self) -> str:
        return f"waits until the work that the action started is over; {self.cap_s:g} s at most"
