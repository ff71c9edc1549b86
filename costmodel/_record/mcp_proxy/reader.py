"""What an agent's call saw, and which app it named, as far as the driver file tells."""

import json
from collections import deque
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.actions.base import Found
from costmodel._drivers.actions.elements import Element, Target
from costmodel._drivers.base import Expired, Observation
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.mcp_results import (
    ResultPart,
    ToolResult,
    check_refusal,
    content_of,
    elements_from,
    observation_of,
    state_of,
    text_of,
)
from costmodel._drivers.schema import READS, Call, DriverFile
from costmodel._drivers.selectors import at_path
from costmodel._drivers.snapshot import Outline, Rows
from costmodel._drivers.templates import agreement, fill, names_in
from costmodel._inputs.errors import Refused
from costmodel._record.mcp_proxy.messages import ToolCall, mapping, mappings_in
from costmodel._trace.content import measure
from costmodel._trace.records import digest
from costmodel._trace.tools import READ, DriverTools, Role, role_of

# Matching an agent's call to the calls of its driver file, and giving it a role.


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


_REMEMBERED_LOOKS = 50


class Tree(NamedTuple):
    view: object
    """Only trees of the same view can be compared."""
    elements: Sequence[Element]
    whole: bool = True
    """Nothing was filtered out or cut off."""
    exact: bool = True
    """False if it was rebuilt from changes, and may still hold text that has gone."""


class Look(NamedTuple):
    tree: Tree | None
    content: str | None
    """A hash of the tree, or of the text if the driver file cannot read it."""
    pixels: str | None
    view: object

    @property
    def hash(self) -> str | None:
        both = self.content and self.pixels
        return digest(f"{self.content}{self.pixels}".encode()) if both else self.content or self.pixels


class Reader:
    def __init__(self, spec: DriverSpec, folders: Sequence[Path] = (Path(),)) -> None:
        """`folders` are where a result's link to its state may lead."""
        self.spec, self._record, self._folders = spec, spec.file.record, folders
        self.named: dict[str, object] = {}
        """What the agent last gave for the values that our own looks need, such as a pid or the id of its page."""
        self.kinds = ToolKinds(spec.file)
        self._trees: deque[Tree] = deque(maxlen=_REMEMBERED_LOOKS)
        self._outlines: dict[str, Rows] = {}
        reads = [call.args for name in READS if (call := spec.file.calls.of(name))]
        self._needed = names_in(reads) - spec.file.options.keys() | {"pid"}

    def for_probes(self, parameters: Mapping[str, Container[str]]) -> DriverSpec:
        """The driver as our own looks should call it. `parameters` has those of each tool that the server listed."""
        spec = replace(self.spec, parameters=parameters)
        # Polling the tree could push the agent's snapshot out of the few that are kept.
        changes: dict[str, object] = {"reads_void_references": True} if spec.file.snapshots_kept else {}
        if fill(spec.file.screenshots_void_references, spec.values) is True:
            changes["calls"] = spec.file.calls.model_copy(update={"screenshot": None})
        return replace(spec, file=spec.file.model_copy(update=changes))

    @property
    def pid(self) -> int | None:
        return pid if isinstance(pid := self.named.get("pid"), int) else None

    def opens_app(self, tool: str) -> bool:
        """Whether only its result names the app or the page, so that there is none to look at before."""
        calls = (self._record.launch, *(call for call in self.spec.file.calls.given.values() if call.capture))
        return any(call and call.tool == tool for call in calls)

    def note_app(self, data: object) -> None:
        """From a call's arguments or a look's data, at any depth: a batch may name its app only in a step."""
        for each in mappings_in(data):
            for values in (call.values_in(each) for call in self.spec.file.calls.given.values()):
                self.named |= {name: values[name] for name in self._needed & values.keys() if values[name] is not None}

    def outcome(self, call: ToolCall) -> str:
        if call.kind != "act":
            # The refusal patterns could match the screen's own text.
            return "refused" if call.result.is_error else "done"
        try:
            check_refusal(call.result, self.spec.file)
        except Refused as refusal:
            return "expired" if isinstance(refusal, Expired) else "refused"
        return "done"

    def look(self, call: ToolCall) -> Look | None:
        """The state of the screen, if the result holds it."""
        tree = self._tree(call)
        images = "".join(part.data for part in call.result.content if part.type == "image")
        pixels = digest(images.encode()) if images else None
        if tree:
            self._trees.appendleft(tree)
            return Look(tree, Observation("", lambda: list(tree.elements)).state, pixels, tree.view)
        content = None
        if call.purpose == "look" and call.outcome == "done" and not (pixels or self.kinds.is_listed(call.tool)):
            content = measure(text_of(call.result).encode(errors="replace").decode(), is_look=True)[0].hash
        return Look(None, content, pixels, (call.tool, self.pid)) if content or pixels else None

    def _tree(self, call: ToolCall) -> Tree | None:
        file, batch, outline, result = self.spec.file, self._record.batch, self._record.outline, call.result
        if batch and batch.state and call.tool == batch.tool:
            state = mapping(at_path(result.structured_content, batch.state))
            result = ToolResult([ResultPart("text", str(state.get(outline.text, "")) if outline else "")], state)
        elif call.kind == "act" and file.state:
            fresh = state_of(result, file, self._folders)
            return Tree(self.pid, fresh.elements, fresh.whole) if fresh and fresh.elements else None
        elif call.outcome != "done":
            return None
        seen, state = observation_of(result, file), mapping(result.structured_content)
        filters = [
            each[name] for each in mappings_in(call.arguments) for name in self._record.filters if each.get(name)
        ]
        whole = not (filters or file.snapshot.is_partial(content_of(result)))
        if not outline:
            return Tree((self.pid, *filters) if filters else self.pid, seen.elements, whole) if seen.elements else None
        if outline.id not in state:
            return None
        self.note_app({name: value for name, value in state.items() if not isinstance(value, dict | list)})
        listed = any(element.ref for element in seen.elements)
        view = (self.pid, *(at_path(state, path) for path in self._record.view), listed, whole, *filters)
        elements, exact = self._outlined(outline, state, whole)
        return Tree(view, seen.elements, whole) if listed else Tree(view, elements, whole, exact) if elements else None

    def _outlined(self, outline: Outline, state: Mapping[str, object], whole: bool) -> tuple[list[Element], bool]:
        if not (rows := outline.read(state, self._outlines, whole)):
            return [], False
        id = str(state[outline.id])
        self._outlines = dict([*self._outlines.items(), (id, rows)][-_REMEMBERED_LOOKS:])
        numbered = [(*row, fill(outline.ref, {"id": id, "row": n})) for n, row in sorted(rows.numbered.items())]
        return elements_from([*numbered, *((*row, None) for row in sorted(rows.static))], self.spec.file), rows.exact

    def find(self, ref: object) -> Found | None:
        """In the latest look that has that reference."""
        for tree in () if ref is None else self._trees:
            for element in tree.elements:
                if element.ref == str(ref):
                    return Found(element, tree.elements, Target.of(element, tree.elements))
        return None
