"""The commands that judge runs: `regress`, `compare` and `score`."""

from typing import Annotated, Literal

from typer import Argument, Exit, Option

from costmodel import api
from costmodel._cli.common import (
    DetailOption,
    FormatOption,
    OverwriteOption,
    SetOption,
    TaskArgument,
    put,
    settings,
    show,
)
from costmodel._cli.replay import OutOption, OwnDesktopOption

GateFormat = Literal["table", "json", "csv", "markdown", "html", "junit"]
GateFormatOption = Annotated[GateFormat, Option("--format", case_sensitive=False, help="How to print the result.")]
_EXIT_CODES = {"pass": 0, "slower": 1, "inconclusive": 3}


def _conclude(result: "api.Comparison", format: GateFormat, detail: bool) -> None:
    if format == "junit":
        put(result.render(format))
    else:
        show(result, format, detail)
    raise Exit(_EXIT_CODES[result.verdict])


def regress(
    task: TaskArgument,
    baseline: Annotated[str, Option(metavar="D", help="A bundled driver, or the path of a driver file.")],
    candidate: Annotated[str, Option(metavar="D", help="The driver on trial.")],
    wait: Annotated[str, Option(metavar="POLICY", help="The wait policy of both.")] = "none",
    pairs: Annotated[
        str | None, Option(metavar="N", help="How often to launch each driver.  [default: until it is clear]")
    ] = None,
    budget: Annotated[str | None, Option(metavar="SECONDS", help="When to stop adding pairs.  [default: 600]")] = None,
    margin: Annotated[str, Option(metavar="SHARE", help="The slowdown to tolerate.")] = "5%",
    think: Annotated[str, Option(metavar="SECONDS", help="How long each model call takes.")] = "0.1",
    set: SetOption = None,
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    own_desktop: OwnDesktopOption = False,
    detail: DetailOption = False,
    format: GateFormatOption = "table",
) -> None:
    """Say whether a driver's new build is slower, and in which call.

    Exits 0 for pass, 1 for slower, 3 for inconclusive, and 4 if a driver broke down. --set changes both
    drivers, or one of them, as in candidate.driver.overlay=true.

    Example: costmodel regress calculator --baseline cua-driver-0.34 --candidate cua-driver --set driver.overlay=true
    """
    result = api.regress(
        task,
        baseline=baseline,
        candidate=candidate,
        wait=wait,
        pairs=pairs,
        budget=budget,
        margin=margin,
        think=think,
        set=settings(set),
        out=out,
        overwrite=overwrite,
        own_desktop=own_desktop,
    )
    _conclude(result, format, detail)


def compare(
    run: Annotated[str, Argument(metavar="BEFORE", help="A run, a log or a folder; or, alone, a run of both.")],
    other: Annotated[str | None, Argument(metavar="[AFTER]", help="The same, after the change.")] = None,
    baseline: Annotated[str | None, Option(metavar="VARIANT", help="The baseline, where there is a choice.")] = None,
    candidate: Annotated[str | None, Option(metavar="VARIANT", help="The candidate, where there is a choice.")] = None,
    margin: Annotated[
        str | None, Option(metavar="SHARE", help="The rise to tolerate.  [default: the run's, or 5%]")
    ] = None,
    on: Annotated[
        str | None, Option(metavar="MEASURE", help="What the verdict is about: time, cost, calls or device.")
    ] = None,
    expect: Annotated[
        list[str] | None,
        Option(metavar="CHANGE", help="A change that was made, to check its predicted saving. Repeatable."),
    ] = None,
    detail: DetailOption = False,
    format: GateFormatOption = "table",
) -> None:
    """Say from runs or logs if time, cost or success changed.

    The verdict is about device time for replays and recordings of a driver, and about time for the rest. Exits 0 for
    pass, 1 for slower, and 3 for inconclusive.

    Example: costmodel compare before/ after/ --on cost
    """
    result = api.compare(run, other, baseline=baseline, candidate=candidate, margin=margin, on=on, expect=expect or ())
    _conclude(result, format, detail)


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
