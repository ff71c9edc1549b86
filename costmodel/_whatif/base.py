"""What every change is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar, TypeVar

from costmodel._inputs.errors import InputError
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import Quantity
from costmodel._whatif.run import Measured, Run

_Value = TypeVar("_Value")


class DoesNotApply(Exception):
    """The change can have no effect on this run. Its text says why, in words that follow "because"."""


class Change(ABC):
    """One thing to do differently, such as `keep_screenshots=3`: a function from a run to a run."""

    name: ClassVar[str]
    example: ClassVar[str | None] = None
    """A value that it takes. None for a change that takes none."""
    needs_trial: bool = False
    """It changes what the model is shown, or which model it is, so only a trial can tell if the agent does as well."""

    def __init__(self, value: str | None = None) -> None:
        if value is not None and self.example is None:
            raise InputError(f"--change {self.name}={value}: it takes no value; give {self.name} alone")
        self.value = value

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"

    def _read(self, read: Callable[[object], _Value]) -> _Value:
        return checked(f"--change {self.name}", self.value, read)

    def _read_share(self, share: Quantity) -> float:
        """A bare 50 could be meant as 50%, so only a number up to 1 may go without the sign."""
        return self._read(share if "%" in str(self.value) else replace(share, most=1))

    @property
    @abstractmethod
    def what(self) -> str:
        """The change as advice, with no full stop."""

    @abstractmethod
    def apply(self, run: Run) -> str:
        """Edits the run, and gives what that assumes of the agent. Raises `DoesNotApply` before it edits anything."""

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        """The values to rank when the user names no change. The first also stands in for a value that is left out."""
        return [None] if cls.example is None else []

    def settings(self) -> dict[str, object]:
        """The same change in a scenario's keys. Empty if a scenario has no key for it."""
        return {}

    def factors(self) -> dict[str, float]:
        """For a change that multiplies a scenario's values: the factor, by how their keys end."""
        return {}
