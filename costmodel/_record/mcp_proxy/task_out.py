"""`--task-out`: what the agent did, as a task that `replay` can run."""

import math
import re
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

import psutil
import yaml

from costmodel._drivers.actions.base import Action
from costmodel._drivers.actions.dialog import Dialog
from costmodel._drivers.actions.elements import Expect, Target, folded, tidy
from costmodel._drivers.actions.fill import Fill
from costmodel._drivers.actions.key import Key
from costmodel._drivers.actions.type import Type
from costmodel._drivers.actions.unsupported import Unsupported
from costmodel._inputs.secrets import VARIABLE, Secret, keys_in, names_a_secret, variable_holding
from costmodel._record.mcp_proxy.messages import ToolCall
from costmodel._record.mcp_proxy.reader import Tree
from costmodel._record.mcp_proxy.recorded_actions import RecordedAction
from costmodel._replay.expects import choose_expect
from costmodel._replay.task import Budget
from costmodel._show.words import counted

Launched = Mapping[int, list[str] | None]
_HEAD = "# Recorded from a live agent. It holds names from the screen, and the app's command or address.\n"
_NO_APP = "# The app is not known. Add a line such as  app: {command: [galculator]}  or  app: {url: ...}\n"
_TURNS_A_STEP = 4
"""An action, a look, and two more looks."""
_DEVICE_S_A_STEP = 15

# Keeping secrets out of the file.

_NEVER_PASSWORDS = ("searchbox", "combobox", "spinbutton", "slider")
_LEAST_SECRET, _LEAST_UNMISTAKABLE = 4, 8
_USER = re.compile(r"(?<=://)(?P<user>[^/?#:]*)(?::(?P<password>[^/?#]*))?@")
_PARAMETER = re.compile(r"(?<=[?&#;])(?P<name>[^=?&#;]+)=(?P<value>[^&#;]+)")
_ORIGIN = re.compile(r"\w+://[^/?#]*|")


class _Typed(NamedTuple):
    text: str
    field: Target | None = None
    """None for a script's prompt, or if it is not known."""


def _typed_by(action: Action | None) -> Iterator[_Typed]:
    if isinstance(action, Type):
        yield _Typed(action.text, action.target)
    elif isinstance(action, Fill):
        yield from (_Typed(each.text, each.target) for each in action.value if each.text)
    elif isinstance(action, Dialog) and action.text:
        yield _Typed(action.text)


def _is_ordinary(typed: _Typed, after: Tree | None) -> bool:
    """Only if the driver says so: by the field's role, or by showing the text in `after` where it would mask one."""
    if not typed.field or names_a_secret(typed.field.name or "") or keys_in(typed.text) or _USER.search(typed.text):
        return False
    shown = [tidy(each.value) for each in typed.field.matches(after.elements)] if after else []
    return typed.field.role in _NEVER_PASSWORDS or shown == [tidy(typed.text)]


