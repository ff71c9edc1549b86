from typing import Annotated

from typer import Argument, Option

from costmodel import api
from costmodel._cli.common import DetailOption, FormatOption, show


def score(
    trials: Annotated[
        list[str],
        Argument(metavar="TRIALS...", help="Run files, CSV files of trials, folders of either, or a published board."),
    ],
    by: Annotated[
        str | None,
        Option(metavar="full_pass|completed", help="What a success is. By default a full pass, where it was measured."),
    ] = None,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Rank by success, disturbance, time and cost, with error bars.

    A CSV has the columns driver, task, trial and completed. It may add mode, gui_only, undisturbed, timed_out,
    time_s, cost_usd, turns, focus_switches and cursor_moves. `costmodel list` shows the published boards.

    Example: costmodel score driver-bench
    """
    show(api.score(*trials, by=by), format, detail)
