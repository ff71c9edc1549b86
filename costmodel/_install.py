"""Installs what the machine lacks for `make demo` (a browser) and `make test` (a desktop too), saying so first."""

import os
import platform
import shutil
import subprocess
import sys

from costmodel._doctor.machine import installed_browser
from costmodel._drivers.chromium import is_root
from costmodel._replay.desktop import missing_packages

_IMPORT_GTK = "import gi; gi.require_version('Gtk', '3.0')"


def apt_install(packages: list[str]) -> None:
    listed = " ".join(packages)
    if not shutil.which("apt-get") or not (is_root() or shutil.which("sudo")):
        sys.exit(f"Install these first (the names are Debian's): {listed}")
    print(f"Installing with apt-get{'' if is_root() else ', through sudo'}: {listed}", flush=True)
    apt = [*([] if is_root() else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "-y", "--no-install-recommends", *packages], check=True, stdout=subprocess.DEVNULL)


def install_browser() -> None:
    if installed_browser():
        return
    # Ubuntu's package is only a snap, which does not start in a container.
    if shutil.which("apt-get") and platform.freedesktop_os_release().get("ID") == "debian":
        apt_install(["chromium", "fonts-dejavu-core"])
        return
    libraries = ["--with-deps"] if shutil.which("apt-get") else []
    extra = ", and the system libraries that it needs with apt-get" if libraries else ""
    print(f"Installing Playwright's build of Chromium in your cache folder{extra}", flush=True)
    subprocess.run([sys.executable, "-m", "playwright", "install", *libraries, "--no-shell", "chromium"], check=True)


def install_desktop() -> None:
    if platform.system() != "Linux":
        return
    packages = missing_packages() + [name for name in ("galculator", "xauth", "xdotool") if not shutil.which(name)]
    python = "/usr/bin/python3"
    if not os.access(python, os.X_OK) or subprocess.run([python, "-c", _IMPORT_GTK], capture_output=True).returncode:
        packages += ["python3-gi", "gir1.2-gtk-3.0"]
    if packages:
        apt_install([*packages, "fonts-dejavu-core"])


if __name__ == "__main__":
    try:
        for part in sys.argv[1:]:
            {"browser": install_browser, "desktop": install_desktop}[part]()
    except subprocess.CalledProcessError as error:
        sys.exit(f"This failed, with the output above: {' '.join(error.cmd)}")
