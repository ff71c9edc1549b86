"""A read that leaves elements out, as a driver gives when the app is slow to answer."""

import json

import pytest

from costmodel import api


@pytest.fixture
def replay(fake_driver, clicks, write):
    def run(partial, *steps, **options):
        keys = {"reads_void_references": True, "snapshot": {"partial": {"pattern": "^PARTIAL"}}}
        env = {"PARTIAL_READS": json.dumps(partial)}
        driver = write("partial.yaml", json.dumps({"extends": str(fake_driver), "env": env, **keys}))
        return api.replay(clicks(*steps), driver=driver, think=0, **options)

    return run


def count(number):
    return {"click": "Add", "expect": f"Count {number}"}


def test_a_reference_that_our_own_partial_read_voided_costs_the_agent_nothing(replay, tmp_path):
    """After a press, the wait reads, the agent looks, and the third read is the watch during the next think."""
    result = replay([3], count(1), count(2), wait="until", out=tmp_path / "run.jsonl")
    assert list(result.spans.query("kind == 'model'")["purpose"]) == ["action", "action", "answer"]
    assert list(result.spans.query("purpose == 'renew_references'")["kind"]) == ["other"]
    records = map(json.loads, (tmp_path / "run.jsonl").read_text().splitlines())
    assert [record["step"] for record in records if record.get("name") == "change"] == [1, 2]


def test_an_episode_begins_only_once_the_app_can_be_read_whole(replay):
    assert replay([-1, -2], count(1)).variants["forced_looks"].item() == 0


def test_the_agents_own_partial_look_is_stale_and_is_paid_for(replay):
    result = replay([1], count(1))
    assert list(result.spans.query("kind == 'observe'")["outcome"]) == ["stale", "fresh"]


@pytest.mark.parametrize("wait", ["none", "until:cap_s=0.1"])
def test_a_partial_read_shows_nothing_to_be_absent(replay, wait):
    lines = []
    step = {"click": "Add", "expect": {"name": "Add", "absent": True}}
    result = replay(list(range(100)), step, wait=wait, progress=lambda text, _: lines.append(text))
    assert result.failed == 1
    assert any("the driver's last look left elements out" in line for line in lines)


@pytest.mark.parametrize("looks", [1, 0])
def test_junk_in_the_last_step_shows_nothing_to_be_absent(fake_driver, clicks, write, looks):
    keys = {
        "env": {"PARTIAL_READS": str(list(range(100)))},
        "snapshot": {"pattern": r'^\[(?P<ref>\d+)\] \w+ "(?P<name>.*)"'},
    }
    driver = write("junk.yaml", json.dumps({"extends": str(fake_driver), **keys}))
    task = clicks({"click": "Add", "expect": {"name": "Add", "absent": True}})
    with pytest.raises(api.DriverError, match="it was junk or the app went blank"):
        api.replay(task, driver=driver, think=0, set={"driver.returns_state": False, "agent.look_rate": looks})


@pytest.mark.live
def test_cua_driver_says_when_it_cut_the_tree_short(write):
    observe = {"tool": "get_window_state", "args": {"pid": "{pid}", "max_elements": 8}}
    driver = write("short.yaml", json.dumps({"extends": "cua-driver", "calls": {"observe": observe}}))
    task = write("task.yaml", "app: {command: [galculator]}\nsteps: [{key: 5, expect: {name: '=', absent: true}}]")
    result = api.replay(task, driver=driver, think=0, set={"agent.second_looks": 0})
    assert list(result.spans.query("kind == 'observe'")["outcome"]) == ["stale"]
