"""Matching an agent's call to the calls of its driver file, and giving it a role."""

import json
from collections.abc import Mapping

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.schema import READS, Call, DriverFile
from costmodel._drivers.templates import agreement
from costmodel._trace.tools import READ, DriverTools, Role, role_of


class ToolKinds:
    def __init__(self, file: DriverFile) -> None:
        self._calls: dict[str, list[tuple[str, Call]]] = {}
        self._tools = DriverTools(file.tools)
        also = file.record.also.items()
        for name, call in [*file.calls.given.items(), *((verb, call) for verb, calls in also for call in calls)]:
            self._calls.setdefault(call.tool, []).append((name, call))
            self._tools.add(name, call.tool, call.args)
        self._guessed: dict[str, dict[str, None]] = {}

    def is_listed(self, tool: str) -> bool:
        return tool in self._tools

    def can_act(self, tool: str) -> bool:
        return self._tools.can_act(tool)

    def calls_like(self, tool: str, arguments: Mapping[str, object]) -> list[tuple[str, Call]]:
        """The file's calls that this could be, by name, the likeliest first. Fixed values tell a tool's uses apart."""
        calls = self._calls.get(tool, [])
        # Of two actions with the very same call, the one that asks more of its element is listed first.
        order = [*READS, *ACTIONS, *(name for name, _ in calls)]
        scored = [(agreement(call.args, arguments) if len(calls) > 1 else 0, name, call) for name, call in calls]
        scored.sort(key=lambda each: (-each[0], order.index(each[1])))
        return [(name, call) for score, name, call in scored if score >= 0]

    def role(self, tool: str, arguments: Mapping[str, object], read_only: bool) -> Role:
        """What would be taken for an action is a read if the file does not list it and the server says `readOnlyHint`.

        The name comes first because a server may deny the hint to a screenshot that can be saved to a file.
        """
        role = role_of(tool, json.dumps(arguments).encode(), self._tools)
        if tool not in self._tools:
            role = READ if read_only and role[0] == "act" else role
            self._guessed.setdefault(role[0], {})[tool] = None
        return role

    def guesses(self) -> str:
        return "; ".join(f"{kind}: {', '.join(tools)}" for kind, tools in sorted(self._guessed.items()))
