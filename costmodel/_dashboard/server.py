"""The server's own process, which `api.dashboard` starts. Its one argument is the port."""

import signal
import sys
import threading

from costmodel._inputs.bundled import ROOT


def _stop_when_input_closes() -> None:
    """The parent holds the other end, so the server cannot outlive it, however it ends."""
    sys.stdin.read()
    signal.raise_signal(signal.SIGTERM)


def _serve(port: str) -> None:
    from streamlit.web.cli import main

    # The server raises the signal again once it has stopped. Dying of it would cut a replay short of its clean-up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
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
