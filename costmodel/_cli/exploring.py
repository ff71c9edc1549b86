"""The commands that show what there is to work with: `list`, `samples`, `doctor`, `inspect` and `dashboard`."""

from typing import Annotated, Literal

from typer import Argument, Exit, Option

from costmodel import api
from costmodel._cli.common import DetailOption, FormatOption, OverwriteOption, SetOption, say, settings, show
from costmodel._cli.replay import OwnDesktopOption


def listing(detail: DetailOption = False, format: FormatOption = "table") -> None:
    """Show the bundled scenarios, tasks, drivers, boards and waits.

    For each driver, also its options and how far it was verified.

    Example: costmodel list
    """
    show(api.list(), format, detail)


def samples(folder: Annotated[str, Argument(metavar="FOLDER", help="A folder that does not exist yet.")]) -> None:
    """Copy the sample runs, agents and notebooks into a new folder.

    The manual's commands work there as they do in a checkout.

    Example: costmodel samples tour
    """
    say(f"The samples are in {api.samples(folder)}. Run the manual's commands from there.")


def doctor(
    driver: Annotated[
        str | None, Option(metavar="D", help="Try this bundled driver, or driver file, step by step.")
    ] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="Try it on this task, and not on the start of a bundled one.")
    ] = None,
    set: SetOption = None,
    own_desktop: Annotated[
        bool, Option("--own-desktop", help="Let it open the app and act on the desktop or device that you are using.")
    ] = False,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Say what this machine lacks, or try a driver step by step.

    Exits 4 if the browser does not start, or if a step of the driver failed. Anything else that is missing is optional.

    Example: costmodel doctor --driver playwright-mcp
    """
    result = api.doctor(driver=driver, task=task, set=settings(set), own_desktop=own_desktop)
    show(result, format, detail)
    if not result.ok:
        raise Exit(api.DriverError.exit_code)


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


def dashboard(
    port: Annotated[str, Option(metavar="N", help="The port on 127.0.0.1, or 0 for any free one.")] = "8501",
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Open the dashboard, on this machine alone. Ctrl-C ends it.

    Example: costmodel dashboard --port 8600 --no-browser
    """

    def ready(url: str) -> None:
        print(url, flush=True)
        say("The dashboard is running. Ctrl-C ends it.")

    api.dashboard(port=port, browser=browser, ready=ready)
