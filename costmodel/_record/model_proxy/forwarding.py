"""The proxy's connections. Bytes are passed on as they come, and each of the agent's connections has one of its own to
the upstream, which begins and ends with it. So the agent meets the same closes and delays as it would alone.
"""

import asyncio
import base64
import re
import socket
import ssl
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Protocol, cast

import anyio
import h11
import msgspec
from yarl import URL

from costmodel._record.model_proxy.certificates import Authority, verifying
from costmodel._record.model_proxy.exchanges import Exchange, Requests, Responses, SocketCalls, header
from costmodel._record.model_proxy.upstreams import Origin, Routes

FORWARD = "HTTPS_PROXY"
"""The name of the forward proxy's listener. Each other one has the name of the variable that it stands in for."""
_PIECE_BYTES = 1 << 20
_PIECES_HELD = 8
_HELLO_BYTES = 1 << 14
_TLS_RECORD = b"\x16"
_REFUSED_WITHIN_S = 1.0


class Observer(Protocol):
    """Is told what crosses the proxy, on the proxy's own thread, so it must not hold that up."""

    def reached(self, origin: Origin, read: bool) -> None: ...
    def sent(self, exchange: Exchange) -> None: ...
    def ended(self, exchange: Exchange) -> None: ...
    def on_socket(self, calls: SocketCalls, happened: str, piece: bytes = b"") -> None:
        """`happened` is `sent`, `received`, or the cause of the socket's end."""

    def problem(self, text: str, hides_calls: bool) -> None: ...


@cache
def _buffer_of(thread: int) -> memoryview:
    """One serves all of a thread's connections, since each read is copied out at once."""
    return memoryview(bytearray(_PIECE_BYTES))


class _Link(asyncio.BufferedProtocol):
    """One connection. asyncio's own streams copy each byte twice more, which a request of megabytes would feel."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        self._writable = asyncio.Event()
        self._writable.set()
        self._buffer = _buffer_of(threading.get_ident())
        self._pieces: asyncio.Queue[bytes | OSError] = asyncio.Queue()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._pieces.put_nowait(bytes(self._buffer[:nbytes]))
        if self._pieces.qsize() >= _PIECES_HELD:
            self.transport.pause_reading()

    def eof_received(self) -> bool:
        """Gives whether it can still send, which it cannot over TLS."""
        self._pieces.put_nowait(b"")
        return not self.transport.get_extra_info("sslcontext")

    def connection_lost(self, exc: Exception | None) -> None:
        self._pieces.put_nowait(exc if isinstance(exc, OSError) else b"")
        self._writable.set()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    async def receive(self) -> bytes:
        """Empty at the end."""
        if self._pieces.empty() and not self.transport.is_closing():
            self.transport.resume_reading()
        if isinstance(piece := await self._pieces.get(), OSError):
            raise piece
        return piece

    async def send(self, piece: bytes) -> None:
        if self.transport.is_closing():
            raise ConnectionResetError
        self.transport.write(piece)
        await self._writable.wait()

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        secured = await asyncio.get_running_loop().start_tls(self.transport, self, context, server_hostname=host)
        self.transport = cast(asyncio.Transport, secured)

    def close(self) -> None:
        """What was sent still goes out."""
        self._pieces.put_nowait(b"")
        if not self.transport.is_closing():
            self.transport.close()


async def _accepted(connection: socket.socket, tls: ssl.SSLContext | None = None) -> _Link:
    return (await asyncio.get_running_loop().connect_accepted_socket(_Link, connection, ssl=tls))[1]


async def _peek(connection: socket.socket) -> bytes:
    await anyio.wait_readable(connection)
    return connection.recv(_HELLO_BYTES, socket.MSG_PEEK)


async def _pump(source: _Link, target: _Link) -> None:
    """One direction of a tunnel that is not read. The other may go on after it."""
    with suppress(OSError):
        while piece := await source.receive():
            await target.send(piece)
        if target.transport.can_write_eof():
            target.transport.write_eof()
            return
    target.close()


def _bad_gateway(problem: str) -> bytes:
    body = msgspec.json.encode({"type": "error", "error": {"type": "api_error", "message": f"costmodel: {problem}"}})
    head = b"HTTP/1.1 502 Bad Gateway\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: %d"
    return head % len(body) + b"\r\n\r\n" + body


def _credentials(via: URL) -> bytes:
    """The header line for the network's own proxy, if its address has a user."""
    pair = f"{via.user}:{via.password or ''}".encode()
    return b"Proxy-Authorization: Basic %s\r\n" % base64.b64encode(pair) if via.user else b""


