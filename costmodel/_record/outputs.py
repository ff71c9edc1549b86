"""Where a recording goes, and what it tells the user. Nothing here may stop the agent."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from costmodel._inputs.errors import CostmodelError, InputError
from costmodel._show.words import printable


def say(text: str) -> None:
    """The driver shares stderr, so each line says whose it is."""
    with suppress(OSError, ValueError):
        sys.stderr.write(f"costmodel: {printable(text)}\n")
        sys.stderr.flush()


class Warnings:
    """Each is said once."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self.faults = 0

    def warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            say(f"warning: {text}")

    @contextmanager
    def guard(self, what: str) -> Iterator[None]:
        """Turns any failure, our own bugs too, into a warning."""
        try:
            yield
        except CostmodelError as error:
            self.warn(f"{error}; {what} stops here, and the agent carries on")
        except Exception as error:
            self.faults += 1
            # Only the kind of error, since its message may quote the screen.
            self.warn(f"{what} failed ({type(error).__name__}); the agent carries on")


def _numbered(path: Path, number: int) -> Path:
    return path if number == 1 else path.with_name(f"{path.stem}-{number}{path.suffix}")


def claim(path: Path, overwrite: bool, first: int = 1) -> tuple[Path, int]:
    """Makes an empty file at the first free name of `run.jsonl`, `run-2.jsonl` and so on. Also gives its number.

    An agent starts the same command again for each session, and sometimes for two sessions at once.
    """
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        path.parent.mkdir(parents=True, exist_ok=True)
        if overwrite or path.is_char_device():
            return path, first
        for number in count(first):
            with suppress(FileExistsError):
                _numbered(path, number).touch(exist_ok=False)
                break
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    return _numbered(path, number), number
