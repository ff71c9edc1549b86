"""The failures that a user is told about, each with its exit code."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from costmodel._inputs.secrets import hide


class CostmodelError(Exception):
    """A failure whose message is meant for the user."""

    exit_code = 1

    def __init__(self, message: str = "") -> None:
        super().__init__(hide(message))


class InputError(CostmodelError, ValueError):
    """A file, flag or argument cannot be used as it is."""

    exit_code = 2


class DriverError(CostmodelError):
    """The driver, the app or the machine failed, so nothing more can be measured."""

    exit_code = 4
    partial: Any = None
    """The result so far, if anything had been measured."""


class Refused(Exception):
    """The driver answered, and did not do what was asked. The message is its own."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with a message that says where."""

    partial: Any = None


def newer_format(origin: object, version: float, known: int) -> InputError:
    return InputError(
        f"{origin}: has format version {version}, and this costmodel reads up to {known}; upgrade costmodel"
    )


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a word that is not among the known ones."""
    names = sorted(known)
    if close := get_close_matches(word, names, n=1, cutoff=0.7):
        return f"did you mean {close[0]}?"
    return f"use one of: {', '.join(names)}"
