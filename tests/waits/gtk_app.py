"""A window whose keys and buttons start each kind of work, and whose title says when that is over.

Run by the system's Python. With `restless`, a clock, a spinner, a caret and a video are going on in it all the time.
"""

import itertools
import random
import subprocess
import sys
import threading
import time

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, GLib, Gtk  # noqa: E402

window, status, column = Gtk.Window(title="old"), Gtk.Label(label="old"), Gtk.Box(orientation="vertical")
BURN = "import time\nend = time.time() + 0.5\nwhile time.time() < end: pass"


def show(text):
    status.set_text(text)
    window.set_title(text)


def paint(widget):
    widget.override_background_color(0, Gdk.RGBA(random.random(), random.random(), random.random(), 1))


def in_thread(work, text):
    threading.Thread(target=lambda: (work(), GLib.idle_add(show, text))).start()


def slide(frames):
    paint(panel)
    if next(frames, None) is None:
        return show("slid")
    return True


WORK = {
    "think": lambda: in_thread(lambda: exec(BURN), "thought"),
    "block": lambda: (time.sleep(0.5), show("unblocked")),
    "helper": lambda: in_thread(lambda: subprocess.run([sys.executable, "-c", BURN]), "helped"),
    "later": lambda: GLib.timeout_add(400, show, "fired"),
    "slide": lambda: GLib.timeout_add(10, slide, iter(range(15))),
    "video": lambda: GLib.timeout_add(10, slide, itertools.count()),
    "never": lambda: GLib.timeout_add(3000, show, "fired"),
    "freeze": lambda: time.sleep(60),
}
row, panel = Gtk.Box(), Gtk.EventBox(height_request=200)
for name, work in WORK.items():
    row.add(button := Gtk.Button(label=name.title(), can_focus=False))
    button.connect("clicked", lambda _, work=work: work())
for widget in (row, status, panel):
    column.add(widget)
if "restless" in sys.argv:
    clock, video = Gtk.Label(), Gtk.EventBox(height_request=200)
    for widget in (clock, Gtk.Spinner(active=True), Gtk.Entry(), video):
        column.add(widget)
    GLib.timeout_add(100, lambda: clock.set_text(str(time.time())) or True)
    GLib.timeout_add(16, lambda: paint(video) or True)
keys = {name[0]: work for name, work in WORK.items()}
window.connect("key-press-event", lambda _, key: (keys.get(key.string, str)(), True)[1])
window.add(column)
window.show_all()
Gtk.main()