def _why(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return "has a certificate that is not trusted; if you trust its issuer, name that in SSL_CERT_FILE"
    return f"gave no answer ({type(error).__name__})"


class _Refusal(OSError):
    """The network's own proxy would not open a tunnel."""

    def __init__(self, status_line: bytes) -> None:
        self.answer = status_line + b"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Proxy:
    """With no `authority`, it opens no TLS. A redirect is the agent's to follow."""

    def __init__(self, routes: Routes, authority: Authority | None, observer: Observer) -> None:
        self.routes, self.observer, self._authority, self._verifying = routes, observer, authority, verifying()
        self._trusted: dict[tuple[Origin, bytes], bool] = {}
        """Whether a client took our certificate, by the host and the ciphers that it offered, which tell it apart."""
        self.relays: set[_Relay] = set()

    def under_way(self) -> bool:
        """Whether a request that we read awaits its answer. It may be asked from any thread."""
        return any(relay.is_waiting() for relay in list(self.relays))

    def refused(self) -> list[Origin]:
        """The hosts for which a client would not take our certificate."""
        return list(dict.fromkeys(origin for (origin, _), trusted in self._trusted.items() if not trusted))

    async def serve(self, listeners: Mapping[str, socket.socket]) -> None:
        """Until it is cancelled."""

        async def listen(listener: socket.socket, take: Callable[[socket.socket], Awaitable[None]]) -> None:
            listener.setblocking(False)
            while True:
                try:
                    connection, _ = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:
                    await asyncio.sleep(0.05)  # as when the process is out of descriptors
                else:
                    tasks.start_soon(self._guarded, take, connection)

        async with anyio.create_task_group() as tasks:
            for name, listener in listeners.items():
                tasks.start_soon(listen, listener, self._forward if name == FORWARD else partial(self._stand_in, name))

    async def _guarded(self, take: Callable[[socket.socket], Awaitable[None]], connection: socket.socket) -> None:
        """No connection's failure may end the others."""
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await take(connection)
        except (OSError, ValueError):
            pass
        except Exception as error:
            self.observer.problem(f"the proxy dropped a connection ({type(error).__name__})", hides_calls=True)

    async def _stand_in(self, variable: str, connection: socket.socket) -> None:
        """Nothing in a request to it can name another upstream."""
        origin = Origin.of(URL(self.routes.redirected[variable]))
        await _Relay(self, await _accepted(connection), origin, f"the upstream of {variable}").run()

    async def _forward(self, connection: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        if not (head := await _peek(connection)).startswith(b"CONNECT "):
            return await _Relay(self, await _accepted(connection)).run()
        head = b""
        while not re.search(rb"\n\r?\n", head) and len(head) < _HELLO_BYTES:
            # Only the head is taken, since a client may send on without waiting for the answer.
            coming = await _peek(connection)
            end = re.search(rb"\n\r?\n", head + coming)
            head += connection.recv(end.end() - len(head) if end else len(coming)) or b"\n\n"
        origin = Origin.of(URL(f"https://{head.split()[1].decode()}"))
        opens = self.routes.opens(origin.host, origin.port)
        self.observer.reached(origin, opens)
        try:
            far = await self._tunnel(origin)
        except OSError as error:
            if opens:
                self.observer.problem(f"{origin} {_why(error)}", hides_calls=False)
            answer = error.answer if isinstance(error, _Refusal) else _bad_gateway(f"{origin} {_why(error)}")
            with connection:
                return await loop.sock_sendall(connection, answer)
        try:
            await loop.sock_sendall(connection, b"HTTP/1.1 200 Connection established\r\n\r\n")
            if opens and self._authority:
                hello = await _peek(connection)
                if not hello.startswith(_TLS_RECORD):
                    return await _Relay(self, await _accepted(connection), origin, far=far).run()
                if self._can_open(origin, hello):
                    if await self._open(origin, hello, connection, far, self._authority):
                        return None
                    far = await self._tunnel(origin)
            near = await _accepted(connection)
            try:
                await asyncio.gather(_pump(near, far), _pump(far, near))
            finally:
                near.close()
        finally:
            far.close()

    def _can_open(self, origin: Origin, hello: bytes) -> bool:
        if b"\x02h2" in hello and b"\x08http/1.1" not in hello:
            self.observer.problem(f"a client speaks only HTTP/2 to {origin}, so it is not recorded", hides_calls=True)
            return False
        if not self._trusted.get(_client(origin, hello), True):
            self.observer.problem(
                f"a client did not take the proxy's certificate for {origin}, so one connection failed and the rest "
                "are not recorded; have it trust the file in SSL_CERT_FILE, or give --base-urls",
                hides_calls=True,
            )
            return False
        return True

    async def _open(
        self, origin: Origin, hello: bytes, connection: socket.socket, far: _Link, authority: Authority
    ) -> bool:
        """Gives False, with the agent's side untouched, if we cannot vouch for the host. The agent then judges it."""
        try:
            await far.start_tls(self._verifying, origin.host)
        except OSError as error:
            self.observer.problem(f"{origin} {_why(error)}. It was passed through unread", hides_calls=True)
            return False
        client, start_s, relay = _client(origin, hello), time.perf_counter(), None
        try:
            relay = _Relay(self, await _accepted(connection, authority.serving(origin.host)), origin, far=far)
            await relay.run(partial(self._trusted.__setitem__, client, True))
        finally:
            # Some clients refuse a certificate with an alert, and others by hanging up straight after the handshake.
            hung_up = relay is None or (
                relay.cause == "cancelled" and time.perf_counter() - start_s < _REFUSED_WITHIN_S
            )
            if hung_up and client not in self._trusted:
                self._trusted[client] = False
        return True

    async def _dial(self, origin: Origin) -> _Link:
        tls = self._verifying if origin.tls else None
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(_Link, *origin[:2], ssl=tls, happy_eyeballs_delay=0.25))[1]

    async def _tunnel(self, origin: Origin) -> _Link:
        """A connection to the host with no TLS yet, by way of the network's own proxy if there is one."""
        if not (via := self.routes.via(origin)):
            return await self._dial(origin._replace(tls=False))
        link, target = await self._dial(Origin.of(via)), f"{origin.url.host_subcomponent}:{origin.port}".encode()
        await link.send(b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n" % (target, target, _credentials(via)))
        head = b""
        while b"\r\n\r\n" not in head and (piece := await link.receive()):
            head += piece
        status_line = head.partition(b"\r\n")[0] or b"HTTP/1.1 502 Bad Gateway"
        if not re.match(rb"\S+ 2\d\d", status_line):
            link.close()
            raise _Refusal(status_line)
        return link

    async def connect(self, origin: Origin) -> _Link:
        """A connection that is ready for requests."""
        if not origin.tls:
            return await self._dial(Origin.of(self.routes.via(origin) or origin.url))
        link = await self._tunnel(origin)
        await link.start_tls(self._verifying, origin.host)
        return link


def _client(origin: Origin, hello: bytes) -> tuple[Origin, bytes]:
    """The host and the ciphers of a TLS hello, but for the first, which some clients choose at random."""
    at = 44 + int.from_bytes(hello[43:44])
    return origin, hello[at + 4 : at + 2 + int.from_bytes(hello[at : at + 2])]


class _Relay:
    """One of the agent's connections that carries HTTP/1.

    With `far`, it is inside a tunnel, and no byte is changed. Otherwise each request's target and Host become those
    that it would have had alone: `origin`'s, or with none, those of the whole address that it gives.
    """

    def __init__(
        self, proxy: Proxy, near: _Link, origin: Origin | None = None, name: str = "", far: _Link | None = None
    ) -> None:
        self._proxy, self._near, self._fixed, self._name, self._far = proxy, near, origin, name, far
        self._in_tunnel, self._origin, self._observer = far is not None, origin, proxy.observer
        self._responses = self._reader_for(origin)
        self._returning: asyncio.Task[None] | None = None
        self.cause = "cancelled"
        """Of the connection's end: the agent's doing, unless the upstream closed first."""

    def _reader_for(self, origin: Origin | None) -> Responses | None:
        read = origin and (self._fixed or self._proxy.routes.opens(origin.host, origin.port))
        return Responses(origin.host, self._observer.ended) if origin and read else None

    def is_waiting(self) -> bool:
        responses = self._responses
        return responses is not None and any(exchange.method == "POST" for exchange, _ in list(responses.waiting))

    async def run(self, began: Callable[[], None] = lambda: None) -> None:
        """Calls `began` once the agent has sent something."""
        if self._far:
            self._returning = asyncio.create_task(self._bring_back(self._far))
        self._proxy.relays.add(self)
        try:
            if piece := await self._near.receive():
                began()
                await self._send_on(piece)
        finally:
            self._proxy.relays.discard(self)
            self._drop_upstream()
            self._near.close()

    async def _send_on(self, piece: bytes) -> None:
        requests: Requests | None = Requests()
        exchange, upgrading = None, False
        while piece:
            calls = self._responses and self._responses.socket
            if requests is None or calls or (upgrading and not self._responses):
                await self._send(piece)
                if calls:
                    self._observer.on_socket(calls, "sent", piece)
            else:
                try:
                    for request, sent, content in requests.feed(piece):
                        if request:
                            exchange, upgrading = await self._begin(request, sent), bool(header(request, b"upgrade"))
                            continue
                        if exchange:
                            exchange.request.pieces.append((exchange.start_s, content))
                        await self._send(sent)
                        if exchange and not requests.in_body:
                            self._observer.sent(exchange)
                except h11.ProtocolError:
                    self._stop_reading()
                    await self._send(requests.held or piece)
                    requests = None
            piece = await self._near.receive()

    async def _send(self, piece: bytes) -> None:
        if not self._far:
            raise ConnectionError
        # A server may answer before it has the whole request, and that answer must still get back.
        with suppress(OSError):
            await self._far.send(piece)

    async def _begin(self, request: h11.Request, head: bytes) -> Exchange | None:
        origin = self._fixed or Origin.of(URL(request.target.decode(), encoded=True))
        if origin != self._origin:
            self._drop_upstream()
            self._origin, self._responses = origin, self._reader_for(origin)
            self._observer.reached(origin, self._responses is not None)
        exchange = self._responses.expect(request) if self._responses else None
        if not self._far:
            try:
                self._far = await self._proxy.connect(origin)
            except OSError as error:
                self.cause, problem = "unreachable", f"{self._name or origin} {_why(error)}"
                if exchange:
                    self._observer.problem(problem, hides_calls=False)
                await self._refuse(problem)
                raise ConnectionError from None
            self._returning = asyncio.create_task(self._bring_back(self._far))
        await self._send(head if self._in_tunnel else self._readdressed(head, request.target, origin))
        return exchange

    async def _refuse(self, problem: str) -> None:
        """Closing with the request unread would reset the connection before the agent had the answer."""
        self._drop_upstream()
        await self._near.send(_bad_gateway(problem))
        with anyio.move_on_after(_REFUSED_WITHIN_S):
            while await self._near.receive():
                pass

    def _readdressed(self, head: bytes, target: bytes, origin: Origin) -> bytes:
        path, via = re.sub(rb"^\w+://[^/?]*/?", b"/", target), None if origin.tls else self._proxy.routes.via(origin)
        line, _, fields = head.partition(b"\n")
        line = line.replace(b" %s " % target, b" %s " % (str(origin.url).encode() + path if via else path), 1)
        fields = re.sub(rb"(?im)^proxy-connection:.*\n", b"", fields)
        if self._fixed:
            host = (origin.url.host_port_subcomponent or "").encode()
            fields = re.sub(rb"(?im)^(host:[ \t]*)[^\r\n]*", lambda found: found[1] + host, fields)
        return b"".join([line, b"\n", _credentials(via) if via else b"", fields])

    async def _bring_back(self, far: _Link) -> None:
        with suppress(OSError):
            while piece := await far.receive():
                at_s = time.perf_counter()
                try:
                    await self._near.send(piece)
                except OSError:
                    return
                finally:
                    self._read(piece, at_s)
            self._read(b"", time.perf_counter())
        self.cause = "cut_off"
        self._near.close()

    def _read(self, piece: bytes, at_s: float) -> None:
        if not (responses := self._responses):
            return
        try:
            piece = piece if responses.socket else responses.feed(piece, at_s)
        except h11.ProtocolError:
            if piece:  # otherwise the response was cut off
                self._stop_reading()
            return
        if responses.socket and piece:
            self._observer.on_socket(responses.socket, "received", piece)

    def _stop_reading(self) -> None:
        if self._responses:
            text = f"a connection to {self._name or self._origin} was not HTTP/1, and was passed through unread"
            self._observer.problem(text, hides_calls=True)
        self._responses = None

    def _drop_upstream(self) -> None:
        if self._returning:
            self._returning.cancel()
        if self._far:
            self._far.close()
        if self._responses:
            self._responses.break_off(self.cause)
            if self._responses.socket:
                self._observer.on_socket(self._responses.socket, self.cause)
        self._far = self._returning = self._responses = None
