"""Finding the requests and responses in the bytes of a connection. Times are `perf_counter`'s."""

import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

import h11
import httpx2
import msgspec
from websockets.extensions.permessage_deflate import PerMessageDeflate
from websockets.frames import DATA_OPCODES, Frame
from websockets.streams import StreamReader

from costmodel._record.model_proxy.prompts import Prompt

_HEAD_BYTES = 1 << 20


@dataclass
class Body:
    """The bytes as they were sent, and when each piece arrived."""

    encoding: str = ""
    pieces: list[tuple[float, bytes]] = field(default_factory=list)

    def decoded(self) -> Iterator[tuple[float, bytes]]:
        """Decompressed, each part with the time at which it could first be read."""
        arrived_s = 0.0

        def arriving() -> Iterator[bytes]:
            nonlocal arrived_s
            for arrived_s, piece in self.pieces:  # noqa: B007
                yield bytes(piece)

        for part in httpx2.Response(200, headers={"content-encoding": self.encoding}, content=arriving()).iter_bytes():
            yield arrived_s, part

    def whole(self) -> bytes:
        return b"".join(part for _, part in (self.decoded() if self.encoding else self.pieces))

    def events(self) -> Iterator[tuple[float, bytes]]:
        """The data of each server-sent event, with the time at which it was complete."""
        at_s, rest, data = 0.0, b"", list[bytes]()
        for at_s, part in self.decoded():
            *lines, rest = (rest + part).split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    data.append(line[5:].strip())
                elif data and not line.strip():
                    yield at_s, b"\n".join(data)
                    data = []
        if data:
            yield at_s, b"\n".join(data)


@dataclass
class Exchange:
    """One request and its response, as they crossed the proxy."""

    host: str
    method: str
    path: str
    """Without the query, which may hold a key."""
    start_s: float
    request: Body = field(default_factory=Body)
    response: Body = field(default_factory=Body)
    end_s: float = 0.0
    status: int | None = None
    streamed: bool = False
    over_socket: bool = False
    """Each piece of the response is one message of a WebSocket."""
    broken: str | None = None
    """`cancelled` by the agent, `cut_off` by the upstream, or `unreachable`."""
    prompt: Future[Prompt] | None = None
    """The reading of the request, if that began as soon as it was sent."""


def header(message: h11.Request | h11.Response | h11.InformationalResponse, name: bytes) -> str:
    return ", ".join(value.decode("latin-1") for key, value in message.headers if key == name)


class Requests:
    """Splits what an agent sends into heads and the rest, leaving every byte as it is.

    `feed` raises h11's ProtocolError for what is not HTTP/1.
    """

    def __init__(self) -> None:
        self._parser: h11.Connection | None = None
        self._left = 0
        """Of a body whose length was given. Counting it spares the copies that the parser would make."""
        self._chunked = False
        self.held = b""
        """What has come of the next head."""

    @property
    def in_body(self) -> bool:
        return self._chunked or self._left > 0

    def feed(self, piece: bytes) -> Iterator[tuple[h11.Request | None, bytes, bytes]]:
        """Gives each head with its bytes, and each stretch of a body as None, its bytes and its content."""
        while piece:
            if self._left:
                content, piece = piece[: self._left], piece[self._left :]
                self._left -= len(content)
                yield None, content, content
                continue
            parser = self._parser = self._parser or h11.Connection(h11.SERVER, _HEAD_BYTES)
            if self._chunked:
                parser.receive_data(piece)
                chunks = []
                while isinstance(event := parser.next_event(), h11.Data):
                    chunks.append(event.data)
                rest = b"" if event is h11.NEED_DATA else parser.trailing_data[0]
                if event is not h11.NEED_DATA:
                    self._parser, self._chunked = None, False
                yield None, piece[: len(piece) - len(rest)], b"".join(chunks)
                piece = rest
                continue
            self.held += piece
            if not (end := re.search(rb"\n\r?\n", self.held)):
                if len(self.held) > _HEAD_BYTES or not self.held[:1].isalpha():
                    raise h11.RemoteProtocolError("not a request")
                return
            parser.receive_data(head := self.held[: end.end()])
            if not isinstance(request := parser.next_event(), h11.Request):
                raise h11.RemoteProtocolError("not a request")
            piece, self.held = self.held[end.end() :], b""
            self._chunked = bool(header(request, b"transfer-encoding"))
            if not self._chunked:
                self._parser, self._left = None, int(header(request, b"content-length") or 0)
            yield request, head, b""


