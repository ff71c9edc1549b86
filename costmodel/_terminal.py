"""What is safe to print, and counts as a sentence writes them."""

import re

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
