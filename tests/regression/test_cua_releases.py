"""The gate on three real releases of cua-driver, whose cursor overlays differ in speed."""

import json

import pytest

from costmodel import api

pytestmark = [pytest.mark.live, pytest.mark.timing]
OVERLAY = {"driver.overlay": True, "driver.screenshots": False}


@pytest.fixture
def digits(write):
    """Neighbouring buttons. The first click has no way to travel, so it is quick on every release."""
    steps = [
        {"click": {"role": "button", "name": shown[-1]}, "expect": {"role": "textbox", "value": shown}}
        for shown in ("7", "78", "789")
    ]
    return write("digits.yaml", json.dumps({"app": {"command": ["galculator"]}, "steps": steps}))


def settled(task, pairs, **sides):
    """Few pairs do on a quiet machine. On a noisy one the gate rightly asks for more, and gets five."""
    result = api.regress(task, pairs=pairs, set=OVERLAY, **sides)
    return (
        api.regress(task, pairs=5, set=OVERLAY, overwrite=True, **sides) if result.verdict == "inconclusive" else result
    )


def test_0_37_is_slower_than_0_34_and_the_click_is_why(digits, tmp_path):
    run = tmp_path / "run.jsonl"
    result = settled(digits, 3, baseline="cua-driver-0.34", candidate="cua-driver", out=run)
    data = result.to_dict()
    assert (data["verdict"], data["slower_call"]) == ("slower", "click"), result
    assert [data[side]["driver_version"] for side in ("baseline", "candidate")] == ["0.34.0", "0.37.0"]
    clicks = api.profile(run).spans.query("kind == 'act' and step > 1").groupby("variant")["duration_s"].median()
    assert dict(clicks) == pytest.approx({"baseline": 0.58, "candidate": 0.84}, rel=0.15)
    assert api.compare(run).to_dict() == data


def test_0_34_passes_against_0_32(digits):
    result = settled(digits, 2, baseline="cua-driver-0.32", candidate="cua-driver-0.34")
    assert result.verdict == "pass", result
    assert result.calls.loc["click", "ratio"] < 0.75