class _Variables:
    """The environment variables that stand for a task's secrets."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        """By the secret."""
        self.meanings: dict[str, str] = {}
        """What each is to be set to, by its name."""

    def add(self, secret: str, label: str, meaning: str) -> str:
        """Gives what is written in its place. `label` is what the variable is named after."""
        if secret not in self._names:
            words = [] if keys_in(label) or self.are_in(label) else re.findall(r"[A-Z0-9]+", label.upper())
            stem = "_".join(["TASK", *(words[:3] or ["TEXT"])])
            names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
            name = variable_holding(secret) or next(name for name in names if name not in self.meanings)
            self._names[secret], self.meanings[name] = name, meaning
        return f"{{env: {self._names[secret]}}}"

    def are_in(self, text: str) -> bool:
        return bool(VARIABLE.search(text)) or self._replaced(text) != text

    def _replaced(self, text: str, flags: int = re.IGNORECASE) -> str:
        """A short secret is looked for only as a word, and a very short one only as the whole text."""
        secrets = sorted(self._names, key=len, reverse=True)
        patterns = [VARIABLE.pattern.replace("(", "(?:")]
        for secret in secrets:
            spelt = r"\s+".join(map(re.escape, secret.split())) or "(?!)"
            word = spelt if len(secret) >= _LEAST_UNMISTAKABLE else rf"(?<![^\W_]){spelt}(?![^\W_])"
            patterns.append(f"({word})" if len(secret) >= _LEAST_SECRET else rf"(\A{spelt}\Z)")

        def variable(found: re.Match[str]) -> str:
            return f"{{env: {self._names[secrets[found.lastindex - 1]]}}}" if found.lastindex else found[0]

        return re.sub("|".join(patterns), variable, text, flags=flags)

    def in_text(self, text: str, where: str, flags: int = re.IGNORECASE) -> str:
        """For a name from the screen. One that spells `{env: NAME}` itself must not be filled in by a replay."""
        if VARIABLE.search(text):
            return self.add(text, "text", f"the text in {where}")
        for key in keys_in(VARIABLE.sub(" ", self._replaced(text, flags))):
            self.add(key, "key", f"what looks like a key in {where}")
        return self._replaced(text, flags)

    def in_address(self, address: str, where: str) -> str:
        def user(found: re.Match[str]) -> str:
            parts = [(part, unquote(value)) for part, value in found.groupdict().items() if value is not None]
            return ":".join(value and self.add(value, part, f"the {part} in {where}") for part, value in parts) + "@"

        def parameter(found: re.Match[str]) -> str:
            name, value = found["name"], unquote_plus(found["value"])
            if names_a_secret(name) or self._is_credential(value):
                return f"{name}={self.add(value, name, f'a parameter of {where}')}"
            return found[0]

        def segment(found: re.Match[str]) -> str:
            value = unquote(found[0])
            if "=" in found[0] or VARIABLE.search(found[0]) or not self._is_credential(value):
                return found[0]
            return self.add(value, "path", f"a part of {where}")

        address = address.replace("{env:", "%7Benv:")
        origin = address[: len(_ORIGIN.findall(address)[0])]
        start = _USER.sub(user, origin)
        rest = re.sub(r"[^/?&#;]+", segment, _PARAMETER.sub(parameter, address[len(origin) :]))
        return start + self._replaced(rest, 0)

    def _is_credential(self, value: str) -> bool:
        """Also if it is an address with one, such as where to go after a login."""
        nested = _USER.search(value) or any(names_a_secret(each["name"]) for each in _PARAMETER.finditer(value))
        return bool(nested or keys_in(value) or variable_holding(value) or self._replaced(value, 0) != value)

    def in_command(self, command: Sequence[str]) -> list[str]:
        words, where = [], "the app's command"
        for before, word in zip(["", *command], command, strict=False):
            flag, _, value = word.partition("=")
            if "://" in word:
                head, address = ("", word) if "://" in flag else (f"{flag}=", value)
                words.append(head + self.in_address(address, where))
            elif value and names_a_secret(flag):
                words.append(f"{flag}={self.add(value, flag, f'an argument of {where}')}")
            elif re.fullmatch(r"-[\w-]+", before) and names_a_secret(before) and not word.startswith("-"):
                words.append(self.add(word, before, f"an argument of {where}"))
            else:
                words.append(word if _is_file(Path(word), Path.exists) else self.in_text(word, where, 0))
        return words

    def in_step(self, written: object, key: str, where: str) -> object:
        """For an action as a task file has it, under `key`."""
        if isinstance(written, dict):
            return {inner: self.in_step(value, inner, where) for inner, value in written.items()}
        if isinstance(written, list):
            return [self.in_step(each, key, where) for each in written]
        if not isinstance(written, str):
            return written
        if key in ("name", "option"):
            written = self.in_text(written, where)
        elif key in ("navigate", "new_tab"):
            written = self.in_address(written, f"the address of {where}")
        elif key in ("text", "key") and written in self._names:
            written = self.add(written, key, "")
        elif key == "text" and self._replaced(written) != written:
            written = self.add(written, key, f"what {where} types")
        else:
            return written
        return {"env": whole[1]} if (whole := VARIABLE.fullmatch(written)) else written


# The steps.


@dataclass
class _Draft:
    action: Action
    before: Tree | None
    after: Tree | None = None
    thinks_s: list[float] = field(default_factory=list)
    expect: Expect | None = None
    dialog: Action | None = None
    masks_passwords: bool = False
    unsaid: list[_Typed] = field(default_factory=list)
    """What an unsupported step typed."""
    secrets: list[_Typed] = field(default_factory=list)
    """What it typed that the file must not hold."""


class TaskDraft:
    def __init__(self, keep_typed_text: bool = False) -> None:
        self._keep_typed_text = keep_typed_text
        self._variables = _Variables()
        """Those of the file as it was last written."""
        self._app: str | list[str] | None = None
        """Its address, or its command."""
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
        action, unsaid = recorded.action, list[_Typed]()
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
            self._app, self._fresh_app = action.address, True
            return None
        if not action or isinstance(action, Dialog) or (self._started and recorded.pid != self._pid):
            unsaid = [*map(_Typed, recorded.typed), *(_Typed(each.text) for each in _typed_by(action))]
            action, before = Unsupported(value=recorded.tool), None
        elif not self._started:
            self._started = True
            if recorded.pid is not None:
                self._pid, self._fresh_app = recorded.pid, recorded.pid in launched
                command = launched.get(recorded.pid) or _command_line(recorded.pid)
                self._app = command or self._app
        self._open = _Draft(action, before, masks_passwords=recorded.masks_passwords, unsaid=unsaid)
        self._steps.append(self._open)
        return self._open

    def _close(self, following: Action | None) -> None:
        if not (step := self._open):
            return
        telling = step.after if step.masks_passwords else None
        step.secrets = [
            typed
            for typed in (*_typed_by(step.action), *_typed_by(step.dialog), *step.unsaid)
            if isinstance(typed.text, Secret)
            or (typed.text.strip() and not self._keep_typed_text and not _is_ordinary(typed, telling))
        ]
        if step.after:
            step.action = step.action.as_shown(step.after.elements)
            if step.before:
                private = self._typed_secrets().are_in
                step.expect = choose_expect(
                    step.action, following, step.before, step.after, self._fresh_app, is_private=private
                )

    def _typed_secrets(self) -> _Variables:
        variables, numbered = _Variables(), list(enumerate(self._steps, 1))
        for number, step in numbered:
            for text, target in step.secrets:
                label = target.name or "" if target else "answer"
                # A field without a label is named after what it holds.
                variables.add(str(text), "" if folded(text) in folded(label) else label, f"what step {number} types")
        # A run of character keys spells something.
        for spells, run in groupby(numbered, lambda each: _character(each[1].action) is not None):
            if spells and len(keys := list(run)) >= _LEAST_SECRET and not self._keep_typed_text:
                for number, step in keys:
                    variables.add(
                        _character(step.action) or "", f"step {number}", f"the key that step {number} presses"
                    )
        return variables

    def as_yaml(self) -> str:
        self._close(None)
        self._variables = variables = self._typed_secrets()
        # What a later step or the address shows to be a secret is also kept out of the steps before it.
        for _ in range(2):
            app = _app(self._app, variables)
            steps = [_spelt(step, f"step {number}", variables) for number, step in enumerate(self._steps, 1)]
        content = app | _budget(self._steps) | {"steps": steps}
        body = yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, default_flow_style=None)
        used = re.findall(r"env'?: '?(\w+)", repr(content))
        variables.meanings = {name: meaning for name, meaning in variables.meanings.items() if name in used}
        to_set = "".join(f"# Set {name} to {meaning}.\n" for name, meaning in variables.meanings.items())
        return _HEAD + to_set + ("" if self._app else _NO_APP) + body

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
        if to_set := [f"{name} to {meaning}" for name, meaning in self._variables.meanings.items()]:
            flag = "" if self._keep_typed_text else "; --keep-typed-text writes typed text as it is"
            warnings.append(
                f"the task holds nothing that may be a secret, so before a replay set {', '.join(to_set)}{flag}"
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


def _character(action: Action) -> str | None:
    return action.value if isinstance(action, Key) and len(action.value.removeprefix("Shift+")) == 1 else None


def _app(app: str | list[str] | None, variables: _Variables) -> dict[str, object]:
    if isinstance(app, str):
        return {"app": {"url": variables.in_address(app, "the app's address")}}
    return {"app": {"command": variables.in_command(app)}} if app else {}


def _think_s(step: _Draft) -> float:
    """A replay spends it on each of the step's model calls."""
    return round(statistics.fmean(step.thinks_s or [0]), 3)


