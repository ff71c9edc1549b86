"""Following the top-level windows on X11: which appear, which are raised, and which has the focus.

Everything is worked out from the events themselves. By the time that a question about a flash could be answered,
the flash may be over.
"""

import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from Xlib import X
from Xlib.error import XError

from costmodel._disturbance.events import OVERLAY, Disturbance

_HANDOVER_S = 0.25
"""A window manager may park the focus for a moment on its way from one window to the next."""
_REAL_FOCUS_MODES = (X.NotifyNormal, X.NotifyWhileGrabbed)
_WITHIN_OR_BY_POINTER = (X.NotifyInferior, X.NotifyPointer)


@dataclass
class _Window:
    box: tuple[int, int, int, int]
    unmanaged: bool
    """Override-redirect, as menus and tooltips are."""
    mapped: bool = False
    shown: bool = False
    kind: str | None = None
    """What its last appearance was. None for a window that cannot be seen."""


def _box(source: Any) -> tuple[int, int, int, int]:
    return source.x, source.y, source.width, source.height


def _id(window: Any) -> int:
    """python-xlib gives no window as a plain 0."""
    return int(getattr(window, "id", window))


class WindowEvents:
    def __init__(self, display: Any, overlay: str | None) -> None:
        self.disturbances: list[Disturbance] = []
        self._root, self._overlay = display.screen().root, overlay
        self._size = display.screen().width_in_pixels, display.screen().height_in_pixels
        self._windows: dict[int, _Window] = {}
        self._stack: list[int] = []
        """From the bottom up."""
        self._focus_left_s = -math.inf
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)
        for window in self._root.query_tree().children:
            self._adopt(window)

    def handle(self, event: Any) -> None:
        # An event that a program sent changes nothing on the screen.
        if event.send_event or not hasattr(event, "window"):
            return
        window, known = event.window, self._windows.get(_id(event.window))
        if event.type == X.CreateNotify:
            self._add(window, _Window(_box(event), bool(event.override)))
        elif event.type == X.ReparentNotify and event.parent == self._root:
            self._adopt(window, mapped=False)
        elif event.type == X.ConfigureNotify and window == self._root:
            self._size = event.width, event.height
        elif known:
            self._update(event, known)

    def _update(self, event: Any, known: _Window) -> None:
        id = event.window.id
        match event.type:
            case X.DestroyNotify | X.ReparentNotify:
                del self._windows[id]
                self._stack.remove(id)
                return
            case X.MapNotify:
                known.mapped, known.unmanaged = True, bool(event.override)
            case X.UnmapNotify:
                known.mapped = False
            case X.ConfigureNotify:
                known.box = _box(event)
                self._restack(id, _id(event.above_sibling))
            case X.CirculateNotify:
                self._restack(id, self._stack[-1] if event.place == X.PlaceOnTop else X.NONE)
            case X.FocusIn | X.FocusOut if not known.unmanaged:
                self._focus(event)
        if self._show(event.window, known) and known.kind:
            self._see(known.kind)

    def _see(self, kind: str) -> None:
        self.disturbances.append(Disturbance(kind, time.perf_counter()))

    def _add(self, window: Any, state: _Window) -> None:
        if window.id not in self._windows:
            self._windows[window.id] = state
            self._stack.append(window.id)
            window.change_attributes(event_mask=X.FocusChangeMask)

    def _adopt(self, window: Any, mapped: bool = True) -> None:
        with suppress(XError):
            attributes = window.get_attributes()
            mapped &= attributes.map_state != X.IsUnmapped
            state = _Window(_box(window.get_geometry()), bool(attributes.override_redirect), mapped)
            self._add(window, state)
            self._show(window, state)

    def _show(self, window: Any, state: _Window) -> bool:
        """Whether it has just come into view. Toolkits keep helper windows off the screen, or one pixel in size."""
        (x, y, width, height), (right, bottom) = state.box, self._size
        on_screen = min(x + width, right) - max(x, 0) > 1 and min(y + height, bottom) - max(y, 0) > 1
        before, state.shown = state.shown, state.mapped and on_screen
        if appeared := state.shown and not before:
            state.kind = self._kind(window)
        return appeared

    def _kind(self, window: Any) -> str | None:
        """A window that has gone before it can be asked about was a pop-up."""
        with suppress(XError, UnicodeError):
            if window.get_attributes().win_class == X.InputOnly:
                return None
            # A window manager's frame has no name, and holds the window that has.
            for each in [window, *window.query_tree().children] if self._overlay else ():
                if isinstance(name := each.get_wm_name(), str) and re.search(self._overlay or "", name):
                    return OVERLAY
        return "popups"

    def _order(self) -> list[int]:
        states = ((id, self._windows[id]) for id in self._stack)
        return [id for id, state in states if state.shown and state.kind == "popups" and not state.unmanaged]

    def _restack(self, id: int, below: int) -> None:
        if below == id or (below and below not in self._windows):
            return
        before = self._order()
        self._stack.remove(id)
        self._stack.insert(self._stack.index(below) + 1 if below else 0, id)
        if self._order() != before:
            self._see("windows_raised")

    def _focus(self, event: Any) -> None:
        """Counts the leaving, which a window that we already follow reports, and an arrival only from nowhere."""
        if event.mode not in _REAL_FOCUS_MODES or event.detail in _WITHIN_OR_BY_POINTER:
            return
        now_s, leaves = time.perf_counter(), event.type == X.FocusOut
        if leaves or now_s - self._focus_left_s > _HANDOVER_S:
            self._see("focus_switches")
        self._focus_left_s = now_s if leaves else -math.inf
