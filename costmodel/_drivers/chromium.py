"""Finding the Chrome or Chromium that is on this machine, and saying why it does not start."""

import os
import re
import shutil
from pathlib import Path

from costmodel._inputs.errors import DriverError

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_PLACES = (
    *(
        f"{folder}/Applications/{name}.app/Contents/MacOS/{name}"
        for folder in ("", "$HOME")
        for name in ("Google Chrome", "Chromium")
    ),
    r"%PROGRAMFILES%\Google\Chrome\Application\chrome.exe",
    r"%PROGRAMFILES(X86)%\Google\Chrome\Application\chrome.exe",
    r"%LOCALAPPDATA%\Google\Chrome\Application\chrome.exe",
)
QUIET_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-domain-reliability",
    "--no-pings",
)
"""With these the browser contacts nothing of its own accord."""
_INSTALL = "install Google Chrome or Chromium (on Debian: apt-get install chromium), or set COSTMODEL_BROWSER"
_CORRECT = "set COSTMODEL_BROWSER to the path of Chrome or Chromium, or unset it"
_NO_SANDBOX = re.compile(r"No usable sandbox|sandboxing failed|SUID sandbox helper|Failed to move to new namespace")
_NO_DISPLAY = re.compile(r"Missing X server|without having a XServer")


def find_browser() -> str | None:
    """None leaves the choice to Playwright, which has a browser only if one was installed for it."""
    if chosen := os.environ.get("COSTMODEL_BROWSER"):
        return shutil.which(chosen) or chosen
    places = (place for place in map(os.path.expandvars, _PLACES) if Path(place).is_file())
    return next(filter(None, map(shutil.which, _PROGRAMS)), None) or next(places, None)


class BrowserFailed(DriverError):
    def __init__(self, cause: str, remedy: str, output: str = "") -> None:
        super().__init__(f"{cause}; {remedy}" + (f"\n{output}" if output else ""))
        self.cause, self.remedy = cause, remedy


def check_browser(path: str | None) -> None:
    """Raises `BrowserFailed` for what can be told without starting it."""
    chosen = os.environ.get("COSTMODEL_BROWSER")
    if not path or not Path(path).is_file():
        if chosen:
            raise BrowserFailed(f"COSTMODEL_BROWSER is {chosen}, which is not a file", _CORRECT)
        raise BrowserFailed("no Chrome or Chromium was found", _INSTALL)
    if not shutil.which(path):
        raise BrowserFailed(f"{path} is not a program", _CORRECT if chosen else _INSTALL)


def not_started(path: str, output: str) -> BrowserFailed:
    """With the remedy for the cause that its output gives."""
    # Playwright quotes the command line, whose flags speak of a sandbox whatever went wrong.
    said = [line.strip() for line in output.splitlines() if line.strip() and "<launching>" not in line]
    if _NO_SANDBOX.search(output):
        cause = "its sandbox cannot run here"
        remedy = "allow it user namespaces, or, only for pages that you trust, --set driver.sandbox=false"
    elif library := re.search(r"shared libraries: ([^\s:]+)", output):
        cause, remedy = f"it lacks {library[1]}", "install the package that has that library"
    elif _NO_DISPLAY.search(output):
        cause, remedy = "it has no display", "set DISPLAY, or leave driver.headless true"
    else:
        cause = "it did not answer as Chrome or Chromium does"
        remedy = _CORRECT if os.environ.get("COSTMODEL_BROWSER") else _INSTALL
    return BrowserFailed(f"the browser {path} did not start: {cause}", remedy, "\n".join(said)[:600])


def is_root() -> bool:
    """Chromium's sandbox does not start for root."""
    return hasattr(os, "geteuid") and os.geteuid() == 0
