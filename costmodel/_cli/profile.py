from typing import Annotated

from typer import Argument, Exit, Option

from costmodel import api
from costmodel._cli.common import DetailOption, FormatOption, OverwriteOption, StepsOption, say, show


def profile(
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH]...", help="Run files, agent logs, or folders of either.  [default: the newest session]"
        ),
    ] = None,
    steps: StepsOption = False,
    compare_model: Annotated[str | None, Option(metavar="M", help="Whose prices the advice tries.")] = None,
    model: Annotated[str | None, Option(metavar="M", help="The model of logged calls that name none.")] = None,
    by_folder: Annotated[bool, Option("--by-folder", help="Show each folder as its own variant.")] = False,
    budget: Annotated[
        list[str] | None, Option(metavar="LIMIT", help="Exit 1 beyond it: mean_cost=0.20, p95_time=30s. Repeatable.")
    ] = None,
    export: Annotated[
        str | None, Option(metavar="FILE", help="Write the spans to a .csv, a .parquet, or a .json for Perfetto.")
    ] = None,
    overwrite: OverwriteOption = False,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Show where the seconds and dollars went, and what to change.

    Reads run files, Claude Code transcripts and stream-json, Codex rollouts and exec --json, Gemini CLI sessions,
    OpenTelemetry spans, ATIF trajectories, browser-use histories and cua-speedrun run logs.

    Example: costmodel profile ~/.claude/projects/my-project
    """
    result = api.profile(
        *(paths or ()),
        steps=steps,
        detail=detail,
        compare_model=compare_model,
        model=model,
        by_folder=by_folder,
        budget=budget or (),
    )
    if export is not None:
        result.export(export, overwrite=overwrite)
        say(f"The spans are in {export}")
    show(result, format, detail)
    if not result.within_budget:
        raise Exit(1)


def whatif(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Run files, agent logs, or folders of either.")],
    change: Annotated[
        list[str] | None,
        Option("--change", metavar="CHANGE", help="A change to make. Repeatable: they apply together."),
    ] = None,
    tasks_a_day: Annotated[str | None, Option(metavar="N", help="Also give the saving in a month.")] = None,
    variant: Annotated[str | None, Option(metavar="NAME", help="Which one, where a run holds several.")] = None,
    model: Annotated[str | None, Option(metavar="M", help="The model of logged calls that name none.")] = None,
    detail: DetailOption = False,
    format: FormatOption = "table",
) -> None:
    """Work out what a change would save, on your own run.

    With no --change, it ranks the changes that apply and gives the best combination. The changes are returns_state,
    batch=N, keep_screenshots=N or all, prune_every=N, keep_results=N or all, compact_at=100k, tools=50%, prefix=50%,
    results=50%, screenshot=1280x800, no_screenshots, prompt_caching, stable_prefix, shared_prefix, cache_lifetime=5min
    or 1h, model=ID, latency=50% and wait=POLICY.

    Example: costmodel whatif run.jsonl --change keep_screenshots=all --change wait=settle
    """
    result = api.whatif(*paths, change=change or (), tasks_a_day=tasks_a_day, variant=variant, model=model)
    show(result, format, detail)
