"""Serving a task's page on loopback, and collecting what the page says about when it was ready."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

# The log is sent once, when the episode is over: a request made during a step would change how long some
# drivers wait, and so would one that stayed open, unless it is an event stream.
# Until then the log is in sessionStorage, which outlives a navigation.
_SCRIPT = b"""window.costmodel = {
  acted() {
    const acted = Date.now() / 1000;
    return () => {
      const line = JSON.stringify({acted, ready: Date.now() / 1000});
      sessionStorage.costmodel = (sessionStorage.costmodel ?? "") + line + "\\n";
    };
  },
};
new EventSource("/costmodel/over").onmessage = event => {
  event.target.close();
  fetch("/costmodel/log", {method: "POST", body: sessionStorage.costmodel ?? ""});
};
"""
_COLLECT_S = 1.0


class PageServer(ThreadingHTTPServer):
    def __init__(self, page: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=str(page.parent)))
        self.page_name = page.name
        self.url = f"http://127.0.0.1:{self.server_port}/{quote(page.name)}"
        self.listening, self.over, self.collected = threading.Event(), threading.Event(), threading.Event()
        self.log = b""

    def collect(self) -> bytes:
        self.over.set()
        if self.listening.is_set():
            self.collected.wait(_COLLECT_S)
        return self.log

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser hangs up on requests whenever it navigates or closes."""


class _Handler(SimpleHTTPRequestHandler):
    server: PageServer
    extensions_map = dict.fromkeys((".html", ".htm"), "text/html; charset=utf-8")

    def do_GET(self) -> None:
        if self.path == "/costmodel.js":
            self._reply(_SCRIPT)
        elif self.path == "/costmodel/over":
            self.server.listening.set()
            self.server.over.wait()
            self._reply(b"data: over\n\n", "text/event-stream")
        else:
            super().do_GET()

    def send_head(self) -> BinaryIO | None:
        """The page's folder may be a project or a home, and every account on the machine can reach loopback."""
        parts = Path(self.translate_path(self.path)).relative_to(self.directory).parts
        if any(part.startswith(".") for part in parts) and parts != (self.server.page_name,):
            self.send_error(404)
            return None
        return super().send_head()

    def list_directory(self, path: object) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/costmodel/log":
            self.send_error(405)
            return
        self.server.log += body
        self._reply(b"")
        self.server.collected.set()

    def _reply(self, body: bytes, content_type: str = "text/javascript") -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not news."""


@contextmanager
def serve(page: Path) -> Iterator[PageServer]:
    with PageServer(page) as server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()
