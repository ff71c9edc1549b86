from typing import Annotated, Literal

from typer import Argument, Exit, Option

from costmodel import api
from costmodel._cli.common import OverwriteOption, SetOption, settings, show
from costmodel._cli.replay import OwnDesktopOption


def inspect(
    task: Annotated[
        str, Argument(metavar="TASK|PAGE|URL", help="A bundled name, a task file, an HTML file or an address.")
    ],
    after: Annotated[str | None, Option(metavar="N", help="Take this many of the task's steps first.")] = None,
    find: Annotated[str | None, Option(metavar="TEXT", help="Show only the lines that have this text.")] = None,
    all: Annotated[bool, Option("--all", help="Show every row of a long table or list.")] = False,
    driver: Annotated[
        str | None, Option(metavar="D", help="Whose eyes to use.  [default: browser, or cua-driver for a program]")
    ] = None,
    screenshot: Annotated[str | None, Option(metavar="PNG", help="Save a picture of the screen.")] = None,
    out: Annotated[
        str | None, Option(metavar="TASK", help="Take every step slowly, and write the task with an expect for each.")
    ] = None,
    overwrite: OverwriteOption = False,
    set: SetOption = None,
    own_desktop: OwnDesktopOption = False,
    format: Annotated[
        Literal["table", "json", "csv"], Option("--format", case_sensitive=False, help="How to print the result.")
    ] = "table",
) -> None:
    """Show what a driver sees in an app, as targets for a task.

    Exits 1 if a step could not be taken, and shows the screen that it failed on.

    Example: costmodel inspect orders --after 2
    """
    result = api.inspect(
        task,
        after=after,
        find=find,
        all=all,
        driver=driver,
        screenshot=screenshot,
        out=out,
        overwrite=overwrite,
        set=settings(set),
        own_desktop=own_desktop,
    )
    show(result, format)
    if result.failure:
        raise Exit(1)
