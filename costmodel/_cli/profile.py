from typing import Annotated

from typer import Argument, Option

from costmodel import api
from costmodel._cli.common import FormatOption, OverwriteOption, StepsOption, say, show


def profile(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Run files, agent logs, or folders of either.")],
    steps: StepsOption = False,
    detail: Annotated[bool, Option("--detail", help="Break a replay down too, as logs always are.")] = False,
    compare_model: Annotated[str | None, Option(metavar="M", help="Whose prices the advice tries.")] = None,
    export: Annotated[
        str | None, Option(metavar="FILE", help="Write the spans to a .csv, a .parquet, or a .json for Perfetto.")
    ] = None,
    overwrite: OverwriteOption = False,
    format: FormatOption = "table",
) -> None:
    """Show where the seconds and dollars went, and what to change.

    Reads run files, Claude Code transcripts and stream-json, Codex rollouts, OpenTelemetry GenAI spans and
    cua-speedrun run logs.

    Example: costmodel profile ~/.claude/projects/my-project
    """
    result = api.profile(*paths, steps=steps, detail=detail, compare_model=compare_model)
    if export is not None:
        result.export(export, overwrite=overwrite)
        say(f"The spans are in {export}")
    show(result, format)
