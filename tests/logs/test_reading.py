import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._trace.tools import role_of
from tests.logs import test_codex, test_otlp, test_speedrun
from tests.logs.builders import ending, figures, prompt, reply, result, save, streamed, usd

_TALK = [prompt(0), reply(1, "a", "Bash", input=100), result(2, "a"), reply(3, "b", input=200)]


def test_damaged_lines_are_counted_and_the_rest_is_read(tmp_path):
    log = save(tmp_path / "a.txt", "npm warn", _TALK[:2], "", "[1]", _TALK[2:], json.dumps(reply(4, "c", input=9))[:50])
    variant = figures(log)
    assert variant["cost_usd"] == usd(input=300)
    assert "3 damaged lines" in variant["warnings"]


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    log = save(tmp_path / "a.jsonl", _TALK)
    clean = figures(log)
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n"))
    assert figures(log) == clean


def test_counts_saved_as_text_or_with_a_point_read_the_same(tmp_path):
    log = save(tmp_path / "a.jsonl", _TALK)
    log.write_text(log.read_text().replace(": 100,", ': "100",').replace(": 200,", ": 200.0,"))
    assert figures(log)["cost_usd"] == usd(input=300)


def test_a_message_of_an_unknown_type_is_counted(tmp_path):
    log = save(tmp_path / "a.jsonl", _TALK, reply(4, "c", input=9) | {"type": "model"})
    assert "1 line of an unknown type" in figures(log)["warnings"]


def test_a_model_with_no_price_is_counted_and_the_rest_is_priced(tmp_path):
    variant = figures(save(tmp_path / "a.jsonl", _TALK, reply(4, "c", model="house-7b", input=40, output=2)))
    assert (variant["cost_usd"], variant["tokens"]["input"]) == (usd(input=300), 340)
    assert "house-7b, so the cost leaves out 1 call with 42 tokens" in variant["warnings"]


def test_a_log_with_no_price_at_all_has_no_cost(tmp_path):
    variant = figures(save(tmp_path / "a.jsonl", prompt(0), reply(4, "c", model="house-7b", input=40)))
    assert (variant["cost_usd"], variant["time_s"]) == (None, 4)


def test_a_call_is_priced_on_the_day_of_its_log(tmp_path):
    def cost(day):
        line = reply(0, "a", model="gemini-3.8-flash", input=1000) | {"timestamp": f"{day}T10:00:00Z"}
        return figures(save(tmp_path / "a.jsonl", line))["cost_usd"]

    assert cost("2027-01-02") == pytest.approx(2 * cost("2026-12-20"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"driver,task\na,b\n", "no known format"),
        (b'{"a": 1}\n{"b": 2}\n', "no known format"),
        (b"", "is empty"),
        (b'{"resourceSpans": [', "not valid JSON"),
        (json.dumps(_TALK[1]).encode("utf-16"), "UTF-16"),
        (json.dumps(_TALK[0]).encode(), "no model call"),
    ],
)
def test_a_file_that_gives_no_figures_is_an_error_with_its_cause(tmp_path, content, cause):
    (tmp_path / "a.jsonl").write_bytes(content)
    for path in (tmp_path / "a.jsonl", tmp_path):
        with pytest.raises(api.InputError, match=cause):
            api.profile(path)


def test_the_command_exits_2_on_a_missing_file(cli):
    assert "nowhere.jsonl: cannot be read" in cli("profile", "nowhere.jsonl", expect=2).stderr


def test_a_folder_may_hold_other_files_and_several_formats(tmp_path):
    save(tmp_path / "a.jsonl", _TALK)
    save(tmp_path / "runlog.jsonl", test_speedrun.events())
    save(tmp_path / "settings.json", {"theme": "dark"})
    variant = figures(tmp_path)
    assert (variant["episodes"], variant["time_s"], variant["cost_usd"]) == (2, (3 + 10) / 2, usd(input=300 / 2))
    assert "cost_usd" in variant["lower_bounds"]
    assert "1 file of no known format" in variant["warnings"]
    assert "1 episode has no cost at all" in variant["warnings"]


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "purpose"),
    [
        ("mcp__playwright__browser_snapshot", b"", "observe", "look"),
        ("mcp__cua__get_window_state", b"", "observe", "look"),
        ("mcp__search__click", b"", "act", None),
        ("browser_wait_for", b"", "wait", "until"),
        ("Read", b"", "observe", "read"),
        ("computer", b'{"action": "screenshot"}', "observe", "look"),
        ("computer", b'{"action": "left_click"}', "act", None),
        ("Bash", b'{"command": "sleep 2"}', "wait", "sleep"),
        ("Bash", b'{"command": "agent-browser snapshot -i"}', "observe", "look"),
        ("Bash", b'{"command": "sleep 2 && make"}', "act", None),
    ],
)
def test_a_tool_s_role_is_read_from_its_name_and_arguments(name, arguments, kind, purpose):
    assert role_of(name, arguments) == (kind, purpose)


_SAMPLES = [
    _TALK,
    [streamed("a", "click", input=5), ending(2, 1, 0.1, input=5)],
    test_codex.start(0, "p") + test_codex.first_turn(0),
    [test_otlp.export(test_otlp.chat("m", "", 0, 3), test_otlp.span("t", "m", 1, 2, "execute_tool"))],
    test_speedrun.events(),
]


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])


@pytest.mark.parametrize("sample", _SAMPLES)
@given(data=st.data())
def test_a_wrong_value_anywhere_gives_figures_or_an_input_error(tmp_path_factory, sample, data):
    records = json.loads(json.dumps(sample))
    node, key = data.draw(st.sampled_from(list(_places(records))))
    node[key] = data.draw(st.sampled_from([None, -1, 0, 1.5, "", "x", [], {}, [{}], True]))
    log = tmp_path_factory.getbasetemp() / "wrong.jsonl"
    log.write_text("\n".join(map(json.dumps, records)))
    with suppress(api.InputError):
        profile = api.profile(log, steps=True)
        assert json.loads(profile.render("json"))["variants"][0]["episodes"] >= 1
        assert "episode" in profile.render("markdown")
