"""What an agent's call did, found by reading the driver file's calls backwards."""

import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.actions.base import Action, Finder, Found
from costmodel._drivers.actions.elements import FIELDS, Target
from costmodel._drivers.actions.tab import Tab
from costmodel._drivers.mcp_results import captured, content_of, elements_from
from costmodel._drivers.schema import Batch
from costmodel._drivers.selectors import Content, at_path
from costmodel._drivers.templates import names_in
from costmodel._record.mcp_proxy.messages import ToolCall, dig, items, mapping, mappings_in
from costmodel._record.mcp_proxy.reader import Reader

_USUAL = {"button": "left", "count": 1, "by": "line"} | dict.fromkeys(
    ("modifier", "modifiers", "double_click", "doubleClick", "dblClick", "submit", "submitKey", "slowly", "x", "y"), 0
)
"""With any other value, these arguments change what a call does, so the driver file's call must have them too."""


class RecordedAction(NamedTuple):
    """One action within a call."""

    tool: str
    action: Action | None = None
    """None if no step can say it."""
    pid: int | None = None
    masks_passwords: bool = False
    """Whether its driver's looks show dots in a password field."""
    typed: tuple[str, ...] = ()
    """What it typed, if no step can say it. That must not reach the task by another way."""


class ActionFinder:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._file = reader, reader.spec.file
        self.launched: dict[int, list[str] | None] = {}
        """The apps that the agent started, each with its command if the call gave one."""
        self._typed_in: set[str] = set()
        self._focus: object = None
        """The reference that was last acted on, which is where typing with no target goes."""
        self._tabs: list[str] = []
        self._first_page: str | None = None
        self._page: str | None = None

    def of(self, call: ToolCall) -> list[RecordedAction]:
        """Asked before the call's own look is read, which may give the same references to other elements."""
        # A look is left out, as the screen's own text could pass for a list of tabs.
        if self._file.snapshot.tab_pattern and call.purpose != "look":
            self._tabs = self._file.snapshot.tab_ids(content_of(call.result)) or self._tabs
        if call.kind != "act":
            return []
        launch, batch = self._file.record.launch, self._file.record.batch
        if batch and call.tool == batch.tool:
            return self._in_batch(call, batch)
        if call.outcome != "done":
            return []
        if launch and call.tool == launch.tool:
            pid = captured(launch.capture, content_of(call.result)).get("pid")
            if isinstance(pid, int):
                self._reader.named["pid"], self.launched[pid] = pid, _command(launch.values_in(call.arguments))
                return []
        return self._with_tab(call, self._action(call.tool, call.arguments))

    def _with_tab(self, call: ToolCall, recorded: RecordedAction) -> list[RecordedAction]:
        """Where each call names its page, an agent changes tabs just by naming another."""
        if not self._file.snapshot.tab_pattern:
            return [recorded]
        verb, described = next(iter(self._reader.kinds.calls_like(call.tool, call.arguments)), ("", None))
        opened = captured(described.capture, content_of(call.result)).get("page") if described else None
        before, page = self._page, str(opened or self._reader.named.get("page"))
        self._page, self._first_page = page, self._first_page or page
        own = [] if verb == Tab.verb else [recorded]
        if opened or before in (None, page):
            return own
        listed = self._first_page in self._tabs and page in self._tabs
        index = self._tabs.index(page) - self._tabs.index(self._first_page) if listed else None
        return [RecordedAction(call.tool, Tab.recorded({"index": index}, self._reader.find)), *own]

    def _in_batch(self, call: ToolCall, batch: Batch) -> list[RecordedAction]:
        actions = []
        steps, reports = at_path(call.arguments, batch.steps), at_path(call.result.structured_content, batch.reports)
        for step, report in zip(items(steps), items(reports), strict=False):
            tool = str(dig(report, "tool"))
            if tool not in batch.checks and any(pick.holds(Content("", report)) for pick in batch.done):
                # A step is `{tool, args}` or `{TOOL: args}`.
                arguments = mapping(dig(step, "args") or dig(step, tool))
                self._reader.note_app([arguments, report])
                actions.append(self._action(tool, arguments, self._found_by_name(batch, report, arguments)))
        return actions

    def _found_by_name(self, batch: Batch, report: object, arguments: Mapping[str, object]) -> Found | None:
        """A batch can find a target by part of its name, and then reports the row that it found."""
        outline, row = self._file.record.outline, batch.found and at_path(report, batch.found)
        for _, _, named in outline.rows_in(f"- {row}") if outline and row else ():
            (element,), nth = elements_from([(*named, None)], self._file), arguments.get("nth")
            target = Target(role=element.role, name=element.name or None, nth=nth + 1 if isinstance(nth, int) else None)
            return Found(element, [element], target)
        return None

    def _action(self, tool: str, arguments: Mapping[str, object], by_name: Found | None = None) -> RecordedAction:
        def find(ref: object) -> Found | None:
            return by_name if ref is None else self._reader.find(ref)

        unusual = {name for name, usual in _USUAL.items() if (arguments.get(name) or usual) != usual}
        typed: list[str] = []
        for verb, call in self._reader.kinds.calls_like(tool, arguments):
            given = mappings_in(call.values_in(arguments))
            typed += [str(each[key]) for each in given for key in ("text", "added_text") if each.get(key)]
            if verb in ACTIONS and unusual <= call.args.keys():
                values = call.values_in(arguments)
                values["keys"] = self._file.our_keys(values)
                if "added_text" in values:
                    values |= self._as_whole_text(values, find, "ref" in names_in(call.args))
                if action := ACTIONS[verb].recorded(values, find):
                    self._focus = values.get("ref")
                    self._typed_in.update([str(self._focus)] if "text" in values else [])
                    return RecordedAction(tool, action, self._reader.pid, self._file.record.masks_passwords)
        self._focus = None
        return RecordedAction(tool, typed=tuple(typed))

    def _as_whole_text(self, values: Mapping[str, object], find: Finder, aimed: bool) -> dict[str, object]:
        """A replay sets a field's whole value, which is the same as adding to it only if it was empty."""
        ref = values.get("ref") if aimed else self._focus
        found = find(ref)
        is_field = found and (aimed or found.element.role in FIELDS)
        empty = found and is_field and not found.element.value and str(ref) not in self._typed_in
        return {"ref": ref, "text": values["added_text"] if empty else None}


def _command(values: Mapping[str, object]) -> list[str] | None:
    """None if the app was named in a way that only the driver can resolve."""
    with suppress(ValueError):
        words = shlex.split(str(values.get("app") or ""))
        if words and shutil.which(words[0]) and not values.get("urls"):
            return words + [str(word) for word in items(values.get("words"))]
    return None
