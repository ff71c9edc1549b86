"""Watching an X11 desktop by its events, so that the briefest flash is seen."""

import select
import struct
import threading
import time
from collections.abc import Callable
from typing import IO, Any

from Xlib.display import Display
from Xlib.error import DisplayError
from Xlib.ext import record

from costmodel._disturbance.events import (
    SHARED_DESKTOP,
    Blind,
    Disturbance,
    MonitorReport,
    Point,
    PointerPath,
    Setup,
    unmeasured,
)
from costmodel._disturbance.x11_self_check import User, self_check
from costmodel._disturbance.x11_windows import WindowEvents
from costmodel._trace.records import KEY_COUNTS, POINTER_COUNTS, WINDOW_COUNTS

# Following the pointer on X11.
# The RECORD extension sees every motion: over any window, during a grab, and from a warp, which raises no raw event. It
# is asked for motion alone, so no key is ever read.

# XInput's events name their device, and the core protocol's do not. A driver may add a second pointer of its own.
_DEVICE_MOTION = 5
_CORE_POINTER = 2
_EVENT = struct.Struct("=B3xI12xhh7xB")
_START_S = 5


def follow_pointer(path: PointerPath) -> bool:
    """Feeds the path from a thread. False if the server cannot tell of motion."""
    display: Any = Display()
    xinput = display.query_extension("XInputExtension")
    if not (xinput and display.has_extension("RECORD")):
        return False
    motion, started = xinput.first_event + _DEVICE_MOTION, threading.Event()

    def on_reply(reply: Any) -> None:
        started.set()
        if reply.category == record.FromServer:
            for kind, time_ms, x, y, device in _EVENT.iter_unpack(reply.data):
                if kind == motion and device & 0x7F == _CORE_POINTER:
                    path.add((x, y), time_ms / 1000)

    wanted = {
        **dict.fromkeys(("core_requests", "core_replies", "delivered_events", "errors"), (0, 0)),
        **dict.fromkeys(("ext_requests", "ext_replies"), (0, 0, 0, 0)),
        **dict.fromkeys(("client_started", "client_died"), False),
        "device_events": (motion, motion),
    }
    context = display.record_create_context(0, [record.FutureClients], [wanted])
    threading.Thread(target=display.record_enable_context, args=(context, on_reply), daemon=True).start()
    return started.wait(_START_S)


_KEY_EVERY_S = 1.0
_PATIENCE_S = 3.0
_SETTLE_S = 0.05
"""For a window manager to finish what it has been asked to do."""


class X11Watcher:
    def __init__(self, setup: Setup) -> None:
        try:
            self._display: Any = Display()
        except (DisplayError, OSError, OverflowError):
            raise Blind("the monitor cannot connect to the desktop that DISPLAY names") from None
        # A request about a window may always arrive after the window has gone.
        self._display.set_error_handler(lambda *_: None)
        self._setup, screen = setup, self._display.screen()
        self.centre = screen.width_in_pixels // 2, screen.height_in_pixels // 2
        self.windows = WindowEvents(self._display, setup.overlay)
        self.path = PointerPath(self._pointer())
        self._measured = [*WINDOW_COUNTS, *(POINTER_COUNTS if follow_pointer(self.path) else ())]
        self._user = User() if setup.private else None
        self._in_front = True
        self._next_key_s: float | None = None

    def check(self) -> MonitorReport:
        wanted = [*WINDOW_COUNTS, *POINTER_COUNTS, *(KEY_COUNTS if self._setup.typing else ())]
        if self._user:
            self._measured = self_check(self, self._user, self._setup.typing)
        warnings = [] if self._user else [SHARED_DESKTOP]
        if missed := ", ".join(key for key in wanted if key not in self._measured):
            cause = "the monitor failed its self-check" if self._user else "the X server has no RECORD extension"
            warnings.append(f"{cause}, so these are unmeasured: {missed}")
        return MonitorReport(self._measured, warnings=warnings)

    def _pointer(self) -> Point:
        pointer = self._display.screen().root.query_pointer()
        return pointer.root_x, pointer.root_y

    def _read_events(self) -> None:
        while self._display.pending_events():
            self.windows.handle(self._display.next_event())
        if self._user:
            self._user.read_keys()

    def _watch(self, timeout_s: float | None, *files: IO[bytes]) -> bool:
        """Until something happens. True if one of the files can be read."""
        self._read_events()
        displays = [self._display, *([self._user.display] if self._user else [])]
        ready = select.select([*displays, *files], [], [], timeout_s)[0]
        self._read_events()
        return any(file in ready for file in files)

    def watch_until(self, requests: IO[bytes]) -> None:
        while True:
            if self._user and self._next_key_s is not None and time.perf_counter() >= self._next_key_s:
                self._user.press()
                self._next_key_s = max(self._next_key_s + _KEY_EVERY_S, time.perf_counter())
            due_s = None if self._next_key_s is None else max(0.0, self._next_key_s - time.perf_counter())
            if self._watch(due_s, requests):
                return

    def wait_for(self, holds: Callable[[], bool], patience_s: float = _PATIENCE_S) -> bool:
        deadline_s = time.perf_counter() + patience_s
        while not holds():
            if time.perf_counter() > deadline_s:
                return False
            time.sleep(0.01)
            self._read_events()
        return True

    def take(self) -> list[Disturbance]:
        """All that has been seen since the last time."""
        self.wait_for(lambda: False, _SETTLE_S)
        self._display.sync()
        self._read_events()
        disturbances, self.windows.disturbances = self.windows.disturbances, []
        if self._user:
            self._user.account()
            disturbances, self._user.disturbances = disturbances + self._user.disturbances, []
        if not self.wait_for(lambda: self.path.position == self._pointer(), 0.5):
            self.path.add(self._pointer(), time.perf_counter())
        return disturbances + self.path.take()

    def prepare(self) -> None:
        """Without this, the app would have the focus and the pointer already, and taking them would not show."""
        if user := self._user:
            user.root.warp_pointer(*self.centre)
            self._in_front = self.wait_for(lambda: user.activate(user.window))

    def begin(self) -> None:
        self.prepare()
        self.take()
        if "keys_typed" in self._measured:
            self._next_key_s = time.perf_counter()

    def finish(self) -> MonitorReport:
        self._next_key_s = None
        if not self._in_front:
            return MonitorReport(warnings=[unmeasured("the app would not give up the focus to the user's window")])
        return MonitorReport(self._measured, self.take())
