"""The proxy: it passes lines on, shows them to the observer, and ends when either side does."""

import asyncio
import io
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from costmodel._disturbance.events import Setup
from costmodel._disturbance.monitor import Monitor, monitoring
from costmodel._drivers.driver_file import NO_TELEMETRY
from costmodel._drivers.processes import family
from costmodel._inputs.errors import DriverError
from costmodel._record.mcp_proxy.messages import Id, RpcMessage, ToolCall, dig, read_messages, with_result
from costmodel._record.mcp_proxy.observer import Observer
from costmodel._record.mcp_proxy.options import Options
from costmodel._record.mcp_proxy.probes import Probes
from costmodel._record.mcp_proxy.relay import BUFFER_BYTES, Outlet, Relay, RelayedLine, in_background
from costmodel._record.mcp_proxy.waiting import Waiter
from costmodel._record.outputs import Warnings
from costmodel._show.words import counted

# Starting the agent's driver, and ending it.

_EXIT_GRACE_S = 1.0


@contextmanager
def running(command: Sequence[str], close_apps: bool) -> Iterator["subprocess.Popen[bytes]"]:
    """The driver shares our stderr. In a session of its own, it does not die of a Ctrl-C that is meant for us."""
    # The PATH comes first, so that the agent gets the program that it would get without us.
    program = shutil.which(command[0]) or shutil.which(command[0], path=Path(sys.executable).parent) or command[0]
    with ExitStack() as stack:
        env = dict(os.environ)
        # The apps may be on a real desktop with unsaved work, so they stay unless the user says otherwise.
        if close_apps:
            with suppress(OSError):  # a disk too full for a scratch folder must not stop the agent
                env = stack.enter_context(family()).env
        try:
            driver = subprocess.Popen(
                [program, *command[1:]],
                env=env | NO_TELEMETRY,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise DriverError(f"the driver {command[0]} cannot start: {error.strerror}") from None
        try:
            yield driver
        finally:
            driver.terminate()
            with suppress(subprocess.TimeoutExpired):
                driver.wait(_EXIT_GRACE_S)
            driver.kill()
            driver.wait()


_GRACE_S = 5.0
"""How long a driver whose agent has gone may take for each answer, and then to exit."""
_DRAIN_S = 0.5
_POLL_S = 0.005


def _stdio(number: int, mode: str) -> Any:
    """Not `sys.stdin` or `sys.stdout`, whose locks a blocked thread would hold while Python exits."""
    return os.fdopen(number, mode, buffering=0, closefd=False)


class Proxy:
    def __init__(self, options: Options, driver: "subprocess.Popen[bytes]", monitor: Monitor | None) -> None:
        assert driver.stdin
        self._options, self._driver, self._warnings = options, driver, Warnings()
        self._relay = Relay(self._on_line, self._keeps, only_listens=not (options.policy or options.late_check))
        self._to_driver = Outlet(driver.stdin)
        self._to_agent = Outlet(_stdio(1, "wb"), lambda: self._relay.soon(self._on_agent_gone))
        self._probes = Probes(self._to_driver.post)
        self.observer = Observer(options, self._warnings, self._probes, monitor)
        self._ledger = self.observer.ledger
        self._waiter = None
        if options.policy:
            self._waiter = Waiter(self._to_driver, self._to_agent, self.observer, self._warnings)
        self._held: dict[Id, ToolCall] = {}
        self._ending = asyncio.Event()
        self._agent_gone = self._driver_silent = self._driver_left_first = self._finished = False
        self._progress_s = 0.0
        self._junk = 0

    def _keeps(self, line: bytes) -> bool:
        """Once a late check has probed, any line may be its answer, or a result that must carry what it was told."""
        if self._waiter or not self._options.late_check:
            return self._waiter is not None
        return self._probes.have_asked

    async def run(self) -> int:
        """Gives the exit code."""

        def watch() -> None:
            self._driver.wait()
            self._relay.soon(self._on_driver_gone)

        source: Any = self._driver.stdout
        self._relay.pump(io.BufferedReader(_stdio(0, "rb"), BUFFER_BYTES), self._to_driver, from_agent=True)
        self._relay.pump(io.BufferedReader(source, BUFFER_BYTES), self._to_agent, from_agent=False)
        in_background(watch)
        try:
            await self._ending.wait()
            await self._let_driver_finish()
            await self._drain()
            self._finish()
            await self._drain()
        finally:
            self._finish()
            self._to_driver.close()
            self._to_agent.close()
        if (code := self._driver.returncode) is None:
            self._warnings.warn(f"the driver had not exited {_GRACE_S:g} s after the connection closed, and is ended")
        # A shell reports death by a signal in the same way.
        return 0 if code is None else 128 - code if code < 0 else code

    def _on_agent_gone(self) -> None:
        self._agent_gone = True
        self._ending.set()

    def _on_driver_gone(self) -> None:
        self._driver_left_first |= not self._agent_gone
        self._ending.set()

    async def _let_driver_finish(self) -> None:
        self._progress_s, closed = time.perf_counter(), False
        while self._driver.returncode is None and time.perf_counter() < self._progress_s + _GRACE_S:
            if not closed and (self._driver_silent or not (self._waiter and self._waiter.busy)):
                self._to_driver.close()
                closed = True
            # The agent may not allow the time that the driver takes to exit.
            if not self._driver_left_first and not self._ledger.outstanding:
                self._finish()
            await asyncio.sleep(_POLL_S)

    async def _drain(self) -> None:
        """Passes on the driver's last lines. An app that it started may hold its output open for good."""
        start_s = busy_s = time.perf_counter()
        while (now_s := time.perf_counter()) < start_s + _GRACE_S:
            if self._to_agent.busy:
                busy_s = now_s
            elif self._driver_silent or now_s > busy_s + _DRAIN_S:
                break
            await asyncio.sleep(_POLL_S)
        self._driver_silent = True

    def _finish(self) -> None:
        if self._finished:
            return
        self._relay.catch_up()
        self._finished, code, cause = True, self._driver.returncode, None
        if self.observer.pending and (self._driver_left_first or code):
            cause = "the driver ended during a call"
        elif self._driver_left_first and code:
            cause = "the driver ended before the agent did"
        with self._warnings.guard("recording"):
            if self._waiter:
                self._waiter.end()
            if self._junk:
                lines = counted(self._junk, "line that was", "lines that were")
                self._ledger.note(f"{lines} not JSON-RPC went through unchanged, and into no figure")
        with self._warnings.guard("recording"):
            self.observer.end(f"{cause}, with exit code {code}" if cause and code else cause)

    def _on_line(self, line: RelayedLine) -> None:
        if not line.data:
            self._driver_silent |= not line.from_agent
            (self._on_agent_gone if line.from_agent else self._on_driver_gone)()
            return
        messages = read_messages(line.data)
        self._junk += messages is None and not line.data.isspace()
        (self._from_agent if line.from_agent else self._from_driver)(line, messages or [])

    def _from_agent(self, line: RelayedLine, messages: list[RpcMessage]) -> None:
        calls: list[ToolCall] = []
        for message in () if self._finished else messages:
            with self._warnings.guard("recording"):
                if message.method == "notifications/cancelled":
                    self._cancel(dig(message.params, "requestId"), line.at_s)
                elif call := self.observer.from_agent(message, line.at_s):
                    calls.append(call)
                    self._arm(call, alone=len(messages) == 1)
        if line.passed:
            return
        # The driver may be unable to answer a probe until it has the agent's answer to its own request.
        if self._waiter and not (len(messages) == 1 and messages[0].is_response):
            self._waiter.send(line.data, calls)
        else:
            self._to_driver.post(line.data)

    def _arm(self, call: ToolCall, alone: bool) -> None:
        policy = self.observer.fit.policy
        if not (self._waiter and policy and call.kind == "act"):
            return
        if not alone:
            self._ledger.note("no wait is applied to an action in a JSON-RPC batch")
            return
        screen = self.observer.screen()
        needs_app = policy.watches and not (policy.watches_desktops and screen.desktop)
        if not (needs_app and self.observer.reader.opens_app(call.tool)):
            self._waiter.arm(call, policy, screen)

    def _cancel(self, id: object, at_s: float) -> None:
        if not isinstance(id, Id):
            return
        call = self.observer.pending.get(id) or self._held.get(id)
        if call and self._waiter:
            self._waiter.release(call)
        self.observer.give_up(id, "cancelled", at_s)

    def _from_driver(self, line: RelayedLine, messages: list[RpcMessage]) -> None:
        if len(messages) == 1 and self._probes.takes(messages[0]):
            return
        data, answered = line.data, dict[Id, tuple[RpcMessage, ToolCall]]()
        for message in () if self._finished else messages:
            with self._warnings.guard("recording"):
                lists_tools = message.is_response and message.id in self.observer.listings
                if (call := self.observer.from_driver(message, line.at_s)) and message.id is not None:
                    answered[message.id] = message, call
                if lists_tools and self.observer.fit.returns_state and message.result and len(messages) == 1:
                    data = with_result(data, message.result)
        held = None
        for id, (message, call) in answered.items():
            self._progress_s = line.at_s
            if self._waiter and not held and self._waiter.holds(data, message, call, line.at_s):
                self._held = {key: each for key, each in self._held.items() if each in self._ledger.outstanding}
                self._held[id] = held = call
            else:
                self._ledger.delivered(call, line.at_s)
        if not (line.passed or held):
            self._to_agent.post(self._probes.unheard.added_to(data) if answered else data)
        for _, call in answered.values():
            if call is not held:
                with self._warnings.guard("recording"):
                    self.observer.record(call, line.at_s)


async def serve(options: Options) -> tuple[int, Path | None, Path | None]:
    """Gives the exit code, and the run and task files that were written."""
    setup = Setup(private=False, typing=False, overlay=options.overlay)
    watching = monitoring(setup, os.environ) if options.monitor else nullcontext()
    with watching as monitor, running(options.command, options.close_apps) as driver:
        proxy = Proxy(options, driver, monitor)
        return await proxy.run(), proxy.observer.ledger.path, proxy.observer.task_path
