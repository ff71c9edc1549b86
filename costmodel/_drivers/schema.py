"""The keys of a driver file."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.actions.base import Placeholders
from costmodel._drivers.actions.key import split_chord
from costmodel._drivers.selectors import Content, Pattern, Selector
from costmodel._drivers.snapshot import Outline, Snapshot
from costmodel._drivers.templates import Switch, Template, Values, Word, Words, fill, typed, values_in, words
from costmodel._inputs.model import AnyCase, Model, one_or_more, plain_key, with_optional
from costmodel._inputs.quantities import Natural
from costmodel._waits.policies import AnyPolicy

ToolKind = Annotated[Literal["act", "observe", "wait", "other"], AnyCase]
Platform = Annotated[Literal["linux", "macos", "windows"], AnyCase]


class Call(Model):
    tool: str
    """For a command-line driver, only what its spans are called."""
    args: Values = Field(default_factory=dict)
    argv: tuple[Word, ...] | None = None
    """The words that follow a command-line driver's `command`."""
    stdin: Annotated[Template, BeforeValidator(typed)] = None
    """What such a driver reads: text as it is, anything else as JSON."""
    image_file: str | None = None
    """Where the call leaves a screenshot."""
    image_link: Selector | None = None
    """Where its answer names the file instead."""
    capture: dict[str, Selector] = Field(default_factory=dict)
    """Taken from its answer, for the later calls of the episode."""

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        if not isinstance(data, Mapping) or (argv := data.get("argv")) is None:
            return data
        first = argv[0] if isinstance(argv, list) and argv else None
        return {"tool": first if isinstance(first, str) else "command", **data}

    @property
    def templates(self) -> dict[str, Template]:
        return {"args": self.args, "argv": self.argv, "stdin": self.stdin, "image_file": self.image_file}

    def arguments(self, values: Mapping[str, object]) -> dict[str, object]:
        if self.argv is not None:
            stdin = {} if self.stdin is None else {"stdin": fill(self.stdin, values)}
            return {"argv": [word for _, word in words(self.argv, values)], **stdin}
        filled = fill(self.args, values)
        return filled if isinstance(filled, dict) else {}

    def values_in(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        return values_in(self.args, arguments)


READS = ("observe", "tree", "screenshot", "windows", "tabs")
SCRIPTS = ("evaluate", "init_script")
"""The calls that only a wait makes. An agent's use of the same tool is something else."""
if TYPE_CHECKING:
    _ActionCalls = Model
else:
    _ActionCalls = with_optional("_ActionCalls", dict.fromkeys(ACTIONS, Call))


class Calls(_ActionCalls):
    """The reads, and a call for each action under its verb."""

    observe: Call | None = None
    tree: Call | None = None
    screenshot: Call | None = None
    windows: Call | None = None
    tabs: Call | None = None
    evaluate: Call | None = None
    init_script: Call | None = None

    def of(self, name: str) -> Call | None:
        call: Call | None = getattr(self, name, None)
        return call

    @property
    def given(self) -> dict[str, Call]:
        return {name: call for name in (*READS, *ACTIONS) if (call := self.of(name))}


class Batch(Model):
    """A tool that makes several calls. `steps` is a path in its arguments, and `reports` one in its result."""

    tool: str
    steps: str = "steps"
    reports: str = "steps"
    checks: tuple[str, ...] = ()
    done: tuple[Selector, ...] = ()
    found: str | None = None
    state: str | None = None


class Notices(Model):
    """What the driver tells only once, in whichever result comes next. That may be the answer to a wait's probe."""

    events: tuple[Pattern, ...] = ()
    updates: tuple[Pattern, ...] = ()
    """Only the latest match of each counts."""
    dialog: Pattern | None = None


class ReadBack(Model):
    """What only a live agent does with the driver, so that `record` can follow it."""

    also: dict[str, Annotated[tuple[Call, ...], BeforeValidator(one_or_more)]] = Field(default_factory=dict)
    launch: Call | None = None
    batch: Batch | None = None
    outline: Outline | None = None
    filters: tuple[str, ...] = ()
    view: tuple[str, ...] = ()
    masks_passwords: bool = False
    notices: Notices = Field(default_factory=Notices)


class State(Model):
    """Where an action's result has the state of the screen. With no key it is the whole result."""

    path: str | None = None
    pattern: Pattern | None = None
    """Found in the text of a result that has the state."""
    file: Selector | None = None
    """The path of a file that holds it."""

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        if isinstance(data, str) and data != "result":
            raise ValueError("give `result`, or one of path, pattern and file")
        return {} if data == "result" else data

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if len(self.model_fields_set) > 1:
            raise ValueError("give only one of path, pattern and file")
        return self


class Refusal(Selector):
    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return {"pattern": data} if isinstance(data, str) else data

    def matches(self, content: Content, is_error: bool) -> bool:
        """The text beside structured content is left alone, unless it is an error's: it may quote the screen."""
        if self.path is not None or not content.structured:
            return self.holds(content)
        compact = Content(json.dumps(content.structured, separators=(",", ":")))
        return self.holds(compact) or (is_error and self.holds(content))


class Refusals(Model):
    expired: Refusal | None = None
    refused: Refusal | None = None
    unreadable: Refusal | None = None
    """The only one that applies to a read."""
    blocked: Refusal | None = None
    """The answer to `evaluate` while a dialog blocks the page."""


class ReportedWait(Model):
    """What an action's result says of the driver's own wait. The first outcome that holds is taken."""

    timed_out: Selector | None = None
    no_reaction: Selector | None = None
    ready: Selector | None = None
    elapsed_ms: Selector | None = None


class Bypass(Model):
    """A way of getting something done without the GUI."""

    tool: str
    args: Pattern = ""
    """Matched against a call's arguments, as compact JSON, for a tool that has innocent uses too."""

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return {"tool": data} if isinstance(data, str) else data

    def matches(self, tool: str, arguments: Mapping[str, object]) -> bool:
        return tool == self.tool and bool(re.search(self.args, json.dumps(arguments, separators=(",", ":"))))


class Verified(Model):
    level: Annotated[Literal["run", "server", "tools", "read"], AnyCase]
    """Run on a real app; run on its real server over a fake app; held to its real tool list; or only read about."""
    version: str | None = None
    note: str | None = None

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return {"level": data} if isinstance(data, str) else data


class DriverFile(Model):
    title: str | None = None
    verified: Verified | None = None
    platforms: tuple[Platform, ...] = ("linux", "macos", "windows")
    server_name: str | None = None
    """What the server calls itself in its handshake, by which `record` recognises a bundled driver."""
    transport: Annotated[Literal["mcp", "cli", "playwright"], AnyCase] = "mcp"
    command: Words = ()
    daemon: Words = ()
    """A whole command that runs for as long as the driver is in use."""
    version_argv: tuple[Word, ...] = ()
    """Makes a command-line driver print its version."""
    env: dict[str, Word] = Field(default_factory=dict)
    drop_env: Pattern | None = None
    """The user's own variables whose names match are not passed on."""
    files: Values = Field(default_factory=dict)
    """Written to the scratch folder before the driver starts: text as it is, anything else as JSON."""
    install: str | None = None
    opens: Annotated[Literal["command", "url"], AnyCase] = "command"
    uses_display: bool = False
    """On Linux, its apps are on the X11 display that it is started with."""
    returns_state: bool = False
    state: State | None = None
    reads_void_references: bool = False
    screenshots_void_references: Switch = False
    snapshots_kept: Natural | None = None
    """For a driver that honours the references of only so many of its latest reads."""
    own_wait: AnyPolicy | None = None
    reported_wait: ReportedWait | None = None
    options: Values = Field(default_factory=dict)
    choices: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The values that an option may take."""
    setup: tuple[Call, ...] = ()
    teardown: tuple[Call, ...] = ()
    calls: Calls = Field(default_factory=Calls)
    capture: dict[str, Selector] = Field(default_factory=dict)
    """Taken from each observation, for the actions that are decided on it."""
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
    key_separator: str = "+"
    record: ReadBack = Field(default_factory=ReadBack)

    @property
    def every_call(self) -> dict[str, Call]:
        """By its key in the file."""
        return {
            **{f"setup.{number}": call for number, call in enumerate(self.setup, 1)},
            **{f"calls.{name}": call for name, call in self.calls.given.items()},
            **{f"calls.{name}": call for name in SCRIPTS if (call := self.calls.of(name))},
            **{f"teardown.{number}": call for number, call in enumerate(self.teardown, 1)},
        }

    def own_keys(self, values: Placeholders) -> Placeholders:
        """An action's `keys` in the driver's names, and in each form that a call may want."""
        if not isinstance(ours := values.get("keys"), list):
            return {}
        names = {plain_key(our): own for our, own in self.keys.items()}
        keys = [names.get(plain_key(key), str(key)) for key in ours]
        return {"keys": keys, "key": keys[-1], "modifiers": keys[:-1], "chord": self.key_separator.join(keys)}

    def our_keys(self, values: Placeholders) -> list[str]:
        """The reverse, from whichever form a call had."""
        listed = values.get("keys") or values.get("modifiers")
        keys = [*(listed if isinstance(listed, list) else []), *([values["key"]] if "key" in values else [])]
        if "chord" in values:
            keys = [*split_chord(str(values["chord"]).replace(self.key_separator, "+"))]
        names = {plain_key(own): our for our, own in self.keys.items()}
        return [names.get(plain_key(key), str(key)) for key in keys]

    @property
    def launch_templates(self) -> dict[str, Template]:
        return {key: getattr(self, key) for key in ("command", "daemon", "version_argv", "env", "files")}
