"""A program that does one known thing to the desktop that it is on."""

import struct
import sys
import time

from Xlib import X
from Xlib.display import Display
from Xlib.protocol import rq

display = Display()
root = display.screen().root


def show(x=10, size=80, name="menu", kind=X.InputOutput):
    window = root.create_window(x, 10, size, size, 0, X.CopyFromParent, kind, override_redirect=True)
    window.set_wm_name(name)
    window.map()
    display.sync()
    return window


def flash(seconds):
    for _ in range(20):
        window = show()
        time.sleep(seconds)
        window.destroy()
        display.sync()


def unseen():
    show(x=-200), show(size=1), show(kind=X.InputOnly)
    time.sleep(0.5)


def borrow_focus():
    """There and back in one batch of requests, which no poll could catch."""
    holder, window = display.get_input_focus().focus, show(size=1)
    window.set_input_focus(X.RevertToParent, X.CurrentTime)
    holder.set_input_focus(X.RevertToParent, X.CurrentTime)


def borrow_pointer():
    display.warp_pointer(-300, 0)
    display.warp_pointer(300, 0)


def grab_keyboard():
    root.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime)
    display.sync()
    time.sleep(2.2)


class AddPointer(rq.Request):
    """XIChangeHierarchy, which python-xlib lacks."""

    _request = rq.Struct(
        rq.Card8("opcode"), rq.Opcode(43), rq.RequestLength(), rq.Card8("count"), rq.Pad(3), rq.Binary("changes")
    )


class UsePointer(rq.Request):
    """XISetClientPointer."""

    _request = rq.Struct(
        rq.Card8("opcode"), rq.Opcode(44), rq.RequestLength(), rq.Card32("window"), rq.Card16("device"), rq.Pad(2)
    )


def second_pointer():
    xinput = {"display": display.display, "opcode": display.query_extension("XInputExtension").major_opcode}
    display.xinput_query_version()
    AddPointer(**xinput, count=1, changes=struct.pack("=HHHBB4s", 1, 3, 4, 1, 1, b"mine"))
    (device,) = (each.deviceid for each in display.xinput_query_device(0).devices if each.name == "mine pointer")
    UsePointer(**xinput, window=0, device=device)
    display.xtest_fake_input(X.MotionNotify, x=5, y=5)
    assert root.query_pointer().root_x == 5


INTRUSIONS = {"flash": lambda: flash(0.05), "blink": lambda: flash(0)}
(INTRUSIONS.get(sys.argv[1]) or globals()[sys.argv[1]])()
display.sync()
