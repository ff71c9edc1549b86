import csv
import io
import sys
from importlib import metadata

import pytest

from costmodel import api


def by_name(result):
    return {check["name"]: check for check in result.to_dict()["checks"]}


@pytest.fixture
def bare_machine(monkeypatch, tmp_path, write):
    """No program and no extra."""

    def absent(name):
        raise metadata.PackageNotFoundError(name)

    write("python", f'#!/bin/sh\nexec {sys.executable} "$@"').chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setattr("costmodel._doctor.machine.metadata.version", absent)
    monkeypatch.setenv("COSTMODEL_BROWSER", str(tmp_path / "chrome"))


@pytest.mark.live
def test_the_installed_drivers_are_found_with_their_versions():
    result = api.doctor()
    found = by_name(result)
    assert result.ok
    pinned = {
        "playwright-mcp": "0.0.86",
        "chrome-devtools-mcp": "1.13.0",
        "agent-browser": "0.41.2",
        "cua-driver-0.32": "0.32.0",
    }
    assert {name: found[name]["version"] for name in pinned} == pinned
    assert found["browser"]["status"] == found["private desktop"]["status"] == "ok"
    assert found["peekaboo"]["status"] == "unsupported"


def test_what_is_optional_and_missing_comes_with_its_install_command_and_does_not_fail(bare_machine, monkeypatch):
    monkeypatch.setattr("costmodel._doctor.machine._read_a_page", lambda spec: None)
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


@pytest.mark.live
@pytest.mark.parametrize(
    ("content", "mode", "cause", "remedy"),
    [
        ("notes", 0o644, "is not a program", "set COSTMODEL_BROWSER"),
        ("#!/bin/sh\necho Chromium 1.2", 0o755, "did not answer as Chrome", "set COSTMODEL_BROWSER"),
        ("#!/bin/sh\necho 'No usable sandbox!' >&2; exit 1", 0o755, "its sandbox cannot run", "driver.sandbox=false"),
        (
            "#!/bin/sh\necho 'loading shared libraries: libnss3.so: no' >&2; exit 127",
            0o755,
            "lacks libnss3.so",
            "install",
        ),
    ],
)
def test_a_browser_that_does_not_start_fails_with_the_remedy_for_its_cause(
    bare_machine, write, content, mode, cause, remedy
):
    write("chrome", content).chmod(mode)
    result = api.doctor()
    found = by_name(result)["browser"]
    assert not result.ok
    assert cause in found["detail"]
    assert remedy in found["remedy"]
    with pytest.raises(api.DriverError, match=cause) as raised:
        api.replay("demo")
    assert ("driver.sandbox" in str(raised.value)) == ("sandbox" in cause)


def test_a_driver_that_does_not_start_is_not_vouched_for(bare_machine, write):
    write("cua-driver", "#!/bin/sh\nexit 3").chmod(0o755)
    write("playwright-mcp", "#!/bin/sh\necho 1.2").chmod(0o755)
    found = by_name(api.doctor())
    assert (found["cua-driver"]["status"], found["playwright-mcp"]["status"]) == ("missing", "missing")
    assert "exit code 3" in found["cua-driver"]["detail"]
