"""A figure in bold in a notebook's text must be in its outputs."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"


def sources(notebook, kind):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == kind)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def check(notebook):
    shown = [output.data for output in outputs(notebook) if "data" in output]
    text = "\n".join(data["text/plain"] for data in shown)
    assert sum("image/png" in data for data in shown) == sources(notebook, "code").count(".plot(") > 0
    assert [output for output in outputs(notebook) if "data" not in output] == []
    assert set(re.findall(r"\*\*([\d.]+)\*\*", sources(notebook, "markdown"))) <= set(re.findall(r"\d[\d.]*", text))
    assert not re.search(r"/(tmp|home|root|Users|work)/", text)


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.stem, marks=[pytest.mark.live] if "api.replay(" in path.read_text("utf-8") else [])
        for path in sorted(FOLDER.glob("*.ipynb"))
    ],
)
def test_a_notebook_runs_on_the_public_api_and_agrees_with_its_text(path):
    notebook = nbformat.read(path, as_version=4)
    assert not re.search(r"\._[a-z]", sources(notebook, "code"))
    check(notebook)
    NotebookClient(notebook, timeout=180, resources={"metadata": {"path": FOLDER}}).execute()
    check(notebook)
