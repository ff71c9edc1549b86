"""The findings of `doctor`, and the steps of a trial as they are taken."""

from typing import Literal, NamedTuple

from costmodel._inputs.secrets import hide
from costmodel._progress import tell

# One finding of `doctor`.

Status = Literal["ok", "missing", "unsupported", "skipped", "failed"]


class Check(NamedTuple):
    group: str
    name: str
    status: Status
    """Only `failed` fails the whole: `missing` is for what is optional."""
    detail: str
    version: str | None = None
    remedy: str | None = None


# The steps of a trial as they are taken.


class Stopped(Exception):
    """Ends the trial at the step that is under way."""

    def __init__(self, detail: str, remedy: str | None = None, status: Status = "failed") -> None:
        super().__init__(detail)
        self.remedy, self.status = remedy, status


class Stages:
    def __init__(self) -> None:
        self.checks: list[Check] = []
        self.warnings: list[str] = []
        self._name = ""
        self._remedy: str | None = None

    def begin(self, name: str, remedy: str | None = None) -> None:
        """The remedy is for a failure that brings none of its own."""
        self._name, self._remedy = name, remedy
        tell(f"Trying: {name}")

    def passed(self, detail: str, version: str | None = None) -> None:
        self.checks.append(Check("step", self._name, "ok", hide(detail), version))

    def stopped(self, detail: str, remedy: str | None = None, status: Status = "failed") -> None:
        self.checks.append(Check("step", self._name, status, hide(detail), remedy=remedy or self._remedy))
