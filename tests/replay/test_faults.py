"""Faults, on a fake MCP server. The same endings on real drivers are in test_browser.py and test_desktop.py."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from costmodel import api


@pytest.mark.parametrize(
    ("button", "code", "message"),
    [
        ("Missing", 1, 'there is no button "Missing"; the screen has button "Add"'),
        ("Twin", 1, "2 elements match"),
        ("Refuse", 1, "the driver refused: not allowed"),
        ("Refuse quietly", 1, "the driver refused"),
        ("Hang", 4, "the driver hung in press: no answer within 2 s"),
        ("Die", 4, "the driver died in press\nThe end of its output:\n  out of cheese"),
    ],
)
def test_a_fault_names_its_step_keeps_the_spans_and_leaves_no_process(
    cli, tmp_path, started, fake_driver, clicks, button, code, message
):
    options = ["--think", "0", "--set", "driver.timeout_s=2", "--out", "run.jsonl", "--format", "json"]
    done = cli("replay", clicks("Add", button, "Add"), "--driver", fake_driver, *options, expect=code)
    assert f'step 2 (click button "{button}")' in done.stderr
    assert message in done.stderr
    (variant,) = done.json["variants"]
    assert (variant["failed"], variant["of_passed"]["time_s"], variant["failures"][0]["step"]) == (1, None, 2)
    assert variant["failed_cost_usd"] > 0
    spans = api.profile(tmp_path / "run.jsonl").spans
    assert list(spans.query("step == 1")["kind"]) == ["model", "act", "wait", "observe"]
    assert button not in (tmp_path / "run.jsonl").read_text()
    assert not started()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_even_a_driver_that_hangs(tmp_path, started, fake_driver, clicks, replaying, stop):
    child = replaying(clicks("Add", "Hang"), "--driver", fake_driver, "--think", "0")
    os.killpg(child.pid, stop)
    _, stderr = child.communicate(timeout=25)
    assert child.returncode == 130
    assert 'interrupted at none, episode 1, step 2 (click button "Hang")' in stderr
    assert "Traceback" not in stderr
    assert api.profile(tmp_path / "run.jsonl").to_dict()["variants"][0]["failures"][0]["cause"] == "interrupted"
    assert not started()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["no-such-driver"], "there is no program no-such-driver"),
        ([sys.executable, "-c", "import sys; print('junk'); sys.exit('no licence')"], "no licence"),
    ],
)
def test_a_driver_that_does_not_start_spoils_no_file(cli, write, fake_driver, clicks, command, message):
    driver = write("broken.yaml", f"extends: {fake_driver}\ncommand: {json.dumps(command)}")
    earlier = write("run.jsonl", "an earlier run")
    done = cli("replay", clicks("Add"), "--driver", driver, "--out", earlier, "--overwrite", expect=4)
    assert message in done.stderr
    assert earlier.read_text() == "an earlier run"


def test_a_run_file_is_overwritten_only_when_asked(write, fake_driver, clicks):
    earlier = write("run.jsonl", "an earlier run")
    with pytest.raises(api.InputError, match="--overwrite"):
        api.replay(clicks("Add"), driver=fake_driver, out=earlier)
    assert earlier.read_text() == "an earlier run"
    api.replay(clicks("Add"), driver=fake_driver, think=0, out=earlier, overwrite=True)
    assert api.profile(earlier).variants["model_calls"].item() == 2


def test_a_full_disk_is_reported(fake_driver, clicks):
    with pytest.raises(api.DriverError, match="No space left"):
        api.replay(clicks("Add"), driver=fake_driver, think=0, out="/dev/full", overwrite=True)


def test_without_out_a_failed_run_is_still_kept(fake_driver, clicks):
    lines = []
    api.replay(clicks("Refuse"), driver=fake_driver, think=0, progress=lambda text, _: lines.append(text))
    kept = Path(lines[-1].removeprefix("The run is in "))
    assert api.profile(kept).failed == 1
    kept.unlink()
