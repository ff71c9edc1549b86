"""arc-cua's real server and driver over a fake app, through its `app_factory` hook. Run by arc-cua's own Python."""

import sys
import time
from types import SimpleNamespace

from arc_cua.driver import Driver
from arc_cua.errors import StaleDesktopState
from arc_cua.mcp_server import Server
from arc_cua.models import ActionKind, DesktopElement, DesktopSnapshot

WINDOW = 7


class FakeApp:
    """Stands in for the app, its journal of structural changes and its accessibility backend."""

    name, parked, embeds_chromium = "Fake", False, False

    def __init__(self, pid):
        self.pid, self.app, self.journal = pid, self, self
        self.sequence = self.notifications = 0
        self.status, self.typed, self.sheet = "Nothing yet", "", False
        self.after_look = None
        # Time passes for the app only when it is probed. A thread of its own could stall, and so seem to have settled.
        self.activity = iter(())
        self.buttons = {
            "Instant": lambda: self.show("Instant done"),
            "300 ms": lambda: self.start(self.show_after(0.3, "Quick done")),
            "Nothing": lambda: None,
            "Start clock": lambda: self.start(self.tick()),
            "Sheet after the look": lambda: self.once_seen(self.open_sheet),
            "Edit after the look": lambda: self.once_seen(lambda: setattr(self, "typed", "edited")),
        }

    def show(self, status):
        self.status = status
        self.notifications += 1

    def once_seen(self, change):
        """Changes the app just after its next snapshot, whatever the machine's speed."""
        self.show("Armed")
        self.after_look = change

    def open_sheet(self):
        self.sheet = True
        self.sequence += 1

    def start(self, activity):
        self.activity = activity

    def show_after(self, delay_s, status):
        due = time.monotonic() + delay_s
        while time.monotonic() < due:
            yield
        self.show(status)

    def tick(self):
        while True:
            self.show("Clock running")
            yield

    def elements(self):
        yield DesktopElement("field", "TextField", "Name", self.typed, (ActionKind.SET_VALUE,))
        yield DesktopElement("status", "StaticText", value=self.status)
        for number, name in enumerate(self.buttons):
            yield DesktopElement(f"button{number}", "Button", name, actions=(ActionKind.CLICK,))
        if self.sheet:
            yield DesktopElement("sheet", "Sheet", "Question")

    def observe(self, window_id):
        context = {"pid": self.pid, "window_id": window_id}
        snapshot = DesktopSnapshot("Fake", "Fake", str(self.notifications), tuple(self.elements()), context)
        change, self.after_look = self.after_look, None
        if change:
            change()
        return snapshot

    def execute(self, snapshot, action):
        target = next(each for each in self.elements() if each.id == action.target_id)
        if target.semantic_guard() != action.target_guard:
            raise StaleDesktopState("the target changed")
        if action.kind == ActionKind.SET_VALUE:
            self.typed = action.value
            self.show(f"Hello {action.value}")
        else:
            self.buttons[target.name]()

    def since(self, sequence):
        return [SimpleNamespace(notification="AXSheetCreated", role="AXSheet")] * (self.sequence - sequence)

    def all_windows(self):
        return [{"window_id": WINDOW, "title": "Fake", "bounds": None, "on_screen": True, "minimized": False}]

    def settle_probe(self, wait=True):
        next(self.activity, None)
        return self.notifications

    def resolve_window(self):
        return WINDOW

    def exists(self, window_id):
        return True

    def backend(self, window_id):
        return self

    def watch_web_areas(self, window_id, snapshot):
        """It has none."""

    def close(self):
        """It holds nothing."""


Server(Driver(app_factory=FakeApp)).serve(sys.stdin, sys.stdout)
