"""What every benchmark reports."""

from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None
    """None for a figure that is only there to explain another."""
