"""The commands that predict from a scenario: `report`, `sweep`, `tune`, `calibrate` and `validate`."""

from typing import Annotated, Literal

from typer import Argument, Exit, Option

from costmodel import api
from costmodel._cli.common import (
    DetailOption,
    EpisodesOption,
    FormatOption,
    OverwriteOption,
    ScenarioArgument,
    SeedOption,
    SetOption,
    WaitOption,
    settings,
    show,
)
from costmodel._cli.replay import DriverOption, ModelOption, OutOption, OwnDesktopOption, RepeatOption, ThinkOption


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


def sweep(
    scenario: ScenarioArgument,
    vary: Annotated[
        list[str],
        Option(
            metavar="KEY=START:STOP:COUNT",
            help="An axis of the grid. VARIANT:KEY varies one variant alone. Repeatable.",
        ),
    ],
    set: SetOption = None,
    wait: WaitOption = None,
    episodes: EpisodesOption = None,
    seed: SeedOption = "0",
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Simulate on this Dask cluster.")] = None,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Predict over a grid: break-evens, and which inputs matter.

    Example: costmodel sweep arc-vs-cua --vary agent.look_rate=0:1:11
    """
    axes = {key: spec for key, _, spec in (each.partition("=") for each in vary)}
    if len(axes) < len(vary):
        raise api.InputError("--vary names an input twice; give each once")
    result = api.sweep(
        scenario, vary=axes, set=settings(set), wait=wait or (), episodes=episodes, seed=seed, scheduler=scheduler
    )
    show(result, format, detail)


def tune(
    scenario: ScenarioArgument,
    objective: Annotated[
        Literal["time", "cost", "mix"], Option(case_sensitive=False, help="What to make least.")
    ] = "time",
    usd_per_hour: Annotated[str, Option(metavar="USD", help="What an hour is worth in a mix.")] = "10",
    policy: Annotated[
        list[str] | None, Option(metavar="KIND", help="Search only this kind. Repeatable.  [default: all but until]")
    ] = None,
    set: SetOption = None,
    episodes: EpisodesOption = None,
    seed: SeedOption = "0",
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Find the best wait, and the trade between time and cost.

    Example: costmodel tune slow-app --objective cost
    """
    result = api.tune(
        scenario,
        objective=objective,
        usd_per_hour=usd_per_hour,
        policy=policy or (),
        set=settings(set),
        episodes=episodes,
        seed=seed,
    )
    show(result, format, detail)


def calibrate(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Run files, agent logs, or folders of them.")],
    out: Annotated[str, Option(metavar="SCENARIO", help="Where to write the scenario.")],
    overwrite: OverwriteOption = False,
    what_if: Annotated[str | None, Option(metavar="CHANGE", help="Add a variant for one of profile's changes.")] = None,
    model: Annotated[str | None, Option(metavar="M", help="The model of logged calls that name none.")] = None,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Fit a scenario to runs or logs.

    A replay with --wait until gives the best one.

    Example: costmodel calibrate run.jsonl --out mine.yaml
    """
    result = api.calibrate(*paths, out=out, overwrite=overwrite, what_if=what_if, model=model)
    show(result, format, detail)


def validate(
    task: Annotated[str, Argument(metavar="TASK", help="A bundled name or a path; or a stored run, to judge that.")],
    driver: DriverOption = None,
    wait: WaitOption = None,
    think: ThinkOption = None,
    repeat: RepeatOption = "1",
    model: ModelOption = None,
    set: SetOption = None,
    out: OutOption = None,
    overwrite: OverwriteOption = False,
    own_desktop: OwnDesktopOption = False,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Predict other waits from until, and check them by replay.

    Exits 1 if a prediction is outside the tolerance.

    Example: costmodel validate demo --think 1
    """
    result = api.validate(
        task,
        driver=driver or "browser",
        wait=wait or (),
        think=think,
        repeat=repeat,
        model=model,
        set=settings(set),
        out=out,
        overwrite=overwrite,
        own_desktop=own_desktop,
    )
    show(result, format, detail)
    if not result.within:
        raise Exit(1)


def published(detail: DetailOption = False, format: FormatOption = "table") -> None:
    """Show each published figure beside ours, and the gap.

    Example: costmodel published
    """
    show(api.published(), format, detail)
