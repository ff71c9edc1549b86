"""`--wait`: a baseline before an action goes to the driver, and a wait before its result goes to the agent."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from costmodel._inputs.errors import Refused
from costmodel._record.mcp_proxy.messages import RpcMessage, ToolCall, joined, with_result, without_state
from costmodel._record.mcp_proxy.observer import Observer
from costmodel._record.mcp_proxy.relay import Outlet
from costmodel._record.outputs import Warnings
from costmodel._replay.screen import LiveScreen
from costmodel._show.words import counted
from costmodel._waits.base import Policy
from costmodel._waits.clock import RealClock

_Then = Callable[[str | None], None]
"""Is given the outcome."""


class _Armed(NamedTuple):
    policy: Policy
    screen: LiveScreen
    baseline: Any = None


class Waiter:
    def __init__(self, to_driver: Outlet, to_agent: Outlet, observer: Observer, warnings: Warnings) -> None:
        self._to_driver, self._to_agent, self._observer, self._warnings = to_driver, to_agent, observer, warnings
        self._ledger = observer.ledger
        self._clock = RealClock()
        self._armed: dict[ToolCall, _Armed] = {}
        self._queue: deque[tuple[bytes, Sequence[ToolCall]]] = deque()
        self._running: dict[ToolCall, Callable[[], None]] = {}
        """For each baseline, wait or look under way, how to cut it short."""
        self._blocked = False
        self._failures: Counter[tuple[str, str]] = Counter()

    @property
    def busy(self) -> bool:
        return bool(self._armed or self._queue or self._running)

    def arm(self, call: ToolCall, policy: Policy, screen: LiveScreen) -> None:
        self._armed[call] = _Armed(policy, screen)

    def send(self, line: bytes, calls: Sequence[ToolCall]) -> None:
        """The agent's lines reach the driver in their own order, so those behind a baseline queue up."""
        self._queue.append((line, calls))
        self._advance()

    def _advance(self) -> None:
        while self._queue and not self._blocked:
            line, calls = self._queue.popleft()
            if calls and (armed := self._armed.get(calls[0])) and armed.policy.has_baseline:
                self._take_baseline(line, calls[0], armed)
            else:
                self._forward(line, calls)

    def _forward(self, line: bytes, calls: Sequence[ToolCall]) -> None:
        for call in calls:
            call.sent_s = time.perf_counter()
        self._to_driver.post(line)

    def _take_baseline(self, line: bytes, call: ToolCall, armed: _Armed) -> None:
        async def take() -> None:
            self._armed[call] = armed._replace(baseline=await armed.policy.baseline(armed.screen))

        def then(outcome: str | None) -> None:
            if outcome:
                self._armed.pop(call, None)
            self._forward(line, [call])
            self._blocked = False
            self._advance()

        self._blocked = True
        self._run(call, "wait", take, self._timed(call, armed.policy, time.perf_counter(), then, "baseline"))

    def holds(self, line: bytes, message: RpcMessage, call: ToolCall, at_s: float) -> bool:
        """Whether the result is kept back, and recorded here. An action that was refused has nothing to wait for."""
        armed = self._armed.pop(call, None)
        if not armed or call.outcome != "done":
            return False
        observer, look = self._observer, None

        def record() -> None:
            with self._warnings.guard("recording"):
                observer.record(call, at_s)
                if look:
                    observer.record(look, time.perf_counter())

        def deliver(outcome: str | None) -> None:
            self._to_agent.post(observer.unheard.added_to(line))
            for warning in armed.screen.warnings:
                self._ledger.note(warning)
            self._ledger.delivered(call, time.perf_counter())
            if observer.fit.returns_state:
                record()

        async def add_look(still_working: bool) -> None:
            nonlocal line, look
            if taken := await observer.session().look_for_agent():
                action = without_state(message.result, observer.reader.spec.file)
                line = with_result(line, joined(action, taken[1], still_working, armed.screen.unfinished))
                call.result, look = RpcMessage(result=action).tool_result(), taken[0]
                look.step = call.step

        def waited(outcome: str | None) -> None:
            # A look may void the references of an action that is under way, which will bring a later look anyway.
            last = not any(each.kind == "act" for each in self._ledger.outstanding - {call})
            if observer.returns_state_of(call.tool) and last and outcome not in ("failed", "cancelled"):
                self._run(call, "look", lambda: add_look(outcome == "timed_out"), deliver)
            else:
                deliver(outcome)

        def wait() -> Awaitable[str]:
            return armed.policy.wait(armed.screen, self._clock, armed.baseline)

        self._run(call, "wait", wait, self._timed(call, armed.policy, at_s, waited))
        # Otherwise what the agent is sent is not known yet.
        if not observer.fit.returns_state:
            record()
        return True

    def _timed(self, call: ToolCall, policy: Policy, start_s: float, then: _Then, purpose: str | None = None) -> _Then:
        def record_and_go_on(outcome: str | None) -> None:
            end_s = time.perf_counter()
            then(outcome)
            self._ledger.recorder.add(
                "wait", call.step, start_s, end_s, outcome=outcome, purpose=purpose, tool=policy.kind
            )

        return record_and_go_on

    def _run(self, call: ToolCall, what: str, work: Callable[[], Awaitable[str | None]], then: _Then) -> None:
        """Calls `then` exactly once, however the work ends."""

        def finish(outcome: str | None) -> None:
            if self._running.get(call) is cut_short:
                del self._running[call]
                then(outcome)

        async def run() -> None:
            outcome: str | None = "failed"
            with self._warnings.guard(f"a {what}"):
                try:
                    outcome = await work()
                except Refused as refusal:
                    self._failures[what, str(refusal)] += 1
                    self._warnings.warn(f"a {what} was given up, because {refusal}")
            finish(outcome)

        def cut_short() -> None:
            task.cancel()
            finish("cancelled")

        task = asyncio.create_task(run())
        self._running[call] = cut_short

    def release(self, call: ToolCall) -> None:
        self._armed.pop(call, None)
        if cut_short := self._running.get(call):
            cut_short()

    def end(self) -> None:
        self._armed.clear()
        for call in list(self._running):
            self.release(call)
        for (what, reason), count in self._failures.items():
            self._ledger.note(f"{counted(count, what)} had to be given up, because {reason}")
