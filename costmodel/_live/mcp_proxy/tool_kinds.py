"""Telling an action from a look."""

import json
from typing import Any

from costmodel._drivers.schema import DriverFile
from costmodel._trace.tools import ACTION, LOOK, SLEEP, Role, role_of

_READ: Role = ("observe", "read")
_CALLS = {"observe": LOOK, "tree": LOOK, "screenshot": LOOK, "windows": _READ}
_KINDS: dict[str, Role] = {"act": ACTION, "observe": _READ, "wait": SLEEP, "other": ("other", None)}


class ToolKinds:
    def __init__(self, file: DriverFile) -> None:
        self._listed = {call.tool: _CALLS.get(name, ACTION) for name, call in reversed(list(file.calls)) if call}
        self._listed |= {tool: _KINDS[kind] for tool, kind in file.tools.items()}
        self._guessed: dict[str, dict[str, None]] = {}

    def is_listed(self, tool: str) -> bool:
        return tool in self._listed

    def role(self, tool: str, arguments: dict[str, Any], read_only: bool) -> Role:
        """A tool that is not listed is judged as one in a log is, and then by the server's `readOnlyHint`.

        The name comes first because a server may deny the hint to a screenshot that can be saved to a file.
        """
        if tool in self._listed:
            return self._listed[tool]
        role = role_of(tool, json.dumps(arguments).encode())
        if role[0] == "act":
            role = _READ if read_only else ACTION
        self._guessed.setdefault(role[0], {})[tool] = None
        return role

    def guesses(self) -> str:
        return "; ".join(f"{kind}: {', '.join(tools)}" for kind, tools in sorted(self._guessed.items()))
