"""What an agent's call saw and what it did, as far as the driver file tells."""

from collections import deque
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from costmodel._drivers.base import VERBS, Element, Expired, Observation, Refused, Verb
from costmodel._drivers.driver_file import DriverSpec
from costmodel._drivers.keys import split_chord
from costmodel._drivers.mcp_results import check_refusal, observation_of, state_of, text_of
from costmodel._drivers.templates import fits, names_in
from costmodel._input.model import plain_key
from costmodel._live.mcp_proxy.messages import ToolCall, items
from costmodel._live.mcp_proxy.tool_kinds import ToolKinds
from costmodel._live.task import Target
from costmodel._trace.content import measure
from costmodel._trace.records import digest

REMEMBERED_LOOKS = 50
# With any other value, these arguments make an action something that a task's step cannot say.
_PLAIN = {"button": "left", "count": 1, "modifier": 0, "double_click": 0, "doubleClick": 0, "dblClick": 0, "submit": 0}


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


class Deed(NamedTuple):
    """One action within a call."""

    tool: str
    verb: Verb | None = None
    """None if no step can say it."""
    target: Target | None = None
    text: str = ""
    pid: int | None = None


def target_of(element: Element, among: Sequence[Element]) -> Target:
    # A field without a label is named after its value, which typing changes.
    name = element.name if element.name.strip() and element.name != element.value else None
    target = Target(role=element.role, name=name)
    matches = target.matches(among)
    return target if len(matches) < 2 else Target(role=element.role, name=name, nth=matches.index(element) + 1)


class Reader:
    def __init__(self, spec: DriverSpec) -> None:
        self.spec = spec
        self.pid: int | None = None
        """The app that the agent last named."""
        self._named: dict[str, Any] = {}
        self.launched: dict[int, list[str] | None] = {}
        """The apps that the agent started, each with its command if the call gave one."""
        self.kinds = ToolKinds(spec.file)
        self._trees: deque[Tree] = deque(maxlen=REMEMBERED_LOOKS)

    def for_probes(self, parameters: Mapping[str, Container[str]]) -> DriverSpec:
        """The driver as our own looks should call it. `parameters` has those of each tool that the server listed."""
        file = self.spec.file
        if file.snapshots_kept:
            # Polling the tree could push the agent's snapshot out of the few that are kept.
            file = file.model_copy(update={"reads_void_references": True})
        return replace(self.spec, file=file, parameters=parameters)

    @property
    def named(self) -> dict[str, Any]:
        """What the agent last gave for the values that our own looks need, such as the id of its page."""
        return self._named | ({} if self.pid is None else {"pid": self.pid})

    def opens_app(self, call: ToolCall) -> bool:
        return False

    def note_app(self, arguments: Mapping[str, Any]) -> None:
        calls = self.spec.file.calls
        reads = [call.args for call in (calls.observe, calls.tree, calls.screenshot, calls.windows) if call]
        needed = names_in(reads) - {"pid", *self.spec.file.options}
        for values in (call.values_in(arguments) for _, call in calls if call):
            self._named |= {name: values[name] for name in needed & values.keys()}
            if isinstance(values.get("pid"), int):
                self.pid = values["pid"]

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
        if call.kind == "act" and self.spec.file.state:
            seen = state_of(call.result, self.spec.file, [Path.cwd()])
        else:
            seen = observation_of(call.result, self.spec.file) if call.outcome == "done" else None
        return Tree(self.pid, seen.elements, seen.whole) if seen and seen.elements else None

    def deeds(self, call: ToolCall) -> list[Deed]:
        """What an action did. Asked before `look`, whose tree may give the same references to other elements."""
        return [self._deed(call.tool, call.arguments)] if call.outcome == "done" else []

    def _deed(self, tool: str, arguments: Mapping[str, Any], target: Target | None = None) -> Deed:
        plain = all((arguments.get(name) or usual) == usual for name, usual in _PLAIN.items())
        verbs = [verb for verb in VERBS if self.spec.can(verb) and self.spec.tool(verb) == tool]
        for verb in verbs if plain else ():
            described = getattr(self.spec.file.calls, verb)
            if len(verbs) > 1 and not fits(described.args, arguments):
                continue
            values = described.values_in(arguments)
            target = target or self._target(values.get("ref"))
            text = values.get("url" if verb == "navigate" else "text")
            if verb == "key" and "key" in values:
                text = self._chord([*items(values.get("modifiers")), values["key"]])
            elif verb == "key" and "chord" in values:
                text = self._chord(split_chord(str(values["chord"]).replace(self.spec.file.key_separator, "+")))
            if verb in ("key", "navigate") and text and not arguments.keys() & {"x", "y"}:
                return Deed(tool, verb, None, str(text), self.pid)
            if target and verb == "click" and not arguments.get("modifiers"):
                return Deed(tool, verb, target, "", self.pid)
            if target and verb == "type" and text is not None:
                return Deed(tool, verb, target, str(text), self.pid)
        return Deed(tool)

    def _element(self, ref: object) -> tuple[Element, Tree] | None:
        found = ((each, tree) for tree in self._trees for each in tree.elements if each.ref == str(ref))
        return None if ref is None else next(found, None)

    def _target(self, ref: object) -> Target | None:
        found = self._element(ref)
        return target_of(found[0], found[1].elements) if found else None

    def _chord(self, keys: Sequence[object]) -> str:
        ours = {plain_key(own): name for name, own in self.spec.file.keys.items()}
        return "+".join(split_chord("+".join(ours.get(plain_key(key), str(key)) for key in keys)))
