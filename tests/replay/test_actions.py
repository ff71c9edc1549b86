"""Every action, on each of the four web drivers. The page writes down what it was sent."""

import json

import pytest

from costmodel import api
from costmodel._drivers.actions.elements import Element, Expect, Target

pytestmark = pytest.mark.live
PAGE = """<!doctype html><meta charset="utf-8"><title>Actions</title>
<script>const did = (what) => { log.textContent += ` [${what}]`; };</script>
<p id="log" role="status">Done:</p>
<form onsubmit="did(`searched ${this.q.value}`); return false"><label>Search <input name="q"></label></form>
<label>Size <select onchange="did(`size ${this.value}`)"><option>Small<option value="l">Large</select></label>
<label>City <input oninput="this.value == 'Oslo' && did('city Oslo')"></label>
<label>Colour <select onchange="did(`colour ${this.value}`)"><option>Red<option>Blue</select></label>
<label><input type="checkbox" onchange="did(`gift ${this.checked}`)"> Gift</label>
<label><input type="checkbox"> Urgent</label>
<button ondblclick="did('twice')">Open</button>
<button oncontextmenu="did('menu'); return false">Item</button>
<button onmouseenter="did('over')">Tip</button>
<button draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</button>
<button ondragover="return false" ondrop="did(`dropped ${event.dataTransfer.getData('text')}`); return false">
  Bin</button>
<label>Attachment <input type="file" onchange="this.files[0].text().then(text => did(`file ${text}`))"></label>
<button onclick="did(`sure ${confirm('Sure?')}`)">Delete</button>
<button onclick="did(`named ${prompt('Name?')}`)">Rename</button>
<a href="other.html" target="_blank">Help</a>
<div style="height: 3000px"></div>
<script>addEventListener("scroll", () => did("scrolled"), {once: true});</script>
"""
STEPS = """
- type: {role: textbox, name: Search, text: lamp, submit: true}
  expect: "[searched lamp]"
- select: {role: combobox, name: Size, option: Large}
  expect: "[size l]"
- fill:
    - {role: textbox, name: City, text: Oslo}
    - {role: combobox, name: Colour, option: Blue}
    - {role: checkbox, name: Gift, checked: true}
  expect: "[city Oslo] [colour Blue] [gift true]"
- click: {role: checkbox, name: Urgent}
  expect: {role: checkbox, name: Urgent, checked: true}
- double_click: {role: button, name: Open}
  expect: "[twice]"
- right_click: {role: button, name: Item}
  expect: "[menu]"
- hover: {role: button, name: Tip}
  expect: "[over]"
- drag: {role: button, name: Card, to: {role: button, name: Bin}}
  expect: "[dropped card]"
- upload: {role: button, name: Attachment, file: note.txt}
  expect: "[file hello]"
- click: {role: button, name: Delete}
  dialog: dismiss
  expect: "[sure false]"
- click: {role: button, name: Rename}
  dialog: {text: Ada}
  expect: "[named Ada]"
- click: {role: link, name: Help}
- tab: 2
- tab: 1
  expect: "[named Ada]"
- tab: 2
  expect: {role: heading, name: Other page}
- tab: 1
  expect: "[named Ada]"
- scroll: {direction: down}
  expect: "[scrolled]"
- new_tab: other.html
  expect: {role: heading, name: Other page}
- navigate: page.html
  expect: {role: checkbox, name: Urgent, checked: false}
- back: true
  expect: {role: heading, name: Other page}
"""


@pytest.mark.parametrize("driver", ["browser", "playwright-mcp", "chrome-devtools-mcp", "agent-browser"])
def test_each_action_does_what_it_says(write, driver):
    write("page.html", PAGE), write("other.html", "<h1>Other page</h1>"), write("note.txt", "hello")
    lines = []
    result = api.replay(
        write("task.yaml", f"app: {{page: page.html}}\nsteps:{STEPS}"),
        driver=driver,
        think=0.05,
        set={"agent.second_looks": 100, "task.budget_turns": 1000},
        progress=lambda text, lasting: lines.append(text),
    )
    assert result.failed == 0, lines[-3:]
    assert result.to_dict()["variants"][0]["actions"] == STEPS.count("\n- ")
    assert not [warning for warning in result.warnings if "already holds" in warning]


@pytest.mark.parametrize(
    ("step", "driver", "message"),
    [
        ({"click": "Go", "expect": {"role": "dialouge", "absent": True}}, "browser", "did you mean dialog?"),
        ({"click": {"role": "buton", "name": "Go"}}, "chrome-devtools-mcp", "did you mean button?"),
        ({"unsupported": "browser_evaluate"}, "browser", "step 1: the recorded call to browser_evaluate"),
        ({"upload": {"name": "File", "file": "gone.txt"}}, "browser", "no file gone.txt"),
        ({"drag": {"name": "A", "to": "B"}}, "hunch-web", "hunch-web has no calls.drag"),
        ({"type": {"name": "A", "text": {"env": "NOT_SET_ANYWHERE"}}}, "browser", "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_starts(write, started, step, driver, message):
    task = write("task.yaml", json.dumps({"app": {"url": "file:///unused"}, "steps": [step]}))
    with pytest.raises(api.InputError) as refusal:
        api.replay(task, driver=driver)
    assert message in str(refusal.value)
    assert started() == []


def test_a_name_is_found_without_its_icon_and_an_element_with_no_name_by_its_text():
    field, tile = Element("textbox", "\uf02b Name", ref="1"), Element("generic", "", "inject", ref="2")
    assert Target(role="textbox", name="Name").matches([field, tile]) == [field]
    assert not Expect(role="generic", name="inject", absent=True).holds([field, tile])
