from typing import Annotated

from typer import Exit, Option

from costmodel import api
from costmodel._cli.common import (
    DetailOption,
    FormatOption,
    OverwriteOption,
    SetOption,
    StepsOption,
    TaskArgument,
    WaitOption,
    settings,
    show,
)

DriverOption = Annotated[
    list[str] | None,
    Option(metavar="D", help="A bundled driver, or the path of a driver file. Repeatable.  [default: browser]"),
]
ThinkOption = Annotated[
    str | None, Option(metavar="SECONDS", help="How long each model call takes, really slept.  [default: 3]")
]
RepeatOption = Annotated[str, Option(metavar="N", help="Episodes for each driver and policy, which take turns.")]
ModelOption = Annotated[
    str | None, Option(metavar="M", help="Whose rates to price with.  [default: claude-sonnet-5-5]")
]
OutOption = Annotated[str | None, Option(metavar="RUN", help="Keep the run in this file.")]
OwnDesktopOption = Annotated[
    bool, Option("--own-desktop", help="On Linux, use your desktop and not a private one. It may take focus.")
]
MonitorOption = Annotated[
    bool, Option("--monitor", help="Count focus switches, raised windows, pop-ups and pointer moves.")
]
SimulateUserOption = Annotated[
    bool,
    Option("--simulate-user", help="Monitor, and type in another window to count lost keys. Private desktop only."),
]


def replay(
    task: TaskArgument,
    driver: DriverOption = None,
    wait: WaitOption = None,
    think: ThinkOption = None,
    repeat: RepeatOption = "1",
    model: ModelOption = None,
    set: SetOption = None,
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    own_desktop: OwnDesktopOption = False,
    monitor: MonitorOption = False,
    simulate_user: SimulateUserOption = False,
    steps: StepsOption = False,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Time a task on real drivers under each wait, and price it.

    Exits 1 if an episode failed, and 4 if the driver did. Useful with --set: agent.look_rate,
    agent.second_looks, driver.returns_state, driver.screenshots, driver.timeout_s, model.prefix_tokens,
    task.budget_s, task.budget_turns.

    Example: costmodel replay demo --driver browser --wait none --wait arc --wait until --think 1
    """
    try:
        result = api.replay(
            task,
            driver=driver or "browser",
            wait=wait or "none",
            think=think,
            repeat=repeat,
            model=model,
            set=settings(set),
            out=out,
            overwrite=overwrite,
            own_desktop=own_desktop,
            monitor=monitor,
            simulate_user=simulate_user,
            steps=steps,
        )
    except (api.DriverError, KeyboardInterrupt) as stop:
        if partial := getattr(stop, "partial", None):
            show(partial, format, detail)
        raise
    show(result, format, detail)
    if result.failed:
        raise Exit(1)
