"""Finding the Chrome or Chromium that is on this machine."""

import os
import shutil
from pathlib import Path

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
NO_BROWSER = (
    "no Chrome or Chromium was found; install one (on Debian: apt-get install chromium; on a Mac: Google Chrome), "
    "or set COSTMODEL_BROWSER to the path of one"
)


def find_browser() -> str | None:
    """None leaves the choice to Playwright, which has a browser only if one was installed for it."""
    if chosen := os.environ.get("COSTMODEL_BROWSER"):
        return shutil.which(chosen) or chosen
    places = (place for place in map(os.path.expandvars, _PLACES) if Path(place).is_file())
    return next(filter(None, map(shutil.which, _PROGRAMS)), None) or next(places, None)


def is_root() -> bool:
    """Chromium's sandbox does not start for root."""
    return hasattr(os, "geteuid") and os.geteuid() == 0
