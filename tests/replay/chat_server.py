"""A page with a request, an event stream and a WebSocket, and a login that echoes: `chat_server.py PORT`."""

import asyncio
import sys

from aiohttp import web

PAGE = """<!doctype html><title>Chat</title><p id="log" role="status">Heard:</p>
<label>Password <input id="secret"></label><button onclick="say(`wrong password ${secret.value}`)">Log in</button>
<button onclick="timed('request', fetch('/nothing'))">Ask</button>
<button onclick="timed('socket', new Promise(heard => { socket.onmessage = heard; socket.send('hi'); }))">Send</button>
<button onclick="new EventSource('/events').onmessage = event => say(event.data)">Listen</button>
<script>
const say = (text) => { log.textContent += ` [${text}]`; };
const socket = new WebSocket(`ws://${location.host}/socket`);
socket.onopen = () => say("open");
function timed(what, work) {
  const start = performance.now();
  work.then(() => say(`${what} ${performance.now() - start >= 395 ? "late" : "early"}`));
}
</script>"""
routes = web.RouteTableDef()


@routes.get("/")
async def page(request):
    return web.Response(text=PAGE, content_type="text/html")


@routes.get("/events")
async def events(request):
    stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await stream.prepare(request)
    await stream.write(b"data: first event\n\n")
    await asyncio.Event().wait()


@routes.get("/socket")
async def socket(request):
    connection = web.WebSocketResponse()
    await connection.prepare(request)
    async for message in connection:
        await connection.send_str(message.data)
    return connection


app = web.Application()
app.add_routes(routes)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), shutdown_timeout=0)
