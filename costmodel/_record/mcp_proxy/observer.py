"""Following the conversation: who the server is, and which result belongs to which call."""

import asyncio
import os
import time
from pathlib import Path
from typing import Any

from costmodel._disturbance.monitor import Checks, Monitor
from costmodel._drivers.sent import definition_bytes
from costmodel._inputs.files import write_file
from costmodel._record.mcp_proxy.late_check import LateCheck
from costmodel._record.mcp_proxy.ledger import CallLedger
from costmodel._record.mcp_proxy.messages import PROTOCOL_META, Id, RpcMessage, ToolCall, announce, dig, items, mapping
from costmodel._record.mcp_proxy.options import Options, unknown_driver
from costmodel._record.mcp_proxy.probes import Probes, ProbeSession
from costmodel._record.mcp_proxy.reader import Reader
from costmodel._record.mcp_proxy.recorded_actions import ActionFinder
from costmodel._record.mcp_proxy.task_out import TaskDraft
from costmodel._record.outputs import Warnings, claim, say
from costmodel._replay.screen import LiveScreen
from costmodel._trace.records import Variant
from costmodel._trace.tools import Role

_SAVE_TASK_S = 0.2


class Observer:
    def __init__(self, options: Options, warnings: Warnings, probes: Probes, monitor: Monitor | None) -> None:
        self._options, self._warnings, self._probes = options, warnings, probes
        self.unheard = probes.unheard
        self.ledger = CallLedger(options, warnings, self._variant)
        self.pending: dict[Id, ToolCall] = {}
        self.listings: set[Id] = set()
        self._questions: dict[Id, float] = {}
        """When the driver put each open question to a person."""
        self._needing_input: dict[ToolCall, tuple[float, bool]] = {}
        """The calls that the agent is to retry with some input: when it was told, and whether a person must answer."""
        self._tool_bytes: dict[str, int] = {}
        self._parameters: dict[str, set[str]] = {}
        self._read_only: set[str] = set()
        self._version: str | None = None
        self._identified = False
        self._task = TaskDraft(options.keep_typed_text) if options.task_out else None
        self._saving: asyncio.TimerHandle | None = None
        self.task_path: Path | None = None
        self._monitor = monitor
        self._bypasses: dict[str, bool | None] = {}
        for warning in monitor.warnings if monitor else ():
            warnings.warn(warning)
        self._adopt(None)

    def _adopt(self, name: str | None) -> None:
        options = self._options
        spec = options.driver or options.bundled.get(name or "") or unknown_driver(name or "driver")
        self.reader = Reader(spec, [Path.cwd(), *options.named_folders])
        self.unheard.patterns = spec.file.record.notices
        self._actions = ActionFinder(self.reader)
        self._refit()

    def _refit(self) -> None:
        self._spec = spec = self.reader.for_probes(self._parameters)
        self.fit, self._late = self._options.fit(spec), None
        if self.fit.late_check:
            self._late = LateCheck(self.ledger, self._warnings, self.screen, spec.change_signal == "screenshots")

    def _variant(self) -> Variant:
        tool_bytes = sum(self._tool_bytes.values()) or None
        return self._options.variant(self._spec, self._version, tool_bytes, self.ledger.client)

    def _role(self, tool: str, arguments: dict[str, Any]) -> Role:
        return self.reader.kinds.role(tool, arguments, tool in self._read_only)

    def returns_state_of(self, tool: str) -> bool:
        return self.fit.returns_state and self.reader.kinds.can_act(tool) and not self.reader.opens_app(tool)

    def session(self) -> ProbeSession:
        return ProbeSession(self._probes, self._spec, self.reader.named)

    def screen(self) -> LiveScreen:
        return LiveScreen(self.session(), self._spec, os.environ)

    def from_agent(self, message: RpcMessage, at_s: float) -> ToolCall | None:
        """Gives the call that the message starts."""
        if message.id is None:
            return None
        if message.is_response and message.id in self._questions:
            self.ledger.recorder.add("human", self.ledger.step, self._questions.pop(message.id), at_s)
        info = dig(message.params, "clientInfo") or dig(message.params, "_meta", f"{PROTOCOL_META}clientInfo")
        if not self.ledger.client and isinstance(client := dig(info, "name"), str):
            self.ledger.client = client.encode(errors="replace").decode()[:100]
        if message.method == "tools/list":
            self.listings.add(message.id)
        if message.method != "tools/call":
            return None
        # A run file is UTF-8, which JSON's own escapes need not be.
        tool = str(dig(message.params, "name")).encode(errors="replace").decode()
        arguments = mapping(dig(message.params, "arguments"))
        call = ToolCall(tool, arguments, *self._role(tool, arguments), at_s, at_s)
        self.give_up(message.id, "failed", at_s)
        if mapping(message.params).keys() & {"inputResponses", "requestState"}:
            self._resume(call)
        self.pending[message.id] = call
        self._probes.imitate(message)
        self.reader.note_app(arguments)
        if self._late:
            self._late.asked(call)
        self.ledger.asked(call)
        return call

    def _resume(self, retry: ToolCall) -> None:
        """A call and its retries are one action, with the person's time within it."""
        same = (each for each in self._needing_input if (each.tool, each.arguments) == (retry.tool, retry.arguments))
        if earlier := next(same, None):
            told_s, by_person = self._needing_input.pop(earlier)
            retry.resumes, retry.think_s = earlier.resumes or earlier, earlier.think_s
            if by_person:
                self.ledger.recorder.add("human", earlier.step, told_s, retry.asked_s)

    def from_driver(self, message: RpcMessage, at_s: float) -> ToolCall | None:
        """Gives the call that the message answers, with its result and outcome. Follow it with `record`."""
        if message.method == "elicitation/create" and message.id is not None and self.pending:
            self._questions[message.id] = at_s
        if not message.is_response or message.id is None:
            return None
        self._identify(message)
        if message.id in self.listings:
            self.listings.remove(message.id)
            self._note_tools(message)
        if not (call := self.pending.pop(message.id, None)):
            return None
        call.outcome = "failed"
        self.unheard.outdate(message)
        with self._warnings.guard("reading a result"):
            call.result = message.tool_result()
            complete = dig(message.result, "resultType") in (None, "complete") and not dig(message.result, "task")
            call.outcome = self.reader.outcome(call) if complete else "incomplete"
            if dig(message.result, "resultType") == "input_required":
                methods = [dig(each, "method") for each in mapping(dig(message.result, "inputRequests")).values()]
                self._needing_input[call] = at_s, "elicitation/create" in methods
        return call

    def _identify(self, message: RpcMessage) -> None:
        info = dig(message.result, "serverInfo") or dig(message.result, "_meta", f"{PROTOCOL_META}serverInfo")
        name, version = dig(info, "name"), dig(info, "version")
        if self._identified or not isinstance(name, str):
            return
        self._identified, self._version = True, None if version is None else str(version)
        if not self._options.driver:
            self._adopt(name)
            # A client that skips the handshake learns the server's name only with its first result.
            for call in self.pending.values():
                call.kind, call.purpose = self._role(call.tool, call.arguments)
                self.reader.note_app(call.arguments)
        self._warn_of_fit()

    def _warn_of_fit(self) -> None:
        for warning in self._options.warnings(self._spec):
            self._warnings.warn(warning)

    def _note_tools(self, message: RpcMessage) -> None:
        """With `--return-state` it also changes the message, whose actions then promise a look."""
        tools = {str(dig(tool, "name")): mapping(tool) for tool in items(dig(message.result, "tools"))}
        for name, tool in tools.items():
            self._parameters[name] = set(mapping(dig(tool, "inputSchema", "properties")))
            if dig(tool, "annotations", "readOnlyHint") is True:
                self._read_only.add(name)
        # Once the episode has begun, its variant has said what is applied.
        if not self.ledger.started:
            self._refit()
            self._warn_of_fit()
        for name, tool in tools.items():
            if self.returns_state_of(name):
                announce(tool)
            self._tool_bytes[name] = definition_bytes(tool)

    def record(self, call: ToolCall, at_s: float) -> None:
        self._identified = True
        if call in self._needing_input:
            return
        self._note_bypass(call)
        actions, look = [], None
        with self._warnings.guard("reading a result"):
            actions = self._actions.of(call)
            look = self.reader.look(call)
        self.ledger.answered(call, at_s, look.hash if look else None, max(1, len(actions)))
        policy = self.fit.policy
        early = call.kind == "act" and (look or self.reader.spec.file.returns_state) and not self.fit.returns_state
        if policy and policy.waits and early:
            self.ledger.note(
                f"{call.tool} returns state that was taken before the wait, which only delays it; "
                "add --return-state to give the agent a look from after the wait"
            )
        if self._late:
            self._late.answered(call, look, at_s)
        if self._task is not None:
            self._task.add(call, actions, look.tree if look else None, self.reader.pid, self._actions.launched)
            # Saved as it grows, because some agents kill their servers without notice.
            self._saving = self._saving or asyncio.get_running_loop().call_later(_SAVE_TASK_S, self._save_task)

    def _note_bypass(self, call: ToolCall) -> None:
        """A tool that the driver file has never heard of may be anything."""
        bypassed = self.reader.spec.bypasses_gui(call.tool, call.arguments)
        named = (each.tool for each in self.reader.spec.file.bypasses_gui or ())
        known = self.reader.kinds.is_listed(call.tool) or call.tool in named
        self._bypasses[call.tool] = self._bypasses.get(call.tool) or (bypassed if known else None)

    def give_up(self, id: Id, outcome: str, at_s: float) -> None:
        """Ends a call that has no result. One that still comes is passed on, but the agent is not waiting for it."""
        if call := self.pending.pop(id, None):
            call.outcome = outcome
            self.ledger.delivered(call, at_s)
            self.record(call, at_s)

    def _save_task(self) -> None:
        self._saving = None
        if self._task and self._options.task_out:
            with self._warnings.guard("writing the task"):
                path = self.task_path or claim(self._options.task_out, self._options.overwrite, self.ledger.number)[0]
                self.task_path = path
                write_file(path, self._task.as_yaml(), overwrite=True, private=True)  # typed text may be a password

    def end(self, cause: str | None) -> None:
        if not self.ledger.started:
            say("the agent called no tool, so nothing is written")
            return
        with self._warnings.guard("recording"):
            for call in list(self._needing_input):
                self.record(call, self._needing_input.pop(call)[0])
            for id in list(self.pending):
                self.give_up(id, "failed", time.perf_counter())
            if self._late:
                self._late.end()
            self._note_guesses()
        self.ledger.end(cause, Checks(None, self._bypasses, seen=self._monitor.finish() if self._monitor else None))
        if self._saving:
            self._saving.cancel()
            self._save_task()
        for warning in self._task.warnings() if self._task is not None else ():
            self._warnings.warn(warning)
        if self.task_path:
            say(f"the task is in {self.task_path}")

    def _note_guesses(self) -> None:
        if listed := self.reader.kinds.guesses():
            self.ledger.note(
                f"no driver file lists these tools, so their kinds are guessed ({listed}); "
                "to correct one, give --driver a file with tools"
            )
