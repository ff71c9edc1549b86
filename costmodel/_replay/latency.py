"""`app.latency_s`: a SOCKS5 proxy (RFC 1928) on loopback that holds back whatever the browser sends.

It reads no HTTP, so addresses stay as they are, and TLS, streams and WebSockets pass through whole.
"""

import asyncio
import ipaddress
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

_CHUNK_BYTES = 1 << 16
_MOST_CHUNKS = 1024
_IPV4, _NAME = 1, 3
_CONNECTED, _REFUSED = 0, 5


class Latency:
    def __init__(self, listener: socket.socket) -> None:
        self.seconds = 0.0
        self._listener = listener
        # Chromium would otherwise go straight to loopback.
        address = f"socks5://127.0.0.1:{listener.getsockname()[1]}"
        self.browser_flags = (f"--proxy-server={address}", "--proxy-bypass-list=<-loopback>")

    async def serve(self, over: threading.Event) -> None:
        server = await asyncio.start_server(self._connect, sock=self._listener)
        await asyncio.to_thread(over.wait)
        server.close()

    async def _connect(self, browser: asyncio.StreamReader, to_browser: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError, asyncio.CancelledError), closing(to_browser):
            await browser.readexactly((await browser.readexactly(2))[1])
            to_browser.write(b"\x05\x00")
            host, port = await _destination(browser)
            try:
                server, to_server = await asyncio.open_connection(host, port)
            except OSError:
                to_browser.write(_reply(_REFUSED))
                return
            to_browser.write(_reply(_CONNECTED))
            with closing(to_server):
                await asyncio.gather(self._pass(browser, to_server, held=True), self._pass(server, to_browser, False))

    async def _pass(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, held: bool) -> None:
        """Each chunk is late by the same time, so a request in many chunks is late only once."""
        loop, line = asyncio.get_running_loop(), asyncio.Queue[tuple[float, bytes]](_MOST_CHUNKS)

        async def take() -> None:
            with suppress(OSError):
                while chunk := await source.read(_CHUNK_BYTES):
                    await line.put((loop.time() + self.seconds * held, chunk))
            await line.put((0, b""))

        taking = asyncio.create_task(take())
        try:
            while (due := await line.get())[1]:
                await asyncio.sleep(due[0] - loop.time())
                sink.write(due[1])
                await sink.drain()
        finally:
            taking.cancel()
            sink.close()


async def _destination(browser: asyncio.StreamReader) -> tuple[str, int]:
    kind = (await browser.readexactly(4))[3]
    address = await browser.readexactly(
        (await browser.readexactly(1))[0] if kind == _NAME else 4 if kind == _IPV4 else 16
    )
    host = address.decode() if kind == _NAME else str(ipaddress.ip_address(address))
    return host, int.from_bytes(await browser.readexactly(2))


def _reply(code: int) -> bytes:
    return bytes([5, code, 0, _IPV4]) + bytes(6)


@contextmanager
def added_latency() -> Iterator[Latency]:
    """On a thread of its own, as the replay's loop is held up whenever it parses a look."""
    latency, over = Latency(socket.create_server(("127.0.0.1", 0))), threading.Event()
    thread = threading.Thread(target=asyncio.run, args=[latency.serve(over)], name="costmodel-latency", daemon=True)
    thread.start()
    try:
        yield latency
    finally:
        over.set()
        thread.join()
