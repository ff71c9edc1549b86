"""A private Linux desktop: a virtual screen, a session bus and a window manager."""

import os
import secrets
import shlex
import shutil
import site
import socket
import struct
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from costmodel._drivers.processes import Family
from costmodel._inputs.errors import DriverError

_LOG = "desktop.log"
_START_S = 20
_PACKAGES = {"Xvfb": "xvfb", "dbus-daemon": "dbus-x11", "openbox": "openbox"}
_ACCESSIBILITY_SERVICE = "dbus-1/services/org.a11y.Bus.service"
# These would lead a program back to the user's own session, or hide it from the accessibility bus.
_INHERITED = ("WAYLAND_DISPLAY", "AT_SPI_BUS_ADDRESS", "NO_AT_BRIDGE", "GTK_A11Y", "SESSION_MANAGER")
# Windows open in the corner, away from the pointer, which would otherwise raise tooltips.
_OPENBOX = """<openbox_config xmlns="http://openbox.org/3.4/rc">
  <placement><policy>Smart</policy><center>no</center></placement>
</openbox_config>"""


def missing_packages() -> list[str]:
    """By their names in Debian and Ubuntu."""
    missing = [package for program, package in _PACKAGES.items() if not shutil.which(program)]
    folders = (os.environ.get("XDG_DATA_DIRS") or "").split(":")
    if not any(Path(folder, _ACCESSIBILITY_SERVICE).is_file() for folder in [*folders, "/usr/share"]):
        missing.append("at-spi2-core")
    return missing


def use_scratch_home(family: Family) -> None:
    """So that an app neither finds the user's settings nor leaves any for the next episode."""
    (home := family.scratch / "home").mkdir()
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        family.env.pop(name, None)
    family.env |= {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}


def start_desktop(family: Family, server_flags: Sequence[str] = ()) -> None:
    """Whatever the family starts from now on is on this desktop, which ends with the family."""
    if missing := missing_packages():
        raise DriverError(
            f"the private desktop needs programs that are not installed; on Debian or Ubuntu: apt-get install "
            f"{' '.join(missing)}. Or pass --own-desktop to use the desktop that you are on"
        )
    scratch = family.scratch
    use_scratch_home(family)
    (runtime := scratch / "run").mkdir(mode=0o700)
    for name in _INHERITED:
        family.env.pop(name, None)
    (authority := scratch / "Xauthority").write_bytes(_cookie())
    family.env |= {
        "XDG_RUNTIME_DIR": str(runtime),
        "XAUTHORITY": str(authority),
        "XDG_SESSION_TYPE": "x11",
        "GDK_BACKEND": "x11",
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path={runtime / 'bus'}",
    }

    # Xvfb picks a free display itself, so two replays at once cannot collide.
    with (display := scratch / "display").open("wb") as file:
        screen = ["-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset", "-auth", str(authority), *server_flags]
        server = family.start(["Xvfb", "-displayfd", str(file.fileno()), *screen], _LOG, pass_fds=[file.fileno()])
    _await(family, server, "Xvfb", lambda: display.read_text().endswith("\n"))
    family.env["DISPLAY"] = f":{display.read_text().strip()}"

    address = f"--address={family.env['DBUS_SESSION_BUS_ADDRESS']}"
    bus = family.start(["dbus-daemon", "--session", "--nofork", address], _LOG)
    _await(family, bus, "dbus-daemon", (runtime / "bus").exists)

    (settings := scratch / "openbox.xml").write_text(_OPENBOX)
    managing = scratch / "managing"
    command = ["openbox", "--config-file", str(settings), "--startup", shlex.join(["touch", str(managing)])]
    _await(family, family.start(command, _LOG), "openbox", managing.exists)


def _cookie() -> bytes:
    """Xauthority entries for any display, which keep the machine's other users off the screen."""
    secret = secrets.token_bytes(16)
    # The first is for any host. python-xlib passes over that kind, so the second names this one.
    hosts = {b"\xff\xff": b"", b"\x01\x00": socket.gethostname().encode()}
    return b"".join(
        kind + b"".join(struct.pack(">H", len(field)) + field for field in (host, b"", b"MIT-MAGIC-COOKIE-1", secret))
        for kind, host in hosts.items()
    )


def _await(family: Family, process: "subprocess.Popen[bytes]", name: str, ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _START_S
    while not ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise DriverError(f"the private desktop's {name} did not start{family.log_tail(_LOG)}")
        time.sleep(0.01)
