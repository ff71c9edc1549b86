"""Playwright MCP and chrome-devtools-mcp, for real, on Chromium."""

import json
import re
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from costmodel import api
from costmodel._drivers.chromium import QUIET_FLAGS
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.processes import family
from costmodel._drivers.program import prepare
from costmodel._replay.page_server import serve
from costmodel._replay.task import load_task
from costmodel._trace.run_file import read_run

pytestmark = pytest.mark.live
PAGE = """<!doctype html><meta charset="utf-8"><title>Visits</title>
<label>Name <input onkeydown="if (event.key == 'Enter') note.textContent = `${visit} by ${this.value}`"></label>
<button onclick="setTimeout(() => ask.showModal(), 50)">Say "go"</button>
<p id="note"></p><dialog id="ask" aria-label="Sure?"><button>Yes</button></dialog>
<script>const visit = document.cookie ? "A later visit" : "First visit"; document.cookie = "seen=1";</script>
"""
STEPS = [
    {"type": {"role": "textbox", "name": "Name", "text": 'Zoë "Z"'}, "expect": {"role": "textbox", "value": 'Zoë "Z"'}},
    {"key": "enter", "expect": 'First visit by Zoë "Z"'},
    {"click": {"role": "button", "name": 'Say "go"'}, "expect": {"role": "dialog", "name": "Sure?"}},
]


@pytest.fixture(scope="module", params=["playwright-mcp", "chrome-devtools-mcp"])
def driver(request):
    return request.param


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("web") / "page.html"
    path.write_text(PAGE, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def visits(driver, page):
    """`until` reads the tree, the pixels and the windows, which is all that any policy asks of a driver."""
    task = page.with_name("task.yaml")
    task.write_text(json.dumps({"app": {"page": page.name}, "steps": STEPS}))
    waits = ["window-poll:cap_s=0.3", "until"]
    api.replay(
        task,
        driver=driver,
        think=0.1,
        wait=waits,
        out=page.with_name(f"{driver}.jsonl"),
        set={"driver.screenshots": True},
    )
    return list(read_run(page.with_name(f"{driver}.jsonl")).episodes.values())


def test_the_demo_runs_unchanged_and_takes_its_state_from_the_action(driver):
    result = api.replay("demo", driver=driver, think=0.4)
    assert result.failed == 0
    looks = result.spans.query("kind == 'observe' and purpose == 'look'")
    # Playwright MCP returns no state after typing.
    tools = {
        "playwright-mcp": ["browser_snapshot", *["browser_click"] * 3],
        "chrome-devtools-mcp": ["fill", *["click"] * 3],
    }
    assert list(looks["tool"]) == tools[driver]
    # The last click opens a modal dialog after 300 ms. A read that comes later than that has nothing else in it.
    shown = [*["Known reactions Name Instant Late dialog Change then dialog"] * 3, "Confirm Second question Close"]
    assert (looks["text_bytes"] > [5 * len(text) for text in shown]).all()
    assert "look" not in set(result.spans.query("kind == 'model'")["purpose"])


def test_each_episode_is_a_first_visit(visits):
    assert [episode.end.failed for episode in visits] == [False, False]


def test_after_a_wait_the_look_is_made_anew_with_its_screenshot(visits):
    looks = [span for episode in visits for span in episode.spans if span.kind == "observe"]
    assert {(span.tool.endswith("_snapshot"), span.returned.images) for span in looks} == {(True, ((1280, 720),))}


def test_a_dialog_is_a_new_window(visits):
    polled = [span.outcome for span in visits[0].spans if span.kind == "wait" and not span.purpose]
    assert polled == ["timed_out", "timed_out", "ready"]


def test_the_browser_is_told_to_contact_nothing(driver):
    with family() as processes:
        program = prepare(load_driver(driver), processes)
        given = " ".join([*program.command, *(path.read_text() for path in processes.scratch.glob("*.json"))])
    assert all(flag in given for flag in QUIET_FLAGS)
    if driver == "chrome-devtools-mcp":
        assert {"--no-usage-statistics", "--no-performance-crux"} <= set(program.command)
        assert program.env["CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS"] == "1"


async def _playwright_agent(call, url):
    await call("browser_navigate", url=url)
    seen = await call("browser_snapshot")
    await call("browser_type", target=re.search(r"textbox.*ref=(\w+)", seen)[1], text="Ada")
    await call("browser_press_key", key="Enter")
    await call("browser_evaluate", function="() => 1")


async def _devtools_agent(call, url):
    await call("navigate_page", pageId=1, url=url)
    seen = await call("take_snapshot", pageId=1)
    await call("fill", pageId=1, uid=re.search(r"uid=(\S+) textbox", seen)[1], value="Ada")
    await call("press_key", pageId=1, key="Enter")
    await call("evaluate_script", pageId=1, function="() => 1")


def test_record_recognises_it_waits_on_it_and_sees_a_script_bypass_the_gui(driver, page, tmp_path):
    async def converse(program, url):
        flags = [
            "--out",
            "run.jsonl",
            "--task-out",
            "task.yaml",
            "--keep-typed-text",
            "--wait",
            "quiet:reaction_s=0.1,quiet_s=0.05",
        ]
        arguments = ["-m", "costmodel", "record", *flags, "--", *program.command]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=program.env, cwd=tmp_path)
        async with Client(stdio_client(server)) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.content[0].text

            await (_playwright_agent if driver == "playwright-mcp" else _devtools_agent)(call, url)

    with family() as processes, serve(page) as site:
        anyio.run(converse, prepare(load_driver(driver), processes), site.url)
    run = read_run(tmp_path / "run.jsonl")
    (variant,), (episode,) = run.variants.values(), run.episodes.values()
    assert variant.driver == driver
    assert [span.kind for span in episode.spans if span.kind in ("act", "observe")] == ["act", "observe", *["act"] * 3]
    assert [span.outcome for span in episode.spans if span.kind == "wait" and not span.purpose][-3:] == [
        "ready",
        "ready",
        "no_reaction",
    ]
    assert episode.named("checks")[0].detail["gui_only"] is False
    typed, pressed, script = load_task(tmp_path / "task.yaml").steps
    assert "evaluate" in script.unsupported.value
    assert (typed.type.name, typed.type.text, pressed.key.value) == ("Name", "Ada", "Enter")


