"""A driver file: how to start a driver, and how its tools map to what a replay or a live agent does."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from costmodel._bundled import DATA, StrPath, locate
from costmodel._errors import InputError, suggest
from costmodel._input.model import Model, checked, plain_key
from costmodel._input.yaml_file import Unquoted, read_mapping
from costmodel._waits.policies import AnyPolicy

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_CALL_VALUES = ("pid", "url", "ref", "text", "key", "modifiers")
_MAX_EXTENDS = 10
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "CUA_DRIVER_RS_TELEMETRY_ENABLED": "0",
    "CUA_TELEMETRY_ENABLED": "0",
    "CUA_DRIVER_RS_UPDATE_CHECK": "0",
    "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1",
    "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
}
"""For every driver, since a user's own file may start one of these without extending ours."""

ToolKind = Literal["act", "observe", "wait", "other"]


def _typed(value: Any) -> Any:
    """A tool's arguments have no schema here, so an unquoted `true` or `3` means what it would in JSON."""
    if isinstance(value, Mapping):
        return {str(key): _typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, Unquoted):
        with suppress(ValueError):
            return json.loads(value.lower())
        return str(value)
    return value


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"give a regular expression ({error})") from None
    return pattern


Values = Annotated[dict[str, Any], BeforeValidator(_typed)]
Pattern = Annotated[str, AfterValidator(_compiles)]


class Call(Model):
    tool: str
    args: Values = Field(default_factory=dict)

    def arguments(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: _fill(template, values) for name, template in self.args.items()}

    def values_in(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The reverse of `arguments`: what someone else's call gave for each placeholder that stands alone."""
        lone = {name: _PLACEHOLDER.fullmatch(str(template)) for name, template in self.args.items()}
        return {match[1]: arguments[name] for name, match in lone.items() if match and name in arguments}


def _fill(template: Any, values: Mapping[str, Any]) -> Any:
    """One pass, so braces in a task's text stay text. A lone placeholder keeps its value's type."""
    if isinstance(template, dict):
        return {key: _fill(inner, values) for key, inner in template.items()}
    if isinstance(template, list):
        return [_fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return values.get(whole[1])
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], "")), template)


class Calls(Model):
    observe: Call | None = None
    tree: Call | None = None
    screenshot: Call | None = None
    windows: Call | None = None
    click: Call | None = None
    type: Call | None = None
    key: Call | None = None
    navigate: Call | None = None


class Listed(Model):
    """Where a list is in a result's structured content, and which key of an item holds what."""

    path: str
    ref: str
    role: str = "role"
    name: str = "name"
    value: str = "value"


class Snapshot(Model):
    elements: Listed | None = None
    pattern: Pattern | None = None
    """Matched against the text, with the named groups `role`, `name`, `value` and `ref`."""
    windows: Listed | None = None


class Refusals(Model):
    """Matched against a result's structured content, as compact JSON, and against an error's text."""

    expired: Pattern | None = None
    refused: Pattern | None = None


class Bypass(Model):
    """A way of getting something done without the GUI."""

    tool: str
    args: Pattern = ""
    """Matched against a call's arguments, as compact JSON, for a tool that has innocent uses too."""

    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        return {"tool": data} if isinstance(data, str) else data

    def matches(self, tool: str, arguments: Mapping[str, Any]) -> bool:
        return tool == self.tool and bool(re.search(self.args, json.dumps(arguments, separators=(",", ":"))))


