"""The `costmodel` command."""

import io
import signal
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Exit, Option, Typer
from typer.core import TyperGroup

from costmodel import __version__
from costmodel._cli.common import clear_passing_line, machine_failures_reported, print_progress, say
from costmodel._cli.exploring import dashboard, doctor, inspect, listing, samples
from costmodel._cli.predicting import calibrate, published, report, sweep, tune, validate
from costmodel._cli.profile import profile, whatif
from costmodel._cli.record import record
from costmodel._cli.regress import compare, regress, score
from costmodel._cli.replay import replay
from costmodel._cli.suite import settle, suite
from costmodel._inputs.errors import CostmodelError, DriverError
from costmodel._progress import reporting_to

_INTERRUPTED = 130
_QUESTIONS: dict[str, dict[str, Callable[..., None]]] = {
    "Where do the seconds and dollars go?": {"profile": profile, "record": record, "replay": replay},
    "What would a change save?": {
        "whatif": whatif,
        "calibrate": calibrate,
        "report": report,
        "tune": tune,
        "sweep": sweep,
    },
    "How do I get that saving?": {"settle": settle, "suite": suite},
    "Did it work, and was the prediction right?": {
        "compare": compare,
        "regress": regress,
        "score": score,
        "validate": validate,
        "published": published,
    },
    "What do I have to work with?": {
        "list": listing,
        "samples": samples,
        "doctor": doctor,
        "inspect": inspect,
        "dashboard": dashboard,
    },
}


class _ByQuestion(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        for question, names in _QUESTIONS.items():
            formatter.write(f"\n{question}\n")
            with formatter.indentation():
                formatter.write_dl([(name.ljust(widest), _summary(self.commands[name].help)) for name in names])


def _summary(help: str | None) -> str:
    """A command's first sentence, which click would cut short."""
    return (help or "").partition("\n")[0]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"costmodel {__version__}")
        raise Exit


def _root(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Measure and predict the time and cost of computer-use agents.

    Example: costmodel replay demo --wait none --wait until --think 1
    """


def _as_a_command(command: Callable[..., None]) -> Callable[..., None]:
    """With its progress on the standard error, and an error as one message with no traceback."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with reporting_to(print_progress):
                command(**arguments)
        except CostmodelError as error:
            clear_passing_line()
            say(f"error: {error}")
            raise Exit(error.exit_code) from None
        except KeyboardInterrupt as interrupt:
            clear_passing_line()
            say(str(interrupt) or "interrupted")
            raise Exit(_INTERRUPTED) from None

    return run


def build_app() -> Typer:
    app = Typer(
        cls=_ByQuestion,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for commands in _QUESTIONS.values():
        for name, command in commands.items():
            app.command(name)(_as_a_command(command))
    return app


def main() -> None:
    # A cancelled CI job sends SIGTERM, which must clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        with machine_failures_reported():
            build_app()(prog_name="costmodel")
    except Exception:
        # Python would exit with 1, which a CI job would take for a verdict.
        say(f"{traceback.format_exc()}error: this is a fault in costmodel itself, and no result")
        sys.exit(DriverError.exit_code)
