"""Numbers, counts and lists as sentences and charts write them, and what is safe to print."""

import re
from collections.abc import Sequence

UNKNOWN = "–"
SECONDS = "{:,.2f}"
USD = "{:,.4f}"

# Control characters, the marks that reorder text, Unicode's line breaks, and what XML or UTF-8 cannot hold.
_UNSAFE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Without the characters that would steer a terminal or reorder what follows them."""
    return _UNSAFE.sub(" ", text)


def single_line(text: str) -> str:
    """For a name, which must not start a line of its own."""
    return printable(text).replace("\n", " ")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 pair`, `1,200 pairs`."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


BUCKETS = {
    "input": "Uncached input",
    "cache_write": "Cache write",
    "cache_write_1h": "Cache write, 1 h",
    "cache_read": "Cache read",
    "output": "Output",
    "fees": "Fees",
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


def mean_count(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def some(count: float, noun: str) -> str:
    """For a mean of whole numbers: `1 call`, `2.5 calls`."""
    return f"{mean_count(count)} {noun}{'' if count == 1 else 's'}"
