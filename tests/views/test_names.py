"""Names stay text, a page holds no local path, and output that is cut short says so."""

import os
import resource
import subprocess
import sys

import pytest

from costmodel import api
from costmodel._show.page import without_folders
from tests.regression.builders import pairs, run_file
from tests.release.markdown import ROOT

NAME = "red\x1b[31m\nFORGED\u202eevil\u2066\x85\u2028"


@pytest.mark.parametrize("format", ["table", "csv", "markdown", "html", "junit"])
def test_no_name_steers_a_terminal_or_starts_a_line(tmp_path, format):
    def printed(name):
        sides, path = {name: [1, 1.1], "b": [2, 2.1]}, tmp_path / "run.jsonl"
        path.unlink(missing_ok=True)
        run = run_file(path, sides, driver=name, task=name, tools=(name, "x"))
        results = [api.compare(run), api.compare(run, on="time")]
        results += [] if format in ("html", "junit") else [api.profile(run), api.score(run)]
        return "".join(result.render(format) for result in results)

    text = printed(NAME)
    assert "FORGED" in text
    assert not [each for each in ("\x1b", "\u202e", "&#8238;", "\u2066", "\x85", "\u2028") if each in text]
    assert format == "html" or text == printed(NAME.replace("\n", " "))


def test_a_page_names_files_without_their_folders(tmp_path):
    run = run_file(tmp_path / "Ana Lopez" / "run.jsonl", pairs([1, 1.1], [2, 2.1]))
    run.write_text(run.read_text() + "junk\n")
    page = api.compare(run).render("html")
    assert "run.jsonl: 1 damaged line" in page
    assert "Lopez" not in page
    assert tmp_path.name not in page


def test_only_paths_of_files_are_shortened():
    assert without_folders(r"from /Users/ana/logs/a.jsonl and C:\Users\ana\b.csv") == "from a.jsonl and b.csv"
    kept = "go to /admin/login/ or http://localhost/a/b.json, 3 / 4, with browser/none"
    assert without_folders(kept) == kept


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_cut_short_by_a_full_disk_exits_4(tmp_path, unbuffered):
    with (tmp_path / "out.json").open("w") as out:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "costmodel", "score", "driver-bench", "--format", "json"],
            stdout=out,
            stderr=subprocess.PIPE,
            cwd=ROOT,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512)),
            check=False,
        )
    assert (done.returncode, b"cannot be written" in done.stderr) == (4, True)
