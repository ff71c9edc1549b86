"""`--task-out`: what the agent did, as a task that `replay` can run."""

import math
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import yaml

from costmodel._drivers.actions.base import Action
from costmodel._drivers.actions.dialog import Dialog
from costmodel._drivers.actions.elements import Expect
from costmodel._drivers.actions.unsupported import Unsupported
from costmodel._record.mcp_proxy.messages import ToolCall
from costmodel._record.mcp_proxy.reader import Tree
from costmodel._record.mcp_proxy.recorded_actions import RecordedAction
from costmodel._replay.expects import choose_expect
from costmodel._replay.task import Budget
from costmodel._show.words import counted

Launched = Mapping[int, list[str] | None]
_HEAD = "# Recorded from a live agent. It holds names from the screen, typed text, and the app's command or address.\n"
_NO_APP = "# The app is not known. Add a line such as  app: {command: [galculator]}  or  app: {url: ...}\n"
_TURNS_A_STEP = 4
"""An action, a look, and two more looks."""
_DEVICE_S_A_STEP = 15


@dataclass
class _Draft:
    action: Action
    before: Tree | None
    after: Tree | None = None
    thinks_s: list[float] = field(default_factory=list)
    expect: Expect | None = None
    dialog: Action | None = None


class TaskDraft:
    def __init__(self) -> None:
        self._app: dict[str, Any] | None = None
        self._pid: int | None = None
        self._fresh_app = False
        self._steps: list[_Draft] = []
        self._open: _Draft | None = None
        """The step that the next look shows the result of."""
        self._seen: Tree | None = None
        """The latest look, if there has been no action since."""
        self._started = False
        """Whether any action has been kept."""
        self._refused = 0

    def __len__(self) -> int:
        return len(self._steps)

    def add(
        self, call: ToolCall, actions: Sequence[RecordedAction], tree: Tree | None, pid: int | None, launched: Launched
    ) -> None:
        thinks_s = [] if call.think_s is None else [call.think_s]
        if call.kind == "act" and call.outcome in ("cancelled", "failed"):
            actions = [RecordedAction(call.tool)]
        self._refused += call.kind == "act" and call.outcome in ("refused", "expired") and not actions
        for recorded in actions:
            if draft := self._take(recorded, launched):
                draft.thinks_s, thinks_s = draft.thinks_s + thinks_s, []
        if call.kind == "observe" and self._open:
            self._open.thinks_s += thinks_s
        if tree and (not self._started or pid == self._pid):
            self._seen = tree
            if self._open:
                self._open.after = tree

    def _take(self, recorded: RecordedAction, launched: Launched) -> _Draft | None:
        action = recorded.action
        if action and (last := self._open):
            if isinstance(action, Dialog) and not last.dialog:
                last.dialog = action
                return last
            if joined := action.joined(last.action):
                last.action = joined
                return last
        self._close(action)
        if self._open:
            self._open.before = self._open.after = None
        before, self._seen, self._open = self._seen, None, None
        if action and action.address and not self._started:
            self._app, self._fresh_app = {"url": action.address}, True
            return None
        if not action or isinstance(action, Dialog) or (self._started and recorded.pid != self._pid):
            action, before = Unsupported(value=recorded.tool), None
        elif not self._started:
            self._started = True
            if recorded.pid is not None:
                self._pid, self._fresh_app = recorded.pid, recorded.pid in launched
                command = launched.get(recorded.pid) or _command_line(recorded.pid)
                self._app = {"command": command} if command else self._app
        self._open = _Draft(action, before)
        self._steps.append(self._open)
        return self._open

    def _close(self, following: Action | None) -> None:
        if (step := self._open) and step.after:
            step.action = step.action.as_shown(step.after.elements)
            if step.before:
                step.expect = choose_expect(step.action, following, step.before, step.after, self._fresh_app)

    def as_yaml(self) -> str:
        self._close(None)
        steps = [_spelt(step) for step in self._steps]
        content = ({"app": self._app} if self._app else {}) | _budget(steps) | {"steps": steps}
        body = yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, default_flow_style=None)
        return _HEAD + ("" if self._app else _NO_APP) + body

    def warnings(self) -> list[str]:
        warnings = []
        lost = [
            f"{n} ({step.action.value})"
            for n, step in enumerate(self._steps, 1)
            if isinstance(step.action, Unsupported)
        ]
        if lost:
            warnings.append(
                f"these steps could not be kept, and replay refuses the task until you mend or remove them: "
                f"{', '.join(lost)}; an action is kept if it is in one app, on an element seen in a look"
            )
        if self._refused:
            warnings.append(f"the task leaves out {counted(self._refused, 'action')} that the driver refused")
        if not self._steps:
            warnings.append("no call could become a step, so no task is written")
        elif not self._app:
            warnings.append("the task has no app, because no call showed which it was; add it before a replay")
        elif not self._fresh_app:
            warnings.append("the app was already open, and a replay starts it afresh; check that the steps fit")
        return warnings


def _budget(steps: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Only what the defaults leave too little room for."""
    needs = {
        "budget_s": math.ceil(sum(_TURNS_A_STEP * step["think_s"] + _DEVICE_S_A_STEP for step in steps)),
        "budget_turns": _TURNS_A_STEP * len(steps) + 1,
    }
    return {key: need for key, need in needs.items() if need > Budget.model_fields[key].default}


def _spelt(step: _Draft) -> dict[str, Any]:
    dialog = {Dialog.verb: step.dialog.as_written()} if step.dialog else {}
    expect = {"expect": step.expect.model_dump(exclude_defaults=True)} if step.expect else {}
    # A replay spends `think_s` on each of a step's model calls.
    return {
        step.action.verb: step.action.as_written(),
        **dialog,
        **expect,
        "think_s": round(statistics.fmean(step.thinks_s or [0]), 3),
    }


def _command_line(pid: int) -> list[str] | None:
    """A replay runs it from the task's folder, so the files that it names get their full paths."""
    with suppress(psutil.Error, OSError, ValueError, OverflowError):
        process = psutil.Process(pid)
        folder, (program, *words) = Path(process.cwd()), process.cmdline()
        program = program if Path(program).name == program else str(folder / program)
        return [program, *(str(folder / word) if _is_file(folder / word) else word for word in words)]
    return None


def _is_file(path: Path) -> bool:
    with suppress(OSError):  # a long argument is too long for a name
        return path.is_file()
    return False
