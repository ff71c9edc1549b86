from typing import Annotated

from typer import Argument, Exit, Option

from costmodel import api
from costmodel._cli.common import DetailOption, FormatOption, show
from costmodel._settle.command import HELP


def suite(
    runs: Annotated[
        str | None, Argument(metavar="[RUNS]", help="Stored runs to judge. By default the bundled ones.")
    ] = None,
    model_latency: Annotated[
        str, Option(metavar="SECONDS", help="The time of a call to your model, which a stale look loses.")
    ] = "3",
    out: Annotated[str | None, Option(metavar="FOLDER", help="Replay into this folder what it still lacks.")] = None,
    task: Annotated[
        list[str] | None, Option("--task", metavar="TASK", help="A task, held-out or development. Repeatable.")
    ] = None,
    wait: Annotated[list[str] | None, Option(metavar="POLICY", help="By default settle, network-idle and arc.")] = None,
    driver: Annotated[
        list[str] | None,
        Option("--driver", metavar="DRIVER", help="To run as it ships. By default both MCP drivers."),
    ] = None,
    latency: Annotated[list[str] | None, Option(metavar="SECONDS", help="By default both 0 and 0.3.")] = None,
    think: Annotated[str, Option(metavar="SECONDS", help="The scripted time of a model call.")] = "1",
    repeat: Annotated[str, Option(metavar="N", help="Episodes for each wait.")] = "5",
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Rank the waits on real apps, and judge the predictions for them.

    Example: costmodel suite --out runs --task django-search --repeat 2
    """
    result = api.suite(
        runs,
        model_latency=model_latency,
        out=out,
        task=task or (),
        wait=wait or (),
        driver=driver or None,
        latency=latency or (),
        think=think,
        repeat=repeat,
    )
    show(result, format, detail)


def settle(
    command: Annotated[list[str], Argument(metavar="COMMAND", help="After --, the action's command.")],
    cdp: Annotated[str | None, Option(metavar="URL", help=HELP["cdp"])] = None,
    display: Annotated[str | None, Option(metavar=":N", help=HELP["display"])] = None,
    cap: Annotated[str, Option(metavar="SECONDS", help=HELP["cap"])] = "5",
    quiet: Annotated[str | None, Option(metavar="SECONDS", help=HELP["quiet"])] = None,
    verbose: Annotated[bool, Option("--verbose", help=HELP["verbose"])] = False,
) -> None:
    """Run a command, and wait for the work that it started.

    Its output and exit code pass through.

    Example: costmodel settle --display :1 -- xdotool key ctrl+o
    """
    raise Exit(api.settle(command, cdp=cdp, display=display, cap_s=cap, quiet_s=quiet, verbose=verbose))
