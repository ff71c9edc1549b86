import json

import pytest

from costmodel import api

pytestmark = pytest.mark.live
BUTTONS = "<button id=load>Load</button><button id=poll>Poll</button>"
SCRIPT = """
new EventSource("/stream");
load.onclick = async () => show(await (await fetch("/data?ms=600&say=loaded")).text());
poll.onclick = () => { show("polling"); setInterval(() => fetch("/poll?ms=50"), 100); };
"""
STEPS = [
    {"click": {"role": "button", "name": "Load"}, "expect": "loaded"},
    {"click": {"role": "button", "name": "Poll"}, "expect": "polling"},
]


def test_it_outlasts_a_request_never_comes_on_a_polling_page_and_is_predicted_so(site, write, tmp_path):
    task = write("task.yaml", json.dumps({"app": {"url": site.page(BUTTONS, SCRIPT)}, "steps": STEPS}))
    wait, run = "network-idle:cap_s=1.5", tmp_path / "run.jsonl"
    result = api.replay(task, wait=[wait, "until"], think=1.7, out=run)
    waits = result.spans.query("tool == 'network-idle' and purpose != 'baseline'")
    assert list(waits["outcome"]) == ["ready", "timed_out"]
    assert waits["duration_s"].iloc[0] > 0.6 + 0.5 - 0.2
    assert any("step 2: network-idle reached its cap of 1.5 s" in warning for warning in result.warnings)
    (row,) = api.validate(run).to_dict()["variants"]
    assert row["predicted"]["stale_looks"] == row["measured"]["stale_looks"] == 0
    # The request and the quiet after it, then the cap. Acts and looks are left out, as a busy machine slows them.
    (predicted,) = api.report(api.calibrate(run).scenario, set={"wait": wait}).to_dict()["variants"]
    assert predicted["wait_s"] == pytest.approx(0.6 + 0.5 + 1.5, abs=0.6)


def test_a_driver_that_runs_no_script_is_refused():
    with pytest.raises(api.InputError, match=r"needs calls\.evaluate"):
        api.replay("calculator", driver="cua-driver", wait="network-idle")
