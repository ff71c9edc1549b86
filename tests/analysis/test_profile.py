import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._models.rates import Rates
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Event, Returned, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter
from tests.logs.builders import RATES, figures, image, prompt, reply, result, save, stamp, usd


@pytest.fixture
def log(tmp_path):
    return tmp_path / "talk.jsonl"


def test_dollars_by_bucket_and_by_model(log):
    save(log, prompt(0), reply(1, "a", write=1000, output=100), reply(2, "b", model="claude-haiku-4-5", input=750))
    parts = figures(log)["breakdown"]
    assert [row["cost_usd"] for row in parts["by_bucket"]] == [0.00075, 0.00375, 0, 0, 0.0015]
    assert [(row["model"], row["share"]) for row in parts["by_model"]] == [
        ("claude-sonnet-4-6", 0.875),
        ("claude-haiku-4-5", 0.125),
    ]


def test_calls_per_action_leave_looks_and_bookkeeping_out_of_the_actions(log):
    tools = ["click", "take_snapshot", "TodoWrite", "click"]
    lines = [line for n, tool in enumerate(tools) for line in (reply(n, str(n), tool), result(n, str(n)))]
    variant = figures(save(log, lines, reply(9, "end")))
    assert (variant["actions"], variant["calls_per_action"], variant["stale_looks"]) == (2, 2.5, None)


@pytest.mark.parametrize(
    ("between", "cause"),
    [
        ([prompt(400)], "expired"),
        ([prompt(100)], "prefix changed or missed"),
        ([{"type": "system", "subtype": "compact_boundary", "timestamp": stamp(400)}], "compaction"),
    ],
)
def test_a_cache_loss_costs_the_write_less_the_read(log, between, cause):
    save(log, prompt(0), reply(1, "a", write=8000, read=2000), between, reply(401, "b", write=8500, read=2000))
    (loss,) = figures(log)["breakdown"]["cache_losses"]["costliest"]
    assert (loss["step"], loss["tokens"], loss["cause"]) == (2, 8000, cause)
    assert loss["cost_usd"] == usd(write=8000, read=-8000)


def test_a_child_s_first_call_is_not_a_loss_of_its_parent_s_cache(log):
    save(log.parent / "talk/subagents/agent-1.jsonl", prompt(1), reply(2, "c", write=5000))
    assert figures(save(log, prompt(0), reply(1, "a", write=9000)))["breakdown"]["cache_losses"]["count"] == 0


def test_a_wait_whose_result_is_20_000_tokens_is_charged_for_its_whole_life(log):
    save(
        log,
        prompt(0),
        [reply(1, "a", "browser_wait_for", write=5000, output=50), result(2, "a", "x" * 70_000)],
        [reply(3, "b", "click", write=20_050, read=5000), result(4, "b")],
        [reply(5, "c", "click", write=10, read=25_050), result(6, "c")],
        reply(7, "d", write=10, read=25_060),
    )
    costliest = figures(log)["breakdown"]["results"]["costliest"][0]
    assert (costliest["tool"], costliest["tokens"]) == ("browser_wait_for", 20_000)
    assert costliest["lifetime_usd"] == usd(write=20_000, read=2 * 20_000)


def test_a_screenshot_is_paid_again_at_a_loss_and_not_after_a_compaction(log):
    save(
        log,
        [prompt(0), reply(1, "a", "screenshot", write=5000), result(2, "a", [image(1000, 1000)])],
        [reply(3, "b", write=1296, read=5000), reply(4, "c", write=1300, read=5000)],
        [{"type": "system", "subtype": "compact_boundary", "timestamp": stamp(5)}, reply(6, "d", write=900, read=5000)],
    )
    assert figures(log)["breakdown"]["results"]["screenshots_usd"] == usd(write=2 * 1296)


