"""One finding of `doctor`."""

from typing import Literal, NamedTuple

Status = Literal["ok", "missing", "unsupported", "skipped", "failed"]


class Check(NamedTuple):
    group: str
    name: str
    status: Status
    """Only `failed` fails the whole: `missing` is for what is optional."""
    detail: str
    version: str | None = None
    remedy: str | None = None