LOGIN = """<!doctype html><title>Log in</title>
<label>Team <input id="team"></label><label>Wort <input id="word" type="password"></label>
<button onclick="note.textContent = word.value == 'plum tree' && location.search == '?token=opal'
  ? `Welcome. Your key is sk-${'live'.repeat(5)}` : 'Refused'">Enter</button><p id="note"></p>
"""


def test_a_recorded_login_keeps_only_the_ordinary_field_and_replays_with_its_variables(write, tmp_path, monkeypatch):
    async def log_in(program, url):
        flags = ["--out", "run.jsonl", "--task-out", "task.yaml"]
        arguments = ["-m", "costmodel", "record", *flags, "--", *program.command]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=program.env, cwd=tmp_path)
        with (tmp_path / "said.txt").open("w") as said:
            async with Client(stdio_client(server, errlog=said)) as client:
                await client.call_tool("navigate_page", {"pageId": 1, "url": url})
                seen = (await client.call_tool("take_snapshot", {"pageId": 1})).content[0].text
                for name, text in (("Team", "Design"), ("Wort", "plum tree"), ("Enter", None)):
                    target = {
                        "pageId": 1,
                        "uid": re.search(rf'uid=(\S+) \w+ "{name}"', seen)[1],
                        "includeSnapshot": True,
                    }
                    await client.call_tool(*(("fill", target | {"value": text}) if text else ("click", target)))

    secrets = {"TASK_USER": "robert", "TASK_PASSWORD": "hazelnut", "TASK_TOKEN": "opal", "TASK_WORT": "plum tree"}
    monkeypatch.setattr("costmodel._inputs.secrets._spellings", set())
    with family() as processes, serve(write("login.html", LOGIN)) as site:
        url = site.url.replace("://", "://robert:hazelnut@") + "?token=opal"
        anyio.run(log_in, prepare(load_driver("chrome-devtools-mcp"), processes), url)
        task, run, said = ((tmp_path / name).read_text() for name in ("task.yaml", "run.jsonl", "said.txt"))
        assert [secret for secret in (*secrets.values(), "livelive") if secret in task + run + said] == []
        assert "text: Design" in task
        for name, secret in secrets.items():
            assert f"{name} to" in said
            monkeypatch.setenv(name, secret)
        assert api.replay(write("checked.yaml", task + "check: Welcome\n"), think=0).failed == 0
