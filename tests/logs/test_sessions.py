"""Finding the newest session. The home here is a scratch folder."""

import os

import pytest

from costmodel import api
from costmodel._logs.sessions import newest_session
from tests.logs import test_codex as codex
from tests.logs.builders import prompt, reply, save


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def saved(path, written_s, *records):
    os.utime(save(path, *records), (written_s, written_s))
    return path


def test_the_newest_session_with_a_call_is_chosen_and_each_folder_is_listed(home):
    saved(home / ".codex/sessions/2026/rollout-1.jsonl", 1, codex.start(0, "p"), codex.first_turn(0))
    newest = saved(home / ".claude/projects/a/new.jsonl", 2, prompt(0), reply(1, "a", input=5))
    saved(home / ".claude/projects/a/empty.jsonl", 3, prompt(0))
    told = []
    assert newest_session(told.append) == [newest]
    assert told[:2] == [
        f"Claude Code has 2 logs in {home}/.claude/projects",
        f"Codex has 1 log in {home}/.codex/sessions",
    ]
    assert str(newest) in told[2]


def test_a_rollout_comes_with_its_children_from_a_home_that_was_moved(home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    spawned = codex.line(0, "session_meta", id="c", source={"subagent": {"thread_spawn": {"parent_thread_id": "p"}}})
    family = [
        saved(home / f"moved/sessions/rollout-{number}.jsonl", number, start, codex.first_turn(0))
        for number, start in ((1, codex.start(0, "p")), (2, spawned))
    ]
    assert newest_session(print) == family


def test_with_no_session_the_folders_that_were_tried_are_named(home):
    with pytest.raises(api.InputError, match=r"\.claude/projects, .*\.codex/sessions, .*\.gemini/tmp; give a"):
        newest_session(print)


def test_profile_with_no_path_reads_it_unless_a_budget_is_at_stake(home, cli):
    save(home / ".claude/projects/a/new.jsonl", prompt(0), reply(1, "a", input=1000))
    done = cli("profile", "--format", "json")
    assert (done.json["variants"][0]["cost_usd"], "Claude Code has 1 log" in done.stderr) == (0.003, True)
    assert "give at least one" in cli("profile", "--budget", "mean_cost=1", expect=2).stderr
