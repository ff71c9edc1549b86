"""Loading a driver file, which says how to start a driver and how its tools map to what an agent does."""

import re
import sys
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from pydantic import TypeAdapter

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.actions.base import Action
from costmodel._drivers.base import Aimed
from costmodel._drivers.chromium import QUIET_FLAGS
from costmodel._drivers.schema import SCRIPTS, DriverFile
from costmodel._drivers.templates import (
    OMITTED,
    PARAMETERS,
    TYPES,
    Template,
    as_switch,
    as_text,
    choose,
    is_choice,
    names_in,
    placeholders,
    typed,
    words,
)
from costmodel._inputs.bundled import DATA, StrPath, locate
from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.model import BadKey, checked, plain_keys
from costmodel._inputs.yaml_file import Unquoted, read_mapping
from costmodel._waits.signals.base import ChangeSource

# What a driver file can get wrong that its keys and their types do not show. Each problem names its key.

TASK_TEXT = ("text", "key", "modifiers", "keys", "chord", "url", "app", "paths", "fields", "name")
_AT_LAUNCH = ("scratch", "browser", "browser_flags", "root")
_IN_EPISODE = ("pid", "app", "url", "episode", "live_agent")
_IN_ACTION = ("with_state", *(name for action in ACTIONS.values() for name in action.samples))
_SHELL = re.compile(r"((ba|z|da|k|fi|t?c)?sh)(\.exe)?", re.IGNORECASE)
_TAKES_SCRIPT = re.compile(r"-[a-z]*c[a-z]*|--command")
# These join the rest of their words into one script. `shell` is adb's.
_JOINS_WORDS = re.compile(r"(cmd|powershell|pwsh|ssh|shell)(\.exe)?", re.IGNORECASE)


def problems(file: DriverFile, replayable: bool) -> Iterator[str]:
    if file.transport == "playwright":
        return
    yield from _missing(file, replayable)
    yield from _wrong_transport(file)
    yield from _unknown_values(file)
    for name in file.files:
        if PurePath(name).name != name or name in ("", ".."):
            yield f"files.{name} is not a plain name; it is written to {{scratch}}, so give no folder"
    if file.screenshots_void_references and not file.reads_void_references:
        yield "screenshots_void_references needs reads_void_references; set that to true"


def options_in_use(file: DriverFile) -> set[str]:
    """Those that change what the driver is started with or sent."""
    calls = [call.templates for call in file.every_call.values()]
    used = names_in([file.launch_templates, calls])
    return used | {"screenshots"} if file.calls.screenshot else used


def _missing(file: DriverFile, replayable: bool) -> Iterator[str]:
    needed = {
        "command": file.command or not replayable,
        "calls.observe": file.calls.observe or not replayable,
        "snapshot.elements or snapshot.pattern": file.snapshot.has_elements or not file.calls.observe,
        "snapshot.windows": file.snapshot.has_windows or not file.calls.windows,
        "calls.tabs": file.calls.tabs or not file.snapshot.tab_pattern,
        "calls.navigate": file.calls.of("navigate") or file.opens != "url",
    }
    return (f"{key} is missing; add it, or extend a driver that has it" for key, there in needed.items() if not there)


def _wrong_transport(file: DriverFile) -> Iterator[str]:
    for key, call in file.every_call.items():
        if file.transport == "mcp" and call.argv is not None:
            yield f"{key}.argv is for a command-line driver; give args, or add `transport: cli`"
        elif call.stdin is not None and call.argv is None:
            yield f"{key}.stdin is for a command-line driver; give argv beside it"
        elif file.transport == "cli" and (call.argv is None or call.args):
            yield f"{key}.argv is missing, or has args beside it; a command-line driver takes only a list of words"
        elif call.argv and _reaches_shell([file.command, call.argv], file.options):
            yield f'{key}.argv puts text from a task or the screen in a shell\'s script; pass it as "$1" instead'
        elif names_in(call.stdin) & {*TASK_TEXT, "ref"} and _is_shell([file.command, call.argv], file.options):
            yield f"{key}.stdin gives a shell text from a task or the screen; name the program that is to read it"


def _is_shell(argv: Template, options: Mapping[str, object]) -> bool:
    """Whether a shell may take its standard input for a script."""
    names = (PurePath(word).name for _, word in words(argv, options))
    return any(_SHELL.fullmatch(name) or _JOINS_WORDS.fullmatch(name) for name in names)


def _reaches_shell(argv: Template, options: Mapping[str, object]) -> bool:
    """Whether a shell's script holds anything that the driver file's author did not write."""
    in_shell = script_comes = joined = False
    for template, word in words(argv, options):
        if (script_comes or joined) and names_in(template) & {*TASK_TEXT, "ref"}:
            return True
        script_comes = (script_comes and word.startswith("-")) or (in_shell and bool(_TAKES_SCRIPT.fullmatch(word)))
        in_shell = in_shell or bool(_SHELL.fullmatch(PurePath(word).name))
        # PowerShell passes the words after a script's file to it as they are.
        joined = (joined or bool(_JOINS_WORDS.fullmatch(PurePath(word).name))) and word.lower() != "-file"
    return False


