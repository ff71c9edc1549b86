"""The examples in the manual and in `--help` work as they are written."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from typer.main import get_command

from costmodel._cli.main import build_app
from costmodel._drivers.driver_file import load_driver
from costmodel._live.task import load_task
from costmodel._scenario.loading import load_scenario
from tests.logs import builders
from tests.release.markdown import PAGES, ROOT, anchors, blocks, links

APP = get_command(build_app())
TARGETS = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
# What a fragment is laid over.
MINIMAL = {
    "scenario": {
        "task": "{actions: 1}",
        "model": "{name: claude-sonnet-5-5, latency_s: 1}",
    },
    "task": {"app": "{url: 'http://localhost'}", "steps": "[{key: a}]"},
    "driver": {},
}
LOADERS = {"scenario": load_scenario, "task": load_task, "driver": lambda path: load_driver(path, replayable=False)}
PARSERS = {
    "json": json.loads,
    "jsonl": lambda text: [json.loads(line) for line in text.splitlines()],
    "csv": lambda text: list(zip(*csv.reader(text.splitlines()), strict=True)),
    "toml": tomllib.loads,
    "text": str,
    "html": str,
}


def parse(line):
    """Holds each `costmodel` and `make` command in a line of shell to what exists, and runs nothing."""
    lexer = shlex.shlex(re.sub(r"(^|\s)#.*", "", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = iter(lexer)
    while command := list(takewhile(lambda word: word.strip("|&;<>"), words)):
        program, *arguments = [word for word in command if not re.match(r"[A-Z_]+=", word)] or [""]
        if program == "make":
            assert set(arguments) <= set(TARGETS), line
        elif Path(program).name == "costmodel" and not {"-h", "--help", "--version"} & set(arguments):
            assert arguments[0] in APP.commands, line
            APP.commands[arguments[0]].make_context(arguments[0], arguments[1:])


def run(line):
    stated = re.search(r"#.*\bexits (\d(?:(?:, | or )\d)*)", line)
    done = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True, timeout=180)
    assert str(done.returncode) in (stated[1] if stated else "0"), f"{line}\n{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr


def load(block):
    content = yaml.safe_load(block.text)
    assert block.kind in (*LOADERS, "other"), "mark the block as yaml scenario, task, driver or other"
    if block.kind == "other":
        return
    path = Path(block.file or "example.yaml")
    if not block.file:
        lacking = "".join(f"{key}: {value}\n" for key, value in MINIMAL[block.kind].items() if key not in content)
        path.write_text(block.text + lacking, encoding="utf-8")
    if block.kind == "task" and (page := content.get("app", {}).get("page")):
        (path.parent / page).touch()
    LOADERS[block.kind](path)


def follow(block, names):
    assert block.not_run != "", "give the reason why the block is not run"
    if block.file:
        Path(block.file).parent.mkdir(parents=True, exist_ok=True)
        Path(block.file).write_text(block.text, encoding="utf-8")
    if block.language in ("sh", "console"):
        for line in block.commands:
            (parse if block.not_run else run)(line)
    elif block.language == "python":
        code = compile(block.text, "example", "exec")
        if not block.not_run:
            exec(code, names)
    elif block.language == "yaml":
        yaml.safe_load(block.text) if block.not_run else load(block)
    else:
        assert block.language in PARSERS, "give the block a language that this test knows"
        PARSERS[block.language](block.text)


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """A folder with the checkout's data and scenarios, and a home with one session of Claude Code and one of Codex."""
    for name in ("data", "scenarios"):
        shutil.copytree(ROOT / name, tmp_path / name)
    home = tmp_path / "home"
    session = [builders.prompt(0)]
    for step in range(1, 7):
        session += [builders.reply(4 * step, f"m{step}", "click", read=9000 + 900 * step, write=900, output=120)]
        session += [builders.result(4 * step + 1, f"m{step}")]
    builders.save(home / ".claude/projects/my-project/session.jsonl", session)
    usage = {"input_tokens": 9000, "cached_input_tokens": 0, "output_tokens": 120, "total_tokens": 9120}
    rollout = [
        ("session_meta", {"id": "a"}),
        ("turn_context", {"model": "gpt-5.4"}),
        ("event_msg", {"type": "task_started"}),
        ("response_item", {"type": "message", "role": "assistant"}),
        ("event_msg", {"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}}),
    ]
    lines = [{"timestamp": builders.stamp(at), "type": kind, "payload": to} for at, (kind, to) in enumerate(rollout)]
    builders.save(home / ".codex/sessions/rollout.jsonl", lines)
    # Playwright's own Chromium, where that is the browser, is under the real home.
    cache = "Library/Caches" if sys.platform == "darwin" else ".cache"
    (home / cache).mkdir(parents=True)
    (home / cache / "ms-playwright").symlink_to(Path.home() / cache / "ms-playwright")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("APP_PASSWORD", "made-up")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


def with_marks(page):
    text = "".join(block.text for block in blocks(page) if block.language != "text" and not block.not_run)
    live = re.search(r"(costmodel |api\.)(replay|regress|doctor|inspect)\b", text)
    return pytest.param(page, id=page.name, marks=[pytest.mark.live] if live else [])


@pytest.mark.parametrize("page", [with_marks(page) for page in PAGES if any(blocks(page))])
def test_a_pages_examples_work_in_order(page, reader):
    names = {}
    for block in blocks(page):
        try:
            follow(block, names)
        except Exception as error:
            error.add_note(f"in the block at {page.relative_to(ROOT)}:{block.line}")
            raise


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_resolve(page):
    def resolves(link):
        target = page.parent / unquote(link.path) if link.path else page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    assert [link.geturl() for link in map(urlsplit, links(page)) if not link.scheme and not resolves(link)] == []


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= {urlsplit(link).path for link in links(PAGES[0])}


@pytest.mark.parametrize("name", ["", *APP.commands])
def test_every_help_has_an_example_that_parses(name, cli):
    help = (APP.commands[name] if name else APP).help.replace("\\\n", " ")
    examples = re.findall(r"^\W*(?:Examples?: *)?(costmodel .*)", help[help.index("Example") :], re.MULTILINE)
    assert any(example.startswith(f"costmodel {name}") for example in examples)
    shown = "".join(cli(*name.split(), "--help").stdout.split())
    for example in examples:
        parse(example)
        assert "".join(example.split()) in shown.replace("\\", "")


@pytest.mark.parametrize(
    "line",
    [
        "costmodel reprot demo",
        "costmodel report",
        "costmodel list | cat && A=1 .venv/bin/costmodel report demo --sed 1",
        "costmodel list --format yaml  # no such format",
        "make nothing",
    ],
)
def test_a_wrong_command_would_be_caught(line):
    with pytest.raises(Exception, match=r"reprot|(?i:scenario)|--sed|yaml|nothing"):
        parse(line)
