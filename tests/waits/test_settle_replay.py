"""`--wait settle` on each web driver, its prediction from an `until` run, and what takes its place elsewhere."""

import json

import pytest

from costmodel import api
from tests.waits.test_settle_desktop import TEST_APP

BUTTONS = "<button id=load>Load</button><button id=ask>Ask</button><a href='%s?ms=200'>Next</a>"
SCRIPT = """
setInterval(() => fetch("/poll?ms=150"), 400);
load.onclick = () => setTimeout(async () => show(await (await fetch("/data?ms=400&say=loaded")).text()), 400);
ask.onclick = () => setTimeout(() => show(confirm("Sure?") ? "accepted" : "dismissed"), 700);
"""
STEPS = [
    {"click": {"role": "button", "name": "Load"}, "expect": "loaded"},
    {"click": {"role": "link", "name": "Next"}, "expect": "arrived"},
]


@pytest.fixture(scope="module")
def url(site):
    following = site.page("<button id=load>Load</button>", "onload = () => setTimeout(() => show('arrived'), 50);")
    return site.page(BUTTONS % following, SCRIPT)


@pytest.mark.live
@pytest.mark.timing  # on a busy machine, the driver hears of the page's last change too late to predict from
@pytest.mark.parametrize("driver", ["browser", "playwright-mcp", "chrome-devtools-mcp"])
def test_no_look_is_stale_and_a_run_without_it_predicts_that(driver, url, write, tmp_path):
    task, run = write("task.yaml", json.dumps({"app": {"url": url}, "steps": STEPS})), tmp_path / "run.jsonl"
    result = api.replay(task, driver=driver, wait=["settle", "until"], think=0.5, out=run)
    waits = result.spans.query("tool == 'settle' and purpose != 'baseline'")
    assert list(waits["outcome"]) == ["ready", "ready"]
    (row,) = api.validate(run).to_dict()["variants"]
    assert row["predicted"]["stale_looks"] == row["measured"]["stale_looks"] == 0
    assert row["predicted"]["device_s"] > 0.8 + 0.2

    api.calibrate(run, out=tmp_path / "fitted.yaml")
    assert not any("for want of" in each for each in api.report(tmp_path / "fitted.yaml", wait="settle").warnings)


def scenario(*recorded):
    return {"task": {"steps": [{"recorded": [each]} for each in recorded]}, "model": {"latency_s": 3}}


def test_tune_finds_it_where_the_page_was_recorded_and_names_the_ways_to_use_it():
    steps = [{"ready_s": at_s, "changes_s": [0, at_s], "busy_s": {"work": [[0, at_s]]}} for at_s in (0.05, 0.9)]
    tuning = api.tune(scenario(*steps), episodes=10)
    (best,) = tuning.to_dict()["variants"]
    assert best["best"]["policy"].startswith("settle")
    assert best["best"]["device_s"] == pytest.approx(0.07 + 0.92, abs=0.011)
    assert all(way in str(tuning) for way in ("api.settled", "--return-state", "costmodel settle"))


def test_without_a_recording_it_is_predicted_as_its_fallback_and_tune_leaves_it_out():
    report = api.report("late-sheet", wait=["settle", "arc"], episodes=50)
    settle, arc = report.to_dict()["variants"][:2]
    assert settle["time_s"] == arc["time_s"]
    assert any("settle is predicted as quiet here" in warning for warning in report.warnings)
    assert not any(api.tune("late-sheet", episodes=10).policies["policy"].str.match("settle|network-idle"))


@pytest.mark.live
def test_on_a_desktop_it_watches_the_display_and_no_look_is_stale(write):
    steps = [{"click": "Think", "expect": "thought"}, {"click": "Block", "expect": "unblocked"}]
    task = write("task.yaml", json.dumps({"app": {"command": TEST_APP}, "steps": steps}))
    result = api.replay(task, driver="cua-driver", wait="settle", think=0.2, set={"driver.walk_ms": 20_000})
    (variant,) = result.to_dict()["variants"]
    assert (variant["policy"].partition(":")[0], variant["failed"], variant["stale_looks"]) == ("settle", 0, 0)
