"""Numbers as charts and answers write them."""

from costmodel._views.document import SECONDS, UNKNOWN, USD

MEASURES = {"time": ("Time", "s"), "cost": ("Cost", "USD")}


def written(pattern: str, value: float | None) -> str:
    return UNKNOWN if value is None or value != value else pattern.format(value)


def seconds(value: float | None) -> str:
    return written(f"{SECONDS} s", value)


def dollars(value: float | None) -> str:
    return written(f"${USD}", value)


def amount(measure: str, value: float | None) -> str:
    return seconds(value) if measure == "time" else dollars(value)


def axis_title(measure: str, of: str) -> str:
    name, unit = MEASURES[measure]
    return f"{name} {of} ({unit})"
