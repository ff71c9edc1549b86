"""Watching a Chromium that something else drives, over a DevTools connection that lasts for one action."""

import json
import threading
import time
from contextlib import suppress
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from .page import BEGIN_S, SCRIPT, BrowserWatcher, Calls, Tab, beginning, run
from .waiting import Ending

_Json = dict[str, Any]
_CONNECT_S = 5.0
# A new frame is held until it has the script, so that it is followed from its start.
_FRAMES = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True, "filter": [{"type": "iframe"}]}


def _socket_address(given: str) -> str:
    """The browser's own WebSocket, from any of the ways in which drivers name it."""
    given = given.strip()
    address = f"127.0.0.1:{given}" if given.isdigit() else given
    parts = urlsplit(address if "://" in address else f"http://{address}")
    if parts.scheme in ("ws", "wss") and not parts.path.startswith("/devtools/page/"):
        return address
    from http.client import HTTPConnection, HTTPException, HTTPSConnection

    kind = HTTPSConnection if parts.scheme in ("https", "wss") else HTTPConnection
    connection = kind(parts.hostname or "", parts.port, timeout=_CONNECT_S)
    folder = "" if parts.scheme.startswith("ws") else parts.path.rstrip("/").removesuffix("/json/version")
    try:
        connection.request("GET", f"{folder}/json/version" + (f"?{parts.query}" if parts.query else ""))
        return str(json.load(connection.getresponse())["webSocketDebuggerUrl"])
    except (HTTPException, ValueError, KeyError, TypeError):
        raise ConnectionError("what answers there is not a browser's DevTools port") from None
    finally:
        connection.close()


