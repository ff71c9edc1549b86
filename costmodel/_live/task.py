"""A task file: the app to open, and the steps to take in it."""

import shlex
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urljoin

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from costmodel._bundled import StrPath, locate, typed_path
from costmodel._drivers.base import VERBS, Element, Observation, Verb
from costmodel._errors import InputError
from costmodel._files import read_file
from costmodel._input.model import Model
from costmodel._input.quantities import Interval, Natural, Seconds
from costmodel._input.yaml_file import read_mapping
from costmodel._limits import PAGE_BYTES, STEPS
from costmodel._scenario.inputs import DEFAULT_BUDGETS
from costmodel._trace.records import digest


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _folded(text: str) -> str:
    return _tidy(text).casefold()


def _whole(text: Any, info: ValidationInfo) -> Any:
    """A name that YAML dropped would match every element, and one that it cut short would match the wrong one."""
    if text is None and info.context:
        raise ValueError("put quotes round null, ~ and text that starts with # or &, or remove the key")
    if cut := getattr(text, "cut", ""):
        raise ValueError(f"YAML takes{cut} for a comment; put quotes round the whole text, or a space after the #")
    return text


_Text = Annotated[str, BeforeValidator(_whole)]
_OptionalText = Annotated[str | None, BeforeValidator(_whole)]


class _Match(Model):
    role: _OptionalText = None
    name: _OptionalText = None

    def _among(self, elements: Sequence[Element]) -> list[Element]:
        """Letter case decides only between names that differ in nothing else."""
        found = [each for each in elements if self.role is None or each.role == _folded(self.role)]
        if self.name is None:
            return found
        found = [each for each in found if _folded(each.name) == _folded(self.name)]
        return [each for each in found if _tidy(each.name) == _tidy(self.name)] or found

    def __str__(self) -> str:
        return (self.role or "element") + ("" if self.name is None else f' "{self.name}"')


class Target(_Match):
    nth: Natural | None = None
    """Which of several matches, counted from 1."""

    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.role is None and self.name is None:
            raise ValueError("give the target's role and name")
        return self

    def matches(self, elements: Sequence[Element]) -> list[Element]:
        found = self._among([each for each in elements if each.ref])
        return found if self.nth is None else found[self.nth - 1 : self.nth]


class Typing(Target):
    text: _Text


class Expect(_Match):
    text: _OptionalText = None
    value: _OptionalText = None
    absent: bool = False

    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        return {"text": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not (self.text or self.role or self.name) and self.value is None:
            raise ValueError("give the text to expect, or an element's role, name or value")
        return self

    def holds(self, elements: Sequence[Element]) -> bool:
        found = self._among(elements)
        if self.value is not None:
            found = [each for each in found if _tidy(each.value) == _tidy(self.value)]
        shown = _folded(" ".join(f"{each.name} {each.value}" for each in found))
        return (bool(found) and _folded(self.text or "") in shown) != self.absent

    def shown_by(self, seen: Observation) -> bool:
        return self.holds(seen.elements) and (not self.absent or seen.whole)

    def __str__(self) -> str:
        parts = [f'{key} "{value}"' for key, value in self if isinstance(value, str)]
        return f"{'no ' if self.absent else ''}{', '.join(parts)}"


def _only_value(*keys: str) -> BeforeValidator:
    """Lets `key: {key: Enter}` stand for `key: Enter`, since the other steps are written as mappings."""

    def unwrap(data: Any) -> Any:
        if isinstance(data, dict) and len(data) == 1 and str(*data).lower() in keys:
            return next(iter(data.values()))
        return data

    return BeforeValidator(unwrap)


class Step(Model):
    click: Target | None = None
    type: Typing | None = None
    key: Annotated[str, _only_value("key", "name")] | None = None
    navigate: Annotated[str, _only_value("url", "page")] | None = None
    expect: Expect | None = None
    label: str | None = None
    think_s: Seconds | None = None

    @model_validator(mode="after")
    def _has_one_action(self) -> Self:
        if sum(bool(getattr(self, verb)) for verb in VERBS) != 1:
            if empty := [verb for verb in VERBS if verb in self.model_fields_set and not getattr(self, verb)]:
                raise ValueError(f"{empty[0]} is empty; indent what belongs to it, and quote null, ~ or a leading #")
            raise ValueError("give exactly one of click, type, key and navigate; start each step with a dash")
        if self.expect is None and "expect" in self.model_fields_set:
            raise ValueError("expect is empty; give the text to expect, or remove the key")
        return self

    @property
    def verb(self) -> Verb:
        return next(verb for verb in VERBS if getattr(self, verb))

    @property
    def target(self) -> Target | None:
        return self.click or self.type

    def text(self, app_url: str | None) -> str:
        """The text to type, the key to press, or else the address."""
        return self.type.text if self.type else self.key or urljoin(app_url or "", self.navigate or "")

    @property
    def stored_label(self) -> str:
        """For the run file, which holds nothing that was on screen or typed."""
        return self.label or f"{self.verb} {self.target.role or '' if self.target else ''}".strip()

    def __str__(self) -> str:
        return f"{self.verb} {self.target or self.key or self.navigate}"


def _words(command: Any) -> Any:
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


def _as_list(data: Any) -> Any:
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
