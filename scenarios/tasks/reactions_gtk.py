"""A native window with the same known reactions as reactions.html. Needs python3-gi and GTK 3."""

import json
import os
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

Work = Callable[[], object]


def log_ready(acted: float) -> None:
    if path := os.environ.get("COSTMODEL_APP_LOG"):
        with Path(path).open("a") as log:
            print(json.dumps({"acted": acted, "ready": time.time()}), file=log)


def reaction(now: Work | None = None, delay_ms: int = 0, later: Work | None = None) -> Callable[..., None]:
    """Does `now` at once, and `later` after the delay. The app is ready when the last of them is done."""

    def react(*_: object) -> None:
        acted = time.time()

        def finish() -> None:
            if later:
                later()
            log_ready(acted)

        if now:
            now()
        if later:
            GLib.timeout_add(delay_ms, finish)
        else:
            finish()

    return react


class Reactions(Gtk.Window):
    def __init__(self) -> None:
        super().__init__(title="Known reactions", border_width=12)
        self.status, self.clock = Gtk.Label(), Gtk.Label()
        self.ticker: int | None = None
        self.shown = 0
        self.say("Nothing yet")
        name = Gtk.Entry()
        name.get_accessible().set_name("Name")
        name.connect("changed", reaction(lambda: self.say(f"Hello {name.get_text()}")))
        buttons = {
            "Instant": reaction(lambda: self.say("Instant done")),
            "300 ms": reaction(None, 300, lambda: self.say("Quick done")),
            "800 ms": reaction(None, 800, lambda: self.say("Slow done")),
            "1.5 s": reaction(None, 1500, lambda: self.say("Slowest done")),
            "Late dialog": reaction(None, 800, lambda: self.ask("Late question")),
            "Change then dialog": reaction(lambda: self.say("Working"), 300, lambda: self.ask("Second question")),
            "Start clock": reaction(self.start_clock),
            "Stop clock": reaction(self.stop_clock),
            "Nothing": reaction(),
        }
        grid = Gtk.Grid(row_spacing=6, column_spacing=6, column_homogeneous=True)
        for position, (label, react) in enumerate(buttons.items()):
            button = Gtk.Button(label=label)
            button.connect("clicked", react)
            grid.attach(button, position % 3, position // 3, 1, 1)
        for row, widget in enumerate((name, self.status, self.clock), 3):
            grid.attach(widget, 0, row, 3, 1)
        self.add(grid)

    def say(self, text: str) -> None:
        # The colours swap, so that a new status is more than the 1.2% of pixels that stable-frames overlooks.
        self.shown += 1
        ink, paper = ("white", "black") if self.shown % 2 else ("black", "white")
        words = GLib.markup_escape_text(text)
        self.status.set_markup(f'<span size="xx-large" foreground="{ink}" background="{paper}">{words}</span>')

    def ask(self, question: str) -> None:
        dialog = Gtk.Dialog(title="Confirm", transient_for=self, modal=True)
        dialog.get_content_area().add(Gtk.Label(label=question, margin=24))
        dialog.add_button("Close", Gtk.ResponseType.CLOSE)
        dialog.connect("response", reaction(dialog.destroy))
        dialog.show_all()

    def start_clock(self) -> None:
        ticks = count(1)

        def tick() -> bool:
            self.clock.set_text(f"Tick {next(ticks)}")
            return GLib.SOURCE_CONTINUE

        self.ticker = self.ticker or GLib.timeout_add(50, tick)
        self.say("Clock running")

    def stop_clock(self) -> None:
        if self.ticker:
            GLib.source_remove(self.ticker)
        self.ticker = None
        self.say("Clock stopped")


if __name__ == "__main__":
    # A blinking caret or a fading button would be a reaction that is not on the list.
    Gtk.Settings.get_default().set_property("gtk-cursor-blink", False)
    Gtk.Settings.get_default().set_property("gtk-enable-animations", False)
    window = Reactions()
    window.connect("destroy", Gtk.main_quit)
    window.show_all()
    Gtk.main()
