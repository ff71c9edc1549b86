from typing import Annotated

from typer import Argument

from costmodel import api
from costmodel._cli.common import DetailOption, FormatOption, say, show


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
