"""Causing one of each disturbance on the private desktop. A monitor that misses one would report a false zero."""

import time
from collections.abc import Callable
from typing import Any, Protocol

from Xlib import XK, X, Xutil
from Xlib.display import Display
from Xlib.protocol.event import ClientMessage

from costmodel._disturbance.events import Disturbance, Point, PointerPath
from costmodel._disturbance.x11_windows import WindowEvents
from costmodel._trace.records import KEY_COUNTS

# The user of the private desktop: a window in the foreground, and the keys typed into it.

_SIZE = (300, 100)
_MARGIN = 30
_FROM_PAGER = 2
"""A window manager grants a pager's request for the focus, where it may refuse an app's."""
_LETTER = "j"
"""Seldom a shortcut, so a stray one does no more than typing would."""


class User:
    def __init__(self) -> None:
        self.display: Any = Display()
        self.root = self.display.screen().root
        self.disturbances: list[Disturbance] = []
        self._keycode = self.display.keysym_to_keycode(XK.string_to_keysym(_LETTER))
        self._awaited: tuple[float, bool] | None = None
        """When the key that has not arrived was typed, and whether another window had the focus."""
        self.window = self.open_window(event_mask=X.KeyPressMask)

    def open_window(self, **attributes: Any) -> Any:
        """In the corner that is farthest from the app, so that it covers nothing in a screenshot."""
        screen, (width, height) = self.display.screen(), _SIZE
        x, y = screen.width_in_pixels - width - _MARGIN, screen.height_in_pixels - height - _MARGIN
        window = self.root.create_window(
            x, y, width, height, 0, X.CopyFromParent, background_pixel=screen.white_pixel, **attributes
        )
        window.set_wm_name("The user's window")
        window.set_wm_normal_hints(flags=Xutil.USPosition)
        window.map()
        self.display.sync()
        return window

    def activate(self, window: Any) -> bool:
        """Asks for the window to be raised and focused. True once it has the focus."""
        if self.display.get_input_focus().focus == window:
            return True
        kind = self.display.get_atom("_NET_ACTIVE_WINDOW")
        request = ClientMessage(window=window, client_type=kind, data=(32, [_FROM_PAGER, X.CurrentTime, 0, 0, 0]))
        self.root.send_event(request, event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        self.display.flush()
        return False

    def press(self) -> None:
        """Types one character as a keyboard would: into whatever has the focus."""
        self.account()
        now_s = time.perf_counter()
        for kind in (X.KeyPress, X.KeyRelease):
            self.display.xtest_fake_input(kind, self._keycode)
        focus = self.display.get_input_focus().focus
        self._awaited = now_s, focus not in (self.window, X.NONE)
        self.disturbances.append(Disturbance("keys_typed", now_s))
        self.read_keys()

    def read_keys(self) -> None:
        while self.display.pending_events():
            event = self.display.next_event()
            if event.type != X.KeyPress:
                continue
            if self._awaited and event.detail == self._keycode and not event.send_event:
                self._awaited = None
            else:
                self.disturbances.append(Disturbance("keys_misdirected", time.perf_counter()))

    def account(self) -> None:
        """Gives up on the key that has not arrived. Until now a grab might only have been holding it back."""
        self.display.sync()
        self.read_keys()
        if self._awaited:
            (at_s, elsewhere), self._awaited = self._awaited, None
            self.disturbances += [
                Disturbance(kind, at_s) for kind in ("keys_lost", "keys_misdirected")[: 1 + elsewhere]
            ]


_FLASH_S = 0.05
_NUDGE = (30, 40)
_THERE_AND_BACK_PX = 100


class Watching(Protocol):
    centre: Point
    windows: WindowEvents
    path: PointerPath

    def prepare(self) -> None: ...

    def take(self) -> list[Disturbance]: ...

    def wait_for(self, holds: Callable[[], bool]) -> bool: ...


def self_check(watcher: Watching, user: User, typing: bool) -> list[str]:
    """Gives the counts that showed what was done."""
    passed: list[str] = []
    has_input = user.display.has_extension("XTEST")

    def expect(kind: str, cause: Callable[[], object]) -> None:
        watcher.take()
        cause()
        if watcher.wait_for(lambda: any(each.kind == kind for each in watcher.windows.disturbances)):
            passed.append(kind)

    def flash() -> None:
        menu = user.open_window(override_redirect=True)
        time.sleep(_FLASH_S)
        menu.destroy()
        user.display.sync()

    def type_one() -> list[str]:
        watcher.take()
        user.press()
        return [each.kind for each in watcher.take() if each.kind in KEY_COUNTS]

    watcher.prepare()
    expect("popups", flash)
    rival = user.open_window()
    watcher.wait_for(lambda: user.activate(rival))
    astray = type_one() if typing and has_input else None
    expect("windows_raised", lambda: watcher.wait_for(lambda: user.activate(user.window)))
    if astray == list(KEY_COUNTS) and type_one() == ["keys_typed"]:
        passed += KEY_COUNTS
    expect("focus_switches", lambda: watcher.wait_for(lambda: user.activate(rival)))
    rival.destroy()
    user.display.sync()
    if not has_input:
        return passed

    # A program can move the pointer in two ways, and each must be seen.
    user.display.warp_pointer(*_NUDGE)
    user.display.xtest_fake_input(X.MotionNotify, x=watcher.centre[0], y=watcher.centre[1])
    user.display.sync()
    travel_px: list[float] = []

    def travelled() -> bool:
        travel_px.extend(move.travel_px for move in watcher.path.take())
        return sum(travel_px) == _THERE_AND_BACK_PX

    return passed + (["cursor_moves", "cursor_travel_px"] if watcher.wait_for(travelled) else [])
