"""A task file: the app to open, and the steps to take in it."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from costmodel._drivers.actions.actions import ACTIONS
from costmodel._drivers.actions.back import Back
from costmodel._drivers.actions.base import Action
from costmodel._drivers.actions.dialog import Dialog
from costmodel._drivers.actions.elements import Expect
from costmodel._drivers.actions.typed_text import Address, CommandWord
from costmodel._drivers.actions.unsupported import Unsupported
from costmodel._inputs.bundled import StrPath, locate, typed_path
from costmodel._inputs.errors import InputError
from costmodel._inputs.files import read_file
from costmodel._inputs.limits import PAGE_BYTES, STEPS
from costmodel._inputs.model import Model, one_or_more, plain_key, with_optional
from costmodel._inputs.quantities import Interval, Natural, Seconds
from costmodel._inputs.yaml_file import read_mapping
from costmodel._scenario.inputs import DEFAULT_BUDGETS
from costmodel._trace.records import digest

# A task's `app`: what to open, and how to start it and put it back as it was.


def _words(command: object) -> object:
    if isinstance(command, list) and any(isinstance(word, dict) and list(word) != ["env"] for word in command):
        raise ValueError('put quotes round a word such as "{port}"')
    return shlex.split(command) if isinstance(command, str) else command


_Command = Annotated[tuple[CommandWord, ...], BeforeValidator(_words)]
_Names = Annotated[tuple[str, ...], BeforeValidator(one_or_more)]


class Packages(Model):
    pip: _Names = ()
    npm: _Names = ()

    @model_validator(mode="after")
    def _are_names(self) -> Self:
        if options := [name for name in (*self.pip, *self.npm) if name.startswith("-")]:
            raise ValueError(f"{options[0]} is an option; give only packages, such as django==5.2.7")
        return self


class App(Model):
    page: str | None = None
    url: Address | None = None
    command: _Command = ()
    serve: _Command = ()
    reset: _Command = ()
    latency_s: Seconds = 0
    install: Packages | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.serve and not (self.url or "").lower().startswith("http"):
            raise ValueError("serve needs the url that it answers at; add it, starting with http://")
        if sum(map(bool, (self.page, self.url, self.command))) != 1:
            raise ValueError("give exactly one of page, url and command")
        if self.url and not self.url.lower().startswith(("http://", "https://", "file://")):
            raise ValueError(f"url is {self.url}; start it with http:// or https://")
        for name in ("port", "secret"):
            if self.url and f"{{{name}}}" in self.url and not self.serve:
                raise ValueError(f"url has {{{name}}}, which only a served app gets; add serve, or give the {name}")
        if any("{secret}" in word for word in (*self.serve, *self.reset)):
            raise ValueError("any account can read a command line, so take {secret} from COSTMODEL_APP_SECRET there")
        return self


_VERBS = [verb for verb in ACTIONS if verb != Dialog.verb]
if TYPE_CHECKING:
    _OneAction = Model
else:
    _OneAction = with_optional("_OneAction", ACTIONS)


class Step(_OneAction):
    """One action under its verb, and what should come of it."""

    unsupported: Unsupported | None = None
    expect: Expect | None = None
    label: str | None = None
    think_s: Seconds | None = None

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return {data: True} if isinstance(data, str) and plain_key(data) == Back.verb else data

    @model_validator(mode="after")
    def _has_one_action(self) -> Self:
        values = {verb: getattr(self, verb) for verb in ACTIONS if verb in self.model_fields_set}
        empty = [verb for verb, action in values.items() if not action or getattr(action, "value", 1) == ""]
        if empty and (len(values) - len(empty) != 1 or Dialog.verb in empty):
            raise ValueError(f"{empty[0]} is empty; indent what belongs to it, and quote null, ~ or a leading #")
        if len(values.keys() - {*empty, Dialog.verb}) + (self.unsupported is not None) != 1:
            if list(values) == [Dialog.verb]:
                raise ValueError("dialog belongs to the step that opens the dialog; remove the dash before it")
            raise ValueError(f"give exactly one of {', '.join(_VERBS)}; start each step with a dash")
        if self.expect is None and "expect" in self.model_fields_set:
            raise ValueError("expect is empty; give the text to expect, or remove the key")
        return self

    @cached_property
    def action(self) -> Action:
        given = (getattr(self, verb) for verb in _VERBS)
        action: Action = self.unsupported or next(each for each in given if each and getattr(each, "value", 1) != "")
        return action

    @property
    def answer(self) -> Action | None:
        """To the script dialog that the action opens."""
        dialog: Action | None = getattr(self, Dialog.verb)
        return dialog

    @property
    def stored_label(self) -> str:
        return self.label or self.action.label

    def __str__(self) -> str:
        return str(self.action)


class Budget(Model):
    """An episode that needs more has timed out. The defaults are Cua Driver Bench's."""

    budget_s: Interval = DEFAULT_BUDGETS["budget_s"]
    budget_turns: Natural = DEFAULT_BUDGETS["budget_turns"]


