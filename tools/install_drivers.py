"""Installs the third-party drivers that the tests run, at pinned versions, into the environment that runs this.

Each goes in a folder of its own under `drivers/` there, with its program beside the environment's own.
"""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import playwright

from costmodel._install import apt_install

BIN = Path(sys.prefix) / "bin"
DRIVERS = Path(sys.prefix) / "drivers"
# The npm drivers need Node 20.19 or later. Playwright carries one, so the machine's may be of any age.
NODE = Path(playwright.__file__).parent / "driver" / "node"

SYSTEM = f"{sys.platform}-{'arm64' if platform.machine() in ('arm64', 'aarch64') else 'x64'}"


class Driver(NamedTuple):
    name: str
    requirement: str
    program: str
    """What the package calls its program."""
    python: str | None = sys.executable
    """None for an npm package."""
    binary: str | None = None
    """The npm package's own executable, which a global install also runs without Node."""

    @property
    def folder(self) -> Path:
        return DRIVERS / self.name

    @property
    def stamp(self) -> Path:
        return self.folder / "installed"

    def is_installed(self) -> bool:
        return (BIN / self.name).exists() and self.stamp.is_file() and self.stamp.read_text() == self.requirement


PINNED = [
    Driver("playwright-mcp", "@playwright/mcp@0.0.86", "playwright-mcp", python=None),
    Driver("chrome-devtools-mcp", "chrome-devtools-mcp@1.13.0", "chrome-devtools-mcp", python=None),
    Driver("agent-browser", "agent-browser@0.41.2", "agent-browser", python=None, binary=f"bin/agent-browser-{SYSTEM}"),
    Driver("browser-use", "browser-use==0.13.14", "browser-use"),
    Driver("puppeteer", "puppeteer-core@25.16.0", "browsers", python=None),
    Driver("cua-driver-0.32", "cua-driver==0.32.0", "cua-driver"),
    Driver("cua-driver-0.34", "cua-driver==0.34.0", "cua-driver"),
    Driver("arc-cua", "arc-cua==0.1.1", "arc-cua", python="3.12"),
    Driver("hunch", "hunch-sdk==0.8.1", "hunch"),
    Driver("macos-harness", "macos-harness==0.2.1", "macos-harness"),
]


def run(*command: str | Path, **env: str) -> None:
    subprocess.run(command, env=os.environ | env, check=True, capture_output=True, text=True)


def install_npm(driver: Driver) -> list[Path]:
    quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
    run("npm", "install", "--prefix", driver.folder, *quiet, driver.requirement)
    if driver.binary:
        (binary := driver.folder / "node_modules" / driver.name / driver.binary).chmod(0o755)
        return [binary]
    return [NODE, driver.folder / "node_modules" / ".bin" / driver.program]


def install_python(driver: Driver, python: str) -> list[Path]:
    # uv gives up at a pyenv shim of a version that is not selected, so the versions themselves come first.
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    path = os.pathsep.join([*map(str, sorted(pyenv.glob("versions/*/bin"))), os.environ["PATH"]])
    run(BIN / "uv", "venv", "--no-project", "--python", python, driver.folder, PATH=path)
    run(BIN / "uv", "pip", "install", "--python", driver.folder, driver.requirement)
    return [driver.folder / "bin" / driver.program]


def install(driver: Driver) -> None:
    shutil.rmtree(driver.folder, ignore_errors=True)
    driver.folder.mkdir(parents=True)
    command = install_python(driver, driver.python) if driver.python else install_npm(driver)
    launcher = BIN / driver.name
    launcher.unlink(missing_ok=True)
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    launcher.chmod(0o755)
    driver.stamp.write_text(driver.requirement)


def main() -> None:
    if sys.prefix == sys.base_prefix:
        sys.exit("Run this with a virtual environment's Python: .venv/bin/python tools/install_drivers.py")
    missing = [driver for driver in PINNED if not driver.is_installed()]
    if not missing:
        return
    if any(driver.python is None for driver in missing) and not shutil.which("npm"):
        apt_install(["npm"])
    print(f"Installing in {DRIVERS}: {' '.join(driver.requirement for driver in missing)}", flush=True)
    with ThreadPoolExecutor(len(missing)) as pool:
        list(pool.map(install, missing))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stderr or ''}This failed, with the output above: {shlex.join(map(str, error.cmd))}")
