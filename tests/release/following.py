"""Doing what a page of the manual says, as its reader would."""

import ast
import csv
import json
import re
import shlex
import subprocess
import tomllib
from itertools import takewhile
from pathlib import Path

import yaml
from typer.main import get_command

from costmodel._cli.main import build_app
from costmodel._drivers.driver_file import load_driver
from costmodel._replay.task import load_task
from costmodel._scenario.loading import load_scenario
from tests.release.markdown import ROOT, blocks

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
    for promised in re.findall(r'# prints "(.*)"', line):
        assert promised in " ".join(done.stdout.split()), done.stdout
    return done.stdout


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
        printed = " ".join(" ".join((parse if block.not_run else run)(line) or "" for line in block.commands).split())
        for line in block.text.splitlines() if block.language == "console" and not block.not_run else ():
            assert line.startswith("$") or " ".join(line.split()) in printed, f"{line}\nis not in\n{printed}"
    elif block.language == "python":
        code = compile(block.text, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if block.not_run else 0)
        if not block.not_run:
            exec(code, names)
    elif block.language == "yaml":
        yaml.safe_load(block.text) if block.not_run else load(block)
    else:
        assert block.language in PARSERS, "give the block a language that this test knows"
        PARSERS[block.language](block.text)


def follow_page(page):
    names = {}
    for block in blocks(page):
        try:
            follow(block, names)
        except Exception as error:
            error.add_note(f"in the block at {page.relative_to(ROOT)}:{block.line}")
            raise
