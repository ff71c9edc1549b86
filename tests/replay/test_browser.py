"""The built-in driver, on a real Chromium."""

import os
import signal

import pytest

from costmodel import api

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def reactions():
    return api.replay("reactions", wait=["arc", "cua", "until"], think=0.6)


@pytest.fixture(scope="module")
def steps(reactions):
    return reactions.steps.set_index(["variant", "label"])


def test_arc_catches_300_ms_and_misses_800_ms_and_the_dialog_after_a_change(steps):
    arc = steps.loc["arc"]
    assert tuple(arc.loc["300 ms", ["wait_outcome", "stale_looks"]]) == ("ready", 0)
    assert tuple(arc.loc["800 ms", ["wait_outcome", "stale_looks"]]) == ("no_reaction", 1)
    assert tuple(arc.loc["change, then dialog", ["wait_outcome", "stale_looks"]]) == ("ready", 1)
    assert tuple(arc.loc["does nothing", ["wait_outcome", "stale_looks"]]) == ("no_reaction", 0)
    assert arc.loc["type a name", "wait_outcome"] == "ready"


def test_the_ticking_clock_holds_arc_to_its_cap(steps):
    assert steps.loc[("arc", "ticking clock"), "wait_outcome"] == "timed_out"
    assert steps.loc[("arc", "ticking clock"), "wait_s"] >= 2


def test_cua_catches_a_dialog_at_800_ms_and_pays_its_second_on_a_plain_click(steps):
    cua = steps.loc["cua"]
    assert tuple(cua.loc["dialog at 800 ms", ["wait_outcome", "stale_looks"]]) == ("ready", 0)
    assert cua.loc["instant", "wait_outcome"] == "timed_out"
    assert cua.loc["instant", "wait_s"] >= 1


def test_until_is_never_stale_and_does_not_wait_on_a_step_without_an_expect(reactions, steps):
    assert tuple(reactions.variants.loc["until", ["model_calls", "stale_looks"]]) == (12, 0)
    assert steps.loc[("until", "does nothing"), "wait_outcome"] == "elapsed"


def test_the_apps_own_log_audits_the_waits(reactions, steps):
    assert steps.loc[("cua", "instant"), "over_waited_s"] >= 1
    assert steps.loc[("arc", "800 ms"), "over_waited_s"] == 0
    assert reactions.variants.loc["arc", "late_looks"] == reactions.variants.loc["arc", "stale_looks"] > 0
    assert reactions.warnings == []


def test_the_spans_add_up_to_wall_time(reactions):
    episodes = reactions.episodes.set_index("episode")
    spanned_s = reactions.spans.groupby("episode")["duration_s"].sum()
    assert list(spanned_s + episodes["other_s"]) == pytest.approx(list(episodes["time_s"]), abs=1e-4)
    assert (episodes["other_s"] < 0.01 * episodes["time_s"]).all()


def test_the_demo_shows_the_race_and_profile_prints_the_same(cli, tmp_path, started):
    waits = ["--wait", "none", "--wait", "until"]
    done = cli("replay", "demo", *waits, "--think", "1", "--out", "run.jsonl", "--steps")
    assert "[1/2] none" in done.stderr
    assert done.stdout == cli("profile", "run.jsonl", "--steps").stdout
    none, until = cli("profile", "run.jsonl", "--format", "json").json["variants"]
    assert none["device_s"] < until["device_s"]
    assert none["model_calls"] > until["model_calls"] == 5
    assert none["time_s"] > until["time_s"]
    assert none["cost_usd"] > until["cost_usd"]
    assert not any(shown in (tmp_path / "run.jsonl").read_text() for shown in ("Ada", "Quick done", "Known"))
    assert not started()


PAGE = """<!doctype html><title>t</title>
<input aria-label="Search" placeholder="Words" onkeydown="if (event.key == 'Enter') out.textContent = 'Found ' + value">
<button onclick="out.textContent = 'Hello ' + prompt('Who?')">Ask</button>
<button onclick="setTimeout(() => alert('Late news'), 200)">Tell</button>
<button onclick="window.open('next.html')">Pop up</button>
<button onclick="setTimeout(() => out.innerHTML = '<button>Fresh</button>', 300)">Grow</button>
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
    result = api.replay(task(steps), wait=["window-poll:cap_s=0.7", "until"], think=0.2, out=tmp_path / "run.jsonl")
    assert result.failed == 0
    polled = result.steps.query("variant != 'until' and wait_outcome == 'ready'")
    assert list(polled["step"]) == [3, 6, 8]
    assert "window_s" in api.calibrate(tmp_path / "run.jsonl").scenario["task"]["steps"][7]["recorded"][0]
    assert result.variants["over_waited_s"].isna().all()


def test_a_target_that_comes_late_forces_a_look(task):
    result = api.replay(task("  - click: Grow\n  - click: Fresh"), think=0.7)
    assert tuple(result.variants.loc["none", ["forced_looks", "stale_looks", "model_calls"]]) == (1, 0, 4)


def test_screenshots_are_priced_by_their_size(task):
    plain, seen = (
        api.replay(task("  - click: Grow"), wait="phoneshell", think=0, set={"driver.screenshots": on}).variants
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
