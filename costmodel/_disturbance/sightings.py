"""What the monitor sees, and what it says to the process that started it."""

from typing import Literal

from msgspec import Struct

SCREEN_COUNTS = ("focus_switches", "windows_raised", "popups", "cursor_moves")
KEY_COUNTS = ("keys_typed", "keys_lost", "keys_misdirected")
COUNTS = (*SCREEN_COUNTS, "cursor_travel_px", *KEY_COUNTS)
HARMS = (*SCREEN_COUNTS, "keys_lost", "keys_misdirected")
"""The counts of which a single one disturbs the user."""
OVERLAY = "overlay"
"""The kind of a sighting of the driver's own overlay, which is noted and not counted."""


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


Request = Literal["begin", "finish"]


class Report(Struct):
    """The answer to the setup, and to each request."""

    measured: list[str] = []
    """The counts that the sightings can be trusted for."""
    sightings: list[Sighting] = []
    warnings: list[str] = []
