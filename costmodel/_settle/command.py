"""The `settle` command. It starts anew for every action, so it loads as little as it can."""

import subprocess
import sys
from argparse import REMAINDER, ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from os import environ

from .waiting import CAP_S, settled

# As `env` and `timeout` have them, since any lower code may be the command's own.
FAILED, CANNOT_RUN, NOT_FOUND, INTERRUPTED = 125, 126, 127, 130
HELP = {
    "cdp": "A Chromium's DevTools address, or its port.",
    "display": "An X11 display. By default $DISPLAY.",
    "cap": "The longest wait.",
    "quiet": "For how long the app must have been idle.",
    "verbose": "Say how the wait ended even if the app is ready.",
}


class _CommandFailed(Exception):
    """Leaves the block without a wait. Its argument is the exit code."""


def _seconds(text: str) -> float:
    try:
        return float(text.removesuffix("ms")) / 1000 if text.endswith("ms") else float(text.removesuffix("s"))
    except ValueError:
        raise ArgumentTypeError(f"{text} is no time; give seconds, such as 2 or 500ms") from None


def _parser(name: str) -> ArgumentParser:
    parser = ArgumentParser(
        name,
        usage="%(prog)s [--cdp URL | --display :N] [OPTIONS] -- COMMAND...",
        description="Run a command, and wait for the work that it started. Its output and exit code pass through.",
        epilog=f"Example: {name} --display :1 -- xdotool key ctrl+o",
    )
    watched = parser.add_mutually_exclusive_group()
    watched.add_argument("--cdp", metavar="URL", help=HELP["cdp"])
    watched.add_argument("--display", metavar=":N", help=HELP["display"])
    parser.add_argument("--cap", type=_seconds, default=CAP_S, metavar="SECONDS", help=HELP["cap"] + " By default 5 s.")
    parser.add_argument("--quiet", type=_seconds, metavar="SECONDS", help=HELP["quiet"])
    parser.add_argument("--verbose", action="store_true", help=HELP["verbose"])
    parser.add_argument("command", nargs=REMAINDER, metavar="COMMAND...", help="The action.")
    return parser


def main(arguments: Sequence[str] | None = None, name: str = "costmodel-settle") -> int:
    options = _parser(name).parse_args(arguments)
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    try:
        return run_settled(command, options.cdp, options.display, options.cap, options.quiet, options.verbose)
    except (ConnectionError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED


def run_settled(
    command: Sequence[str],
    cdp: str | int | None,
    display: str | None,
    cap_s: float,
    quiet_s: float | None,
    verbose: bool,
) -> int:
    """Gives the command's exit code."""
    if isinstance(command, str) or not command:
        raise ValueError("give the action's command word by word, such as: -- xdotool key Return")
    if cdp is None and not (display := environ.get("DISPLAY") if display is None else display):
        raise ValueError("give --cdp URL for a browser, or --display :N for a desktop")
    try:
        with settled(cdp=cdp, display=display, cap_s=cap_s, quiet_s=quiet_s) as wait:
            if code := _run(command, display):
                raise _CommandFailed(code)
    except _CommandFailed as failure:
        return int(failure.args[0])
    # A wait that reached its cap has logged that.
    if wait.outcome == "left_running":
        print(f"settle: after {wait.waited_s:.2f} s, left running: {', '.join(wait.pending)}", file=sys.stderr)
    elif verbose and wait.outcome == "ready":
        print(f"settle: ready after {wait.waited_s:.2f} s", file=sys.stderr)
    return 0


def _run(command: Sequence[str], display: str | None) -> int:
    """It acts on the display that is watched."""
    try:
        code = subprocess.call(command, env=environ | {"DISPLAY": display} if display else None, close_fds=False)
    except OSError as error:
        print(f"error: {command[0]} cannot start: {error.strerror}", file=sys.stderr)
        return NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_RUN
    return 128 - code if code < 0 else code
