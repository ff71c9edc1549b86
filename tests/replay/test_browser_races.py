"""Waits that race a page's reactions, on a real Chromium."""

import pytest

from costmodel import api

pytestmark = [pytest.mark.live, pytest.mark.timing]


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
