"""What this machine has and lacks, found without opening a window or starting a server."""

import os
import platform
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

from costmodel import __version__
from costmodel._doctor.check import Check
from costmodel._drivers.chromium import find_browser
from costmodel._drivers.driver_file import NO_TELEMETRY, DriverSpec, load_driver
from costmodel._drivers.program import find_program
from costmodel._inputs.bundled import bundled
from costmodel._inputs.errors import DriverError
from costmodel._replay.desktop import missing_packages

_VERSION_S = 30
"""A Node program can take over 10 s to give its version on a busy machine."""
# By the name that each is shown under: its distribution, what it is for, and what to install.
_PACKAGES = {
    "dashboard": ("streamlit", "streamlit, for the dashboard", "."),
    "cua": ("cua-driver", "cua-driver, to replay programs", "'.[cua]'"),
    "dask": ("distributed", "Dask, for sweep --scheduler", "'.[dask]'"),
}


def check_machine() -> list[Check]:
    specs = [load_driver(path) for path in bundled("driver").values()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        browser = pool.submit(_browser)
        drivers = list(pool.map(_driver, [spec for spec in specs if spec.file.command]))
    return [
        Check("machine", "costmodel", "ok", platform.platform(terse=True), __version__),
        Check("machine", "python", "ok", sys.executable, platform.python_version()),
        browser.result(),
        _desktop(),
        *map(_package, _PACKAGES),
        *drivers,
    ]


def installed_browser() -> str | None:
    """The one that a replay would start."""
    if not (found := find_browser()):
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            found = playwright.chromium.executable_path
    return found if Path(found).is_file() else None


def _browser() -> Check:
    """The one thing besides Python that the default driver needs, so the one whose absence fails."""
    if found := installed_browser():
        # On Windows, asking Chrome its version opens a window.
        return Check("machine", "browser", "ok", found, None if sys.platform == "win32" else _version(found))
    if chosen := os.environ.get("COSTMODEL_BROWSER"):
        detail, remedy = f"COSTMODEL_BROWSER is {chosen}, which is not a file", "correct or unset COSTMODEL_BROWSER"
    else:
        detail = "no Chrome or Chromium, which every web task needs"
        remedy = "install Google Chrome or Chromium (on Debian: sudo apt-get install chromium)"
    return Check("machine", "browser", "failed", detail, remedy=remedy)


def _desktop() -> Check:
    name = "private desktop"
    if sys.platform != "linux":
        return Check("machine", name, "unsupported", "only on Linux; here a program opens on your own desktop")
    if missing := " ".join(missing_packages()):
        install = "sudo apt-get install" if shutil.which("apt-get") else "install what Debian calls"
        return Check("machine", name, "missing", "to replay programs out of sight", remedy=f"{install} {missing}")
    return Check("machine", name, "ok", "Xvfb, D-Bus, AT-SPI and Openbox")


def _package(name: str) -> Check:
    distribution, purpose, target = _PACKAGES[name]
    try:
        return Check("package", name, "ok", purpose, metadata.version(distribution))
    except metadata.PackageNotFoundError:
        return Check("package", name, "missing", purpose, remedy=f"pip install {target}")


def _driver(spec: DriverSpec) -> Check:
    if not spec.runs_here:
        return Check("driver", spec.name, "unsupported", f"only for {' and '.join(spec.file.platforms)}")
    try:
        program = find_program(spec)
    except DriverError:
        return Check("driver", spec.name, "missing", "its program was not found", remedy=spec.file.install)
    # An interpreter would give its own version, not the driver's.
    is_own = spec.name.startswith(Path(program).stem)
    return Check("driver", spec.name, "ok", program, _version(program) if is_own else None)


def _version(program: str) -> str | None:
    try:
        asked = subprocess.run(
            [program, "--version"],
            env=os.environ | NO_TELEMETRY,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_VERSION_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"\d+(\.\d+)+", asked.stdout)
    return found[0].decode() if found else None
