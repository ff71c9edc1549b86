"""Asking Windows what is on its screen. This has not been run on Windows."""

import ctypes
import sys
from ctypes import byref, sizeof, wintypes

from costmodel._disturbance.events import Blind
from costmodel._disturbance.polling import DesktopState

assert sys.platform == "win32"

_CLOAKED = 14
"""DWMWA_CLOAKED: a window on another virtual desktop, or of a suspended app, still says that it is visible."""
_user32, _dwm = ctypes.WinDLL("user32"), ctypes.WinDLL("dwmapi")
_user32.GetForegroundWindow.restype = wintypes.HWND
_Visitor = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)


def _shown(window: wintypes.HWND) -> bool:
    if not _user32.IsWindowVisible(window) or _user32.IsIconic(window):
        return False
    cloaked, box = wintypes.DWORD(), wintypes.RECT()
    _dwm.DwmGetWindowAttribute(window, _CLOAKED, byref(cloaked), sizeof(cloaked))
    _user32.GetWindowRect(window, byref(box))
    return not cloaked.value and box.right - box.left > 1 and box.bottom - box.top > 1


def sample() -> DesktopState:
    windows: dict[int, str] = {}

    def visit(handle: int, _: int) -> bool:
        if _shown(window := wintypes.HWND(handle)):
            name = ctypes.create_unicode_buffer(256)
            _user32.GetWindowTextW(window, name, len(name))
            windows[handle] = name.value
        return True

    pointer = wintypes.POINT()
    if not (_user32.EnumWindows(_Visitor(visit), 0) and _user32.GetCursorPos(byref(pointer))):
        raise Blind("there is no desktop to watch in this session")
    return DesktopState(_user32.GetForegroundWindow(), (pointer.x, pointer.y), windows)
