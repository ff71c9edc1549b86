"""Screenshots, and how much of one differs from another."""

import io

import numpy as np
from numpy.typing import NDArray

from costmodel._waits.signals.base import Signal

Frame = NDArray[np.uint8]
"""A screenshot in greyscale."""
_GREY_LEVELS = 12


def as_frame(screenshot: bytes, small: bool = True) -> Frame:
    """A small one is 64x64."""
    from PIL import Image  # a prediction opens no image

    grey = Image.open(io.BytesIO(screenshot)).convert("L")
    return np.asarray(grey.resize((64, 64), Image.Resampling.BOX) if small else grey)


def changed_share(before: Frame, after: Frame) -> float:
    """The share of pixels that differ by more than 12 grey levels."""
    return float(np.mean(np.abs(before.astype(np.int16) - after) > _GREY_LEVELS))


class Pixels(Signal[Frame]):
    name, call = "screenshots", "screenshot"

    async def read(self) -> Frame:
        return as_frame(await self._eyes.screenshot())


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
        before, after = as_frame(self._counted, small=False), as_frame(screenshot, small=False)
        return before.shape != after.shape or changed_share(before, after) > 0