@given(st.lists(st.tuples(st.integers(1, 3000), st.integers(0, 12)), min_size=1, max_size=10))
def test_the_results_lives_add_up_to_the_bill_beyond_the_prefix(tmp_path_factory, steps):
    """Each call reads the context up to some earlier call's end, and writes the rest."""
    ends, lines, expected = [10_000], [prompt(0), reply(0, "0", "click", write=10_000)], 0.0
    for number, (size, kept) in enumerate(steps, 1):
        read = ends[min(kept, len(ends) - 1)]
        ends.append(ends[-1] + size)
        lines += [
            result(number, str(number - 1)),
            reply(number, str(number), "click", read=read, write=ends[-1] - read),
        ]
        expected += (read - 10_000) * RATES["read"] + (ends[-1] - read) * RATES["write"]
    variant = figures(save(tmp_path_factory.getbasetemp() / "lives.jsonl", lines))
    assert variant["breakdown"]["results"]["lifetime_usd"] == pytest.approx(expected)


def _looked(log, tool, *screens):
    lines = [line for n, each in enumerate(screens) for line in (reply(n, str(n), tool), result(n, str(n), each))]
    return figures(save(log, lines))["breakdown"]["looks"]["unchanged"]


def test_an_unchanged_screen_is_seen_through_new_references(log):
    assert _looked(log, "take_snapshot", "uid=1_0 button Save", "uid=2_0 button Save", "uid=3_0 text Saved") == 1
    assert _looked(log, "screenshot", [image(9, 9)], [image(9, 9, shade=1)], [image(9, 9, shade=1)]) == 1


def test_a_screenshot_saved_to_a_file_says_nothing_of_the_screen(log):
    assert _looked(log, "screenshot", "Saved to a.png", "Saved to a.png") is None


def _recording(path, *events):
    with RunWriter(path) as run:
        run.add(Variant("live", rates=Rates(1, 1, 0.1, 2), tokens_basis="estimated"))
        run.add(EpisodeStart(1, "live"))
        run.add(Span(1, 1, "observe", 0, 1, "measured", tool="look", returned=Returned(3500, hash="a")))
        run.add(Span(1, 1, "model", 1, 2, "inferred", tokens=Tokens(cache_write=1000, cache_read=5000)))
        run.add(Span(1, 1, "observe", 3, 1, "measured", tool="look", returned=Returned(3500, hash="a")))
        for changed in events:
            run.add(Event(1, 1, "late_check", 4, {"changed": changed}))
        run.add(EpisodeEnd(1, 4, False))
    return path


def test_a_recording_shows_its_late_checks_and_no_stale_looks(tmp_path):
    path = _recording(tmp_path / "run.jsonl", True, False, True)
    variant = figures(path)
    assert (variant["breakdown"]["late_checks"], variant["stale_looks"]) == ({"count": 3, "late": 2}, None)
    assert variant["breakdown"]["looks"]["unchanged"] == 1
    assert variant["breakdown"]["results"]["lifetime_usd"] == pytest.approx(1000 * 2e-6)
    text = " ".join(api.profile(path).render(detail=True).split())
    assert "2 had changed, so the reply was merely late" in text
    assert "Tokens are estimated" in text
    assert figures(_recording(tmp_path / "plain.jsonl"))["breakdown"]["late_checks"] is None


def test_a_run_and_logs_together_stay_apart(tmp_path, log, cli):
    save(log, prompt(0), reply(1, "a", input=100))
    variants = cli("profile", _recording(tmp_path / "run.jsonl"), log, "--format", "json").json["variants"]
    assert [(each["name"], each["time_s"]) for each in variants] == [("live", 4), ("talk", 1)]
    assert variants[1]["cost_usd"] == usd(input=100)


def test_no_text_of_a_log_reaches_the_profile(log):
    save(log, prompt(0, "hunter2"), reply(1, "a", "take_snapshot", input=9), result(2, "a", "hunter2"))
    profile = api.profile(log, steps=True)
    assert "hunter2" not in json.dumps(profile.to_dict()) + profile.spans.to_csv()


def test_logs_that_are_named_one_by_one_are_called_after_the_first_session(tmp_path):
    paths = [save(tmp_path / f"{name}.jsonl", prompt(0), reply(1, name, input=9)) for name in ("login", "pay", "quit")]
    assert [each.name for each in api.profile(*paths).data.variants] == ["login and 2 more"]
