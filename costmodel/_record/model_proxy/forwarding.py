"""The HTTP side. It passes bytes on as they come, notes when, and understands none of them."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from logging import CRITICAL, Logger

import aiohttp
from aiohttp import web
from yarl import URL

from costmodel._record.model_proxy.calls import Body, Exchange
from costmodel._record.model_proxy.upstreams import LOOPBACK, Upstream

# These describe one connection, not the message (RFC 9110, section 7.6.1). Each side sets its own.
_OF_THE_CONNECTION = frozenset(
    {"connection", "keep-alive", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade", "host", "expect"}
)
_ADDED_BY_AIOHTTP = ("Accept", "Accept-Encoding", "Content-Type", "User-Agent")
_HEADER_BYTES = 1 << 16
_BUFFER_BYTES = 1 << 22
_SILENT = Logger("model proxy", CRITICAL + 1)
"""aiohttp's own messages quote requests."""


def _passed_on(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in _OF_THE_CONNECTION]


class Forwarder:
    """Serves one upstream. Nothing in a request can name another, and a redirect is the agent's to follow."""

    def __init__(
        self,
        upstream: Upstream,
        session: aiohttp.ClientSession,
        is_call: Callable[[str], bool],
        ended: Callable[[Exchange], None],
    ) -> None:
        self._upstream, self._session, self._is_call, self._ended = upstream, session, is_call, ended
        self._origin = str(upstream.url.origin())

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        kept = request.method == "POST" and self._is_call(request.path)
        exchange = Exchange(request.path, time.perf_counter(), kept, Body(request.headers.get("Content-Encoding", "")))
        url = URL(f"{self._origin}/{request.rel_url.raw_path_qs.removeprefix('/')}", encoded=True)
        try:
            if request.headers.get("Upgrade", "").lower() == "websocket":
                return await self._relay_socket(request, url)
            return await self._relay(request, url, exchange)
        except asyncio.CancelledError:
            exchange.broken = exchange.broken or "cancelled"
            raise
        except (aiohttp.ClientError, OSError) as error:
            return self._unreachable(exchange, error)
        finally:
            exchange.end_s = time.perf_counter()
            self._ended(exchange)

    async def _relay(self, request: web.BaseRequest, url: URL, exchange: Exchange) -> web.StreamResponse:
        async def sent() -> AsyncIterator[bytes]:
            async for piece, _ in request.content.iter_chunks():
                if exchange.kept:
                    exchange.request.pieces.append((exchange.start_s, piece))
                yield piece

        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        async with self._session.request(
            request.method,
            url,
            headers=_passed_on(request.headers),
            data=sent() if request.body_exists else None,
            allow_redirects=False,
            proxy=self._upstream.via,
        ) as answer:
            exchange.status, exchange.streamed = answer.status, answer.content_type == "text/event-stream"
            exchange.response.encoding = answer.headers.get("Content-Encoding", "")
            response = web.StreamResponse(
                status=answer.status, reason=answer.reason, headers=_passed_on(answer.headers)
            )
            try:
                await response.prepare(request)
                async for piece in answer.content.iter_any():
                    if exchange.kept:
                        exchange.response.pieces.append((time.perf_counter(), piece))
                    await response.write(piece)
            except (aiohttp.ClientError, OSError):
                connection = request.transport
                exchange.broken = "cut_off" if connection and not connection.is_closing() else "cancelled"
                if connection:
                    connection.close()  # without the body's proper end, so that the agent sees the cut too
            return response

    async def _relay_socket(self, request: web.BaseRequest, url: URL) -> web.StreamResponse:
        headers = [each for each in _passed_on(request.headers) if not each[0].lower().startswith("sec-websocket-")]
        offered = request.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split()
        try:
            far = await self._session.ws_connect(
                url, headers=headers, protocols=offered, proxy=self._upstream.via, max_msg_size=0
            )
        except aiohttp.WSServerHandshakeError as refusal:
            return web.Response(status=refusal.status)
        near = web.WebSocketResponse(protocols=[far.protocol] if far.protocol else [], max_msg_size=0)
        async with far:
            await near.prepare(request)
            await asyncio.gather(_pump(near, far), _pump(far, near))
        return near

    def _unreachable(self, exchange: Exchange, error: Exception) -> web.Response:
        why = f"gave no answer ({type(error).__name__})"
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            why = "has a certificate that is not trusted; if you trust its issuer, name that in SSL_CERT_FILE"
        exchange.broken, exchange.problem = "unreachable", f"the upstream of {self._upstream.variable} {why}"
        error_body = {"type": "api_error", "message": f"costmodel: {exchange.problem}"}
        return web.json_response({"type": "error", "error": error_body}, status=502)


_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse


async def _pump(source: _Socket, target: _Socket) -> None:
    with suppress(aiohttp.ClientError, OSError):
        async for message in source:
            if message.type is aiohttp.WSMsgType.TEXT:
                await target.send_str(message.data)
            elif message.type is aiohttp.WSMsgType.BINARY:
                await target.send_bytes(message.data)
    await target.close(code=source.close_code or aiohttp.WSCloseCode.OK)


async def _no_redirect(*_: object) -> None:
    raise aiohttp.ClientError


@asynccontextmanager
async def forwarding(
    upstreams: Sequence[Upstream], is_call: Callable[[str], bool], ended: Callable[[Exchange], None]
) -> AsyncIterator[dict[str, str]]:
    """Listens on a loopback port for each upstream, and gives the address to put in each variable."""
    # A WebSocket's handshake has no switch for redirects, and would follow one to another host.
    guard = aiohttp.TraceConfig()
    guard.on_request_redirect.append(_no_redirect)
    async with AsyncExitStack() as stack:
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),  # how long to wait is the agent's choice
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=_ADDED_BY_AIOHTTP,
            auto_decompress=False,
            max_field_size=_HEADER_BYTES,
            trace_configs=[guard],
        )
        await stack.enter_async_context(session)
        stand_ins = {}
        for upstream in upstreams:
            server = web.Server(
                Forwarder(upstream, session, is_call, ended).handle,
                handler_cancellation=True,
                auto_decompress=False,
                read_bufsize=_BUFFER_BYTES,
                max_field_size=_HEADER_BYTES,
                access_log=None,
                logger=_SILENT,
            )
            runner = web.ServerRunner(server, shutdown_timeout=0.1)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, LOOPBACK, 0).start()
            stand_ins[upstream.variable] = upstream.stand_in(runner.addresses[0][1])
        yield stand_ins
