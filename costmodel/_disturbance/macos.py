"""Asking macOS what is on its screen. This has not been run on a Mac."""

import ctypes
import plistlib
import subprocess
from ctypes import c_double, c_long, c_uint32, c_ulong, c_void_p
from typing import Any

from costmodel._disturbance.events import Blind
from costmodel._disturbance.polling import DesktopState

_ON_SCREEN_WITHOUT_DESKTOP = 1 | 16
_BINARY_PLIST = 200


class _Point(ctypes.Structure):
    _fields_ = (("x", c_double), ("y", c_double))


def _function(framework: str, name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(ctypes.CDLL(f"/System/Library/Frameworks/{framework}.framework/{framework}"), name)
    function.restype, function.argtypes = result, arguments
    return function


class Sampler:
    def __init__(self) -> None:
        graphics, core = "CoreGraphics", "CoreFoundation"
        self._new_event = _function(graphics, "CGEventCreate", c_void_p, c_void_p)
        self._location = _function(graphics, "CGEventGetLocation", _Point, c_void_p)
        self._window_list = _function(graphics, "CGWindowListCopyWindowInfo", c_void_p, c_uint32, c_uint32)
        self._as_plist = _function(
            core, "CFPropertyListCreateData", c_void_p, c_void_p, c_void_p, c_long, c_ulong, c_void_p
        )
        self._bytes = _function(core, "CFDataGetBytePtr", c_void_p, c_void_p)
        self._length = _function(core, "CFDataGetLength", c_long, c_void_p)
        self._release = _function(core, "CFRelease", None, c_void_p)

    def sample(self) -> DesktopState:
        # NSWorkspace's frontmost app is cached, and never changes in a process that has no run loop.
        front = subprocess.run(["/usr/bin/lsappinfo", "front"], capture_output=True, check=True, timeout=5).stdout
        windows = self._windows()
        event = _made(self._new_event(None))
        pointer = self._location(event)
        self._release(event)
        return DesktopState(front.strip() or None, (pointer.x, pointer.y), windows)

    def _windows(self) -> dict[int, str]:
        listed = _made(self._window_list(_ON_SCREEN_WITHOUT_DESKTOP, 0))
        data = _made(self._as_plist(None, listed, _BINARY_PLIST, 0, None))
        windows = plistlib.loads(ctypes.string_at(self._bytes(data), self._length(data)))
        self._release(data)
        self._release(listed)
        # Without the permission to record the screen, only a window's app has a name.
        return {
            window["kCGWindowNumber"]: window.get("kCGWindowName") or window.get("kCGWindowOwnerName", "")
            for window in windows
            if window.get("kCGWindowAlpha", 1) > 0
        }


def _made(reference: int | None) -> int:
    if not reference:
        raise Blind("there is no desktop to watch in this session")
    return reference
