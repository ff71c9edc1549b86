"""Numbers and lists as sentences and charts write them."""

from collections.abc import Sequence

from costmodel._views.document import SECONDS, UNKNOWN, USD

BUCKETS = {
    "input": "Uncached input",
    "cache_write": "Cache write",
    "cache_write_1h": "Cache write, 1 h",
    "cache_read": "Cache read",
    "output": "Output",
}
MEASURES = {"time": ("Time", "s"), "cost": ("Cost", "USD")}


def written(pattern: str, value: float | None) -> str:
    return UNKNOWN if value is None or value != value else pattern.format(value)


def seconds(value: float | None) -> str:
    return written(f"{SECONDS} s", value)


def dollars(value: float | None) -> str:
    return written(f"${USD}", value)


def amount(measure: str, value: float | None) -> str:
    return seconds(value) if measure == "time" else dollars(value)


def joined(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def axis_title(measure: str, of: str) -> str:
    name, unit = MEASURES[measure]
    return f"{name} {of} ({unit})"
