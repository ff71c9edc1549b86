"""What only a real browser shows: uploads, its history, reloads and downloads."""

import re
import shlex

import pytest
import yaml
from playwright.sync_api import expect

from tests.dashboard.pages import log
from tests.dashboard.visiting import PATIENCE_MS, dashboard, download, idle, shows, upload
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
    tab.goto(f"{address}?page=runs")
    shows(tab, ".lead", "an episode")
    upload(tab, write("notes.jsonl", "not a log"))
    shows(tab, "[data-testid=stAlert]", "Not loaded. notes.jsonl")
    expect(tab.get_by_test_id("stAlert")).to_be_in_viewport()
    lines = [prompt(0), reply(2, "a", "Bash", input=9), result(5, "a"), reply(9, "b")]
    upload(tab, save(tmp_path / "talk.jsonl", *lines[:2]))
    shows(tab, "tbody tr", "talk≥2.00")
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


PRESSES_MS = (40, 80, 150)


def test_a_typed_value_outlasts_a_press_of_any_length_on_a_tab_or_on_download(tab, address, tmp_path):
    tab.goto(f"{address}?page=scenarios")
    shows(tab, "tbody tr", "arc35.15")
    views = {"spread": "Spread", "growth": "Cost by call", "split": "Where it goes"}
    for press_ms, view in zip(PRESSES_MS, views, strict=True):
        latency_s = press_ms // 10
        tab.get_by_role("textbox", name="Model latency").fill(str(latency_s))
        tab.get_by_text(views[view], exact=True).click(delay=press_ms)
        expect(tab).to_have_url(re.compile(f"view={view}"), timeout=PATIENCE_MS)
        idle(tab)
        shows(tab, "tbody tr", f"arc{11 * latency_s + 2.146:.2f}")  # 11 calls, and 10 actions of 0.2146 s

        tab.get_by_role("textbox", name="Model latency").fill(str(latency_s + 1))
        saved = yaml.safe_load(download(tab, "Download", tmp_path / "mine.yaml", press_ms).read_text())
        assert saved["model"]["latency_s"]["value"] == latency_s + 1
        expect(tab.get_by_role("slider", name="Model latency")).to_have_value(str(latency_s + 1))


def test_text_that_is_typed_for_a_model_or_a_wait_needs_no_enter(tab, address, tmp_path):
    for page, label, text in (("scenarios", "Model,", "claude-haiku-4-5"), ("waits", "Wait,", "fixed:0.37")):
        tab.goto(f"{address}?page={page}&scenario=arc-vs-cua")
        tab.get_by_role("textbox", name=re.compile(f"^{label}")).fill(text)
        assert text.removeprefix("fixed:") in download(tab, "Download", tmp_path / "mine.yaml", 80).read_text()


def cells(tab, number=0):
    rows = tab.locator("table").nth(number).locator("tbody tr").all()
    return [row.locator("td").all_inner_texts() for row in rows]


def printed_cells(markdown, number=0):
    table = re.findall(r"(?:^\|.*\n?)+", markdown, re.MULTILINE)[number].replace("\\", "")
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()[2:]]


def offered(tab, cli, *flags):
    """What the page's own command prints."""
    idle(tab)
    return cli(*shlex.split(tab.get_by_test_id("stCode").inner_text(), comments=True)[1:], *flags)


def test_from_an_upload_to_two_changes_to_a_verdict_with_the_figures_of_the_command_line(tab, address, cli, write):
    # Before, every other call only looks. After, there are half the steps, and the model takes half as long.
    thinks = dict(enumerate((2, 2.2, 2.4, 2.6), 1))
    before = [write(f"run1+3/run{n}.jsonl", log(8, f"b{n}-", s, looks=True)) for n, s in thinks.items()]
    after = [write(f"after/run{n}.jsonl", log(4, f"a{n}-", s / 2)) for n, s in thinks.items()]
    tab.goto(address)
    shows(tab, ".finding", "As modelled")
    upload(tab, before)
    shows(tab, ".answer", "took 28.70 s")  # 9 calls of 2.3 s, and 8 tools of 1 s
    shows(tab, ".finding", "wait=settle, returns_state, prompt_caching and shared_prefix")

    for name in ("wait", "prompt_caching", "shared_prefix"):
        tab.locator(f".st-key-change-{name} code").click()
    tab.get_by_text("Other changes").click()
    shows(tab, ".finding", "As modelled, returns_state saves")
    for press_ms, share in zip(PRESSES_MS, ("70%", "60%", "50%"), strict=True):
        tab.get_by_role("textbox", name="Value of latency").fill(share)
        tab.get_by_text("Changes, best first").click(delay=press_ms)
        shows(tab, ".finding", f"returns_state and latency={share} saves")
    printed = offered(tab, cli, "--format", "markdown").stdout
    assert cells(tab) == printed_cells(printed)
    assert cells(tab)[0][:3] == ["Time s", "28.70", "13.75"]  # 5 calls of 1.15 s, and the same 8 s of tools
    data = offered(tab, cli, "--format", "json").json
    shows(tab, ".st-key-outcome", f"{data['month']['saves_h']:,.1f} hours saved and ${data['month']['saves_usd']:,.2f}")
    shows(tab, ".st-key-outcome", f"takes {round(data['break_even_calls'], 1):g} more model calls")
    shows(tab, ".st-key-outcome", data["changes"][0]["assumption"])

    tab.get_by_role("button", name="Check it against a new run").click()
    shows(tab, ".answer", "from after the change")
    upload(tab, after, box=1)
    shows(tab, ".subject", "From run1+3 (4 files) to after (4 files)")
    printed = offered(tab, cli, "--format", "markdown").stdout
    assert [cells(tab, 0), cells(tab, 1)] == [printed_cells(printed, 0), printed_cells(printed, 1)]
    assert cells(tab, 0)[0][:3] == ["Time", "14.95 s", "18.95 s"]  # predicted, and real
    assert cells(tab, 1)[0][:3] == ["Time", "28.70 s", "9.75 s"]
    assert tab.locator(".answer").inner_text() in printed.replace("\\", "").replace("\n", " ")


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
    shows(tab, ".lead", "That is what CI would get")
    expect(tab.get_by_test_id("stAlert")).to_have_count(0)
