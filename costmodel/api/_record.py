from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from costmodel._inputs.bundled import StrPath
from costmodel._inputs.errors import InputError


@dataclass(frozen=True)
class Recording:
    """What a recording left behind. `profile(recording.run)` gives its figures."""

    exit_code: int
    """The driver's, or with `agent` the last one of the agent's that was not 0."""
    run: Path | None
    """None if the agent made no call, or the file could not be made."""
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
    set: Mapping[str, object] | None = None,
    overwrite: bool = False,
    close_apps: bool = False,
    monitor: bool = False,
    agent: bool = False,
    repeat: int = 1,
    return_state: bool = False,
    keep_typed_text: bool = False,
    hosts: Sequence[str] = (),
    base_urls: bool = False,
) -> Recording:
    """Measures a live agent, from between it and its model (with `agent`) or between it and its MCP driver.

    In front of a driver, the agent is whatever holds this process's standard input and output, so print nothing
    meanwhile. If recording fails, a warning goes to stderr and the agent carries on.

    Args:
        command: The driver's program and its arguments, or with `agent` the agent's.
        out: The run file. If it exists, the next free name is taken, such as `run-2.jsonl`.
        driver: A bundled name, or the path of a driver file. By default the server's own name decides.
        wait: A wait policy to apply before an action's result is returned.
        late_check: Look again 3 s after an action seems to have changed nothing.
        task_out: Also write a task for `replay`. It holds names from the screen, and `{env: NAME}` for any secret.
        model: Whose current rates and rules to price with. By default claude-sonnet-5-5, or with `agent`
            the model that answered each call.
        set: Settings to change, such as `{"model.prefix_tokens": 30_000}`.
        overwrite: Replace `out` and `task_out` if they exist.
        close_apps: At the end, also end the apps that the driver started, with any unsaved work.
        monitor: Count the focus switches, raised windows, pop-ups and pointer moves on the current desktop.
        agent: Run `command` with its model calls going through a proxy on loopback, which measures each.
        repeat: With `agent`, how many times to run it. Each run is an episode.
        return_state: End each action's result with a look from after the wait, which is `settle` by default.
        keep_typed_text: Write what the agent typed into `task_out` as it is, passwords included.
        hosts: With `agent`, hosts to read besides the vendors', such as `openrouter.ai` or `http://localhost:11434`.
        base_urls: With `agent`, also point each vendor's base-URL variable at the proxy, for a client that
            ignores HTTPS_PROXY. Some clients then send other requests than they would alone.
    """
    if agent:
        of_a_driver = {"driver": driver, "wait": wait, "late-check": late_check, "task-out": task_out}
        of_a_driver |= {"monitor": monitor, "return-state": return_state, "keep-typed-text": keep_typed_text}
        if flag := next((flag for flag, given in of_a_driver.items() if given), None):
            raise InputError(f"--{flag} does not go with --agent; give it to a costmodel record in front of the driver")
        return _record_agent(command, out, repeat, model, set or {}, overwrite, close_apps, hosts, base_urls)
    if hosts or base_urls:
        raise InputError(f"{'--host' if hosts else '--base-urls'} needs --agent, as only that sees the model's calls")
    if repeat != 1:
        raise InputError("--repeat needs --agent; in front of a driver, each session of the agent is a run")
    # Imported here so that the commands that start no driver do not pay for them.
    from costmodel._record.mcp_proxy.options import read_options
    from costmodel._record.mcp_proxy.proxy import serve
    from costmodel._replay.worker import run_on_worker

    switches = {"late_check": late_check, "overwrite": overwrite, "close_apps": close_apps, "monitor": monitor}
    options = read_options(
        command,
        out,
        task_out,
        driver,
        wait,
        model,
        set or {},
        return_state=return_state,
        keep_typed_text=keep_typed_text,
        **switches,
    )
    recordings = []

    async def work() -> None:
        recordings.append(Recording(*await serve(options)))

    run_on_worker(work)
    return recordings[0]


def _record_agent(
    command: Sequence[StrPath],
    out: StrPath,
    repeat: int,
    model: str | None,
    changes: Mapping[str, object],
    overwrite: bool,
    close_apps: bool,
    hosts: Sequence[str],
    base_urls: bool,
) -> Recording:
    from costmodel._record.model_proxy.session import AgentOptions, read_prices, record_agent

    if isinstance(command, str) or not command or not command[0]:
        raise InputError("give the agent's command word by word, such as: -- python agent.py")
    if not isinstance(repeat, int) or repeat < 1:
        raise InputError(f"--repeat is {repeat}; give a whole number, 1 or more")
    words, path = [str(word) for word in command], Path(out).expanduser().absolute()
    hosts = [hosts] if isinstance(hosts, str) else hosts
    options = AgentOptions(words, path, repeat, read_prices(model, changes), overwrite, close_apps, hosts, base_urls)
    return Recording(*record_agent(options), task=None)
