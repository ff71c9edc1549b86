"""The flags and the printing that commands share."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Option

from costmodel._input.yaml_file import parse_assignment
from costmodel._views.formats import Format, printable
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
StepsOption = Annotated[bool, Option("--steps", help="Also print every step.")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]


def settings(assignments: list[str] | None) -> dict[str, Any]:
    return dict(map(parse_assignment, assignments or []))


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show(result: Result, format: Format) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    sys.stdout.write(result._render(format, width))
    sys.stdout.flush()
    for warning in result.warnings:
        say(f"warning: {warning}")


@contextmanager
def progress_lines() -> Iterator[Callable[[str, bool], None]]:
    """A terminal also sees passing lines, each drawn over the last. Nothing runs between lines."""
    terminal = sys.stderr.isatty()

    def clear() -> None:
        if terminal:
            sys.stderr.write("\r\x1b[K")

    def progress(text: str, lasting: bool) -> None:
        clear()
        if lasting:
            say(text)
        elif terminal:
            sys.stderr.write(printable(text)[: shutil.get_terminal_size().columns - 1])
        sys.stderr.flush()

    try:
        yield progress
    finally:
        clear()
