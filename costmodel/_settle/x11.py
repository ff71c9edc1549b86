"""What an X server tells: which parts of the screen were repainted, whose windows it has, and whether they answer."""

import os
import select
import struct
from typing import Any

from Xlib import X, error
from Xlib.display import Display
from Xlib.ext import damage, res
from Xlib.protocol import event, rq

from .frames import HEIGHT, WIDTH, Box, picture_of

FAILURES = (error.DisplayError, error.ConnectionClosedError, error.XauthError, error.XError, OSError)


# python-xlib lacks these requests. Those of XFIXES make a poll cost one reply, however much was drawn. Those of RENDER
# have the server shrink the screen, so that a look at it moves 64 kB.


def _struct(opcode: int, *fields: Any) -> Any:
    return rq.Struct(rq.Card8("opcode"), rq.Opcode(opcode), rq.RequestLength(), *fields)


def _reply(*fields: Any) -> Any:
    return rq.Struct(rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength(), *fields)


class _CreateRegion(rq.Request):
    _request = _struct(5, rq.Card32("region"))


class _FetchRegion(rq.ReplyRequest):
    _request, _reply = _struct(19, rq.Card32("region")), _reply(rq.Pad(24), rq.Binary("boxes"))


class _QueryPictFormats(rq.ReplyRequest):
    _request, _reply = _struct(1), _reply(rq.Card32("count"), rq.Pad(20), rq.Binary("formats"))


class _CreatePicture(rq.Request):
    _request = _struct(4, *map(rq.Card32, ("picture", "drawable", "format", "mask", "value")))


class _Composite(rq.Request):
    _request = _struct(
        8,
        rq.Card8("operator"),
        rq.Pad(3),
        rq.Card32("source"),
        rq.Pad(4),
        rq.Card32("target"),
        rq.Pad(12),
        rq.Card16("width"),
        rq.Card16("height"),
    )


class _SetPictureTransform(rq.Request):
    _request = _struct(28, rq.Card32("picture"), rq.Binary("matrix"))


_SUBWINDOW_MODE, _COPY, _DIRECT = 1 << 8, 1, 1
_FORMAT = struct.Struct("=IBB2x8H4x")
"""Its id, kind and depth, and the shift and mask of red, green, blue and alpha."""


def _connect(name: str, authority: str | None) -> Any:
    """python-xlib takes the cookie's file from the environment alone."""
    own = os.environ.get("XAUTHORITY")
    if not authority or authority == own:
        return Display(name)
    os.environ["XAUTHORITY"] = authority
    try:
        return Display(name)
    finally:
        del os.environ["XAUTHORITY"]
        os.environ.update({} if own is None else {"XAUTHORITY": own})


