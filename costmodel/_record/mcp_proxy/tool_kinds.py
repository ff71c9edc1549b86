"""Telling an action from a look."""

import json
from collections.abc import Mapping

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.schema import READS, Call, DriverFile
from costmodel._drivers.templates import agreement
from costmodel._trace.tools import ACTION, LOOK, SLEEP, Role, role_of

_READ: Role = ("observe", "read")
_CALLS = {"observe": LOOK, "tree": LOOK, "screenshot": LOOK, "windows": _READ, "tabs": _READ}
_KINDS: dict[str, Role] = {"act": ACTION, "observe": _READ, "wait": SLEEP, "other": ("other", None)}


class ToolKinds:
    def __init__(self, file: DriverFile) -> None:
        self._calls: dict[str, list[tuple[str, Call]]] = {}
        also = file.record.also.items()
        for name, call in [*file.calls.given.items(), *((verb, call) for verb, calls in also for call in calls)]:
            self._calls.setdefault(call.tool, []).append((name, call))
        self._listed = {tool: _KINDS[kind] for tool, kind in file.tools.items()}
        self._guessed: dict[str, dict[str, None]] = {}

    def is_listed(self, tool: str) -> bool:
        return tool in self._listed or tool in self._calls

    def can_act(self, tool: str) -> bool:
        """Whether the driver file has it as an action, for some arguments at least."""
        if tool in self._listed:
            return self._listed[tool] == ACTION
        return any(name not in _CALLS for name, _ in self._calls.get(tool, []))

    def calls_like(self, tool: str, arguments: Mapping[str, object]) -> list[tuple[str, Call]]:
        """The file's calls that this could be, by name, the likeliest first. Fixed values tell a tool's uses apart."""
        calls = self._calls.get(tool, [])
        # Of two actions with the very same call, the one that asks more of its element is listed first.
        order = [*READS, *ACTIONS, *(name for name, _ in calls)]
        scored = [(agreement(call.args, arguments) if len(calls) > 1 else 0, name, call) for name, call in calls]
        scored.sort(key=lambda each: (-each[0], order.index(each[1])))
        return [(name, call) for score, name, call in scored if score >= 0]

    def role(self, tool: str, arguments: Mapping[str, object], read_only: bool) -> Role:
        """A tool that is not listed is judged as one in a log is, and then by the server's `readOnlyHint`.

        The name comes first because a server may deny the hint to a screenshot that can be saved to a file.
        """
        if tool in self._listed:
            return self._listed[tool]
        if calls := self._calls.get(tool):
            return _CALLS.get((self.calls_like(tool, arguments) or calls[-1:])[0][0], ACTION)
        role = role_of(tool, json.dumps(arguments).encode())
        if role[0] == "act":
            role = _READ if read_only else ACTION
        self._guessed.setdefault(role[0], {})[tool] = None
        return role

    def guesses(self) -> str:
        return "; ".join(f"{kind}: {', '.join(tools)}" for kind, tools in sorted(self._guessed.items()))
