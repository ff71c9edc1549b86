"""`inspect`, and writing expects into a task as its author laid it out."""

from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from costmodel import api
from costmodel._drivers.actions.elements import Expect
from costmodel._replay.listing import with_expects
from costmodel._replay.page_server import serve
from costmodel._replay.task import load_task

PAGE = """<!doctype html><meta charset="utf-8"><title>Form</title>
<label>Size <select><option>Small<option>Large</select></label>
<label><input type="checkbox" checked> Gift: yes</label>
<button>More</button><button>More</button>
<div style="cursor: pointer" onclick="note.textContent = 'Picked'">Plain div</div>
<button onclick="note.textContent = 'Half done'; setTimeout(() => note.textContent = 'All done', 600)">Save</button>
<p id="note"></p>
"""
TASK = """# My own comment
app: {page: page.html}
steps:
  - click: {role: generic, name: Plain div}  # stays here
  - click: {role: button, name: More, nth: 2}

  # The last one
  - click: Save
"""


@pytest.mark.live
def test_it_prints_targets_that_can_be_pasted(cli, write, tmp_path):
    printed = cli("inspect", write("page.html", PAGE).as_uri(), "--screenshot", "screen.png").stdout
    targets = [yaml.safe_load(line) for line in printed.splitlines() if line.strip().startswith("{")]
    assert {"role": "checkbox", "name": "Gift: yes"} in targets
    assert {"role": "button", "name": "More", "nth": 2} in targets
    assert "{role: combobox, name: Size}  # shows Small; options: Small, Large" in printed
    assert Image.open(tmp_path / "screen.png").size == (1280, 720)


@pytest.mark.live
def test_it_writes_the_task_back_with_what_came_last(write, tmp_path):
    write("page.html", PAGE)
    result = api.inspect(write("task.yaml", TASK), out=tmp_path / "out.yaml")
    expected = TASK.replace("here\n", "here\n    expect: {text: Picked}\n") + "    expect: {text: All done}\n"
    assert (tmp_path / "out.yaml").read_text() == expected
    assert result.warnings == ["these steps changed nothing that lasts, so they have no expect: 2"]
    assert [step.expect and step.expect.text for step in load_task(tmp_path / "out.yaml").steps] == [
        "Picked",
        None,
        "All done",
    ]


@pytest.mark.live
def test_a_step_that_fails_leaves_the_screen_that_it_failed_on(cli, write):
    write("page.html", PAGE)
    task = write("task.yaml", TASK.replace(", nth: 2", ""))
    printed = cli("inspect", task, "--after", "3", expect=1).stdout
    assert all(words in printed for words in ("after step 1", "Picked", "ambiguous"))
    assert "has 3 steps" in cli("inspect", task, "--after", "4", expect=2).stderr


LAYOUTS = [
    "- click: Save\n",
    "- {click: Save}\n",
    "- {click: Save, }  # why\n",
    "- back\n",
    "- click:\n    role: button\n    name: Save  # why\n\n# next\n",
    "-\n  click: {role: button,\n    name: Save}\n  label: x\n",
    "- type:\n    name: Note\n    text: |\n      one\n      two\n",
]


@given(
    st.lists(st.tuples(st.sampled_from(LAYOUTS), st.booleans()), min_size=1, max_size=5),
    st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1),
    st.sampled_from(["", "check: Done\n"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_an_expect_is_added_to_any_layout_and_nothing_else_changes(steps, words, ending, newline):
    text = ("steps:\n" + "".join(layout for layout, _ in steps) + ending).replace("\n", newline)
    expected = yaml.safe_load(text)
    chosen = [number for number, (_, wanted) in enumerate(steps, 1) if wanted]
    for number in chosen:
        step = expected["steps"][number - 1]
        expected["steps"][number - 1] = ({"back": True} if step == "back" else step) | {"expect": {"text": words}}
    written = with_expects(text, dict.fromkeys(chosen, Expect(text=words)))
    assert yaml.safe_load(written) == expected
    assert written.count("# why") == text.count("# why")


ROWS = "".join(f"<tr><td>{n}<td>User {n}<td><a href=#>Edit</a><td><button>Delete</button>" for n in range(1, 501))
TABLE = f"""<!doctype html><title>Users</title><table><tr><th>Id<th>Name<th><th>{ROWS}</table>
<button disabled>Create</button><p style="opacity: 0">Saved</p>"""


@pytest.mark.live
@pytest.mark.parametrize("driver", ["browser", "chrome-devtools-mcp"])
def test_a_long_table_in_an_html_file_is_folded(write, driver):
    result = api.inspect(write("users.html", TABLE), driver=driver)
    printed = result.render("table")
    assert len(printed.splitlines()) < 60
    assert "more like these; add --find TEXT, or --all" in printed
    assert "{role: button, name: Create}  # disabled" in printed
    assert "Saved" not in printed
    assert "{role: button, name: Delete, inside: '250'}" in set(result.elements["target"])


@pytest.mark.live
def test_find_keeps_the_lines_that_have_the_text(cli, write):
    printed = cli("inspect", write("users.html", TABLE), "--find", "250").stdout
    assert [line.strip() for line in printed.splitlines() if "{" in line] == [
        "{role: cell, name: '250'}",
        "{role: cell, name: User 250}",
        "{role: link, name: Edit, inside: '250'}",
        "{role: button, name: Delete, inside: '250'}",
    ]


def test_a_page_is_no_task_and_its_folder_is_served_without_a_listing_or_dot_files(cli, write):
    page, direct = write("users.html", TABLE), build_opener(ProxyHandler({}))
    assert "app: {page: users.html}" in cli("replay", page, expect=2).stderr
    write(".env", "TOKEN=1")
    with serve(page) as site:
        for path in ("/", "/.env", "/%2eenv"):
            with pytest.raises(HTTPError, match="404") as raised:
                direct.open(urljoin(site.url, path))
            raised.value.close()
