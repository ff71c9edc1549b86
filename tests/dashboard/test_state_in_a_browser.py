"""What only a real browser shows: uploads, its history, reloads and downloads."""

import pytest
import yaml
from playwright.sync_api import expect

from tests.dashboard.visiting import PATIENCE_MS, dashboard, download, shows, upload
from tests.logs.builders import prompt, reply, result, save

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with dashboard(tmp_path_factory.mktemp("dashboard")) as server:
        yield server.stdout.readline().strip()


def choose(tab, menu, option):
    tab.get_by_role("combobox", name=menu).click()
    tab.get_by_role("option", name=option, exact=True).click()


def test_a_refused_file_blocks_nothing_and_a_log_that_grew_is_not_averaged_with_itself(tab, address, tmp_path, write):
    tab.goto(address)
    shows(tab, ".answer", "Switching")
    upload(tab, write("notes.jsonl", "not a log"))
    shows(tab, "[data-testid=stAlert]", "Not loaded. notes.jsonl")
    expect(tab.get_by_test_id("stAlert")).to_be_in_viewport()
    lines = [prompt(0), reply(2, "a", "Bash", input=9), result(5, "a"), reply(9, "b")]
    upload(tab, save(tmp_path / "talk.jsonl", *lines[:2]))
    shows(tab, "tbody tr", "talk2.00")
    upload(tab, save(tmp_path / "talk.jsonl", *lines))
    shows(tab, "tbody tr", "talk9.006.003.00")
    expect(tab.locator(".answer")).to_be_in_viewport()
    expect(tab.get_by_test_id("stAlert")).to_have_count(0)


def test_back_undoes_one_whole_action(tab, address):
    tab.goto(f"{address}?scenario=arc-vs-cua&model.latency_s=1&task.actions=5")
    shows(tab, "tbody tr", "arc7.07")  # 6 calls of 1 s, and 5 actions of 0.2146 s
    tab.get_by_role("button", name="Undo every change").click()
    shows(tab, "tbody tr", "arc35.15")
    tab.go_back()
    shows(tab, "tbody tr", "arc7.07")


def test_a_download_has_the_value_that_was_just_typed(tab, address, tmp_path):
    tab.goto(address)
    shows(tab, ".answer", "Switching")
    tab.get_by_role("textbox", name="Actions").fill("25")
    saved = yaml.safe_load(download(tab, "Download", tmp_path / "mine.yaml").read_text())
    assert saved["task"]["actions"]["value"] == 25


def test_a_replay_on_an_mcp_driver_outlives_a_reload_and_is_then_compared(tab, address):
    tab.goto(f"{address}?page=runs")
    tab.get_by_text("Replay a task now").click()
    choose(tab, "Driver", "playwright-mcp")
    shows(tab, "[data-testid=stSidebar]", "--driver playwright-mcp")
    tab.get_by_role("spinbutton", name="Scripted think time").fill("0.25")
    tab.get_by_role("button", name="Replay", exact=True).click()
    expect(tab.get_by_role("button", name="Stop the replay")).to_be_visible(timeout=PATIENCE_MS)
    tab.reload()
    expect(tab.get_by_role("button", name="Stop the replay")).to_be_visible(timeout=PATIENCE_MS)
    shows(tab, ".subject", "demo-playwright-mcp.jsonl")
    tab.reload()
    shows(tab, ".subject", "demo-playwright-mcp.jsonl")
    tab.get_by_role("button", name="Compare it").click()
    shows(tab, ".subject", "From none of demo-playwright-mcp.jsonl to until of demo-playwright-mcp.jsonl")
    shows(tab, ".lead", "The verdict that CI would get")
    expect(tab.get_by_test_id("stAlert")).to_have_count(0)