def _budget(steps: Sequence[_Draft]) -> dict[str, object]:
    """Only what the defaults leave too little room for."""
    needs = {
        "budget_s": math.ceil(sum(_TURNS_A_STEP * _think_s(step) + _DEVICE_S_A_STEP for step in steps)),
        "budget_turns": _TURNS_A_STEP * len(steps) + 1,
    }
    return {key: need for key, need in needs.items() if need > Budget.model_fields[key].default}


def _spelt(step: _Draft, where: str, variables: _Variables) -> dict[str, object]:
    actions = filter(None, (step.action, step.dialog))
    written = {action.verb: variables.in_step(action.as_written(), action.verb, where) for action in actions}
    if step.expect and not any(
        variables.are_in(text or "") for text in (step.expect.name, step.expect.text, step.expect.value)
    ):
        written["expect"] = step.expect.model_dump(exclude_defaults=True)
    return written | {"think_s": _think_s(step)}


def _command_line(pid: int) -> list[str] | None:
    """A replay runs it from the task's folder, so the files that it names get their full paths."""
    with suppress(psutil.Error, OSError, ValueError, OverflowError):
        process = psutil.Process(pid)
        folder, (program, *words) = Path(process.cwd()), process.cmdline()
        program = program if Path(program).name == program else str(folder / program)
        return [program, *(str(folder / word) if _is_file(folder / word) else word for word in words)]
    return None


def _is_file(path: Path, test: Callable[[Path], bool] = Path.is_file) -> bool:
    with suppress(OSError):  # a long argument is too long for a name
        return test(path)
    return False
