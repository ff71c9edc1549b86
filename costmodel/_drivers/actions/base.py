"""What every action is."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol, Self

from pydantic import SerializerFunctionWrapHandler, model_serializer

from costmodel._drivers.actions.elements import Element, Expect, Target
from costmodel._inputs.model import Model

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

Refs = Mapping[Target, str]
"""The driver's reference for each of an action's targets."""
Placeholders = Mapping[str, object]
"""The values of a driver file's `{name}`s."""


class Browsing(Protocol):
    """The built-in browser, as an action uses it."""

    @property
    def page(self) -> "Page": ...

    @property
    def tabs(self) -> Sequence["Page"]: ...

    async def show(self, tab: "Page") -> None: ...

    def locate(self, target: Target) -> "Locator": ...


class Uses(Protocol):
    def __call__(self, verb: str, placeholder: str) -> bool:
        """Whether the driver's call for that action takes that value."""


class Found(NamedTuple):
    """The element that a recorded call's reference meant, and the look that it was in."""

    element: Element
    among: Sequence[Element]
    target: Target


class Finder(Protocol):
    def __call__(self, ref: object) -> Found | None: ...


class Action(Model):
    """One thing done to an app. Its fields are what a task gives under its `verb`.

    `values` fills in the driver file's call of that name, and `recorded` reads someone else's such call backwards.
    """

    verb: ClassVar[str]
    samples: ClassVar[Placeholders] = {}
    """The placeholders that it fills, each with a value of its type."""
    patience_s: ClassVar[float] = 0
    """For how long it is tried again if the driver refuses."""

    @property
    def targets(self) -> Sequence[Target]:
        return ()

    def within(self, app_url: str | None, folder: Path) -> Self:
        """The same, with whatever is relative to the app, or to the task's folder, made absolute."""
        return self

    def problem(self, folder: Path) -> str | None:
        """Why no driver could do it."""
        return None

    def parts(self, uses: Uses) -> Sequence["Action"]:
        """The calls that it takes, on a driver that cannot do it in one."""
        return (self,)

    @property
    def address(self) -> str | None:
        """What it opens, whatever was on screen."""
        return None

    @property
    def leaves(self) -> Expect | None:
        """What should be on screen afterwards, if the action itself tells."""
        return None

    def values(self, refs: Refs) -> Placeholders:
        return {}

    @classmethod
    @abstractmethod
    def recorded(cls, values: Placeholders, find: Finder) -> "Action | None":
        """None if the call lacks something, or names an element that no look has shown."""

    def joined(self, previous: "Action | None") -> "Action | None":
        """The reverse of `parts`: what stands for both, if this call only finished the one before."""
        return None

    def as_shown(self, after: Sequence[Element]) -> Self:
        """A recorded action in the screen's own words, which any driver takes."""
        return self

    @abstractmethod
    async def perform(self, browser: Browsing) -> None: ...

    @property
    def label(self) -> str:
        """For the run file, which holds nothing that was on screen or typed."""
        return " ".join([self.verb, *(target.role for target in self.targets[:1] if target.role)])

    def as_written(self) -> object:
        """For a task file."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def __str__(self) -> str:
        return " ".join([self.verb, *map(str, self.targets)])


class OnElement(Action, Target):
    """An action that is written as its target, with any fields of its own beside the role and name."""

    samples: ClassVar[Placeholders] = {"ref": "1"}

    @property
    def targets(self) -> Sequence[Target]:
        return (self.target,)

    def values(self, refs: Refs) -> Placeholders:
        return {"ref": refs[self.target]}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        return (found := find(values.get("ref"))) and cls(**dict(found.target))


class OneValue(Action):
    """An action that is written as one value, as in `key: Enter`. That is its field `value`."""

    also_under: ClassVar[tuple[str, ...]] = ()
    """Lets `key: {key: Enter}` stand for the same, since other actions are written as mappings."""

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        if isinstance(data, dict) and len(data) == 1 and str(*data).lower() in cls.also_under:
            return {"value": next(iter(data.values()))}
        is_whole = isinstance(data, cls) or (isinstance(data, dict) and list(data) != ["env"])
        return data if is_whole else {"value": data}

    @model_serializer(mode="wrap")
    def _without_key(self, with_key: SerializerFunctionWrapHandler) -> object:
        return with_key(self)["value"]

    def __str__(self) -> str:
        return f"{self.verb} {self.as_written()}"
