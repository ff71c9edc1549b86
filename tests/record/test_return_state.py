"""`--return-state`, on the real web drivers, and on the fake server for what goes wrong."""

import json
import re
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from costmodel import api
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.processes import family
from costmodel._drivers.program import prepare
from costmodel._record.mcp_proxy.messages import without_state
from tests.waits.site import serving

FLAGS = ("--driver", "fake.yaml", "--wait", "quiet:reaction_s=20,cap_s=25,quiet_s=0.05", "--return-state")


def test_the_agent_gets_the_late_screen_with_references_that_work_and_the_look_is_priced(agent):
    client = agent(*FLAGS)
    result = client.call("tap", ref=client.refs()[0], delay_s=0.3)
    screen = result["structuredContent"]["screen"]["elements"]
    assert [part["text"] for part in result["content"]][::2] == ["tapped", "view 2"]
    assert (result["structuredContent"]["result"], screen[-1]["name"]) == ("tapped", "Saved")
    client.begin("tap", ref=screen[0]["id"], delay_s=0.2)
    assert b"tapped" in client.read()
    client.leave()
    looks = [(span.step, span.returned.text_bytes) for span in client.spans("observe")]
    assert looks == [(1, len("view 1")), (1, len("view 2")), (2, len("view 3"))]
    assert client.variant.settings["driver.returns_state"] is True


@pytest.mark.parametrize("fault", ["photo", "view"])
def test_if_the_wait_or_the_look_fails_the_agent_gets_the_drivers_own_result(agent, fault):
    client = agent(*FLAGS, env={"FAKE_BLIND": fault})
    assert client.call("tap", ref="0.0", pid=1, delay_s=0.2) == {"content": [{"type": "text", "text": "tapped"}]}
    assert f"had to be given up, because {fault} gave an error" in client.leave().warnings
    assert [span.outcome for span in client.spans("act")] == ["done"]


def test_of_actions_that_come_together_only_the_last_to_end_brings_a_look(agent):
    client = agent("--driver", "fake.yaml", "--wait", "none", "--return-state")
    refs = client.refs()
    client.begin("tap", ref=refs[1], takes_s=1)
    client.begin("tap", ref=refs[2])
    results = [json.loads(client.read())["result"]["content"] for _ in range(2)]
    assert [(parts[0]["text"], len(parts)) for parts in results] == [("tapped", 1), ("tapped", 3)]


def test_an_unknown_server_is_left_as_it_is(agent):
    client = agent("--return-state")
    assert len(client.call("click")["content"]) == 1
    assert "--return-state cannot be applied" in client.leave().stderr


def test_early_state_in_structured_content_goes_from_the_text_too():
    data = {"ok": True, "observation": {"state": {"tree_markdown": "early"}}}
    result = {"content": [{"type": "text", "text": "ok; early"}], "structuredContent": data}
    assert without_state(result, load_driver("cua-driver").file) == {
        "content": [{"type": "text", "text": '{"ok": true}'}],
        "structuredContent": {"ok": True},
    }


SCRIPT = """
const add = (name, then) => Object.assign(document.body.appendChild(document.createElement("button")),
  {textContent: name, onclick: () => setTimeout(async () => { await fetch("/data?ms=300"); then(); }, 800)});
add("One", () => add("Two", () => add("Three", () => show("finished"))));
"""
THINK_S = 1.0


class Scripted:
    """An agent that looks only when what it has been sent lacks what it needs. Each call costs it a think."""

    def __init__(self, client, driver):
        self.client, self.playwright, self.seen, self.calls = client, driver == "playwright-mcp", "", 0

    async def call(self, tool, **arguments):
        await anyio.sleep(THINK_S if self.calls else 0)
        result = await self.client.call_tool(tool, arguments if self.playwright else {"pageId": 1, **arguments})
        assert not result.is_error, result.content
        self.seen, self.calls = "\n".join(part.text for part in result.content), self.calls + 1

    async def find(self, pattern):
        while not (found := re.search(pattern, self.seen)):
            await self.call("browser_snapshot" if self.playwright else "take_snapshot")
        return found

    async def work(self, url):
        await self.call("browser_navigate" if self.playwright else "navigate_page", url=url)
        for name in ("One", "Two", "Three"):
            if self.playwright:
                await self.call("browser_click", target=(await self.find(rf'"{name}".*\[ref=(\w+)'))[1])
            else:
                await self.call("click", uid=(await self.find(rf'uid=(\S+) button "{name}"'))[1], includeSnapshot=True)
        await self.find("finished")


@pytest.mark.live
@pytest.mark.parametrize("driver", ["playwright-mcp", "chrome-devtools-mcp"])
def test_an_unchanged_agent_needs_fewer_calls(driver, tmp_path):
    async def run(url, *flags):
        with family() as processes, anyio.fail_after(120):
            program = prepare(load_driver(driver), processes)
            command = [sys.executable, "-m", "costmodel", "record", *flags, "--"] * bool(flags) + program.command
            server = StdioServerParameters(command=command[0], args=command[1:], env=program.env, cwd=tmp_path)
            async with Client(stdio_client(server)) as client:
                tools = (await client.list_tools()).tools
                await (agent := Scripted(client, driver)).work(url)
        return agent, {tool.name for tool in tools if "no separate look is needed" in tool.description}

    with serving() as site:
        url = site.page("", SCRIPT)
        direct, none = anyio.run(run, url)
        helped, promised = anyio.run(run, url, "--out", "run.jsonl", "--return-state")
    # One call to open the page and one for each click, and without the proxy a look after each.
    assert (helped.calls, direct.calls >= 8) == (4, True)
    assert helped.seen.count("finished") == 1
    assert "old" not in helped.seen
    assert "[Snapshot](" not in helped.seen
    assert not none
    assert {name.removeprefix("browser_") for name in promised} >= {"click", "drag", "press_key"}
    assert not any("snapshot" in name for name in promised)
    (figures,) = api.profile(tmp_path / "run.jsonl").to_dict()["variants"]
    assert (figures["name"], figures["actions"], figures["model_calls"]) == ("settle", 4, 3)
