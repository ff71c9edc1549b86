"""Installing the packages that an app names, once, in the user's cache folder."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from costmodel._errors import DriverError
from costmodel._live.app import Packages
from costmodel._trace.records import digest

_BIN = "Scripts" if sys.platform == "win32" else "bin"


def installed(packages: Packages, say: Callable[[str], None]) -> list[str]:
    """The folders of their programs. The stamp is written last, so an install that was cut short is never used."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "costmodel", "apps")
    stamp = cache / digest(f"{packages.pip}{packages.npm}{sys.version}{sys.base_prefix}".encode())
    if not (stamp.is_file() and (cache / stamp.read_text()).is_dir()):
        cache.mkdir(parents=True, exist_ok=True)
        say(f"Installing {', '.join([*packages.pip, *packages.npm])} in {cache}, for this run and later ones")
        folder = Path(tempfile.mkdtemp(prefix=f"{stamp.name}-", dir=cache))
        try:
            _install(packages, folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        (folder / "stamp").write_text(folder.name)
        (folder / "stamp").replace(stamp)
    folder = cache / stamp.read_text()
    return [str(folder / _BIN), str(folder / "node_modules" / ".bin")]


def _install(packages: Packages, folder: Path) -> None:
    commands: list[list[str | Path]] = []
    if packages.pip:
        pip: list[str | Path] = [folder / _BIN / "python", "-m", "pip", "install", "--disable-pip-version-check"]
        commands += [[sys.executable, "-m", "venv", folder], [*pip, *packages.pip]]
    if packages.npm:
        if not (npm := shutil.which("npm")):
            raise DriverError(f"{packages.npm[0]} needs Node.js and npm; install them")
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        commands += [[npm, "install", "--prefix", folder, *quiet, *packages.npm]]
    for command in commands:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        if done.returncode:
            raise DriverError("\n  ".join(["the app's packages did not install", *done.stdout.splitlines()[-8:]]))