class Server:
    """A connection. While nobody reads from it, the server gathers repaints and sends one event at most."""

    def __init__(self, name: str, authority: str | None) -> None:
        self._display = _connect(name, authority)
        display = self._display
        if lacking := [each for each in ("DAMAGE", "XFIXES", "RENDER") if not display.query_extension(each)]:
            display.close()
            raise ConnectionError(f"it lacks the {lacking[0]} extension")
        if display.query_extension("XWAYLAND"):
            display.close()
            raise ConnectionError("it is Xwayland, which does not show the whole screen; use screenshot= there")
        display.set_error_handler(lambda *_: None)  # a window may close at any moment
        display.xfixes_query_version()
        display.damage_query_version()
        self._root = display.screen().root
        self._fixes = {"display": display.display, "opcode": display.display.get_extension_major("XFIXES")}
        self._region = display.display.allocate_resource_id()
        _CreateRegion(**self._fixes, region=self._region)
        self._damage = self._root.damage_create(damage.DamageReportNonEmpty)
        self._is_damaged = True
        self._prepare_pictures()
        self.measure()
        names = ("_NET_ACTIVE_WINDOW", "WM_PROTOCOLS", "_NET_WM_PING")
        self._active, self._protocols, self._ping = (display.intern_atom(each) for each in names)
        self._takes_pings: dict[int, bool] = {}
        self._have_answered: set[int] = set()
        self.pinged: int | None = None
        """The window that has not yet answered."""
        self._pings = 0
        self.has_new_window = False
        self.shares_pids = display.has_extension("X-Resource") and self._pids(self._region) == {os.getpid()}
        """If not, the server is on another machine or in another container, and its numbers mean nothing here."""

    def _prepare_pictures(self) -> None:
        display, depth = self._display, self._display.screen().root_depth
        self._render = {"display": display.display, "opcode": display.query_extension("RENDER").major_opcode}
        reply: Any = _QueryPictFormats(**self._render)
        formats = list(_FORMAT.iter_unpack(bytes(reply.formats)[: reply.count * _FORMAT.size]))

        def picture(drawable: Any, depth: int) -> int:
            """Of the plain format for that depth: red, green and then blue, with no alpha."""
            fitting = (each[0] for each in formats if each[1:3] == (_DIRECT, depth) and not each[7] and not each[10])
            if not (found := next(fitting, None)):
                raise ConnectionError(f"its screen has a depth of {depth} bits; start it with 24")
            number: int = display.display.allocate_resource_id()
            fields = {"format": found, "mask": _SUBWINDOW_MODE, "value": X.IncludeInferiors}
            _CreatePicture(**self._render, picture=number, drawable=drawable.id, **fields)
            return number

        self._small = self._root.create_pixmap(WIDTH, HEIGHT, 24)
        self._source, self._target = picture(self._root, depth), picture(self._small, 24)

    def measure(self) -> None:
        """Notes the size of the screen, which may have changed."""
        size = self._root.get_geometry()
        self.screen = Box(0, 0, size.width, size.height)
        matrix = struct.pack(
            "=9i", (size.width << 16) // WIDTH, 0, 0, 0, (size.height << 16) // HEIGHT, 0, 0, 0, 1 << 16
        )
        _SetPictureTransform(**self._render, picture=self._source, matrix=matrix)

    def picture(self) -> int:
        """Of the green alone, which carries most of the brightness."""
        _Composite(**self._render, operator=_COPY, source=self._source, target=self._target, width=WIDTH, height=HEIGHT)
        image = self._small.get_image(0, 0, WIDTH, HEIGHT, X.ZPixmap, 0xFFFFFFFF)
        self._take_events()
        return picture_of(bytes(image.data)[1::4])

    def close(self) -> None:
        self._display.display.socket.close()

    def listen(self, on: bool) -> None:
        """For windows that open or close, and for the answer to a ping."""
        self._root.change_attributes(
            event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask if on else X.NoEventMask
        )
        self._display.flush()
        self.pinged, self.has_new_window = None, False

    def _take_events(self) -> None:
        for _ in range(self._display.pending_events()):
            heard = self._display.next_event()
            if heard.type == X.ClientMessage:
                if heard.data[0] == 32 and heard.data[1][0] == self._ping:
                    self._have_answered.add(self._client(heard.data[1][2]))
                    self.pinged = None if heard.data[1][1] == self._pings else self.pinged
            elif heard.type == X.MapNotify:
                self.has_new_window = True
            elif heard.type == self._display.extension_event.DamageNotify:
                self._is_damaged = True

    def repaints(self, sure: bool = False) -> list[Box]:
        """Since the last call. With `sure`, the server has first drawn all that it was sent before this call."""
        if not (sure or self._is_damaged) and select.select([self._display], [], [], 0)[0]:
            self._take_events()
        if not (sure or self._is_damaged):
            return []
        self._is_damaged = False
        self._display.damage_subtract(self._damage, X.NONE, self._region)
        reply: Any = _FetchRegion(**self._fixes, region=self._region)
        self._take_events()
        return [Box(*each) for each in struct.iter_unpack("=hhHH", bytes(reply.boxes))]

    def _pids(self, resource: int) -> set[int]:
        reply = self._display.res_query_client_ids([{"client": resource, "mask": res.LocalClientPIDMask}])
        return {each.value[0] for each in reply.ids if each.value and (resource or each.spec.client)}

    def client_pids(self) -> set[int]:
        return self._pids(X.NONE) - {os.getpid()} if self.shares_pids else set()

    def active_window(self) -> int:
        """0 if there is none, or no window manager to say."""
        found = self._root.get_property(self._active, X.AnyPropertyType, 0, 1)
        return int(found.value[0]) if found and len(found.value) else 0

    def owner(self, window: int) -> int | None:
        return next(iter(self._pids(window)), None) if window and self.shares_pids else None

    def ping(self, window: int) -> None:
        """Asks as a window manager does. The answer comes once the program has dealt with all its earlier input."""
        target, self.pinged = self._display.create_resource_object("window", window), None
        if window not in self._takes_pings:
            try:
                found = target.get_property(self._protocols, X.AnyPropertyType, 0, 32) if window else None
            except error.XError:
                return
            self._takes_pings = {window: found is not None and self._ping in found.value}
        if self._takes_pings[window]:
            self.pinged, self._pings = window, self._pings + 1
            data = (32, [self._ping, self._pings, window, 0, 0])
            target.send_event(event.ClientMessage(window=target, client_type=self._protocols, data=data))
            self._display.flush()

    def _client(self, window: int) -> int:
        return int(window & ~self._display.display.info.resource_id_mask)

    def ever_answered(self, window: int) -> bool:
        """Whether its program has. One that has not may send its answers where only the window manager hears."""
        return self._client(window) in self._have_answered
