"""Replays on the real cua-driver, beside the monitor and the simulated user."""

import json
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from costmodel import api
from costmodel._replay import desktop as private_desktop
from costmodel._trace.records import HARMS
from costmodel._trace.run_file import read_run

pytestmark = pytest.mark.live
CALCULATOR = ("replay", "calculator", "--driver", "cua-driver", "--think", "0.1", "--out", "run.jsonl")
ONE_CLICK = "app: {command: [galculator]}\nsteps: [{click: 7}]\ncheck: {role: textbox, value: 7}\n"


def checks(run):
    (episode,) = read_run(run).episodes.values()
    (event,) = episode.named("checks")
    return event.detail


def test_a_background_task_disturbs_nobody_and_loses_no_key(cli, tmp_path):
    shown = cli(*CALCULATOR, "--simulate-user", "--steps").stdout
    seen = checks(tmp_path / "run.jsonl")
    assert {key: seen[key] for key in HARMS} == dict.fromkeys(HARMS, 0)
    assert (seen["undisturbed"], seen["gui_only"], seen["completed"], seen["timed_out"]) == (True, True, True, False)
    # A character a second, and the first at the start.
    assert seen["keys_typed"] == pytest.approx(api.profile(tmp_path / "run.jsonl").variants["time_s"].item(), abs=2)
    assert "Focus" in shown
    assert cli("profile", "run.jsonl", "--steps").stdout == shown


def test_the_same_task_in_the_foreground_takes_the_focus_the_pointer_and_the_keys(cli, tmp_path):
    options = ["--simulate-user", "--set", "driver.delivery=foreground", "--steps", "--format", "json"]
    result = cli(*CALCULATOR, *options).json
    seen = result["variants"][0]["disturbance"]
    assert (seen["undisturbed"], seen["disturbed_episodes"], seen["popups"]) == (False, 1, 0)
    assert min(seen[key] for key in ("focus_switches", "windows_raised", "keys_lost", "keys_misdirected")) >= 1
    assert [step["cursor_moves"] >= 1 for step in result["steps"]] == [True, True, True, True, False]
    assert result["steps"][0]["focus_switches"] >= 1
    assert sum(step["cursor_travel_px"] for step in result["steps"]) == seen["cursor_travel_px"]
    assert "galculator" not in (tmp_path / "run.jsonl").read_text()


def test_a_late_dialog_counts_against_the_step_that_opened_it(write):
    app = Path(__file__).parents[2] / "scenarios" / "tasks" / "reactions_gtk.py"
    steps = [{"click": "Nothing"}, {"click": "Late dialog", "expect": "Late question"}]
    task = write("task.yaml", json.dumps({"app": {"command": ["/usr/bin/python3", str(app)]}, "steps": steps}))
    result = api.replay(task, driver="cua-driver", wait="until", think=0.1, monitor=True)
    assert list(result.steps["popups"]) == [0, 1, 0]
    assert result.to_dict()["variants"][0]["disturbance"]["keys_lost"] is None


@pytest.mark.parametrize(("overlay", "popups"), [("", 0), ("overlay: nothing has this name", 1)])
def test_the_drivers_own_overlay_is_exempt(write, tmp_path, overlay, popups):
    driver = write("shown.yaml", f"extends: cua-driver\ncommand: [cua-driver, mcp, --direct]\n{overlay}")
    api.replay(write("task.yaml", ONE_CLICK), driver=driver, think=0.1, monitor=True, out=tmp_path / "run.jsonl")
    (episode,) = read_run(tmp_path / "run.jsonl").episodes.values()
    assert (min(1, checks(tmp_path / "run.jsonl")["popups"]), bool(episode.named("overlay"))) == (popups, not popups)


def test_a_failed_self_check_leaves_its_counts_unmeasured(monkeypatch, write, tmp_path):
    start = private_desktop.Family.start

    def without_record(self, command, *arguments, **options):
        return start(
            self, [*command, "-extension", "RECORD"] if command[0] == "Xvfb" else command, *arguments, **options
        )

    monkeypatch.setattr(private_desktop.Family, "start", without_record)
    task, run = write("task.yaml", ONE_CLICK), tmp_path / "run.jsonl"
    result = api.replay(task, driver="cua-driver", think=0, monitor=True, out=run, steps=True)
    assert [checks(run)[key] for key in ("undisturbed", "cursor_moves", "popups")] == [None, None, 0]
    assert "failed its self-check" in result.warnings[0]
    assert "cursor unmeasured" in " ".join(result.render("markdown").split())


def test_a_recording_ties_disturbance_to_its_step_and_knows_a_shortcut(desktop, tmp_path):
    program = [str(Path(sys.executable).with_name("cua-driver")), "mcp", "--direct", "--no-overlay"]
    arguments = ["-m", "costmodel", "record", "--monitor", "--out", "run.jsonl", "--", *program]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=desktop.env, cwd=tmp_path)

    async def agent(errors):
        async with Client(stdio_client(server, errlog=errors)) as client:
            pid = (await client.call_tool("launch_app", {"name": "galculator"})).structured_content["pid"]
            with anyio.fail_after(30):
                while not (await client.call_tool("list_windows", {"pid": pid})).structured_content["windows"]:
                    await anyio.sleep(0.1)
            await anyio.sleep(0.5)
            await client.call_tool("kill_app", {"pid": pid})

    with (tmp_path / "stderr").open("w") as errors:
        anyio.run(agent, errors)
    seen = checks(tmp_path / "run.jsonl")
    assert [seen[key] for key in ("gui_only", "undisturbed", "completed", "keys_typed")] == [False, False, None, None]
    assert list(api.profile(tmp_path / "run.jsonl").steps["popups"]) == [1, 0]