def _as_list(data: object) -> object:
    return data if isinstance(data, list) else [data]


class TaskFile(Budget):
    title: str | None = None
    app: App
    setup: tuple[Step, ...] = ()
    steps: list[Step] = Field(min_length=1)
    check: Annotated[tuple[Expect, ...], BeforeValidator(_as_list)] = ()
    """What must all hold once the agent has answered."""


@dataclass(frozen=True)
class Task:
    name: str
    folder: Path
    app: App
    steps: list[Step]
    check: tuple[Expect, ...]
    budget: Budget
    hash: str
    setup: tuple[Step, ...]
    app_folder: Path
    """Where the app's commands run."""


def load_task(source: StrPath, needs_steps: bool = True) -> Task:
    if _is_page(source):
        raise InputError(
            f"{source} is a page, not a task; name it in a task file, as app: {{page: {Path(source).name}}}"
        )
    path = locate("task", source)
    given = read_mapping(path)
    for key in ("setup", "steps"):
        if isinstance(listed := given.get(key), list):
            STEPS.check(len(listed), source)
    folder = app_folder = path.parent.absolute()
    if isinstance(shared := given.get("app"), str) and shared.lower().endswith((".yaml", ".yml")):
        app_path = typed_path(shared, folder)
        given["app"], app_folder = App.parse(read_mapping(app_path), str(app_path)), app_path.parent
    unwritten = not needs_steps and not given.get("steps")
    file = TaskFile.parse(given | {"steps": [{"back": True}]} if unwritten else given, str(source))
    if file.app.page and not typed_path(file.app.page, app_folder).is_file():
        raise InputError(f"{source}: app.page is {file.app.page}; there is no such file beside the task")
    content = file.model_dump_json(exclude={"title", *Budget.model_fields}, exclude_defaults=True)
    page = read_file(app_folder / file.app.page, PAGE_BYTES) if file.app.page else b""
    budget = Budget(budget_s=file.budget_s, budget_turns=file.budget_turns)
    steps, hash = [] if unwritten else file.steps, digest(content.encode() + page)
    return Task(path.stem, folder, file.app, steps, file.check, budget, hash, file.setup, app_folder)


def task_at(place: str) -> Task | None:
    """One that only opens an address or an HTML file. None if it is neither."""
    if "://" in place or re.match(r"(localhost|127\.0\.0\.1):\d", place):
        app, folder = App.parse({"url": place if "://" in place else f"http://{place}"}, "app"), Path.cwd()
    elif _is_page(place):
        if not (page := typed_path(place).absolute()).is_file():
            raise InputError(
                f"{place}: there is no such file; give an HTML file, or an address that starts with http://"
            )
        app, folder = App(page=page.name), page.parent
    else:
        return None
    return Task(place, folder, app, [], (), Budget(), "", (), folder)


def _is_page(source: StrPath) -> bool:
    return str(source).lower().endswith((".html", ".htm", ".xhtml"))
