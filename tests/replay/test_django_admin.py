"""An ordinary job in the real Django admin. What was saved is read from its database."""

import re
import shutil
import sqlite3
import sys
from contextlib import closing

import anyio
import pytest
import yaml
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from costmodel import api
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.processes import family
from costmodel._drivers.program import prepare
from costmodel._inputs.bundled import locate
from costmodel._replay.apps import Apps
from costmodel._replay.task import load_task
from costmodel._trace.run_file import read_run

pytestmark = pytest.mark.live
PATIENT = {"agent.second_looks": 100, "task.budget_turns": 1000}


@pytest.fixture
def task(tmp_path):
    """The bundled task, with its database where it outlasts the run."""
    bundled = locate("task", "django-add")
    app = shutil.copytree(bundled.with_name("apps"), tmp_path / "apps") / "django.yaml"
    app.write_text(app.read_text().replace("{scratch}", str(tmp_path)))
    return shutil.copy(bundled, tmp_path)


def new_tickets(folder):
    with closing(sqlite3.connect(folder / "site.db")) as database:
        return database.execute("select title, priority, urgent from helpdesk_ticket where id > 12").fetchall()


@pytest.mark.parametrize("driver", ["browser", "playwright-mcp", "chrome-devtools-mcp"])
def test_three_repeats_each_create_the_record_and_log_in_off_the_clock(task, tmp_path, started, driver):
    result = api.replay(task, driver=driver, think=0.05, repeat=3, set=PATIENT)
    (figures,) = result.to_dict()["variants"]
    assert (figures["episodes"], figures["failed"], figures["actions"]) == (3, 0, 6)
    assert new_tickets(tmp_path) == [("Printer on fire", "High", 1)]
    assert started() == []


def test_regress_sets_agent_browser_beside_playwright_mcp(task, tmp_path, started):
    result = api.regress(
        task,
        baseline="playwright-mcp",
        candidate="agent-browser",
        pairs=2,
        think=0.05,
        set=PATIENT,
        out=tmp_path / "run.jsonl",
    )
    run = read_run(tmp_path / "run.jsonl")
    assert {each.driver for each in run.variants.values()} == {"playwright-mcp", "agent-browser"}
    assert [episode.failed for episode in run.episodes.values()] == [False] * 4
    assert "agent-browser" in result.render("table")
    assert new_tickets(tmp_path) == [("Printer on fire", "High", 1)]
    assert started() == []


async def add_a_ticket(client, url):
    async def call(tool, **arguments):
        result = await client.call_tool(f"browser_{tool}", arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    async def find(role, name):
        with anyio.fail_after(30):
            while not (found := re.search(rf'{role} "{name}".*?\[ref=(\w+)\]', await call("snapshot"))):
                await anyio.sleep(0.05)
        return found[1]

    await call("navigate", url=url)
    await call("type", target=await find("textbox", "Username:"), text="admin")
    await call("type", target=await find("textbox", "Password:"), text="help-desk", submit=True)
    await call("click", target=await find("link", "Tickets"))
    await call("click", target=await find("link", "Add ticket"))
    await call("select_option", target=await find("combobox", "Priority:"), values=["High"])
    fields = [
        {"target": await find("textbox", "Title:"), "name": "title", "type": "textbox", "value": "Printer on fire"},
        {"target": await find("checkbox", "Urgent"), "name": "urgent", "type": "checkbox", "value": "true"},
    ]
    await call("fill_form", fields=fields)
    await call("click", target=await find("button", "Save"))
    await find("link", "Printer on fire")


def test_the_job_recorded_on_playwright_mcp_creates_the_same_record_on_chrome_devtools_mcp(task, tmp_path, monkeypatch):
    async def record():
        with family() as processes:
            program = prepare(load_driver("playwright-mcp"), processes)
            arguments = ["-m", "costmodel", "record", "--out", "run.jsonl", "--task-out", "job.yaml", "--"]
            server = StdioServerParameters(
                command=sys.executable, args=arguments + program.command, env=program.env, cwd=tmp_path
            )
            async with Apps(load_task(task), processes, print).fresh(processes, False) as app:  # noqa: SIM117
                async with Client(stdio_client(server)) as client:
                    await add_a_ticket(client, app.running.url)

    anyio.run(record)
    assert new_tickets(tmp_path) == [("Printer on fire", "High", 1)]
    job = yaml.safe_load((tmp_path / "job.yaml").read_text())
    assert job["steps"][1]["type"]["text"] == {"env": "TASK_PASSWORD"}
    typed = {"TASK_USERNAME": "admin", "TASK_PASSWORD": "help-desk", "TASK_TITLE": "Printer on fire"}
    written = (tmp_path / "job.yaml").read_text() + (tmp_path / "run.jsonl").read_text()
    for name, text in typed.items():
        assert not re.search(rf"\b{text}\b", written)
        assert f"Set {name} to" in written
        monkeypatch.setenv(name, text)

    # The server that was recorded has gone, so the replay starts one of its own, with a new database.
    (tmp_path / "job.yaml").write_text(yaml.safe_dump(job | {"app": "apps/django.yaml"}))
    result = api.replay(tmp_path / "job.yaml", driver="chrome-devtools-mcp", think=0.05, set=PATIENT)
    assert result.failed == 0
    assert new_tickets(tmp_path) == [("Printer on fire", "High", 1)]
