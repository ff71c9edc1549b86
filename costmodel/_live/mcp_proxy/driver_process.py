"""Starting the agent's driver, and ending it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from costmodel._drivers.driver_file import NO_TELEMETRY
from costmodel._drivers.processes import family
from costmodel._errors import DriverError

_GRACE_S = 1.0


@contextmanager
def running(command: Sequence[str], close_apps: bool) -> Iterator["subprocess.Popen[bytes]"]:
    """The driver shares our stderr. In a session of its own, it does not die of a Ctrl-C that is meant for us."""
    # The PATH comes first, so that the agent gets the program that it would get without us.
    program = shutil.which(command[0]) or shutil.which(command[0], path=Path(sys.executable).parent) or command[0]
    with ExitStack() as stack:
        env = dict(os.environ)
        # The apps may be on a real desktop with unsaved work, so they stay unless the user says otherwise.
        if close_apps:
            with suppress(OSError):  # a disk too full for a scratch folder must not stop the agent
                env = stack.enter_context(family()).env
        try:
            driver = subprocess.Popen(
                [program, *command[1:]],
                env=env | NO_TELEMETRY,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise DriverError(f"the driver {command[0]} cannot start: {error.strerror}") from None
        try:
            yield driver
        finally:
            driver.terminate()
            with suppress(subprocess.TimeoutExpired):
                driver.wait(_GRACE_S)
            driver.kill()
            driver.wait()