class Responses:
    """Reads the responses on one connection as they go by, and gives each finished exchange to `ended`."""

    def __init__(self, host: str, ended: Callable[[Exchange], None]) -> None:
        self._host, self._ended = host, ended
        self.waiting: deque[tuple[Exchange, h11.Request]] = deque()
        self._parser: h11.Connection | None = None
        self.socket: SocketCalls | None = None
        """Set once the connection has left HTTP."""

    def expect(self, request: h11.Request) -> Exchange:
        path = unquote(urlsplit(request.target.decode("latin-1")).path)
        exchange = Exchange(self._host, request.method.decode(), path, time.perf_counter())
        exchange.request.encoding = header(request, b"content-encoding")
        self.waiting.append((exchange, request))
        return exchange

    def feed(self, piece: bytes, at_s: float) -> bytes:
        """An empty piece is the connection's end. Gives what followed a switch of protocol."""
        while self.waiting:
            exchange, request = self.waiting[0]
            if self._parser is None:
                self._parser = h11.Connection(h11.CLIENT, _HEAD_BYTES)
                asked = [("Host", "-"), *(("Upgrade", value) for value in [header(request, b"upgrade")] if value)]
                self._parser.send(h11.Request(method=request.method, target="/", headers=asked))
                self._parser.send(h11.EndOfMessage())
            self._parser.receive_data(piece)
            while not isinstance(event := self._parser.next_event(), h11.EndOfMessage):
                if isinstance(event, h11.Data):
                    exchange.response.pieces.append((at_s, event.data))
                elif isinstance(event, h11.Response):
                    exchange.status, exchange.response.encoding = event.status_code, header(event, b"content-encoding")
                    exchange.streamed = header(event, b"content-type").lower().startswith("text/event-stream")
                elif not isinstance(event, h11.InformationalResponse):
                    return b""
                elif event.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
                    self.waiting.clear()
                    self.socket = SocketCalls(exchange, header(event, b"sec-websocket-extensions"))
                    return self._parser.trailing_data[0]
            piece, self._parser, exchange.end_s = self._parser.trailing_data[0], None, at_s
            self._ended(self.waiting.popleft()[0])
            if not piece:
                break
        return b""

    def break_off(self, cause: str) -> None:
        while self.waiting:
            exchange = self.waiting.popleft()[0]
            exchange.broken, exchange.end_s = cause, time.perf_counter()
            self._ended(exchange)


class _Messages:
    """The messages of one direction of a WebSocket."""

    def __init__(self, masked: bool, compressed: bool) -> None:
        # The widest window, kept between messages, reads whatever the two ends agreed on.
        self._extensions = [PerMessageDeflate(False, False, 15, 15)] if compressed else []
        self._stream, self._masked, self._message = StreamReader(), masked, b""
        self._parsing: Generator[None, None, Frame] | None = None

    def feed(self, piece: bytes) -> Iterator[bytes]:
        self._stream.feed_data(piece)
        while True:
            self._parsing = self._parsing or Frame.parse(
                self._stream.read_exact, mask=self._masked, extensions=self._extensions
            )
            try:
                next(self._parsing)
                return
            except StopIteration as parsed:
                frame, self._parsing = parsed.value, None
            if frame.opcode in DATA_OPCODES:
                self._message += frame.data
                if frame.fin:
                    yield self._message
                    self._message = b""


class _SocketEvent(msgspec.Struct):
    type: str = ""
    stream_id: str | None = None


_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.cancelled", "error")


class SocketCalls:
    """The calls of the Responses API on a WebSocket. Each lane answers its requests in turn."""

    def __init__(self, opening: Exchange, extensions: str) -> None:
        self.opening, compressed = opening, "permessage-deflate" in extensions
        self._sent, self._received = _Messages(True, compressed), _Messages(False, compressed)
        self._lanes: dict[str | None, deque[Exchange]] = defaultdict(deque)

    def sent(self, piece: bytes, at_s: float) -> None:
        for message in self._sent.feed(piece):
            if (event := _event_in(message)).type == "response.create":
                self._lanes[event.stream_id].append(self._call(message, at_s))

    def _call(self, request: bytes, at_s: float) -> Exchange:
        host, path, body = self.opening.host, self.opening.path, Body("", [(at_s, request)])
        return Exchange(host, "POST", path, at_s, body, status=HTTPStatus.OK, streamed=True, over_socket=True)

    def received(self, piece: bytes, at_s: float) -> Iterator[Exchange]:
        """Gives the calls that it ends."""
        for message in self._received.feed(piece):
            event = _event_in(message)
            lane = self._lanes[event.stream_id]
            if not lane and event.type == "response.created":
                # The vendor may begin a response by itself, as it does after one that was steered.
                lane.append(self._call(b"{}", at_s))
            if lane:
                lane[0].response.pieces.append((at_s, message))
                if event.type in _LAST_EVENTS:
                    lane[0].end_s = at_s
                    yield lane.popleft()

    def closed(self, cause: str, at_s: float) -> Iterator[Exchange]:
        for lane in self._lanes.values():
            while lane:
                lane[0].broken, lane[0].end_s = cause, at_s
                yield lane.popleft()


def _event_in(message: bytes) -> _SocketEvent:
    try:
        return msgspec.json.decode(message, type=_SocketEvent)
    except (ValueError, RecursionError):
        return _SocketEvent()
