from costmodel._waits.signals.base import Signal


class Windows(Signal[frozenset[str]]):
    """The app's open windows. In a browser they are its pages and its visible dialogs."""

    name = call = "windows"

    async def read(self) -> frozenset[str]:
        return await self._eyes.windows()
