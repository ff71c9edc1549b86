"""What differs on macOS, as far as it can be staged on Linux."""

import shutil
import time

import psutil
import pytest

from costmodel import api
from costmodel._drivers import chromium
from costmodel._drivers.processes import family
from costmodel._inputs.bundled import DATA

SIDECAR = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \x00\x02\xff\xfe"


def test_a_program_whose_environment_is_hidden_is_ended_with_its_children():
    with family() as processes:
        shell = psutil.Process(processes.start(["env", "-i", "/bin/sh", "-c", "/bin/sleep 60 & wait"], "log").pid)
        while not shell.children():
            time.sleep(0.01)
        (sleeper,) = shell.children()
    assert not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE


def test_chrome_is_found_in_the_users_own_applications(tmp_path, monkeypatch):
    program = tmp_path / "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    program.parent.mkdir(parents=True)
    program.touch()
    monkeypatch.delenv("COSTMODEL_BROWSER", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(chromium, "_PLACES", [place for place in chromium._PLACES if not place.startswith("/")])
    assert chromium.find_browser() == str(program)


@pytest.mark.parametrize("folder", ["logs/before", "runs/regress"])
def test_the_sidecar_files_of_a_zip_archive_change_nothing(folder, tmp_path):
    copy = shutil.copytree(DATA / folder, tmp_path / "copy")
    clean = api.profile(copy).to_dict()
    for path in list(copy.iterdir()):
        path.with_name(f"._{path.name}").write_bytes(SIDECAR)
    assert api.profile(copy).to_dict() == clean
