import csv
import io
import sys
from importlib import metadata

import pytest

from costmodel import api


def by_name(result):
    return {check["name"]: check for check in result.to_dict()["checks"]}


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    """No program and no extra."""

    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setattr("costmodel._doctor.machine.metadata.version", absent)
    monkeypatch.setenv("COSTMODEL_BROWSER", str(tmp_path / "chrome"))


@pytest.mark.live
def test_the_installed_drivers_are_found_with_their_versions():
    result = api.doctor()
    found = by_name(result)
    assert result.ok
    pinned = {"playwright-mcp": "0.0.86", "chrome-devtools-mcp": "1.13.0", "cua-driver-0.32": "0.32.0"}
    assert {name: found[name]["version"] for name in pinned} == pinned
    assert found["browser"]["status"] == found["private desktop"]["status"] == "ok"
    assert found["peekaboo"]["status"] == "unsupported"


def test_what_is_optional_and_missing_comes_with_its_install_command_and_does_not_fail(bare_machine, write):
    write("chrome", "")
    result = api.doctor()
    found = by_name(result)
    assert result.ok
    assert found["browser"]["version"] is None
    assert (found["dask"]["status"], found["dask"]["remedy"]) == ("missing", "pip install '.[dask]'")
    assert found["playwright-mcp"]["remedy"].startswith("npm install -g @playwright/mcp")
    assert "xvfb dbus-x11 openbox" in found["private desktop"]["remedy"]
    assert all(check["remedy"] for check in found.values() if check["status"] == "missing")
    for format in ("table", "markdown", "html"):
        assert "not for this platform" in result.render(format, detail=True)
        assert "npm install -g agent-desktop" in result.render(format, detail=True)
    assert [row["name"] for row in csv.DictReader(io.StringIO(result.render("csv")))] == list(found)


def test_a_machine_with_no_browser_fails(bare_machine):
    result = api.doctor()
    assert not result.ok
    assert [name for name, check in by_name(result).items() if check["status"] == "failed"] == ["browser"]
    assert "COSTMODEL_BROWSER" in by_name(result)["browser"]["remedy"]
