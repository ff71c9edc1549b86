import signal
from typing import Annotated

from typer import Argument, Exit, Option

from costmodel import api
from costmodel._cli.common import SetOption, settings
from costmodel._cli.replay import ModelOption, MonitorOption


def record(
    command: Annotated[list[str], Argument(metavar="COMMAND", help="After --, the driver's or the agent's command.")],
    out: Annotated[str, Option(metavar="RUN", help="The run file. If it exists, RUN-2 is used, and so on.")],
    agent: Annotated[bool, Option("--agent", help="COMMAND is an agent: run it, and measure its model calls.")] = False,
    repeat: Annotated[int, Option(metavar="N", help="With --agent, run it N times, an episode each.")] = 1,
    host: Annotated[
        list[str] | None,
        Option("--host", metavar="HOST", help="With --agent, read this host's calls too, as of a gateway. Repeatable."),
    ] = None,
    base_urls: Annotated[
        bool,
        Option("--base-urls", help="With --agent, set the base-URL variables, for a client that ignores HTTPS_PROXY."),
    ] = False,
    driver: Annotated[
        str | None, Option(metavar="D", help="The driver file that describes the server.  [default: by its name]")
    ] = None,
    wait: Annotated[
        str | None, Option(metavar="POLICY", help="Wait before returning an action's result: settle, fixed:SECONDS...")
    ] = None,
    return_state: Annotated[
        bool, Option("--return-state", help="End each action's result with a look from after the wait.")
    ] = False,
    late_check: Annotated[
        bool, Option("--late-check", help="Look again 3 s after an action seems to have changed nothing.")
    ] = False,
    task_out: Annotated[
        str | None, Option(metavar="TASK", help="Also write a task for replay. Secrets become variables.")
    ] = None,
    keep_typed_text: Annotated[
        bool, Option("--keep-typed-text", help="Write typed text into TASK as it is, passwords included.")
    ] = False,
    model: ModelOption = None,
    set: SetOption = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace RUN and TASK if they exist.")] = False,
    close_apps: Annotated[
        bool, Option("--close-apps", help="At the end, close the apps that the driver started.")
    ] = False,
    monitor: MonitorOption = False,
    simulate_user: Annotated[bool, Option("--simulate-user", hidden=True)] = False,
) -> None:
    """Measure a live agent's model calls, its driver, or both.

    Run it under --agent, or put this in its MCP configuration. With --agent,
    its calls to the vendors' hosts go through a proxy on loopback, and are priced as the
    model that answered unless you give --model: costmodel record --agent --out run.jsonl -- python agent.py

    Without it, this stands in for the driver's command. Useful then with --set: model.prefix_tokens,
    model.output_tokens, driver.tools_in_prefix, agent.max_think_s.

    Everything passes through unchanged, and the exit code is COMMAND's.

    Example: costmodel record --out run.jsonl -- cua-driver mcp
    """
    if simulate_user:
        raise api.InputError("--simulate-user presses real keys, so it works only in a replay; use --monitor")
    # Closing the agent's terminal is a usual way to end a session.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    recording = api.record(
        command,
        out=out,
        driver=driver,
        wait=wait,
        return_state=return_state,
        late_check=late_check,
        task_out=task_out,
        keep_typed_text=keep_typed_text,
        model=model,
        set=settings(set),
        overwrite=overwrite,
        close_apps=close_apps,
        monitor=monitor,
        agent=agent,
        repeat=repeat,
        hosts=host or (),
        base_urls=base_urls,
    )
    raise Exit(recording.exit_code)
