from functools import cached_property

from costmodel._waits.signals.base import Signal
from costmodel._waits.signals.pixels import Repaints


class Changes(Signal[object]):
    """A value that differs from the last one if the app has changed since, from the best source that a driver has."""

    name = "change"

    @cached_property
    def _repaints(self) -> Repaints:
        return Repaints()

    async def read(self) -> object:
        match self._eyes.change_source:
            case "events":
                return self._eyes.change_events()
            case "screenshots":
                return self._repaints.count(await self._eyes.screenshot())
            case "tree":
                return await self._eyes.tree_state()
