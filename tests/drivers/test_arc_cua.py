"""The bundled arc-cua file against arc-cua's real server, over a fake app."""

import json
import sys
from pathlib import Path

import pytest

from costmodel import api
from costmodel._trace.run_file import read_run

pytestmark = pytest.mark.live
SERVER = [str(Path(sys.prefix, "drivers/arc-cua/bin/python")), str(Path(__file__).with_name("arc_server.py"))]


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    def run(steps, wait="none", think=0, **settings):
        folder = tmp_path_factory.mktemp("arc")
        (folder / "arc.yaml").write_text(f"extends: arc-cua\ncommand: {json.dumps(SERVER)}")
        (folder / "task.yaml").write_text(json.dumps({"app": {"command": ["sleep", "600"]}, "steps": steps}))
        settings = {f"driver.{name}": value for name, value in settings.items()}
        options = {"driver": folder / "arc.yaml", "wait": wait, "think": think, "own_desktop": True, "set": settings}
        result = api.replay(folder / "task.yaml", out=folder / "run.jsonl", **options)
        assert result.failed == 0
        (episode,) = read_run(folder / "run.jsonl").episodes.values()
        return result.spans, [event.detail for event in episode.events if event.name == "own_wait"]

    return run


@pytest.fixture(scope="module")
def settled(replay):
    return replay(
        [
            {"click": "Nothing"},
            {"click": "300 ms", "expect": "Quick done"},
            {"click": "Sheet after the look", "expect": "Armed"},
            {"click": "Instant", "expect": {"role": "dialog"}},
            {"click": "Edit after the look", "expect": "Armed"},
            {"type": {"role": "textbox", "name": "Name", "text": "Zoë"}, "expect": "Hello Zoë"},
            {"click": "Start clock", "expect": "Clock running"},
        ]
    )


def test_its_native_settle_is_act_time_and_its_outcome_is_kept(settled):
    spans, own_waits = settled
    assert [own_waits[step]["outcome"] for step in (0, 1, -1)] == ["no_reaction", "ready", "timed_out"]
    acts = spans.query("kind == 'act' and outcome == 'done'")["duration_s"].tolist()
    # arc-cua's documented 0.6 s for a reaction, 0.15 s of quiet after it, and 2 s at most.
    for step, least_s in [(0, 0.6), (1, 0.3 + 0.15), (-1, 2)]:
        assert least_s - 0.01 <= own_waits[step]["duration_s"] <= acts[step]


def test_the_state_comes_with_each_action(settled):
    looks = settled[0].query("kind == 'observe'")
    assert (set(looks["tool"]), set(looks["outcome"]), len(looks)) == ({"act"}, {"fresh"}, 7)


@pytest.mark.parametrize("step", [4, 6], ids=["changed", "stale"])
def test_a_refusal_with_fresh_state_costs_one_more_call_and_no_look(settled, step):
    spans = settled[0].query("step == @step")
    assert list(spans.query("kind == 'act'")["outcome"]) == ["expired", "done"]
    assert list(spans.query("kind == 'model'")["purpose"]) == ["action", "action"]


def test_our_own_polling_does_not_expire_the_agents_snapshot(replay):
    """`until` reads the tree all through a think: about a hundred times here, and arc-cua keeps 64 snapshots."""
    steps = [{"click": "Instant", "expect": "Instant done", "think_s": 2.5}, {"click": "Instant", "think_s": 0}]
    spans, _ = replay(steps, wait="until", think=None, settle=False, returns_state=True)
    assert list(spans.query("kind == 'act'")["outcome"]) == ["done", "done"]


def test_without_its_settle_it_needs_a_separate_look(replay):
    spans, own_waits = replay([{"click": "Instant", "expect": "Instant done"}], settle=False)
    assert list(spans.query("kind == 'model'")["purpose"]) == ["action", "look", "answer"]
    assert (list(spans.query("kind == 'observe'")["tool"]), own_waits) == (["observe"], [])
