import subprocess
import sys
from pathlib import Path

import pytest

from tests.release.markdown import ROOT


def uv(*arguments):
    """Installing the tests left all that this needs in uv's cache. The index is asked only if that was emptied."""
    command = [Path(sys.executable).with_name("uv"), *arguments]
    if subprocess.run([*command, "--offline"], cwd=ROOT).returncode:
        subprocess.run(command, cwd=ROOT, check=True)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--python", sys.executable, "--out-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def program(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    uv("venv", "--no-project", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, "--constraints", "requirements-lock.txt", wheel)
    return folder / "bin" / "costmodel"