class CdpWatcher(BrowserWatcher):
    """It follows every tab, as it cannot know which one the driver acts in. Handles are session ids."""

    _has_bystanders = True

    def __init__(self, address: str) -> None:
        if not address.strip():
            raise ValueError("cdp is empty; give the browser's DevTools address, such as http://127.0.0.1:9222")
        super().__init__()
        self._address = address
        self._socket: ClientConnection | None = None
        self._ids = count(1)
        self._heard = threading.Condition()
        self._answers: dict[int, _Json] = {}
        self._begun: dict[str, int] = {}
        """For each tab that was there before the action, the id of the call that told it."""
        self._attaching: dict[str, int] = {}
        """For each tab's target, the id of the call that attaches to it."""
        self._owners: dict[str, Tab] = {}
        """The tab of each session, which may be a frame's."""
        self._targets: dict[str, Tab] = {}
        self._scripts: dict[str, str] = {}
        """Addresses, by the request's id."""
        self._is_acting = self._is_gone = False

    def begin(self) -> None:
        self._is_acting = self._is_gone = False
        try:
            address = _socket_address(self._address)
            self._socket = connect(
                address, proxy=None, compression=None, max_size=None, open_timeout=_CONNECT_S, close_timeout=0.1
            ).__enter__()
        except (OSError, ValueError, WebSocketException) as error:
            # The rest of a hosted browser's address may be its key.
            place = urlsplit(f"//{self._address.split('://')[-1]}".replace("[", "").replace("]", "")).netloc
            cause = getattr(error, "strerror", None) or str(error).replace(self._address, "it")
            raise ConnectionError(
                f"no browser could be reached at {place.rpartition('@')[2]}: {cause}; "
                "start one with --remote-debugging-port, or ask your driver for its address"
            ) from None
        threading.Thread(target=self._listen, args=[self._socket], daemon=True).start()
        listed = self._send("Target.setDiscoverTargets", {"discover": True, "filter": [{"type": "page"}]})
        with self._heard:
            self._heard.wait_for(lambda: listed in self._answers or self._is_gone, _CONNECT_S)
            if "result" not in self._answers.get(listed, {}):
                raise ConnectionError("the browser would not let its tabs be watched")
            self._heard.wait_for(self._has_attached, _CONNECT_S)
            self._heard.wait_for(lambda: not self._silent(), BEGIN_S)
            self._is_acting = True

    def _has_attached(self) -> bool:
        return self._is_gone or all(call in self._answers for call in self._attaching.values())

    def _silent(self) -> list[Tab]:
        tabs = (self._tabs[session] for session, call in self._begun.items() if call not in self._answers)
        return [tab for tab in tabs if not (tab.has_dialog or tab.is_closed)]

    def wait(self, cap_s: float) -> Ending:
        with self._heard:
            self._heard.wait_for(self._has_attached, min(cap_s, BEGIN_S))
            for tab in self._silent():
                tab.is_silent = True
        return run(self._wait(cap_s))

    def end(self) -> None:
        if self._socket:
            self._socket.close()
        with self._heard:
            self._heard.wait_for(lambda: self._is_gone or not self._socket, BEGIN_S)
            self._socket = None
            for known in (self._tabs, self._answers, self._begun, self._owners, self._targets, self._scripts):
                known.clear()
            self._attaching.clear()

    def _send(self, method: str, params: _Json | None = None, session: str | None = None) -> int:
        message = {"id": (number := next(self._ids)), "method": method, "params": params or {}}
        with suppress(WebSocketException, OSError):
            if self._socket:
                self._socket.send(json.dumps(message | ({"sessionId": session} if session else {})))
        return number

    def _evaluate(self, session: str, expression: str) -> int:
        return self._send("Runtime.evaluate", {"expression": expression, "awaitPromise": True}, session)

    def _ask(self, handle: str, expression: str, limit_s: float) -> Calls[str | None]:
        tab, call = self._tabs[handle], self._evaluate(handle, expression)
        had_dialog = tab.has_dialog
        with self._heard:
            self._heard.wait_for(lambda: call in self._answers or tab.is_closed or tab.has_dialog > had_dialog, limit_s)
            answer = self._answers.pop(call, None)
        value = answer and answer.get("result", {}).get("result", {}).get("value")
        if answer and not isinstance(value, str):
            time.sleep(0.01)  # the page navigated under the call
        found: str | None = yield (value if isinstance(value, str) else None)
        return found

    def _listen(self, socket: ClientConnection) -> None:
        with suppress(WebSocketException, OSError, ValueError):
            for text in socket:
                message = json.loads(text)
                with self._heard:
                    if "id" in message:
                        self._answers[message["id"]] = message
                    else:
                        self._on_event(message.get("method"), message.get("params", {}), message.get("sessionId", ""))
                    self._heard.notify_all()
        with self._heard:
            self._is_gone = True
            for tab in self._tabs.values():
                tab.is_closed = True
            self._heard.notify_all()

    def _on_event(self, method: str, params: _Json, session: str) -> None:
        if method in ("Target.targetCreated", "Target.targetInfoChanged"):
            return self._discover(params["targetInfo"], is_new=self._is_acting and method.endswith("Created"))
        if method == "Target.attachedToTarget":
            return self._attach(params["sessionId"], params["targetInfo"], self._owners.get(session))
        if method == "Target.detachedFromTarget" and params["sessionId"] in self._tabs:
            self._tabs[params["sessionId"]].is_closed = True
        if not (tab := self._owners.get(session)):
            return None
        match method:
            case "Page.javascriptDialogOpening" | "Page.javascriptDialogClosed":
                tab.has_dialog = method.endswith("Opening")
            case "Page.downloadWillBegin":
                tab.downloads += 1
            case "Network.requestWillBeSent" if params.get("type") == "Script":
                tab.scripts[self._scripts.setdefault(params["requestId"], params["request"]["url"])] = False
            case "Network.requestWillBeSent" if params.get("type") == "Document":
                if session in self._tabs and self._targets.get(params.get("frameId", "")) is tab:
                    tab.navigation, tab.scripts = params["requestId"], {}
            case "Network.loadingFinished" | "Network.loadingFailed":
                if (url := self._scripts.pop(params["requestId"], "")) in tab.scripts:
                    tab.scripts[url] = True
                if params["requestId"] == tab.navigation:
                    tab.navigation = None
        return None

    def _discover(self, target: _Json, is_new: bool) -> None:
        """The browser's own pages are left alone, as a driver may take one that is attached to for a new tab."""
        is_own = not target["url"] or target["url"].startswith(("chrome", "devtools"))
        if target["targetId"] not in self._attaching and (is_new or target["attached"] or not is_own):
            params = {"targetId": target["targetId"], "flatten": True}
            self._attaching[target["targetId"]] = self._send("Target.attachToTarget", params)

    def _attach(self, session: str, target: _Json, parent: Tab | None) -> None:
        tab = self._owners[session] = parent or Tab()
        self._send("Page.enable", None, session)
        self._send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1}, session)
        self._send("Page.addScriptToEvaluateOnNewDocument", {"source": SCRIPT, "runImmediately": True}, session)
        self._send("Target.setAutoAttach", _FRAMES, session)
        self._send("Runtime.runIfWaitingForDebugger", None, session)
        if parent:
            return
        self._tabs[session] = self._targets[target["targetId"]] = tab
        if not self._is_acting:
            self._begun[session] = self._evaluate(session, beginning(False))
        elif opener := self._targets.get(target.get("openerId", "")):
            opener.tabs += 1