def _unknown_values(file: DriverFile) -> Iterator[str]:
    known = [*_AT_LAUNCH, *file.options]
    for key, template in {
        **file.launch_templates,
        "screenshots_void_references": file.screenshots_void_references,
    }.items():
        yield from unknown_in(key, template, known)
    known += _IN_EPISODE
    for key, call in file.every_call.items():
        is_action = key.removeprefix("calls.") in ACTIONS
        here = [*known, *(() if key.startswith("setup.") else file.capture), *(_IN_ACTION if is_action else ())]
        here += ["function"] * (key.removeprefix("calls.") in SCRIPTS)
        for part, template in call.templates.items():
            yield from unknown_in(f"{key}.{part}", template, here)
        known += [*call.capture, *["page"] * (key == "calls.tabs")]


def unknown_in(key: str, template: Template, known: Iterable[str]) -> Iterator[str]:
    known = list(dict.fromkeys(known))
    for name, type in placeholders(template):
        if name not in known:
            yield f"{key} uses {{{name}}}; {suggest(name, known)}"
        elif type and type not in TYPES:
            yield f"{key} uses {{{name}:{type}}}; after the colon give {', '.join(TYPES)}"
    for name in _unquoted(template, known):
        yield f'{key} has {{{name}}} without quotes, which YAML reads as a mapping; write "{{{name}}}"'


def _unquoted(template: Template, known: list[str]) -> Iterator[str]:
    if isinstance(template, dict | list | tuple):
        for inner in template.values() if isinstance(template, dict) else template:
            if isinstance(inner, dict) and list(inner.values()) == [None] and as_text(*inner) in known:
                yield from inner
            yield from _unquoted(inner, known)


_MAX_EXTENDS = 10
_IN_ANY_CASE = ("calls", "snapshot", "refusals")
_SECTIONS = (*_IN_ANY_CASE, "env", "files", "options", "choices", "capture", "tools", "roles", "keys", "record")
_MAY_BE_EMPTIED = ("own_wait", "reported_wait", "state")
_MAY_DEPEND_ON_OPTIONS = ("own_wait", "returns_state")
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "CUA_DRIVER_RS_TELEMETRY_ENABLED": "0",
    "CUA_TELEMETRY_ENABLED": "0",
    "CUA_DRIVER_RS_UPDATE_CHECK": "0",
    "AGENT_BROWSER_NO_VERSION_CHECK": "1",
    "MACOS_HARNESS_TELEMETRY": "0",
    "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1",
    "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
}
"""For every driver, since a user's own file may start one of these without extending ours."""


@dataclass(frozen=True)
class DriverSpec:
    name: str
    file: DriverFile
    folder: Path | None
    """Where the command runs: beside the file that gave it, unless that one is bundled."""
    undecided: Mapping[str, Template] = field(default_factory=dict)
    """The keys that depend on an option, as written. `file` has them as its options decide."""
    parameters: Mapping[str, Container[str]] = field(default_factory=dict)
    """Those of each tool, once the server has listed them."""
    browser_flags: tuple[str, ...] = QUIET_FLAGS

    @property
    def change_signal(self) -> ChangeSource:
        """How `quiet` learns of a change."""
        if self.file.transport == "playwright":
            return "events"
        return "screenshots" if self.file.reads_void_references and self.can("screenshot") else "tree"

    @property
    def runs_here(self) -> bool:
        return {"darwin": "macos", "win32": "windows"}.get(sys.platform, "linux") in self.file.platforms

    @property
    def values(self) -> dict[str, object]:
        """What every template may use."""
        return {**self.file.options, PARAMETERS: self.parameters}

    def can(self, call: str) -> bool:
        return self.file.transport == "playwright" or self.file.calls.of(call) is not None

    def uses(self, verb: str, placeholder: str) -> bool:
        call = self.file.calls.of(verb)
        return self.file.transport == "playwright" or (call is not None and placeholder in names_in(call.templates))

    def calls_for(self, aimed: Aimed, dialog: Action | None = None) -> list[Aimed]:
        """What a step sends to this driver, in order. Only the last call's state is of use."""
        *first, last = [*aimed.action.parts(self.uses), *([dialog] if dialog else [])]
        return [*(aimed._replace(action=part, with_state=False) for part in first), aimed._replace(action=last)]

    def tool(self, call: str) -> str:
        return described.tool if (described := self.file.calls.of(call)) else call

    def bypasses_gui(self, tool: str, arguments: Mapping[str, object]) -> bool | None:
        """None if the file does not say."""
        if self.file.bypasses_gui is None:
            return False if self.file.transport == "playwright" else None
        return any(each.matches(tool, arguments) for each in self.file.bypasses_gui)

    def with_options(self, options: Mapping[str, object]) -> "DriverSpec":
        """`options` holds only names that the file has."""
        values = self.file.options | {
            name: _option(self.file, name, value, f"driver.{name}") for name, value in options.items()
        }
        chosen = {key: choose(choice, values) for key, choice in self.undecided.items()}
        decided = DriverFile.parse({key: value for key, value in chosen.items() if value is not OMITTED}, self.name)
        update = {"options": values, **{key: getattr(decided, key) for key in chosen}}
        return replace(self, file=self.file.model_copy(update=update))


