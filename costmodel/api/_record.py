from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from costmodel._bundled import StrPath


@dataclass(frozen=True)
class Recording:
    """What a recording left behind. `profile(recording.run)` gives its figures."""

    exit_code: int
    """The driver's."""
    run: Path | None
    """None if the agent called no tool, or the file could not be made."""
    task: Path | None


def record(
    command: Sequence[StrPath],
    *,
    out: StrPath,
    driver: StrPath | None = None,
    wait: str | None = None,
    late_check: bool = False,
    task_out: StrPath | None = None,
    model: str | None = None,
    set: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    close_apps: bool = False,
    monitor: bool = False,
) -> Recording:
    """Stands between a live agent and its MCP driver, and measures both, until either one ends.

    The agent is whatever holds this process's standard input and output, so print nothing meanwhile. If
    recording fails, a warning goes to stderr and the agent carries on.

    Args:
        command: The driver's program and its arguments.
        out: The run file. If it exists, the next free name is taken, such as `run-2.jsonl`.
        driver: A bundled name, or the path of a driver file. By default the server's own name decides.
        wait: A wait policy to apply before an action's result is returned.
        late_check: Look again 3 s after an action seems to have changed nothing.
        task_out: Also write a task for `replay`. It holds names from the screen, and typed text.
        model: Whose current rates and rules to price with. By default claude-sonnet-5-5.
        set: Settings to change, such as `{"model.prefix_tokens": 30_000}`.
        overwrite: Replace `out` and `task_out` if they exist.
        close_apps: At the end, also end the apps that the driver started, with any unsaved work.
        monitor: Count the focus switches, raised windows, pop-ups and pointer moves on the current desktop.
    """
    # Imported here so that the commands that start no driver do not pay for them.
    from costmodel._live.mcp_proxy.options import read_options
    from costmodel._live.mcp_proxy.proxy import serve
    from costmodel._live.worker import run_on_worker

    switches = {"late_check": late_check, "overwrite": overwrite, "close_apps": close_apps, "monitor": monitor}
    options = read_options(command, out, task_out, driver, wait, model, set or {}, **switches)
    recordings = []

    async def work() -> None:
        recordings.append(Recording(*await serve(options)))

    run_on_worker(work)
    return recordings[0]
