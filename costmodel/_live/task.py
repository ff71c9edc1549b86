"""A task file: the app to open, and the steps to take in it."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from costmodel._actions.actions import ACTIONS
from costmodel._actions.base import Action
from costmodel._actions.elements import Expect
from costmodel._bundled import StrPath, locate, typed_path
from costmodel._errors import InputError
from costmodel._files import read_file
from costmodel._input.model import Model, with_optional
from costmodel._input.quantities import Interval, Natural, Seconds
from costmodel._input.yaml_file import read_mapping
from costmodel._limits import PAGE_BYTES, STEPS
from costmodel._scenario.inputs import DEFAULT_BUDGETS
from costmodel._trace.records import digest

if TYPE_CHECKING:
    _OneAction = Model
else:
    _OneAction = with_optional("_OneAction", ACTIONS)


class Step(_OneAction):
    """One action under its verb, and what should come of it."""

    expect: Expect | None = None
    label: str | None = None
    think_s: Seconds | None = None

    @model_validator(mode="after")
    def _has_one_action(self) -> Self:
        given = [verb for verb in ACTIONS if getattr(self, verb) and getattr(getattr(self, verb), "value", 1) != ""]
        if len(given) != 1:
            if empty := [verb for verb in ACTIONS if verb in self.model_fields_set and verb not in given]:
                raise ValueError(f"{empty[0]} is empty; indent what belongs to it, and quote null, ~ or a leading #")
            raise ValueError(f"give exactly one of {', '.join(ACTIONS)}; start each step with a dash")
        if self.expect is None and "expect" in self.model_fields_set:
            raise ValueError("expect is empty; give the text to expect, or remove the key")
        return self

    @cached_property
    def action(self) -> Action:
        action: Action = next(filter(None, (getattr(self, verb) for verb in ACTIONS)))
        return action

    @property
    def stored_label(self) -> str:
        return self.label or self.action.label

    def __str__(self) -> str:
        return str(self.action)


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


class App(Model):
    page: str | None = None
    url: str | None = None
    command: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if sum(map(bool, (self.page, self.url, self.command))) != 1:
            raise ValueError("give exactly one of page, url and command")
        if self.url and not self.url.lower().startswith(("http://", "https://", "file://")):
            raise ValueError(f"url is {self.url}; start it with http:// or https://")
        return self


class Budget(Model):
    """An episode that needs more has timed out. The defaults are Cua Driver Bench's."""

    budget_s: Interval = DEFAULT_BUDGETS["budget_s"]
    budget_turns: Natural = DEFAULT_BUDGETS["budget_turns"]


def _as_list(data: object) -> object:
    return data if isinstance(data, list) else [data]


class TaskFile(Budget):
    title: str | None = None
    app: App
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


def load_task(source: StrPath) -> Task:
    path = locate("task", source)
    given = read_mapping(path)
    if isinstance(given.get("steps"), list):
        STEPS.check(len(given["steps"]), source)
    file = TaskFile.parse(given, str(source))
    folder = path.parent.absolute()
    if file.app.page and not typed_path(file.app.page, folder).is_file():
        raise InputError(f"{source}: app.page is {file.app.page}; there is no such file beside the task")
    content = file.model_dump_json(exclude={"title", *Budget.model_fields}, exclude_defaults=True)
    page = read_file(folder / file.app.page, PAGE_BYTES) if file.app.page else b""
    budget = Budget(budget_s=file.budget_s, budget_turns=file.budget_turns)
    return Task(path.stem, folder, file.app, file.steps, file.check, budget, digest(content.encode() + page))
