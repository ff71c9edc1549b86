"""Advice that can be tried, budgets, and folders side by side."""

import shlex

import pytest

from costmodel import api
from costmodel._drivers.driver_file import load_driver
from costmodel._inputs.bundled import locate
from costmodel._record.mcp_proxy.reader import ToolKinds
from costmodel._trace.tools import role_of
from tests.logs.builders import figures, image, prompt, reply, result, save, usd
from tests.whatif.test_advice import advice, talk

_STALE = [("snapshot", 90, "a"), ("click", 9, "ok")] * 2 + [("snapshot", 90, "b")]


def uncached(path):
    lines = [(reply(3 * n + 2, str(n), "click", input=5000 + 500 * n), result(3 * n + 3, str(n))) for n in range(4)]
    return save(path, prompt(0), *map(list, lines), reply(14, "end", input=7000))


@pytest.mark.parametrize(
    ("name", "arguments", "role"),
    [
        ("mcp__peekaboo__see", b"", ("observe", "look")),
        ("mcp__painter__image", b"", ("act", None)),
        ("Bash", rb'{"command": "agent-browser snapshot 2>&1 | grep -i \"total\""}', ("observe", "look")),
        ("Bash", b'{"command": "agent-browser snapshot && rm x"}', ("act", None)),
        ("browser_tabs", b'{"action": "list"}', ("observe", "read")),
        ("browser_tabs", b'{"action": "select", "index": 1}', ("act", None)),
        ("inner_text", b"", ("observe", "look")),
        ("content", b"", ("observe", "look")),
        ("wait", b'{"cell_id": "1"}', ("wait", "collect")),
        ("exec", b"await tools.mcp__playwright__browser_snapshot({})", ("observe", "look")),
    ],
)
def test_a_role_comes_from_the_driver_files_and_then_from_the_name(name, arguments, role):
    assert role_of(name, arguments) == role


def test_an_agent_without_a_cache_is_first_told_to_turn_it_on(tmp_path):
    first = figures(uncached(tmp_path / "a.jsonl"))["advice"][0]
    assert (first["change"], first["saves_usd"]) == ("prompt_caching", usd(input=30_000, write=-7000, read=-23_000))


def test_a_long_even_action_is_a_sleep_unless_it_is_a_command(tmp_path):
    assert advice(talk(tmp_path / "a.jsonl", [("click", 9, "ok")] * 5, tool_s=2), "wait")["saves_s"] == pytest.approx(
        5 * (2 - 0.34)
    )
    assert advice(talk(tmp_path / "a.jsonl", [("Bash", 9, "ok")] * 5, tool_s=2), "wait") is None


def test_an_action_repeated_after_an_unchanged_look_suggests_a_stale_screen(tmp_path):
    log = talk(tmp_path / "a.jsonl", _STALE)
    assert (figures(log)["breakdown"]["looks"]["repeated_actions"], advice(log, "wait")["saves_s"]) == (
        1,
        pytest.approx(7 - 0.34),
    )


@pytest.mark.parametrize("driver", ["playwright-mcp", "chrome-devtools-mcp", "cua-driver"])
def test_a_tool_has_the_same_role_in_a_recording_and_in_a_log(driver):
    file = load_driver(locate("driver", driver)).file
    kinds = ToolKinds(file)
    for tool in {*file.tools, *(call.tool for call in file.calls.given.values())}:
        assert kinds.role(tool, {}, False) == role_of(f"mcp__{driver}__{tool}", b"{}"), tool


@pytest.mark.parametrize(
    "make",
    [
        uncached,
        lambda path: talk(path, _STALE, write="write_1h"),
        lambda path: talk(path, [("click", 50, "ok"), ("screenshot", 1500, [image(1000, 1000)])] * 6, tool_s=2),
    ],
)
def test_each_piece_of_advice_is_what_its_command_gives_and_can_be_a_scenario(tmp_path, make):
    log = make(tmp_path / "my log.jsonl")
    pieces = figures(log)["advice"]
    assert pieces == [
        each | {"command": piece["command"]}
        for each, piece in zip(api.whatif(log).to_dict()["ranking"], pieces, strict=True)
    ]
    for each in pieces:
        assert each["command"] in api.profile(log).render(detail=True)
        *_, path, _, change = shlex.split(each["command"])
        tried = api.whatif(path, change=change).data
        assert (tried.saves_s, tried.saves_usd) == (each["saves_s"], each["saves_usd"])
        if each["change"] != "tools":
            before, after = api.calibrate(path, what_if=each["change"]).scenario["variants"].values()
            assert before != after
            assert "sized" not in str(after)


def test_a_change_that_a_scenario_cannot_express_points_to_whatif(tmp_path):
    with pytest.raises(api.InputError, match="costmodel whatif"):
        api.calibrate(uncached(tmp_path / "a.jsonl"), what_if="compact_at=100k")


def test_calibrate_returns_its_cautions_and_keeps_children_off_the_device(tmp_path):
    save(tmp_path / "a/subagents/agent-1.jsonl", prompt(1), reply(10, "c", input=10_000))
    log = save(
        tmp_path / "a.jsonl", prompt(0), reply(1, "a", "Agent", input=9), result(11, "a"), reply(12, "b", input=9)
    )
    fitted = api.calibrate(log)
    assert list(fitted.variants.iloc[0][["time_s", "device_s"]]) == [12, 1]
    assert any("9.0 s of child agents" in warning for warning in fitted.warnings)


def test_each_folder_is_a_variant_and_a_budget_decides_the_exit_code(tmp_path, cli):
    for folder, think_s in (("before", 3), ("after", 1)):
        talk(tmp_path / "logs" / folder / "a.jsonl", [("click", 9, "ok")], think_s)
    profile = api.profile(tmp_path / "logs", by_folder=True, budget="p95_time=3s")
    assert dict(profile.variants["time_s"]) == {"after": 2.5, "before": 6.5}
    assert [check["met"] for check in profile.to_dict()["budgets"]] == [True, False]
    assert "Not within budget" in cli("profile", str(tmp_path / "logs"), "--budget", "max_time=3", expect=1).stdout


def test_a_cost_that_is_partly_unknown_meets_no_budget(tmp_path):
    log = save(tmp_path / "a.jsonl", prompt(0), reply(1, "a", input=9), reply(2, "b", model="house-7b", input=9))
    assert not api.profile(log, budget="cost=$5").within_budget
    with pytest.raises(api.InputError, match="mean_cost"):
        api.profile(log, budget="speed=5")
