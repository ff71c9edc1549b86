"""Each tutorial ends with a verified change, when it is followed with the wheel outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from costmodel import api
from tests.release.following import follow_page
from tests.release.markdown import TUTORIALS, blocks

pytestmark = [pytest.mark.live, pytest.mark.timing]


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_works_as_it_is_written(page, program, tmp_path, monkeypatch):
    subprocess.run([program, "samples", tmp_path / "tour"], cwd=tmp_path, check=True)
    # The first has Playwright MCP, and the second, which goes in front of it, has the wheel's costmodel.
    for folder in (Path(sys.executable).parent, program.parent):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path / "tour")
    assert "# prints" in list(blocks(page))[-1].text
    follow_page(page)
    if page.stem == "desktop":
        predicted_s = api.whatif("before.jsonl", change="wait=settle").to_dict()["after"]["time_s"]
        assert predicted_s == pytest.approx(api.profile("after.jsonl").variants["time_s"].item(), rel=0.15)