def _option(file: DriverFile, name: str, value: object, label: str) -> object:
    """A value of the same sort as the file's own."""

    def read(value: object) -> object:
        if (choices := file.choices.get(name)) and as_text(value) not in choices:
            raise ValueError(f"give {' or '.join(choices)}")
        return _like(file.options[name], value)

    return checked(label, value, read)


def _like(default: object, value: object) -> object:
    if isinstance(default, bool):
        return as_switch(value)
    if not isinstance(default, int | float):
        return typed(value)
    try:
        return TypeAdapter(int | float if isinstance(default, int) else float).validate_python(value)
    except ValueError:
        raise ValueError("give a number") from None


def load_driver(source: StrPath, replayable: bool = True) -> DriverSpec:
    """A file that only describes a live agent's driver need not be `replayable`: it may hold just `tools`."""
    path, origin = locate("driver", source), str(source)
    content, folder, own_options = _read_extended(path, 0)
    undecided = {key: content.pop(key) for key in _MAY_DEPEND_ON_OPTIONS if is_choice(content.get(key))}
    file = DriverFile.parse(content, origin)
    if empty := [name for name, value in file.options.items() if value is None]:
        raise InputError(f"{origin}: options.{empty[0]} is empty; give its value")
    found = list(problems(file, replayable))
    for key, choice in undecided.items():
        checked(f"{origin}: {key}", choice, typed)
        found += unknown_in(key, choice, file.options)
        for branch in choice.keys() - {"if"}:
            DriverFile.parse({key: choice[branch]}, origin)
    used = set(file.options) if file.transport == "playwright" else options_in_use(file)
    found += [f"options.{name} is used nowhere; use it or remove it" for name in own_options if name not in used]
    if found:
        raise InputError("\n".join(f"{origin}: {problem}" for problem in found[:5]))
    for name in file.choices.keys() & file.options.keys():
        _option(file, name, file.options[name], f"{origin}: options.{name}")
    file = DriverSpec(path.stem, file, folder, undecided).with_options({}).file
    # An option that a new command no longer uses must not be recorded as if it applied.
    file = file.model_copy(update={"options": {name: value for name, value in file.options.items() if name in used}})
    return DriverSpec(path.stem, file, folder, {key: each for key, each in undecided.items() if names_in(each) <= used})


def _read_options(content: dict[str, Any], inherited: Mapping[str, Any], path: Path) -> None:
    """Left as text, an option of `no` would be true, and a quoted number would reach the driver as text."""

    def section(file: Mapping[str, Any], key: str) -> dict[str, Any]:
        return file[key] if isinstance(file.get(key), dict) else {}

    options, choices = section(content, "options"), section(inherited, "choices") | section(content, "choices")
    for name, value in options.items():
        spelt = isinstance(value, Unquoted) and value.lower() in ("yes", "no", "on", "off") and name not in choices
        default = True if spelt else typed(section(inherited, "options").get(name))
        if value is not None and isinstance(default, int | float):
            options[name] = checked(f"{path}: options.{name}", value, partial(_like, default))


def _read_extended(path: Path, depth: int) -> tuple[dict[str, Any], Path | None, list[str]]:
    """Also gives the folder of the file that has the command, and the options that this file itself sets."""
    if depth > _MAX_EXTENDS:
        raise InputError(f"{path}: extends goes round in a circle; extend a bundled driver or another file")
    written = read_mapping(path)
    for key in written.keys() - {"extends"}:
        DriverFile.check_path(key, str(path), also=["extends"])
    content = {key: value for key, value in written.items() if value is not None or key in _MAY_BE_EMPTIED}
    for section in _IN_ANY_CASE:
        if isinstance(content.get(section), dict):
            try:
                content[section] = plain_keys(content[section])
            except BadKey as error:
                raise InputError(f"{path}: {section}.{error}") from None
    folder = None if path.is_relative_to(DATA) else path.parent.absolute()
    options = list(content["options"]) if isinstance(content.get("options"), dict) else []
    if (parent := content.pop("extends", None)) is None:
        _read_options(content, {}, path)
        return content, folder, options
    try:
        parent_path = locate("driver", str(parent), path.parent)
    except InputError as error:
        raise InputError(f"{path}: extends is {error}") from None
    inherited, inherited_folder, _ = _read_extended(parent_path, depth + 1)
    inherited.pop("verified", None)
    _read_options(content, inherited, path)
    for key, value in content.items():
        # A section is merged entry by entry, and an entry is replaced whole: a call keeps no old arguments.
        merged = key in _SECTIONS and isinstance(value, dict) and isinstance(inherited.get(key), dict)
        inherited[key] = inherited[key] | value if merged else value
    return inherited, folder if "command" in content else inherited_folder, options
