"""Following the pointer on X11.

The RECORD extension sees every motion: over any window, during a grab, and from a warp, which raises no raw event.
It is asked for motion alone, so no key is ever read.
"""

import struct
import threading
from typing import Any

from Xlib.display import Display
from Xlib.ext import record

from costmodel._disturbance.pointer_path import PointerPath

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
