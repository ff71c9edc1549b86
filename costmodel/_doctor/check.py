"""The findings of `doctor`, the steps of a trial as they are taken, and how they are shown."""

from itertools import groupby
from typing import Literal

from msgspec import Struct, structs

from costmodel._inputs.secrets import hide
from costmodel._progress import tell
from costmodel._show.document import Block, Column, Note, Row, Table, answer, in_role
from costmodel._show.words import joined

Status = Literal["ok", "missing", "unsupported", "skipped", "failed"]


class Check(Struct, frozen=True):
    """One finding of `doctor`."""

    group: str
    name: str
    status: Status
    """Only `failed` fails the whole: `missing` is for what is optional."""
    detail: str
    version: str | None = None
    remedy: str | None = None


class DoctorData(Struct):
    ok: bool
    driver: str | None
    """The one that was tried. None if the machine was checked."""
    checks: list[Check]
    warnings: list[str]


class Stopped(Exception):
    """Ends the trial at the step that is under way."""

    def __init__(self, detail: str, remedy: str | None = None, status: Status = "failed") -> None:
        super().__init__(detail)
        self.remedy, self.status = remedy, status


class Stages:
    """The steps of a trial as they are taken."""

    def __init__(self) -> None:
        self.checks: list[Check] = []
        self.warnings: list[str] = []
        self._name = ""
        self._remedy: str | None = None

    def begin(self, name: str, remedy: str | None = None) -> None:
        """Starts a step. The remedy is for a failure that brings none of its own."""
        self._name, self._remedy = name, remedy
        tell(f"Trying: {name}")

    def passed(self, detail: str, version: str | None = None) -> None:
        self.checks.append(Check("step", self._name, "ok", hide(detail), version))

    def stopped(self, detail: str, remedy: str | None = None, status: Status = "failed") -> None:
        self.checks.append(Check("step", self._name, status, hide(detail), remedy=remedy or self._remedy))


_TITLES = {"machine": "This machine", "package": "Package", "driver": "Driver", "step": "Step"}
_WORDS = {"unsupported": "not for this platform", "failed": "FAILED"}


def _tables(data: DoctorData) -> list[Block]:
    checks = data.checks
    blocks: list[Block] = []
    for group, members in groupby(checks, lambda check: check.group):
        version = [] if group == "step" else [Column("Version", "version")]
        columns = [
            Column(_TITLES[group], "name"),
            Column("Status", "status"),
            *version,
            Column("", "detail", minor=group != "step"),
        ]
        title = f"Trying {data.driver}" if group == "step" else None
        blocks.append(Table(columns, [_row(check) for check in members], title))
    if data.driver is None:
        to_get = [check for check in checks if check.remedy]
        blocks += [Table([Column("To get", "name"), Column("", "remedy")], to_get)] if to_get else []
    else:
        blocks += [Note(_ending(check)) for check in checks if check.status in ("failed", "skipped")]
    return blocks


def doctor_document(data: DoctorData) -> list[Block]:
    checks, blocks = data.checks, _tables(data)
    if data.driver is not None:
        endings = [block for block in blocks if isinstance(block, Note)]
        return [
            *in_role("answer", endings or [Note(f"{data.driver} passed every step.")]),
            *(b for b in blocks if b not in endings),
        ]
    failed = joined([check.detail for check in checks if check.status == "failed"])
    ready = joined([check.name for check in checks if (check.group, check.status) == ("driver", "ok")])
    found = f"costmodel lacks something that it needs: {failed}." if failed else "costmodel has all that it needs."
    to_get = blocks[-1:] if any(check.remedy for check in checks) else []
    return [
        answer(f"{found} These drivers start: {ready}." if ready else found),
        *to_get,
        blocks[0],
        *in_role("detail", blocks[1 : len(blocks) - len(to_get)]),
    ]


def _row(check: Check) -> Row:
    """A check's cells. A step that stopped the trial has too much to say for a cell."""
    stopped = check.group == "step" and check.status in ("failed", "skipped")
    return {**structs.asdict(check), "status": _WORDS.get(check.status, check.status)} | (
        {"detail": ""} if stopped else {}
    )


def _ending(check: Check) -> str:
    lead, advice = ("Failed at", "To mend it") if check.status == "failed" else ("Stopped before", "To go on")
    return f"{lead} {check.name}: {check.detail}" + (f"\n{advice}: {check.remedy}" if check.remedy else "")
