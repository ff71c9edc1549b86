"""Small pictures of the screen, what differs between two of them, and the wait that has nothing else to go by."""

import io
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from .waiting import Ending, Watcher

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

WIDTH, HEIGHT = 160, 100
NOTABLE = 0.001
"""The share of the screen that must change to count. A caret, a clock or a spinner changes less."""
LOOP_S = 0.7
"""What still moves after this is taken for a video or an endless animation."""
_STEPS = bytes(level // 16 for level in range(256))
_ANY = bytes([0, *[1] * 255])


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height

    def shared_area(self, other: "Box") -> int:
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(width, 0) * max(height, 0)


# A picture is an integer with a byte for each of its points, and a mask is one whose bytes are 0 or 1. Python compares
# and combines those quickly with no array library.


def picture_of(levels: bytes) -> int:
    return int.from_bytes(levels.translate(_STEPS))


def difference(before: int, after: int) -> int:
    return int.from_bytes((before ^ after).to_bytes(WIDTH * HEIGHT).translate(_ANY)) if before != after else 0


def share(mask: int) -> float:
    return mask.bit_count() / (WIDTH * HEIGHT)


def mask_of(boxes: Iterable[Box], screen: Box) -> int:
    points = bytearray(WIDTH * HEIGHT)
    for box in boxes:
        left, right = max(box.x * WIDTH // screen.width, 0), min(-(-(box.x + box.width) * WIDTH // screen.width), WIDTH)
        top, bottom = max(box.y * HEIGHT // screen.height, 0), -(-(box.y + box.height) * HEIGHT // screen.height)
        for row in range(top, min(bottom, HEIGHT)):
            points[row * WIDTH + left : row * WIDTH + right] = b"\1" * (right - left)
    return int.from_bytes(points)


def surroundings(mask: int) -> int:
    """It and all within a twentieth of the screen, since not every point of a video changes with every frame."""
    for _ in range(6):
        mask |= mask << 8 | mask >> 8
        mask |= mask << 8 * WIDTH | mask >> 8 * WIDTH
    return mask & (1 << 8 * WIDTH * HEIGHT) - 1


def animation(mask: int) -> str:
    return f"animation on {share(mask):.0%} of the screen"


class FrameWatcher(Watcher):
    """It cannot see work, so it allows a while for the screen to change at all, and then waits for it to hold still."""

    quiet_s = 0.2
    _REACTION_S = 0.6
    _EVERY_S = 0.05

    def __init__(self, take: Callable[[], object]) -> None:
        if not callable(take):
            raise ValueError("screenshot is not a function; give the function itself, as in screenshot=take")
        try:
            import PIL  # noqa: F401
        except ImportError:
            raise ValueError("screenshot= needs Pillow; install it with: pip install pillow") from None
        self._take = take
        self._loop: AbstractEventLoop | None = None
        self._before = self._moving = 0

    async def begin_async(self) -> None:
        from asyncio import get_running_loop

        self._loop = get_running_loop()
        await super().begin_async()

    def _screenshot(self) -> Any:
        if not isinstance(shot := self._take(), Awaitable):
            return shot
        if not self._loop:
            raise TypeError("the screenshot function is async; write `async with settled(screenshot=take)`")
        from asyncio import run_coroutine_threadsafe

        async def awaited() -> object:
            return await shot

        return run_coroutine_threadsafe(awaited(), self._loop).result()

    def _look(self) -> int:
        from PIL import Image, UnidentifiedImageError

        shot = self._screenshot()
        if isinstance(shot, bytes | bytearray | memoryview):
            try:
                shot = Image.open(io.BytesIO(shot))
            except UnidentifiedImageError:
                raise ValueError("the screenshot function gave bytes that are no image file, such as a PNG") from None
        elif not isinstance(shot, Image.Image):
            if not hasattr(shot, "__array_interface__"):
                kind = type(shot).__name__
                raise ValueError(f"the screenshot function gave {kind}; give an image's bytes, an image or an array")
            shot = Image.fromarray(shot)
        # Each point is the mean of 16 pixels, which smooths a lossy picture's noise and costs little at any size.
        sampled = shot.resize((4 * WIDTH, 4 * HEIGHT), Image.Resampling.NEAREST)
        return picture_of(sampled.convert("L").reduce(4).tobytes())

    def begin(self) -> None:
        """What changes from each of three frames to the next was moving anyway."""
        due_s, self._moving = time.perf_counter(), 0
        self._before, changes = self._look(), []
        for _ in range(2):
            time.sleep(max((due_s := due_s + self._EVERY_S) - time.perf_counter(), 0))
            before, self._before = self._before, self._look()
            changes.append(difference(before, self._before))
            if not changes[-1]:
                return
        self._moving = surroundings(changes[0] | changes[1])

    def wait(self, cap_s: float) -> Ending:
        start_s = time.perf_counter()
        seen, changed_s, moving_from_s, recent = self._before, None, start_s, list[int]()
        left = [animation(self._moving)] if share(self._moving) > 0.5 else []
        previous, has_reacted = seen, False
        while True:
            looked_s, picture = time.perf_counter(), self._look()
            change = difference(seen, picture) & ~self._moving
            has_reacted |= bool(change)
            recent, previous = [*recent[-3:], difference(previous, picture) & ~self._moving], picture
            if share(change) >= NOTABLE:
                seen, changed_s = picture, time.perf_counter()
                if looked_s - moving_from_s > 2 * LOOP_S and all(recent):
                    self._moving |= (endless := surroundings(recent[0] | recent[1] | recent[-1]))
                    left.append(animation(endless))
                    moving_from_s = looked_s
            elif looked_s >= (start_s + self._REACTION_S if changed_s is None else changed_s + self.quiet_s):
                if len(recent) > 2 and all(recent[-3:]):
                    left.append("spinner")
                return Ending.leaving(left) if has_reacted or left else Ending("no_reaction")
            elif has_reacted and changed_s is None and looked_s >= start_s + 2 * self.quiet_s:
                changed_s = start_s
            if time.perf_counter() >= start_s + cap_s:
                return Ending("timed_out", ["repaints" if has_reacted else "a reaction"])
            time.sleep(max(min(looked_s + self._EVERY_S, start_s + cap_s) - time.perf_counter(), 0))
