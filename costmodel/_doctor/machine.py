"""What this machine has and lacks, found by starting each thing where that opens no window."""

import os
import platform
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import metadata
from pathlib import Path

from costmodel import __version__
from costmodel._doctor.check import Check
from costmodel._drivers.base import RunningApp
from costmodel._drivers.chromium import BrowserFailed, find_browser
from costmodel._drivers.driver_file import NO_TELEMETRY, DriverSpec, load_driver
from costmodel._drivers.launch import launch
from costmodel._drivers.processes import family
from costmodel._drivers.program import ending, find_program
from costmodel._drivers.templates import names_in
from costmodel._inputs.bundled import bundled
from costmodel._inputs.errors import DriverError, Refused
from costmodel._replay.desktop import missing_packages, start_desktop
from costmodel._replay.page_server import serve
from costmodel._replay.worker import run_on_worker
from costmodel._waits.clock import RealClock

_START_S = 30
"""A Node program can take over 10 s to give its version on a busy machine."""
_ON_THE_PAGE = "costmodel doctor"
# By the name that each is shown under: its distribution, what it is for, and what to install.
_PACKAGES = {
    "dashboard": ("streamlit", "streamlit, for the dashboard", "."),
    "cua": ("cua-driver", "cua-driver, to replay programs", "'.[cua]'"),
    "dask": ("distributed", "Dask, for sweep --scheduler", "'.[dask]'"),
}


def check_machine() -> list[Check]:
    specs = [load_driver(path) for path in bundled("driver").values()]
    browser = _browser()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        desktop = pool.submit(_desktop)
        drivers = list(pool.map(partial(_driver, browser=browser), [spec for spec in specs if spec.file.command]))
    return [
        Check("machine", "costmodel", "ok", platform.platform(terse=True), __version__),
        Check("machine", "python", "ok", sys.executable, platform.python_version()),
        browser,
        desktop.result(),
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


def _read_a_page(spec: DriverSpec) -> str | None:
    """Starts a web driver as a replay would, and gives its version. Raises `DriverError` if it cannot read a page."""
    versions = []

    async def read() -> None:
        with family() as processes:
            (page := processes.scratch / "page.html").write_text(f"<p>{_ON_THE_PAGE}</p>")
            with serve(page) as site:
                async with (
                    launch(spec, processes, _START_S, RealClock()) as driver,
                    driver.open(RunningApp(site.url)) as session,
                ):
                    if _ON_THE_PAGE not in (await session.tree()).text:
                        raise Refused("it did not show the page")
                    versions.append(driver.version)

    try:
        run_on_worker(read)
    except Refused as refusal:
        raise DriverError(str(refusal)) from None
    return versions[0]


def _browser() -> Check:
    """The one thing besides Python that the default driver needs, so the one whose absence fails."""
    try:
        version = _read_a_page(load_driver(bundled("driver")["browser"]))
    except BrowserFailed as failure:
        return Check("machine", "browser", "failed", failure.cause, remedy=failure.remedy)
    except DriverError as error:
        return Check("machine", "browser", "failed", _first_line(error), remedy="costmodel doctor --driver browser")
    return Check("machine", "browser", "ok", installed_browser() or "", version and version.split()[-1])


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]


def _desktop() -> Check:
    name = "private desktop"
    if sys.platform != "linux":
        return Check("machine", name, "unsupported", "only on Linux; here a program opens on your own desktop")
    if missing := " ".join(missing_packages()):
        install = "sudo apt-get install" if shutil.which("apt-get") else "install what Debian calls"
        return Check("machine", name, "missing", "to replay programs out of sight", remedy=f"{install} {missing}")
    try:
        with family() as processes:
            start_desktop(processes)
    except DriverError as error:
        return Check("machine", name, "missing", _first_line(error), remedy="costmodel doctor --driver cua-driver")
    return Check("machine", name, "ok", "Xvfb, D-Bus, AT-SPI and Openbox")


def _package(name: str) -> Check:
    distribution, purpose, target = _PACKAGES[name]
    try:
        return Check("package", name, "ok", purpose, metadata.version(distribution))
    except metadata.PackageNotFoundError:
        return Check("package", name, "missing", purpose, remedy=f"pip install {target}")


def _driver(spec: DriverSpec, browser: Check) -> Check:
    """A driver of programs is only asked its version: started in full, it could act on the user's own desktop."""
    if not spec.runs_here:
        return Check("driver", spec.name, "unsupported", f"only for {' and '.join(spec.file.platforms)}")
    try:
        program = find_program(spec)
    except DriverError:
        return Check("driver", spec.name, "missing", "its program was not found", remedy=spec.file.install)
    has_own_browser = "browser" in names_in(spec.file.launch_templates)
    if has_own_browser and browser.status != "ok":
        return Check("driver", spec.name, "missing", "it needs the browser", remedy="mend the browser first")
    # An interpreter would give its own version, not the driver's.
    is_own = spec.name.startswith(Path(program).stem)
    if not (has_own_browser or is_own):
        return Check("driver", spec.name, "skipped", "not tried", remedy=f"costmodel doctor --driver {spec.name}")
    try:
        version = _read_a_page(spec) if has_own_browser else None
        # A server may give the version of the library that it is built on.
        version = _version(program) if is_own else version
    except DriverError as error:
        remedy = f"costmodel doctor --driver {spec.name}"
        return Check("driver", spec.name, "missing", f"it does not start: {_first_line(error)}", remedy=remedy)
    return Check("driver", spec.name, "ok", program, version)


def _version(program: str) -> str | None:
    try:
        asked = subprocess.run(
            [program, "--version"],
            env=os.environ | NO_TELEMETRY,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_START_S,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise DriverError(str(error)) from None
    # One that has no such flag has still started if it says how it is used.
    if asked.returncode and b"usage" not in (asked.stdout + asked.stderr).lower():
        raise DriverError(f"{program} --version ended with {ending(asked.returncode)}")
    found = re.search(rb"\d+(\.\d+)+", asked.stdout)
    return found[0].decode() if found and not asked.returncode else None
