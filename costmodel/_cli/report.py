from typing import Annotated

from typer import Option

from costmodel import api
from costmodel._cli.common import (
    DetailOption,
    EpisodesOption,
    FormatOption,
    ScenarioArgument,
    SeedOption,
    SetOption,
    WaitOption,
    settings,
    show,
)


def report(
    scenario: ScenarioArgument,
    set: SetOption = None,
    wait: WaitOption = None,
    episodes: EpisodesOption = None,
    seed: SeedOption = "0",
    steps_of: Annotated[str | None, Option(metavar="N", help="Also print episode N step by step.")] = None,
    tasks_a_day: Annotated[
        str | None, Option(metavar="N", help="Also give each variant's hours and dollars in a month of 30 days.")
    ] = None,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Predict the time and cost of a scenario's variants.

    Example: costmodel report arc-vs-cua --set model.latency_s=1.5
    """
    result = api.report(
        scenario,
        set=settings(set),
        wait=wait or (),
        episodes=episodes,
        seed=seed,
        steps_of=steps_of,
        tasks_a_day=tasks_a_day,
    )
    show(result, format, detail)
