"""Our own looks at the screen, sent down the agent's connection and answered to us alone."""

import asyncio
import json
import re
import secrets
import time
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, NoReturn

from costmodel._drivers.base import Aimed, Observation
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.mcp_results import ToolResult, check_read, images_of, observation_of, script_answer, windows_of
from costmodel._drivers.schema import Call, Notices
from costmodel._drivers.templates import names_in
from costmodel._inputs.errors import Refused
from costmodel._record.mcp_proxy.messages import (
    PROTOCOL_META,
    RpcMessage,
    ToolCall,
    dig,
    items,
    mapping,
    read_messages,
    with_news,
    with_result,
)
from costmodel._trace.tools import LOOK
from costmodel._waits.signals.in_page import readings_in

_TIMEOUT_S = 5.0
_CLEAR_S = 0.1


class Unheard:
    """What the driver told a probe and will not tell again, until it has been passed on to the agent."""

    def __init__(self) -> None:
        self.patterns = Notices()
        self._events: list[str] = []
        self._updates: dict[str, str] = {}
        self._dialog: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._events or self._updates or self._dialog)

    def note(self, answer: RpcMessage) -> None:
        text, patterns = _text_in(answer), self.patterns
        self._events += [found for pattern in patterns.events for found in _matches(pattern, text)]
        self._updates |= {pattern: found for pattern in patterns.updates for found in _matches(pattern, text)}
        self._dialog = _matches(patterns.dialog, text)[:1] if patterns.dialog else []

    def outdate(self, answer: RpcMessage) -> None:
        """The driver's answer to the agent is newer than any probe's."""
        text, self._dialog = _text_in(answer), []
        self._updates = {pattern: found for pattern, found in self._updates.items() if not _matches(pattern, text)}

    def added_to(self, line: bytes) -> bytes:
        """The line of a tool's result, with all that it does not say already. Any other line is left as it is."""
        messages = read_messages(line) if self else None
        if not messages or len(messages) > 1 or not isinstance(dig(result := messages[0].result, "content"), list):
            return line
        text = _text_in(messages[0])
        news = [each for each in (*self._events, *self._updates.values(), *self._dialog) if each not in text]
        self._events, self._updates, self._dialog = [], {}, []
        return with_result(line, with_news(result, "\n".join(news))) if news else line


def _text_in(answer: RpcMessage) -> str:
    texts = [dig(part, "text") for part in items(dig(answer.result, "content"))] + [dig(answer.error, "message")]
    return "\n".join(text for text in texts if isinstance(text, str))


def _matches(pattern: str, text: str) -> list[str]:
    return [found[0] for found in re.finditer(pattern, text, re.MULTILINE)]


class Probes:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.mark = f"costmodel-{secrets.token_hex(8)}-"
        """Starts the id of each probe, so that no id of the agent's can be the same."""
        self._send, self._numbers = send, count(1)
        self.unheard = Unheard()
        self.have_asked = False
        self._meta: dict[str, Any] = {}
        self._waiting: dict[str, asyncio.Future[RpcMessage]] = {}

    def imitate(self, request: RpcMessage) -> None:
        """Newer versions of the protocol state themselves in every request. A log level would bring the agent logs."""
        meta = mapping(dig(request.params, "_meta"))
        self._meta = {key: meta[key] for key in meta if key.startswith(PROTOCOL_META) and not key.endswith("logLevel")}

    def takes(self, message: RpcMessage) -> bool:
        """Whether this answers a probe, even one that was given up on."""
        if not (message.is_response and isinstance(message.id, str) and message.id.startswith(self.mark)):
            return False
        self.unheard.note(message)
        if (future := self._waiting.get(message.id)) and not future.done():
            future.set_result(message)
        return True

    async def ask(self, tool: str, arguments: dict[str, Any]) -> RpcMessage:
        """Raises `Refused`, with a reason that quotes nothing from the screen."""
        id = f"{self.mark}{next(self._numbers)}"
        params = {"name": tool, "arguments": arguments} | ({"_meta": self._meta} if self._meta else {})
        self.have_asked = True
        self._waiting[id] = asyncio.get_running_loop().create_future()
        self._send(json.dumps({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).encode() + b"\n")
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                return await self._waiting[id]
        except TimeoutError:
            raise Refused(f"{tool} gave no answer within {_TIMEOUT_S:g} s") from None
        finally:
            del self._waiting[id]


class ProbeSession:
    """One app as a `Session` that only looks."""

    change_times_s: tuple[float, ...] = ()
    screenshots_void_references = False

    def __init__(self, probes: Probes, spec: DriverSpec, named: Mapping[str, Any]) -> None:
        """`named` is how the agent last named its app or page."""
        self._probes, self._file, self._values = probes, spec.file, {**spec.values, **named, "live_agent": True}
        self._rest_until_s = 0.0

    def _request(self, call: Call | None, **values: str) -> tuple[str, dict[str, Any]]:
        assert call, "a recording checks beforehand that the driver has each call that it needs"
        if names_in(call.args) - self._values.keys() - values.keys():
            raise Refused("the agent had not named an app to look at")
        return call.tool, call.arguments(self._values | values)

    async def _call(self, call: Call | None, **values: str) -> ToolResult:
        return (await self._probes.ask(*self._request(call, **values))).tool_result()

    async def look_for_agent(self) -> tuple[ToolCall, dict[str, Any]] | None:
        """The look that the agent would have asked for, and its result as it came. None if a dialog blocks it."""
        start_s, (tool, arguments) = time.perf_counter(), self._request(self._file.calls.observe)
        answer = await self._probes.ask(tool, arguments)
        result = answer.tool_result()
        try:
            check_read(result, self._file)
        except Refused:
            if script_answer(result, self._file) is None:
                return None
            raise Refused(f"{tool} gave an error") from None
        return ToolCall(tool, arguments, *LOOK, start_s, start_s, result=result, outcome="done"), answer.result

    async def _read(self, call: Call | None) -> ToolResult:
        result = await self._call(call)
        if call and result.is_error:
            raise Refused(f"{call.tool} gave an error")
        return result

    async def evaluate(self, function: str) -> str | None:
        """A dialog that opens under a script can leave a driver stuck, so a busy page is asked seldom, and never just
        as one of its timers is due."""
        await asyncio.sleep(self._rest_until_s - time.perf_counter())
        start_s = time.perf_counter()
        answer = script_answer(await self._call(self._file.calls.evaluate, function=function), self._file)
        end_s = time.perf_counter()
        for busy in filter(None, readings_in(answer or "") or ()):
            rest_s = min(2 * (end_s - start_s), _CLEAR_S) if busy.pending else 0
            near_s = [due_s for due_s in busy.timers_s if due_s < rest_s + 2 * (end_s - start_s) + _CLEAR_S]
            self._rest_until_s = end_s + max(rest_s, *(due_s + _CLEAR_S / 2 for due_s in near_s), 0)
        return answer

    async def run_in_new_pages(self, function: str) -> None:
        if call := self._file.calls.init_script:
            await self._call(call, function=function)

    async def act(self, aimed: Aimed) -> NoReturn:
        raise Refused("only the agent acts")

    async def observe(self, fresh: Observation | None = None) -> Observation:
        return fresh or await self.tree()

    async def tree(self) -> Observation:
        return observation_of(await self._read(self._file.calls.tree or self._file.calls.observe), self._file)

    async def screenshot(self) -> bytes:
        if images := images_of(await self._read(self._file.calls.screenshot)):
            return images[0]
        raise Refused("it returned no screenshot")

    async def windows(self) -> frozenset[str]:
        return windows_of(await self._read(self._file.calls.windows), self._file)
