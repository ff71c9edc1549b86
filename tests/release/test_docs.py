"""The examples in the manual and in `--help` work as they are written."""

import os
import re
import shutil
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from tests.logs import builders
from tests.release.following import APP, follow_page, parse
from tests.release.markdown import PAGES, ROOT, TUTORIALS, anchors, blocks, links
from tools import make_reference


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


# test_tutorials.py follows the others, with the wheel.
@pytest.mark.parametrize("page", [with_marks(page) for page in PAGES if any(blocks(page)) and page not in TUTORIALS])
def test_a_pages_examples_work_in_order(page, reader):
    follow_page(page)


@pytest.mark.parametrize(("name", "text"), make_reference.pages().items(), ids=lambda each: each[:11])
def test_the_reference_is_what_the_code_gives(name, text):
    assert (make_reference.FOLDER / name).read_text("utf-8") == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_resolve(page):
    def resolves(link):
        target = page.parent / unquote(link.path) if link.path else page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    assert [link.geturl() for link in map(urlsplit, links(page)) if not link.scheme and not resolves(link)] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {ROOT / urlsplit(link).path for link in links(PAGES[0])}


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
