import subprocess
from collections.abc import Sequence

from costmodel._errors import DriverError


def record(command: Sequence[str]) -> int:
    """Runs an MCP driver on this process's stdin and stdout, and gives its exit code."""
    try:
        return subprocess.call(command)
    except OSError as error:
        raise DriverError(f"the driver {command[0]} cannot start: {error.strerror}") from None
