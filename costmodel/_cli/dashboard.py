from typing import Annotated

from typer import Option

from costmodel import api
from costmodel._cli.common import say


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
