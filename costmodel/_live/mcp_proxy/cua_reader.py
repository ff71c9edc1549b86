"""What cua-driver offers a live agent and a driver file cannot describe: batches, launches and partial reads."""

import shlex
import shutil
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.mcp_results import ResultPart, ToolResult, elements_from, observation_of
from costmodel._live.mcp_proxy.cua_tree import CuaSnapshot, read_row
from costmodel._live.mcp_proxy.messages import ToolCall, dig, items, mapping
from costmodel._live.mcp_proxy.reader import REMEMBERED_LOOKS, Deed, Reader, Tree
from costmodel._live.task import Target

_CHECKS = ("wait_for", "expect")
_PREVIEW = "display_only"
_FILTERS = ("query", "max_depth")


def reader_for(spec: DriverSpec) -> Reader:
    return CuaReader(spec) if spec.file.server_name == "cua-driver" else Reader(spec)


class CuaReader(Reader):
    def __init__(self, spec: DriverSpec) -> None:
        super().__init__(spec)
        self._snapshots: dict[str, CuaSnapshot] = {}
        self._typed_in: set[str] = set()

    def for_probes(self, parameters: Mapping[str, Container[str]]) -> DriverSpec:
        """Only a preview is safe, so a version that has none gets no screenshot probes.

        An ordinary screenshot sets the scale of the agent's next click by pixel, and in 0.34 voids its references.
        """
        spec = super().for_probes(parameters)
        file, call = spec.file, spec.file.calls.screenshot
        if not call:
            return spec
        preview = call.model_copy(update={"args": call.args | {_PREVIEW: True}})
        offered = _PREVIEW in parameters.get(call.tool, [_PREVIEW])
        calls = file.calls.model_copy(update={"screenshot": preview if offered else None})
        return replace(spec, file=file.model_copy(update={"calls": calls}))

    def opens_app(self, call: ToolCall) -> bool:
        return call.tool == "launch_app"

    def note_app(self, arguments: Mapping[str, Any]) -> None:
        """A batch may name its app only in a step, or in its closing look."""
        steps = [_step_arguments(step) for step in items(arguments.get("steps"))]
        for each in (arguments.get("observe"), arguments.get("target"), arguments, *steps):
            super().note_app(mapping(each))

    def _tree(self, call: ToolCall) -> Tree | None:
        state, asked = mapping(call.result.structured_content), call.arguments
        if call.tool == "run_steps":
            state, asked = mapping(dig(state, "observation", "state")), mapping(asked.get("observe"))
        elif call.tool != self.spec.tool("observe"):
            return None
        self.note_app(state)
        filters = [asked.get(name) for name in _FILTERS]
        whole = not (any(filters) or state.get("truncated") or state.get("degraded"))
        view = (self.pid, state.get("window_id"), "elements" in state, whole, *filters)
        snapshot = self._snapshot(state, whole)
        if "elements" in state:
            result = ToolResult([ResultPart("text", str(state.get("tree_markdown", "")))], state)
            elements = observation_of(result, self.spec.file).elements
            return Tree(view, elements, whole) if elements else None
        if not snapshot:
            return None
        rows = [(*row, f"{state.get('snapshot_id')}:{index}") for index, row in sorted(snapshot.numbered.items())]
        elements = elements_from([*rows, *((*row, None) for row in sorted(snapshot.static))], self.spec.file)
        return Tree(view, elements, whole, snapshot.exact) if elements else None

    def _snapshot(self, state: Mapping[str, Any], whole: bool) -> CuaSnapshot | None:
        if "tree_markdown" in state:
            snapshot = CuaSnapshot.read(str(state["tree_markdown"]))
        elif "tree_diff" in state and (base := self._snapshots.get(str(state.get("since")))):
            snapshot = base.changed_by(str(state["tree_diff"]))
            # If the rows do not add up, a reference could be taken for its neighbour's.
            if whole and len(snapshot.numbered) != state.get("element_count"):
                return None
        else:
            return None
        self._snapshots[str(state.get("snapshot_id"))] = snapshot
        if len(self._snapshots) > REMEMBERED_LOOKS:
            del self._snapshots[next(iter(self._snapshots))]
        return snapshot

    def deeds(self, call: ToolCall) -> list[Deed]:
        structured = call.result.structured_content
        if self.opens_app(call) and call.outcome == "done" and isinstance(pid := dig(structured, "pid"), int):
            self.pid, self.launched[pid] = pid, _command(call.arguments)
            return []
        if call.tool != "run_steps":
            return super().deeds(call)
        deeds = []
        for asked, report in zip(items(call.arguments.get("steps")), items(dig(structured, "steps")), strict=False):
            tool, arguments = str(dig(report, "tool")), _step_arguments(asked)
            # A step that failed only its own check has still acted.
            if tool not in _CHECKS and (dig(report, "ok") or dig(report, "phase") == "expect"):
                self.note_app(arguments | mapping(dig(report, "target", "window")))
                deeds.append(self._deed(tool, arguments, self._named_target(report, arguments)))
        return deeds

    def _named_target(self, report: Any, arguments: Mapping[str, Any]) -> Target | None:
        """A batch can find a target by part of its name, and then reports the row that it found."""
        found = dig(report, "target", "element")
        if not isinstance(found, str) or "element_token" in arguments:
            return None
        element = elements_from([(*read_row(found.partition("] ")[2]), None)], self.spec.file)[0]
        nth = arguments.get("nth")
        return Target(role=element.role, name=element.name or None, nth=nth + 1 if isinstance(nth, int) else None)

    def _deed(self, tool: str, arguments: Mapping[str, Any], target: Target | None = None) -> Deed:
        token = str(arguments.get("element_token"))
        same_as = tool
        if tool == "hotkey" and (keys := items(arguments.get("keys"))):
            same_as, arguments = "press_key", {**arguments, "modifiers": keys[:-1], "key": keys[-1]}
        elif tool == "type_text" and token not in self._typed_in:
            # A replay sets a field's whole value, which is the same as typing only if the field was empty.
            found = self._element(token)
            if found and not found[0].value:
                same_as, arguments = "set_value", {**arguments, "value": arguments.get("text")}
        if same_as == "set_value":
            self._typed_in.add(token)
        return super()._deed(same_as, arguments, target)._replace(tool=tool)


def _step_arguments(step: Any) -> dict[str, Any]:
    """A step is `{tool, args}` or `{TOOL: args}`."""
    given = (value for key, value in mapping(step).items() if key not in _CHECKS and isinstance(value, dict))
    return next(given, {})


def _command(arguments: Mapping[str, Any]) -> list[str] | None:
    """None if the app was named in a way that only the driver can resolve."""
    with suppress(ValueError):
        words = shlex.split(str(arguments.get("launch_path") or arguments.get("name") or ""))
        if words and shutil.which(words[0]) and not arguments.get("urls"):
            return words + [str(word) for word in items(arguments.get("additional_arguments"))]
    return None
