"""Causing one of each disturbance on the private desktop. A monitor that misses one would report a false zero."""

import time
from collections.abc import Callable
from typing import Protocol

from Xlib import X

from costmodel._disturbance.pointer_path import Point, PointerPath
from costmodel._disturbance.sightings import Sighting
from costmodel._disturbance.x11_user import User
from costmodel._disturbance.x11_windows import WindowEvents
from costmodel._trace.disturbances import KEY_COUNTS

_FLASH_S = 0.05
_NUDGE = (30, 40)
_THERE_AND_BACK_PX = 100


class Watching(Protocol):
    centre: Point
    windows: WindowEvents
    path: PointerPath

    def prepare(self) -> None: ...

    def take(self) -> list[Sighting]: ...

    def wait_for(self, holds: Callable[[], bool]) -> bool: ...


def self_check(watcher: Watching, user: User, typing: bool) -> list[str]:
    """Gives the counts that showed what was done."""
    passed: list[str] = []
    has_input = user.display.has_extension("XTEST")

    def expect(kind: str, cause: Callable[[], object]) -> None:
        watcher.take()
        cause()
        if watcher.wait_for(lambda: any(each.kind == kind for each in watcher.windows.sightings)):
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