class DriverFile(Model):
    title: str | None = None
    server_name: str | None = None
    """What the server calls itself in its handshake, by which `record` recognises a bundled driver."""
    transport: Literal["mcp", "playwright"] = "mcp"
    command: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    install: str | None = None
    opens: Literal["command", "url"] = "command"
    returns_state: bool = False
    reads_void_references: bool = False
    own_wait: AnyPolicy | None = None
    options: Values = Field(default_factory=dict)
    calls: Calls = Calls.model_construct()
    tools: dict[str, ToolKind] = Field(default_factory=dict)
    """The kind of span for each tool that a live agent may call, besides those in `calls`."""
    bypasses_gui: tuple[Bypass, ...] | None = None
    """None if the file does not say, which is not the same as there being none."""
    overlay: Pattern | None = None
    """Matched against a window's name, to tell the driver's own from a pop-up."""
    snapshot: Snapshot = Snapshot.model_construct()
    refusals: Refusals = Refusals.model_construct()
    roles: dict[str, str] = Field(default_factory=dict)
    keys: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class DriverSpec:
    name: str
    file: DriverFile
    folder: Path | None
    """Where the command runs: beside the file that gave it, unless that one is bundled."""

    @property
    def change_signal(self) -> Literal["events", "screenshots", "tree"]:
        """How `quiet` learns of a change."""
        if self.file.transport == "playwright":
            return "events"
        return "screenshots" if self.file.reads_void_references else "tree"

    def can(self, call: str) -> bool:
        return self.file.transport == "playwright" or getattr(self.file.calls, call) is not None

    def tool(self, call: str) -> str:
        return described.tool if (described := getattr(self.file.calls, call)) else call

    def bypasses_gui(self, tool: str, arguments: Mapping[str, Any]) -> bool | None:
        """None if the file does not say."""
        if self.file.bypasses_gui is None:
            return False if self.file.transport == "playwright" else None
        return any(each.matches(tool, arguments) for each in self.file.bypasses_gui)

    def with_options(self, options: Mapping[str, Any]) -> "DriverSpec":
        """`options` holds only names that the file has."""
        typed = {}
        for name, value in options.items():
            is_switch = isinstance(self.file.options[name], bool)
            typed[name] = checked(f"driver.{name}", value, _switch) if is_switch else _typed(value)
        return DriverSpec(self.name, self.file.model_copy(update={"options": self.file.options | typed}), self.folder)


def _switch(value: object) -> bool:
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValueError:
        raise ValueError("give true or false") from None


def load_driver(source: StrPath, replayable: bool = True) -> DriverSpec:
    """A file that only describes a live agent's driver need not be `replayable`: it may hold just `tools`."""
    path = locate("driver", source)
    content, folder = _read_extended(path, 0)
    file = DriverFile.parse(content, str(source))
    if empty := [name for name, value in file.options.items() if value is None]:
        raise InputError(f"{source}: options.{empty[0]} is empty; give its value")
    if file.transport == "mcp":
        _check_mcp(file, str(source), replayable)
    return DriverSpec(path.stem, file, folder)


def _read_extended(path: Path, depth: int) -> tuple[dict[str, Any], Path | None]:
    if depth > _MAX_EXTENDS:
        raise InputError(f"{path}: extends goes round in a circle; extend a bundled driver or another file")
    content = {plain_key(key): value for key, value in read_mapping(path).items()}
    content = {key: value for key, value in content.items() if value is not None or key == "own_wait"}
    folder = None if path.is_relative_to(DATA) else path.parent.absolute()
    if (parent := content.pop("extends", None)) is None:
        return content, folder
    inherited, inherited_folder = _read_extended(locate("driver", str(parent), path.parent), depth + 1)
    for key, value in content.items():
        # A section is merged entry by entry, and an entry is replaced whole: a call keeps no old arguments.
        both_sections = isinstance(value, dict) and isinstance(inherited.get(key), dict)
        inherited[key] = inherited[key] | value if both_sections else value
    return inherited, folder if "command" in content else inherited_folder


def _check_mcp(file: DriverFile, origin: str, replayable: bool) -> None:
    needed = {
        "command": file.command or not replayable,
        "calls.observe": file.calls.observe or not replayable,
        "snapshot.elements or snapshot.pattern": file.snapshot.elements
        or file.snapshot.pattern
        or not file.calls.observe,
        "snapshot.windows": file.snapshot.windows or not file.calls.windows,
        "calls.navigate": file.calls.navigate or file.opens != "url",
    }
    for key, present in needed.items():
        if not present:
            raise InputError(f"{origin}: {key} is missing; add it, or extend a driver that has it")
    known = [*_CALL_VALUES, *file.options]
    for name, call in file.calls:
        for placeholder in _PLACEHOLDER.findall(json.dumps(call.args)) if call else ():
            if placeholder not in known:
                raise InputError(f"{origin}: calls.{name}.args uses {{{placeholder}}}; {suggest(placeholder, known)}")
