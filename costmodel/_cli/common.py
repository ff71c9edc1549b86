"""The flags and the printing that commands share."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, TextIO

from typer import Argument, Option

from costmodel._inputs.errors import DriverError, InputError
from costmodel._inputs.model import plain_key
from costmodel._inputs.yaml_file import parse_assignment
from costmodel._show.formats import Format
from costmodel._show.words import printable, single_line
from costmodel.api import Result

ScenarioArgument = Annotated[str, Argument(metavar="SCENARIO", help="A bundled name, or a path.")]
TaskArgument = Annotated[str, Argument(metavar="TASK", help="A bundled name, or a path.")]
FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the result.")]
SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change an input. Repeatable.")]
WaitOption = Annotated[
    list[str] | None,
    Option(metavar="POLICY", help="none, fixed:SECONDS, arc, cua, phoneshell, until and more. Repeatable."),
]
EpisodesOption = Annotated[str | None, Option(metavar="N", help="How many episodes to simulate.")]
SeedOption = Annotated[str, Option(metavar="N", help="The same seed gives the same result.")]
DetailOption = Annotated[bool, Option("--detail", help="Print every table, and not only what fits a screen.")]
StepsOption = Annotated[bool, Option("--steps", help="Also print every step.")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]


def settings(assignments: list[str] | None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in map(parse_assignment, assignments or []):
        if plain_key(key) in map(plain_key, found):
            raise InputError(f"--set {key} is given twice; keep one")
        found[key] = value
    return found


def _abandon(stream: TextIO) -> None:
    """Or Python would try to write the same text again on exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: str) -> None:
    """A remark that cannot be shown is no reason to stop the work."""
    try:
        if sys.stderr:
            print(printable(text), file=sys.stderr, flush=True)
    except OSError:
        _abandon(sys.stderr)


def _write_whole(text: str) -> None:
    """Under PYTHONUNBUFFERED, `print` drops whatever one write does not take. A buffered writer goes on, or raises."""
    out = sys.stdout
    if not isinstance(getattr(out, "buffer", None), io.RawIOBase):
        print(text, end="", flush=True)
        return
    with open(out.fileno(), "w", encoding=out.encoding, errors=out.errors, closefd=False) as buffered:
        buffered.write(text)


def put(text: str) -> None:
    """To stdout. A reader that has had enough, such as `head`, is no failure, and changes no exit code."""
    try:
        _write_whole(text)
    except OSError as error:
        _abandon(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise DriverError(f"the result cannot be written: {error.strerror}") from None


def show(result: Result[object], format: Format, detail: bool = False) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else None
    clear_passing_line()
    put(result._render(format, width, detail))
    for warning in result.warnings:
        say(f"warning: {single_line(warning)}")


def _on_a_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def clear_passing_line() -> None:
    if _on_a_terminal():
        sys.stderr.write("\r\x1b[K")
        sys.stderr.flush()


def print_progress(text: str, lasting: bool) -> None:
    """A terminal also sees passing lines, each drawn over the last. Nothing runs between lines."""
    clear_passing_line()
    if lasting:
        say(text)
    elif _on_a_terminal():
        sys.stderr.write(single_line(text)[: shutil.get_terminal_size().columns - 1])
        sys.stderr.flush()


@contextmanager
def machine_failures_reported() -> Iterator[None]:
    """Around the whole command line, since a disk or the memory can run out anywhere, even under `--help`."""
    try:
        yield
    except (OSError, MemoryError) as error:
        if isinstance(error, MemoryError):
            say("error: out of memory; give less input at once, or ask for fewer episodes or points")
        else:
            say(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        with suppress(DriverError):
            put("")
        sys.exit(DriverError.exit_code)
