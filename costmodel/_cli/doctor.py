from typing import Annotated

from typer import Exit, Option

from costmodel import api
from costmodel._cli.common import DetailOption, FormatOption, SetOption, settings, show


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
