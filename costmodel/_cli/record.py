from typing import Annotated

from typer import Argument, Exit

from costmodel import api


def record(command: Annotated[list[str], Argument(metavar="-- DRIVER COMMAND...")]) -> None:
    """Stand between a live agent and its MCP driver."""
    raise Exit(api.record(command))
