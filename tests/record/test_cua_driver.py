"""The official MCP client, the real cua-driver and galculator, with and without the proxy."""

import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from costmodel._drivers.driver_file import NO_TELEMETRY
from costmodel._drivers.processes import family
from costmodel._replay.desktop import start_desktop
from costmodel._replay.task import load_task
from costmodel._trace.run_file import read_run

pytestmark = pytest.mark.live
DRIVER = [str(Path(sys.executable).with_name("cua-driver")), "mcp", "--direct", "--no-overlay"]


@pytest.fixture(scope="module")
def desktop():
    with family() as processes:
        start_desktop(processes)
        yield processes


class Calculator:
    def __init__(self, client):
        self.client, self.pid, self.state = client, None, {}

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, {"pid": self.pid, **arguments})
        assert not result.is_error, result.content
        return result

    async def look(self, **arguments):
        self.state = (await self.call("get_window_state", timeout_ms=10_000, **arguments)).structured_content

    async def look_for(self, text):
        with anyio.fail_after(30):
            while True:
                result = await self.client.call_tool("get_window_state", {"pid": self.pid, "timeout_ms": 10_000})
                self.state = result.structured_content or {}
                if text in self.state.get("tree_markdown", ""):
                    return self.state["tree_markdown"]
                await anyio.sleep(0.1)

    def token(self, name):
        row = re.search(rf'\[(\d+)\] toggle button "{re.escape(name)}"', self.state["tree_markdown"])
        return f"{self.state['snapshot_id']}:{row[1]}"


@asynccontextmanager
async def calculator(desktop, folder, *flags, mode="auto"):
    proxy = [sys.executable, "-m", "costmodel", "record", "--out", "run.jsonl", *flags, "--"] if flags else []
    program, *arguments = proxy + DRIVER
    with desktop.branch() as branch, (folder / "stderr").open("w") as errors:
        server = StdioServerParameters(command=program, args=arguments, env=branch.env | NO_TELEMETRY, cwd=folder)
        async with Client(stdio_client(server, errlog=errors), mode=mode) as client:
            app = Calculator(client)
            app.tools = (await client.list_tools()).tools
            app.pid = (await client.call_tool("launch_app", {"name": "galculator"})).structured_content["pid"]
            await app.look_for('toggle button "7"')
            yield app
        app.left_running = psutil.pid_exists(app.pid) and psutil.Process(app.pid).status() != psutil.STATUS_ZOMBIE


def test_the_results_are_the_same_through_the_proxy_and_the_task_replays(desktop, tmp_path, cli):
    async def multiply(*flags):
        async with calculator(desktop, tmp_path, *flags) as app:
            seen = [app.client.server_info, app.tools]
            for key, shown in (("7", "7"), ("*", "7"), ("6", "6"), ("=", "42")):
                await anyio.sleep(0.2)
                result = await app.call("click", element_token=app.token(key))
                seen += [result.content[0].text.replace(str(app.pid), ""), result.structured_content["effect"]]
                seen.append(await app.look_for(f'value="{shown}"'))
        return seen, app

    direct, unrecorded_app = anyio.run(multiply)
    recorded, app = anyio.run(multiply, "--task-out", "task.yaml")
    assert recorded == direct
    assert app.left_running == unrecorded_app.left_running

    (figures,) = cli("profile", "run.jsonl", "--format", "json").json["variants"]
    assert (figures["driver"], figures["failed"], figures["actions"]) == ("cua-driver", 0, 5)
    assert figures["agent_s"] >= 0.8
    task = load_task(tmp_path / "task.yaml")
    assert task.app.command == ("galculator",)
    assert [step.click.name for step in task.steps] == ["7", "*", "6", "="]
    assert [step.expect and step.expect.value for step in task.steps] == ["7", None, "6", "42"]
    (replayed,) = cli("replay", "task.yaml", "--driver", "cua-driver", "--format", "json").json["variants"]
    assert (replayed["failed"], replayed["actions"]) == (0, 4)


def test_probes_spoil_neither_references_nor_pixel_scale_and_batches_become_steps(desktop, tmp_path):
    async def work():
        flags = ("--wait", "quiet:reaction_s=0.3", "--late-check", "--task-out", "task.yaml")
        async with calculator(desktop, tmp_path, *flags) as app:
            window = {"window_id": app.state["window_id"]}
            one, two, clear = (app.token(key) for key in ("1", "2", "C"))
            await app.call("click", element_token=clear)
            await app.call("click", element_token=one)
            steps = [{"tool": "click", "args": {"element_token": two}}, {"click": {"role": "button", "name": "3"}}]
            await app.call("run_steps", steps=steps, observe={}, **window)
            await app.look_for('value="123"')

            # Pixels count in the agent's last screenshot, which here is at half size.
            await app.look(tree_format="both", max_image_dimension=app.state["screenshot_height"] // 2)
            elements = {each.get("label"): each for each in app.state["elements"]}
            await app.call("click", element_token=elements["C"]["element_token"])
            frame = elements["9"]["screenshot_frame"]
            await app.call("click", x=frame["x"] + frame["w"] // 2, y=frame["y"] + frame["h"] // 2, **window)
            await app.look_for('value="9"')

            await app.call("bring_to_front", **window)
            await app.look(since="latest")
            with anyio.fail_after(30):
                while "late_check" not in (tmp_path / "run.jsonl").read_text():
                    await anyio.sleep(0.1)

    anyio.run(work)
    trace = read_run(tmp_path / "run.jsonl")
    (variant,), (episode,) = trace.variants.values(), trace.episodes.values()
    assert variant.settings["change_signal"] == "screenshots"
    waits = [span.outcome for span in episode.spans if span.kind == "wait" and not span.purpose]
    assert (len(waits), waits[1]) == (6, "ready")
    assert [span.batch for span in episode.spans if span.tool == "run_steps"] == [2]
    assert episode.named("late_check")[-1].detail == {"changed": False}
    *clicks, by_pixel, to_front = load_task(tmp_path / "task.yaml").steps
    assert [step.click.name for step in clicks] == ["C", "1", "2", "3", "C"]
    assert (by_pixel.unsupported.value, to_front.unsupported.value) == ("click", "bring_to_front")
    assert "mend or remove them: 6 (click), 7 (bring_to_front)" in (tmp_path / "stderr").read_text()


def test_with_return_state_a_sum_takes_no_look_of_the_agents_own(desktop, tmp_path):
    async def add():
        async with calculator(desktop, tmp_path, "--return-state") as app:
            for name in "7+8=":
                app.state = (await app.call("click", element_token=app.token(name))).structured_content["screen"]
            return app.state["tree_markdown"]

    assert "15" in anyio.run(add)
    trace = read_run(tmp_path / "run.jsonl")
    (variant,), (episode,) = trace.variants.values(), trace.episodes.values()
    assert variant.policy.startswith("settle")
    assert "gives way" not in (tmp_path / "stderr").read_text()
    assert {span.outcome for span in episode.spans if span.kind == "wait" and not span.purpose} <= {
        "ready",
        "left_running",
    }
