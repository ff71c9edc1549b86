"""The built-in driver, on a real Chromium."""

import json
import os
import signal

import pytest

from costmodel import api
from tests.waits.site import serving

pytestmark = pytest.mark.live


PAGE = """<!doctype html><title>t</title>
<input aria-label="Search" placeholder="Words" onkeydown="if (event.key == 'Enter') out.textContent = 'Found ' + value">
<button onclick="out.textContent = 'Hello ' + prompt('Who?')">Ask</button>
<button onclick="setTimeout(() => alert('Late news'), 200)">Tell</button>
<button onclick="window.open('next.html')">Pop up</button>
<button onclick="setTimeout(() => out.innerHTML = '<button>Fresh</button>', 1000)">Grow</button>
<button>Rest</button>
<button onclick="for (;;) {}">Freeze</button>
<button disabled>Off</button>
<a href="next.html">Onward</a>
<p id="out"></p>"""


@pytest.fixture
def task(write):
    write("page.html", PAGE)
    write("next.html", "<h1>Second page</h1><button onclick='window.close()'>Shut</button>")
    return lambda steps: write("task.yaml", f"app: {{page: page.html}}\nsteps:\n{steps}")


def test_keys_navigation_script_dialogs_and_new_pages(task, tmp_path):
    steps = """
  - type: {role: textbox, name: Search, text: Zoë}
    expect: {role: textbox, value: Zoë}
  - {key: enter, expect: Found Zoë}
  - {click: Ask, expect: {role: dialog, name: "Who?"}}
  - type: {role: textbox, text: Ada}
  - {click: OK, expect: Hello Ada}
  - {click: Tell, expect: Late news}
  - {key: Escape, expect: {role: dialog, absent: true}}
  - {click: Pop up, expect: Second page}
  - {click: Shut, expect: {name: Onward}}
  - {click: Onward, expect: Second page}
  - {navigate: page.html, expect: {name: Onward}}
"""
    result = api.replay(task(steps), wait=["window-poll:cap_s=1.5", "until"], think=0.2, out=tmp_path / "run.jsonl")
    assert result.failed == 0
    polled = result.steps.query("variant != 'until' and wait_outcome == 'ready'")
    assert list(polled["step"]) == [3, 6, 8]
    assert "window_s" in api.calibrate(tmp_path / "run.jsonl").scenario["task"]["steps"][7]["recorded"][0]
    assert result.variants["over_waited_s"].isna().all()


@pytest.mark.parametrize("closing", ["click: Shut", "key: Escape"])
def test_an_action_that_closes_its_own_page_is_done(task, write, closing):
    """The page may go before Playwright hears that the input arrived, or after. Many tries meet both orders."""
    write("next.html", "<body onkeydown='window.close()'><button onclick='window.close()'>Shut</button>")
    steps = f"  - {{click: Pop up, expect: {{name: Shut}}}}\n  - {{{closing}, expect: {{name: Onward}}}}\n"
    result = api.replay(task(steps * 4), wait="until", think=0)
    assert list(result.spans.query("kind == 'act'")["outcome"]) == ["done"] * 8


def test_a_page_that_closes_before_the_click_can_land_has_expired(task, write):
    """The button is covered, and the page closes when Playwright scrolls down to it."""
    cover = "<div style='position: fixed; inset: 0'></div>"
    write("next.html", f"<body onscroll='window.close()'><button style='margin-top: 300vh'>Shut</button>{cover}")
    result = api.replay(task("  - {click: Pop up, expect: {name: Shut}}\n  - click: Shut"), wait="until", think=0)
    assert list(result.spans.query("kind == 'act'")["outcome"]) == ["done", "expired"]


def test_a_target_that_comes_late_forces_a_look(task):
    result = api.replay(task("  - click: Grow\n  - click: Fresh"), think=1.5)
    assert tuple(result.variants.loc["none", ["forced_looks", "stale_looks", "model_calls"]]) == (1, 0, 4)


def test_screenshots_are_priced_by_their_size(task):
    plain, seen = (
        api.replay(task("  - click: Rest"), wait="phoneshell", think=0, set={"driver.screenshots": on}).variants
        for on in (False, True)
    )
    # Two looks at 1280x720, which is 46 by 26 patches.
    assert (seen["tokens.cache_write"] - plain["tokens.cache_write"]).item() == 2 * 46 * 26


@pytest.mark.parametrize(
    ("button", "timeout_s", "code", "message"),
    [("Off", 30, 1, "element is not enabled"), ("Freeze", 4, 4, "the browser hung in click")],
)
def test_a_refusal_and_a_frozen_page_name_the_step(cli, task, started, button, timeout_s, code, message):
    options = ["--think", "0", "--set", f"driver.timeout_s={timeout_s}", "--out", "run.jsonl"]
    done = cli("replay", task(f"  - click: {button}"), *options, expect=code)
    assert f'step 1 (click element "{button}")' in done.stderr
    assert message in done.stderr
    assert not started()


def test_ctrl_c_keeps_the_finished_spans_and_ends_the_browser(tmp_path, started, replaying):
    child = replaying("demo", "--think", "2")
    os.killpg(child.pid, signal.SIGINT)
    _, stderr = child.communicate(timeout=60)
    assert child.returncode == 130
    assert "interrupted at none, episode 1, step 2" in stderr
    assert "Traceback" not in stderr
    assert list(api.profile(tmp_path / "run.jsonl").spans["kind"][:4]) == ["model", "act", "wait", "observe"]
    assert not started()


def test_a_browser_that_dies_is_the_drivers_failure(started, replaying):
    child = replaying("demo", "--think", "2")
    for process in started():
        if "chrom" in process.name():
            process.kill()
    _, stderr = child.communicate(timeout=60)
    assert child.returncode == 4
    assert 'step 2 (click button "300 ms"): the browser died' in stderr
    assert "Traceback" not in stderr
    assert not started()


@pytest.mark.live
def test_a_look_at_a_page_that_is_leaving_is_stale_and_does_not_wait_for_the_next(write):
    with serving() as site:
        url = site.page('<form action="/data"><input name="ms" aria-label="Delay"></form>', "")
        step = {
            "type": {"role": "textbox", "text": "3000", "submit": True},
            "expect": {"role": "textbox", "absent": True},
        }
        task = write("task.yaml", json.dumps({"app": {"url": url}, "steps": [step]}))
        (figures,) = api.replay(task, wait="fixed:0.3", think=1).to_dict()["variants"]
    assert (figures["failed"], figures["stale_looks"] >= 1) == (0, True)
