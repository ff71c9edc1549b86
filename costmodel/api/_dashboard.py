import errno
import os
import sys
import time
from collections.abc import Callable

from costmodel._inputs.errors import DriverError, InputError
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import Quantity

_HOST = "127.0.0.1"
_PORT = Quantity("give a port from 1 to 65535, or 0 for any free one", most=65535, whole=True)
_POLL_S = 0.1
_STOP_S = 20


def dashboard(*, port: int | str = 8501, browser: bool = True, ready: Callable[[str], None] | None = None) -> None:
    """Serves the dashboard on this machine alone, until Ctrl-C.

    Args:
        port: The port on 127.0.0.1, or 0 for any free one.
        browser: Open the page in the default browser.
        ready: Called with the page's address once it can be opened. By default the address is printed.
    """
    import subprocess
    import webbrowser

    number = _free_port(int(checked("port", port, _PORT)))
    # With -P, a file in the current folder cannot stand in for a module.
    command = [sys.executable, "-P", "-m", "costmodel._dashboard.server", str(number)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            while server.poll() is None and not _listens(number):
                time.sleep(_POLL_S)
            if server.poll() is None:
                url = f"http://{_HOST}:{number}"
                (ready or print)(url)
                if browser:
                    webbrowser.open(url)
            while server.poll() is None:
                time.sleep(_POLL_S)
            if server.returncode:
                raise DriverError(f"the dashboard's server stopped by itself, with exit code {server.returncode}")
        except KeyboardInterrupt:
            pass
        finally:
            try:
                server.communicate(timeout=_STOP_S)  # closes its input, which is its sign to stop
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                server.kill()


def _free_port(port: int) -> int:
    import socket

    try:
        with socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        problem = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used: {os.strerror(error.errno or 0)}"
        raise InputError(f"port {port} {problem}; give another with --port, or --port 0 for any free one") from None


def _listens(port: int) -> bool:
    import socket

    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
