"""A web server for the tests of waits: pages given as text, slow answers, an event stream and a WebSocket."""

import asyncio
import threading
from contextlib import contextmanager, suppress

from aiohttp import web


class Site:
    def __init__(self):
        self.url, self.files = "", {}

    def page(self, body, script="", headers=None):
        """The script is a file of its own, so that a strict policy allows it. `show` writes to the status."""
        name = f"page{len(self.files)}"
        show = "const show = text => { document.getElementById('status').textContent = text; };"
        self.files[f"{name}.js"] = (f"{show}\n{script}", "text/javascript", {})
        html = f'<!doctype html><title>Test</title><p id="status">old</p>{body}<script src="/{name}.js"></script>'
        self.files[name] = (html, "text/html", headers or {})
        return f"{self.url}/{name}"

    async def answer(self, request):
        """Any address takes `ms` to answer. One that is no file gives its `say`, after a further `body_ms`."""
        name, query = request.path[1:], request.query
        await asyncio.sleep(int(query.get("ms", 0)) / 1000)
        if name in self.files:
            text, content_type, headers = self.files[name]
            return web.Response(text=text, content_type=content_type, headers=headers)
        if name == "socket":
            return await self._socket(request)
        if name == "file":
            return web.Response(text="a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})
        if name in ("words", "inbox", "post"):
            return await getattr(self, f"_{name}")(request)
        content_type = "text/event-stream" if name == "stream" else query.get("type", "text/plain")
        response = web.StreamResponse(status=int(query.get("status", 200)), headers={"Content-Type": content_type})
        await response.prepare(request)
        with suppress(ConnectionError):
            while name == "stream":
                await response.write(b"data: beat\n\nevent: named\ndata: beat\n\n")
                await asyncio.sleep(0.03)
            await response.write(b" ")
            await asyncio.sleep(int(query.get("body_ms", 0)) / 1000)
            await response.write(query.get("say", "").encode())
        return response

    async def _words(self, request):
        """A stream of `n` events, 0.1 s apart, of which the last is `done`."""
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        with suppress(ConnectionError):
            for left in range(int(request.query["n"]), 0, -1):
                await asyncio.sleep(0.1)
                await response.write(b"data: word\n\n" if left > 1 else b"data: done\n\n")
        return response

    async def _inbox(self, request):
        """A long poll, which is answered a while after a request for `post`."""
        self._posted = asyncio.Event()
        await self._posted.wait()
        await asyncio.sleep(0.3)
        return web.Response(text="done")

    async def _post(self, request):
        self._posted.set()
        return web.Response()

    async def _socket(self, request):
        """Answers each message in two parts, after 0.3 s. With `chatty` it also talks unasked."""
        socket = web.WebSocketResponse()
        await socket.prepare(request)

        async def chat():
            while "chatty" in request.query and not socket.closed:
                await socket.send_str("beat")
                await asyncio.sleep(0.15)

        chatting = asyncio.create_task(chat())
        async for message in socket:
            await asyncio.sleep(0.3)
            await socket.send_str("working")
            await asyncio.sleep(0.02)
            await socket.send_str(message.data)
        chatting.cancel()
        return socket


@contextmanager
def serving():
    site, loop, app = Site(), asyncio.new_event_loop(), web.Application()
    app.router.add_route("*", "/{name:.*}", site.answer)
    runner = web.AppRunner(app, shutdown_timeout=0.05, handler_cancellation=True)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    site.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield site
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
