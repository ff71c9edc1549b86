"""The server's own process, which `api.dashboard` starts. Its one argument is the port."""

import signal
import sys
import threading

from streamlit import net_util

from costmodel._bundled import ROOT


def forbid_address_look_ups() -> None:
    """When a foreign page tries to connect, Streamlit asks a web service for this machine's address.

    No setting turns that off. A server on loopback has no such address, so the answer is known.
    """
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)


def _stop_when_input_closes() -> None:
    """The parent holds the other end, so the server cannot outlive it, however it ends."""
    sys.stdin.read()
    signal.raise_signal(signal.SIGTERM)


def _serve(port: str) -> None:
    from streamlit.web.cli import main

    forbid_address_look_ups()
    threading.Thread(target=_stop_when_input_closes, daemon=True).start()
    # Flags outrank the environment and the user's own Streamlit settings.
    flags = {
        "server.port": port,
        "server.address": "127.0.0.1",
        "server.baseUrlPath": "",
        "server.headless": "true",
        "server.enableCORS": "true",
        "server.enableXsrfProtection": "true",
        "browser.gatherUsageStats": "false",
        "logger.level": "warning",
    }
    main(["run", str(ROOT / "app.py"), *(f"--{name}={value}" for name, value in flags.items())])


if __name__ == "__main__":
    _serve(sys.argv[1])
