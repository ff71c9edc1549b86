import subprocess
import sys
from pathlib import Path

import pytest

from costmodel._drivers.processes import family
from costmodel._replay.desktop import start_desktop


@pytest.fixture(scope="package")
def desktop():
    with family() as processes:
        start_desktop(processes)
        yield processes


@pytest.fixture
def intrude(desktop):
    """Runs one of the intrusions in intruder.py, as another program on the desktop."""

    def run(intrusion):
        command = [sys.executable, Path(__file__).with_name("intruder.py"), intrusion]
        subprocess.run(command, env=desktop.env, check=True, timeout=60)

    return run
