"""What the monitor sees, and what it says to the process that started it."""

from typing import Literal

from msgspec import Struct

OVERLAY = "overlay"
"""The kind of a sighting of the driver's own overlay, which is noted and not counted."""
SHARED_DESKTOP = (
    "on your own desktop the monitor has no self-check, and counts what you and your other programs do as well as "
    "what the driver does"
)


class Sighting(Struct):
    kind: str
    """The count that it adds one to."""
    at_s: float
    """By `perf_counter`, which every process on a machine shares."""
    travel_px: float = 0


class Setup(Struct):
    private: bool
    """The desktop is ours, so the monitor may put windows on it and move its pointer."""
    typing: bool
    overlay: str | None
    """A pattern for the names of the driver's own windows."""


Request = Literal["prepare", "begin", "finish"]


class MonitorReport(Struct):
    """The answer to the setup, and to each request."""

    measured: list[str] = []
    """The counts that the sightings can be trusted for."""
    sightings: list[Sighting] = []
    warnings: list[str] = []


def unmeasured(cause: str) -> str:
    return f"{cause}, so disturbance is unmeasured"


class Blind(Exception):
    """There is no desktop that can be watched. The message says why."""
