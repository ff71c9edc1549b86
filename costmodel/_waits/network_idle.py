"""`network-idle`: wait until no request has been in flight for half a second, like Puppeteer's waitForNetworkIdle."""

from typing import ClassVar, Literal

from costmodel._inputs.quantities import Interval, Seconds
from costmodel._waits.page_idle import PageIdle
from costmodel._waits.signals.requests import Requests


class NetworkIdle(PageIdle):
    kind: Literal["network-idle"] = "network-idle"
    quiet_s: Seconds = 0.5
    cap_s: Seconds = 5.0
    every_s: Interval = 0.02
    about: ClassVar = "Waits until a web page has no request in flight"
    watches: ClassVar = Requests
    searched: ClassVar = ("quiet_s",)

    def describe(self) -> str:
        return f"waits until no request has been in flight for {self.quiet_s:g} s; {self.cap_s:g} s at most"
