"""The `with` block, and what it asks of whatever watches the app."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

if TYPE_CHECKING:
    from playwright.async_api import Page as AsyncPage
    from playwright.sync_api import Page

CAP_S = 5.0
JOIN_VARIABLE = "COSTMODEL_JOIN"
"""Under `costmodel record --agent`, this holds the path of the file that takes other processes' spans."""
Outcome = Literal["ready", "left_running", "no_reaction", "timed_out"]


class Ending(NamedTuple):
    """How a wait ended, and what was not over. The first word of each such thing is its kind."""

    outcome: Outcome
    pending: Sequence[str] = ()

    @classmethod
    def leaving(cls, running: Sequence[str]) -> Self:
        """For a wait that has nothing more to wait for."""
        return cls("left_running" if running else "ready", list(dict.fromkeys(running)))


class Watcher:
    """One way to watch an app. `begin` comes before the action, and then either `wait` or nothing, and then `end`."""

    quiet_s: float
    """For how long the app must have been idle."""

    def begin(self) -> None:
        """Raises `ConnectionError` if there is nothing to watch."""
        raise NotImplementedError

    def wait(self, cap_s: float) -> Ending:
        raise NotImplementedError

    def end(self) -> None:
        """Stops all work until the next `begin`."""

    async def begin_async(self) -> None:
        from asyncio import to_thread

        await to_thread(self.begin)

    async def wait_async(self, cap_s: float) -> Ending:
        from asyncio import to_thread

        return await to_thread(self.wait, cap_s)


class Settled:
    """A wait around an action. Its attributes are set when the block ends."""

    outcome: Outcome | None
    """`ready` if all that the action was seen to start is over. `left_running` if it did not wait for some of it, such
    as a poll. `no_reaction` if no screenshot changed. `timed_out` at the cap. None if the block raised."""
    pending: list[str]
    """What was left running, or was not over at the cap, such as `request GET /report`."""
    waited_s: float
    """From the end of the block."""

    def __init__(self, watcher: Watcher, cap_s: float) -> None:
        self._watcher, self._cap_s = watcher, cap_s
        self.outcome, self.pending, self.waited_s = None, [], 0.0
        self._entered_s = self._began_s = 0.0

    def __repr__(self) -> str:
        return f"Settled(outcome={self.outcome!r}, pending={self.pending!r}, waited_s={self.waited_s:.3f})"

    def __enter__(self) -> Self:
        self.outcome, self._entered_s = None, time.perf_counter()
        try:
            self._watcher.begin()
        except BaseException:
            self._watcher.end()
            raise
        self._began_s = time.perf_counter()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        acted_s = time.perf_counter()
        try:
            ending = None if error else self._watcher.wait(self._cap_s)
        finally:
            self._watcher.end()
        self._note(ending, acted_s)

    async def __aenter__(self) -> Self:
        self.outcome, self._entered_s = None, time.perf_counter()
        try:
            await self._watcher.begin_async()
        except BaseException:
            self._watcher.end()
            raise
        self._began_s = time.perf_counter()
        return self

    async def __aexit__(self, error: object, *_: object) -> None:
        acted_s = time.perf_counter()
        try:
            ending = None if error else await self._watcher.wait_async(self._cap_s)
        finally:
            self._watcher.end()
        self._note(ending, acted_s)

    def _note(self, ending: Ending | None, acted_s: float) -> None:
        if not ending:
            return
        self.outcome, self.pending, self.waited_s = ending.outcome, list(ending.pending), time.perf_counter() - acted_s
        send_span("wait", self._entered_s, self._began_s, purpose="baseline", tool="settle")
        send_span("act", self._began_s, acted_s, outcome="done")
        send_span("wait", acted_s, acted_s + self.waited_s, outcome=self.outcome, tool="settle")
        if self.outcome == "timed_out":
            import logging

            waiting = ", ".join(self.pending) or "quiet"
            logging.getLogger("costmodel").warning("settled gave up after %g s, waiting for: %s", self._cap_s, waiting)


def settled(
    page: "Page | AsyncPage | None" = None,
    *,
    cdp: str | int | None = None,
    display: str | None = None,
    screenshot: Callable[[], object] | None = None,
    cap_s: float = CAP_S,
    quiet_s: float | None = None,
) -> Settled:
    """Waits, at the end of a `with` or `async with` block, for the work that the block started.

    Give one of the first four arguments. Entering the block raises `ConnectionError` if that cannot be watched.

    Args:
        page: A page of Playwright's sync or async API.
        cdp: The DevTools address of a Chromium that anything drives: a `ws://` or `http://` address, or a local port.
        display: An X11 display, such as `:1`.
        screenshot: A function that gives the screen as an image file's bytes, a Pillow image or an array.
        cap_s: The longest wait. Reaching it raises nothing: a warning is logged, and `outcome` is `timed_out`.
        quiet_s: For how long the app must have been idle. By default that depends on what is watched.
    """
    for name, seconds in (("cap_s", cap_s), ("quiet_s", quiet_s or 0)):
        if not isinstance(seconds, int | float) or not 0 <= seconds < float("inf"):
            raise ValueError(f"{name} is {seconds!r}; give seconds, 0 or more")
    if sum(each is not None for each in (page, cdp, display, screenshot)) != 1:
        raise ValueError("give one thing to watch: a Playwright page, cdp=URL, display=':1' or screenshot=FUNCTION")
    watcher: Watcher
    if page is not None:
        from .page import PlaywrightWatcher

        watcher = PlaywrightWatcher(page)
    elif cdp is not None:
        from .cdp import CdpWatcher

        watcher = CdpWatcher(str(cdp))
    elif screenshot is not None:
        from .frames import FrameWatcher

        watcher = FrameWatcher(screenshot)
    else:
        from .desktop import DesktopWatcher

        watcher = DesktopWatcher(str(display))
    if quiet_s is not None:
        watcher.quiet_s = quiet_s
    return Settled(watcher, cap_s)


def send_span(
    kind: str, start_s: float, end_s: float, inbox: "str | os.PathLike[str] | None" = None, **fields: object
) -> bool:
    """Adds a finished span to the run that this process is part of, and gives whether there is one. It never raises.

    For example, `send_span("wait", start_s, time.perf_counter(), outcome="ready")`. The fields are a `Span`'s.
    """
    span = {"type": "span", "episode": 0, "step": 0, "kind": kind, "basis": "measured", "start_s": start_s}
    with suppress(OSError, TypeError, ValueError):
        line = json.dumps({**span, "duration_s": max(end_s - start_s, 0), **fields}).encode() + b"\n"
        path = inbox or os.path.expanduser(os.environ.get(JOIN_VARIABLE, ""))  # noqa: PTH111 (slow to import)
        # Never created here: once the recorder has removed it, the run is over.
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND), "wb", buffering=0) as file:
            file.write(line)
        return True
    return False
