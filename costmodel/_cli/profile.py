from typing import Annotated

from typer import Argument

from costmodel import api
from costmodel._cli.common import FormatOption, StepsOption, show


def profile(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Run files, or folders of them.")],
    steps: StepsOption = False,
    format: FormatOption = "table",
) -> None:
    """Show where the seconds and dollars of a run went.

    Example: costmodel profile run.jsonl --steps
    """
    show(api.profile(*paths, steps=steps), format)
