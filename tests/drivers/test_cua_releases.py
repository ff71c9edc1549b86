"""Older releases of cua-driver, for real, on galculator."""

import json

import pytest

from costmodel import api

pytestmark = pytest.mark.live
STEPS = [{"click": {"role": "button", "name": "7"}, "expect": {"role": "textbox", "value": "7"}}]


def test_another_release_needs_only_its_command_and_our_probes_cost_it_no_reference(write):
    task = write("task.yaml", json.dumps({"app": {"command": ["galculator"]}, "steps": STEPS}))
    driver = write("older.yaml", "extends: cua-driver\ncommand: [cua-driver-0.34, mcp, --direct, --no-overlay]")
    result = api.replay(task, driver=driver, think=0, wait="arc", set={"driver.walk_ms": 20_000})
    (variant,) = result.to_dict()["variants"]
    assert (variant["driver_version"], variant["failed"], variant["forced_looks"]) == ("0.34.0", 0, 0)
    assert list(result.spans.query("kind == 'act'")["outcome"]) == ["done"]
    (renewing_s,) = result.spans.query("purpose == 'renew_references'")["duration_s"]
    assert variant["other_s"] >= renewing_s - 0.001


def test_0_32_glides_its_cursor_to_the_target_when_the_overlay_is_on(write):
    task = write("two.yaml", "app: {command: [galculator]}\nsteps: [{click: '7'}, {click: '='}]")
    result = api.replay(task, driver="cua-driver-0.32", think=0, set={"driver.overlay": True})
    (variant,) = result.to_dict()["variants"]
    assert (variant["driver_version"], variant["failed"]) == ("0.32.0", 0)
    # The first click only puts the cursor there. Without the overlay the second takes about 0.3 s too.
    assert result.spans.query("kind == 'act'")["duration_s"].iloc[1] > 0.7
