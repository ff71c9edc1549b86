"""Copied, cut and mistimed logs never change a total in silence."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costmodel import api
from costmodel._logs import parallel
from tests.logs import test_codex as codex
from tests.logs import test_otlp as otel
from tests.logs import test_speedrun
from tests.logs.builders import counts, ending, figures, prompt, reply, result, save, split, streamed, streamed_result
from tests.logs.test_bill import EXEC, GEMINI, using


def talk(stamps=range(7)):
    at = list(stamps)
    lines = [prompt(at[0])]
    for n in range(3):
        lines += [reply(at[2 * n + 1], str(n), "click", input=100 + n), result(at[2 * n + 2], str(n))]
    return [line | {"uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None} for n, line in enumerate(lines)]


_TOOL_TURN = [codex.turn(0), codex.call(1, "x"), codex.count(1, (1000, 400, 50)), codex.output(2, "x"), codex.done(2)]
_STREAM = [streamed("a", "click", input=5), streamed_result("a"), streamed("b", input=7)]
_ROOT = otel.span("r", "", 0, 5, "invoke_agent", usage__input_tokens=2000, usage__output_tokens=20)
LOGS = {
    "transcript": talk(),
    "stream": [*_STREAM, ending(4, 3, 0.000186, input=12, output=10)],
    "rollout": [*codex.start(0, "p"), *_TOOL_TURN, *codex.second_turn(5)],
    "exec": EXEC,
    "spans": [otel.export(otel.chat(id, "r", n, n + 1, usage__cached_tokens=0)) for n, id in enumerate("ab")]
    + [otel.export(_ROOT)],
    "gemini": GEMINI,
    "speedrun": test_speedrun.events(),
}
# Nothing in these refers to an earlier line or sums them, so a line that is gone leaves no sign.
_HIDE_DELETIONS = ("gemini", "speedrun")


EDITS = st.tuples(st.sampled_from(["delete", "cut", "repeat"]), st.integers(0, 9), st.integers(1, 5))


def totals(path):
    variant = figures(path, model="gpt-5.4")
    found = [variant[key] for key in ("episodes", "model_calls", "actions", "cost_usd")]
    return (*found, *counts(variant)), variant["time_s"], variant["warnings"]


@pytest.mark.parametrize("name", LOGS)
def test_a_log_joined_to_itself_or_copied_is_counted_once(tmp_path, name):
    *clean, warnings = totals(save(tmp_path / "two/a.jsonl", LOGS[name]))
    assert not warnings
    copy = "\r\n".join(json.dumps(line, separators=(",", ":")) for line in LOGS[name])
    (tmp_path / "two/other name.json").write_text(copy)
    for path in (save(tmp_path / "joined.jsonl", LOGS[name] * 2), tmp_path / "two"):
        *found, warnings = totals(path)
        assert found == clean
        assert "once" in warnings or "already read" in warnings


@pytest.mark.parametrize("name", LOGS)
@settings(max_examples=40, derandomize=True)
@given(data=st.data())
def test_deleting_cutting_or_repeating_lines_changes_no_total_without_a_warning(tmp_path_factory, name, data):
    lines = [json.dumps(line) for line in LOGS[name]]
    log = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    clean, clean_s, _ = totals(save(log, lines))
    damage = data.draw(st.sampled_from(["cut", "repeat", *([] if name in _HIDE_DELETIONS else ["delete"])]))
    at = data.draw(st.integers(0, len(lines) - 1))
    if damage == "cut":
        lines[at] = lines[at][: data.draw(st.integers(1, len(lines[at]) - 1))]
    elif damage == "repeat":
        end = data.draw(st.integers(at + 1, len(lines)))
        lines[end:end] = lines[at:end]
    else:
        del lines[at]
    try:
        found, found_s, warnings = totals(save(log, lines))
    except api.InputError:
        return
    # A line that only marks a moment, such as the end of a turn, is referred to by no other.
    assert warnings or (found == clean and (found_s == clean_s or damage == "delete"))


def transcript(run, pace):
    lines = [prompt(0)]
    for n in range(3):
        lines += [reply((2 * n + 1) * pace, f"{run}{n}", *["click"][: 2 - n], input=round(100 * pace) + n)]
        lines += [result((2 * n + 2) * pace, f"{run}{n}")] if n < 2 else []
    return [line | {"uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None} for n, line in enumerate(lines)]


def stream(run, pace):
    size = round(100 * pace)
    lines = [streamed("a", "click", input=size), streamed_result("a"), streamed("b", input=size + 1)]
    return [line | {"session_id": run} for line in [*lines, ending(4 * pace, 3 * pace, 1, input=2 * size + 1)]]


def rollout(run, pace):
    size = round(1000 * pace)
    first = [codex.call(pace, "x"), codex.count(pace, (size, 0, 5)), codex.output(2 * pace, "x")]
    second = [codex.said(3 * pace), codex.count(3 * pace, (2 * size + 1, 0, 10), (size + 1, 0, 5))]
    return [*codex.start(0, run), codex.turn(0), *first, *second, codex.done(3 * pace)]


def spans(run, pace):
    size, long_s = round(1000 * pace), round(100 * pace)
    calls = [otel.chat(id, "r", n, n + 1, size, trace=run, usage__cached_tokens=0) for n, id in enumerate("ab")]
    root = otel.span("r", "", 0, long_s, "invoke_agent", run, usage__input_tokens=2 * size, usage__output_tokens=20)
    return [otel.export(span) for span in [*calls, root]]


def sides(folder, make, change=list):
    """Three runs on each side. Those after the change take a fifth more time and input."""
    for number in range(3):
        for side, pace in (("before", 1 + number / 100), ("after", 1.2 + number / 100)):
            lines = [json.dumps(line) for line in make(f"{side}{number}", pace)]
            save(folder / side / f"run{number}.jsonl", change(lines) if side == "after" else lines)
    return folder / "before", folder / "after"


@pytest.mark.parametrize("make", [transcript, stream, rollout, spans])
@settings(max_examples=40, derandomize=True)
@given(edits=st.lists(EDITS, min_size=1, max_size=2), on=st.sampled_from(["time", "cost"]))
def test_no_damage_to_the_logs_of_a_slower_agent_gives_a_pass(tmp_path_factory, make, edits, on):
    def damaged(lines):
        for edit, start, count in edits:
            start %= len(lines) or 1
            part = lines[start : start + count]
            lines[start : start + count] = {"delete": [], "cut": [line[:40] for line in part], "repeat": part * 2}[edit]
        return lines

    only_repeats = all(edit == "repeat" for edit, _, _ in edits)
    try:
        compared = api.compare(*sides(tmp_path_factory.getbasetemp() / "sides", make, damaged), on=on)
    except api.InputError:
        assert not only_repeats
        return
    assert compared.verdict == "slower" if only_repeats else compared.verdict != "pass"
    assert all(row["change"] != "better" for row in compared.to_dict()["measures"])


@pytest.mark.parametrize("kept", [0, 30, 400])
def test_a_damaged_log_is_left_out_of_a_comparison_and_meets_no_budget(tmp_path, kept):
    slow, quick = reversed(sides(tmp_path, transcript))
    assert (api.compare(slow, quick).verdict, api.profile(quick, budget="mean_cost=1").within_budget) == ("pass", True)
    (quick / "run3.jsonl").write_text("\n".join(map(json.dumps, transcript("cut", 1)))[:kept])
    compared = api.compare(slow, quick).to_dict()
    assert (compared["verdict"], compared["lost_episodes"], compared["candidate"]["launches"]) == ("inconclusive", 1, 3)
    assert not api.profile(quick, budget="mean_cost=1").within_budget


def test_a_programs_own_messages_and_an_agent_that_always_ends_on_a_tool_can_pass(tmp_path):
    slow, quick = reversed(sides(tmp_path, lambda *run: transcript(*run)[:-1]))
    with (quick / "run0.jsonl").open("a") as log:
        log.write("npm warn: something\n")
    assert api.compare(slow, quick).verdict == "pass"


@pytest.mark.parametrize("name", [name for name in LOGS if name not in ("speedrun", "spans", "stream")])
def test_a_null_count_of_the_input_is_unknown_and_not_zero(tmp_path, name):
    lines = [re.sub(r'("input(_tokens)?": )\d+', r"\1null", json.dumps(line)) for line in LOGS[name]]
    variant = figures(save(tmp_path / "a.jsonl", lines), model="gpt-5.4")
    assert (variant["cost_usd"], (variant["tokens"] or {}).get("input")) == (None, None)
    assert "no token count" in variant["warnings"]


@pytest.mark.parametrize(
    ("stamps", "time_s"),
    [
        ([0, 1, 2, 32_403, 32_404, 32_405, 32_406], 5),
        ([0, 1, 2, 3e8, 4, 5, 6], 6),
        ([0, 1, 2, 3, 4, 5, 3e8], 5),
        ([9000, 1, 2, 3, 4, 5, 6], 5),
        ([0, 1, 2, -900, 4, 5, 6], 6),
        ([0, 1, 2, -3597, -3596, -3595, -3594], 5),
    ],
)
def test_a_jump_of_the_clock_is_taken_out_and_named(tmp_path, stamps, time_s):
    variant = figures(save(tmp_path / "a.jsonl", talk(stamps)))
    assert variant["time_s"] == time_s == pytest.approx(sum(split(variant)[1:]))
    assert "clock" in variant["warnings"]


def test_a_person_may_be_away_for_a_day(tmp_path):
    variant = figures(save(tmp_path / "a.jsonl", prompt(0), reply(1, "a"), prompt(86_401), reply(86_402, "b")))
    assert (variant["human_s"], variant["warnings"]) == (86_400, "")


def test_several_cores_give_the_same_profile_and_show_progress(tmp_path, monkeypatch):
    for n in range(4):
        searched = using(reply(9, f"own {n}", input=n + 1), server_tool_use={"web_search_requests": 1})
        save(tmp_path / f"{n}.jsonl", talk() if n % 2 else [prompt(0)], searched, "cut")
    alone, lines = figures(tmp_path), []
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES_BYTES", 0)
    assert figures(tmp_path, progress=lambda text, lasting: lines.append(text)) == alone
    assert len(lines) == 4


def test_advice_that_is_ranked_on_another_core_is_the_same(tmp_path, monkeypatch):
    for n in range(4):
        calls = [reply(call + 1, f"{n}.{call}", input=5000 + 100 * (n + call), output=10) for call in range(5)]
        save(tmp_path / f"{n}.jsonl", prompt(0), calls)
    monkeypatch.setattr("costmodel._whatif.savings.MOST_CALLS_RANKED", 8)
    monkeypatch.setattr("costmodel._progress._processes", lambda jobs: 1)
    alone = figures(tmp_path)
    assert (alone["advice_episodes"], alone["advice"][0]["change"]) == (2, "prompt_caching")
    monkeypatch.setattr("costmodel._progress._processes", lambda jobs: 2)
    assert figures(tmp_path) == alone
