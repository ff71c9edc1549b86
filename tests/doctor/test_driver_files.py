"""The bundled drivers that cannot run on Linux. Each answer is written in the shape that the driver's source prints."""

import json
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

from costmodel import api
from costmodel._doctor.trial import mismatches
from costmodel._drivers import mcp_driver, mcp_results
from costmodel._drivers.base import Aimed, Expired
from costmodel._drivers.cli_driver import argv_of
from costmodel._drivers.described import action_values
from costmodel._drivers.driver_file import NO_TELEMETRY, load_driver
from costmodel._drivers.mcp_results import ResultPart, ToolResult
from costmodel._drivers.processes import family
from costmodel._inputs.errors import Refused
from costmodel._replay.task import Step

HUNCH = """=== Notes — focused window (snapshot #3) ===
[e1] AXWindow "Notes"
  [e2] AXButton "Say "hi"" (greets) disabled
  [e3] AXButton (Close)
  [e4] AXTextField "Name" val="Ada's"
  [e5] AXStaticText val='Saved (twice)'"""
HUNCH_WEB = """=== Form — CDP snapshot #2 ===
[e7] RootWebArea "Form"
  [e8] textbox "Name" val='Ada'
  [e9] StaticText "stale bread"
  [e10] button "Save" disabled"""
PHONESHELL = """SCREEN step=1 app=Settings (com.apple.Preferences)
keyboard: visible

id\ttype\ttext\tcentre\tsize\tflags
1\tSearchField\tSearch (placeholder)\t195,120\t358x36\tinput
2\tCell\tGeneral\t195,300\t358x44\t
3\tButton\t\t30,60\t44x44\tdisabled"""
PEEKABOO = """UI State Captured
Snapshot ID: 17-42
Elements found: 4

UI Elements:

AXButton (2 found, 1 actionable):
  elem_1 - "Save - now" - at (10, 20) size 80×24 - help: "Saves"
  elem_2 - at (-5, 20) size 16×16 - [not actionable]

AXStaticText (1 found, 0 actionable):
  elem_3 - "value: Saved" - at (10, 80) size 80×16 - [not actionable]

AXTextField (1 found, 1 actionable):
  elem_4 - "Name" - at (10, 50) size 200×24 - value: "Ada" - [value settable]"""
MACOS_HARNESS = """Window: "Form", App: Form.
0 standard window Form, Secondary Actions: Raise
\t1 text field (settable) Description: Name, Value: Ada, Lovelace, ID: name
\t2 radio button (selected) All, Value: 1
\t3 button Save, as is, Help: Saves
\t4 text entry area (settable) Value: Hello, ID: body
\t5 text Saved
\t\t6 Quit

Selected:
\t2 radio button (selected) All, Value: 1

Screenshot (800x600 px): /tmp/a b/form.jpg
"""
AGENT_DESKTOP = {
    "ok": True,
    "data": {
        "tree": {
            "role": "window",
            "name": "Form",
            "children": [
                {
                    "role": "group",
                    "children": [{"role": "textfield", "name": "Name", "value": "Ada", "ref_id": "@s1:e1"}],
                },
                {"role": "button", "name": "Save", "ref_id": "@s1:e2"},
            ],
        }
    },
}


def answer(content, is_error=False):
    if isinstance(content, str):
        return ToolResult([ResultPart("text", content)], None, is_error)
    return ToolResult([ResultPart("text", json.dumps(content))], content, is_error)


def file_of(name):
    return load_driver(name).file


SNAPSHOTS = {
    "hunch": (
        HUNCH,
        [
            ("axwindow", "Notes", "", "e1"),
            ("button", 'Say "hi"', "", "e2"),
            ("button", "Close", "", "e3"),
            ("textbox", "Name", "Ada's", "e4"),
            ("text", "", "Saved (twice)", "e5"),
        ],
    ),
    "hunch-web": (
        HUNCH_WEB,
        [
            ("document", "Form", "", "e7"),
            ("textbox", "Name", "Ada", "e8"),
            ("text", "stale bread", "", "e9"),
            ("button", "Save", "", "e10"),
        ],
    ),
    "phoneshell": (
        PHONESHELL,
        [("searchbox", "Search", "", "1"), ("row", "General", "", "2"), ("button", "", "", "3")],
    ),
    "peekaboo": (
        PEEKABOO,
        [
            ("button", "Save - now", "", "elem_1"),
            ("button", "", "", "elem_2"),
            ("text", "", "Saved", "elem_3"),
            ("textbox", "Name", "Ada", "elem_4"),
        ],
    ),
    "macos-harness": (
        MACOS_HARNESS,
        [
            ("standard window", "Form", "", "0"),
            ("textbox", "Name", "Ada, Lovelace", "1"),
            ("radio", "All", "1", "2"),
            ("button", "Save, as is", "", "3"),
            ("textbox", "", "Hello", "4"),
            ("text", "Saved", "", "5"),
            ("", "Quit", "", "6"),
        ],
    ),
    "agent-desktop": (
        AGENT_DESKTOP,
        [
            ("window", "Form", "", None),
            ("group", "", "", None),
            ("textbox", "Name", "Ada", "@s1:e1"),
            ("button", "Save", "", "@s1:e2"),
        ],
    ),
}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_snapshot_gives_each_element_once_and_in_order(name):
    content, elements = SNAPSHOTS[name]
    mcp_results.check_read(answer(content), file_of(name))
    found = mcp_results.observation_of(answer(content), file_of(name)).elements
    assert [(each.role, each.name, each.value, each.ref) for each in found] == elements


@pytest.mark.parametrize(
    ("name", "content", "is_error", "outcome"),
    [
        ("hunch", f"Executed:\npressed e2\n\nScreen now:\n{HUNCH}\nerror on x", False, None),
        ("hunch", f"Executed:\nref e2 is stale — re-snapshot\n\nScreen now:\n{HUNCH}", False, Expired),
        ("hunch", "Executed:\nskipped 'key': needs the shared keyboard", False, Refused),
        ("hunch", "Executed:\ne4: field not AX-settable; typing would use the keyboard — skipped", False, Refused),
        ("hunch", "REFUSED: the user said no", False, Refused),
        ("hunch-web", f"Executed:\nclicked e10\n\nScreen now:\n{HUNCH_WEB}", False, None),
        ("hunch-web", "Executed:\nerror on click: 'stale ref e3'", False, Expired),
        ("hunch-web", "Executed:\nREFUSED: private destination", False, Refused),
        ("phoneshell", f"tapped [2] Cell 'NOT DONE'\n{PHONESHELL}", False, None),
        ("phoneshell", "NOT DONE. It moved. Observe again and pick the element off the fresh screen.", False, Expired),
        ("phoneshell", "NOT DONE, this needs the user to agree first.\nIt pays.", False, Refused),
        ("phoneshell", "PAUSED: the phone is being used by its owner right now", False, Refused),
        ("peekaboo", "Clicked on button Save", False, None),
        ("peekaboo", "Element 'elem_9' not found in current snapshot.", True, Expired),
        ("peekaboo", "Failed to perform click: denied", True, Refused),
        ("agent-desktop", {"ok": True, "data": {"surfaces": [{"title": "STALE_REF"}]}}, False, None),
        ("agent-desktop", {"ok": False, "error": {"code": "STALE_REF"}}, True, Expired),
        ("agent-desktop", {"ok": False, "error": {"code": "POLICY_DENIED"}}, True, Refused),
        ("macos-harness", "Done. Call `get_app_state` to see the new state of the UI.", False, None),
        ("macos-harness", "macOS Harness error 100: That element ID is from an older read.", False, Expired),
        ("macos-harness", "The user is working in '/Applications/Form.app' right now.", False, Refused),
    ],
)
def test_a_refusal_is_told_from_an_expired_reference_and_from_the_screens_own_text(name, content, is_error, outcome):
    try:
        mcp_results.check_refusal(answer(content, is_error), file_of(name))
    except Refused as refusal:
        assert type(refusal) is outcome
    else:
        assert outcome is None


@pytest.mark.parametrize("name", ["hunch", "hunch-web"])
def test_hunchs_plain_text_failure_is_not_taken_for_an_empty_screen(name):
    with pytest.raises(Refused, match="Accessibility"):
        mcp_results.check_read(answer("Accessibility is not granted"), file_of(name))


@pytest.mark.parametrize(
    ("name", "text", "elements"),
    [
        ("hunch", f"Executed:\npressed e2\n\nScreen now:\n{HUNCH}", 5),
        ("hunch", 'Executed:\npressed e2\n\nScreen changes since your last view:\n+ [e6] AXButton "OK"', None),
        ("hunch-web", f"Executed:\nclicked e10\n\nScreen now:\n{HUNCH_WEB}", 4),
        ("phoneshell", f"tapped [2] Cell 'General'\n{PHONESHELL}", 3),
        ("phoneshell", "tapped [2] Cell 'General'\nTHE SCREEN DID NOT CHANGE.", None),
    ],
)
def test_only_a_whole_screen_counts_as_the_state_that_came_with_an_action(name, text, elements):
    state = mcp_results.state_of(answer(text), file_of(name), [])
    assert (state and len(state.elements)) == elements


def aimed(ref, captured, **step):
    action = Step.model_validate(step).action
    return Aimed(action, dict.fromkeys(action.targets, ref), captured)


def test_peekaboo_acts_on_the_snapshot_that_was_seen():
    file = file_of("peekaboo")
    seen = mcp_results.observation_of(answer(PEEKABOO), file)
    values = action_values(aimed("elem_1", seen.captured, click="Go"), file)
    assert file.calls.click.arguments(values) == {"on": "elem_1", "snapshot": "17-42"}
    values = action_values(aimed(None, seen.captured, key="Meta+s"), file)
    assert file.calls.key.arguments(values) == {"key": "s", "modifiers": ["cmd"], "snapshot": "17-42"}


def test_macos_harness_names_its_screenshot_on_its_last_line():
    forged = "\t1 text Screenshot\nScreenshot (1x1 px): /etc/other\n" + MACOS_HARNESS
    link = file_of("macos-harness").calls.observe.image_link
    assert link.find(mcp_results.content_of(answer(forged))) == "/tmp/a b/form.jpg"


@pytest.mark.live
def test_macos_harness_reads_each_command_as_it_was_meant():
    file = file_of("macos-harness")
    actions = [
        aimed("3", {}, click="Go"),
        aimed("1", {}, type={"name": "N", "text": "--json $(x)\n"}),
        aimed(None, {}, key="Meta+Backspace"),
    ]
    commands = [argv_of(file.calls.observe, {"pid": 7})]
    commands += [argv_of(file.calls.of(each.action.verb), {"pid": 7} | action_values(each, file)) for each in actions]
    script = "import json, sys, macos_harness.tools as t; print(json.dumps([*map(t.parse, json.load(sys.stdin))]))"
    python = Path(sys.prefix, "drivers/macos-harness/bin/python")
    printed = subprocess.check_output([python, "-c", script], input=json.dumps(commands), text=True, env=NO_TELEMETRY)
    meant = {
        "get_app_state": {"disableDiff": True},
        "click": {"element_index": "3"},
        "set_value": {"element_index": "1", "value": "--json $(x)\n"},
        "press_key": {"key": "Meta+BackSpace"},
    }
    parsed = dict(json.loads(printed))
    assert parsed.keys() == meant.keys()
    for tool, arguments in meant.items():
        assert parsed[tool].items() >= (arguments | {"app": "#pid:7"}).items()


@pytest.mark.live
def test_each_call_suits_the_tools_that_hunchs_real_server_lists(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))

    async def listed():
        with family() as processes:
            async with mcp_driver.launch(load_driver("hunch"), processes, 30) as driver:
                return driver.tools

    tools = anyio.run(listed)
    for spec in map(load_driver, ["hunch", "hunch-web"]):
        assert list(mismatches(spec, tools)) == []
        assert {*spec.file.tools, *(each.tool for each in spec.file.bypasses_gui)} <= {tool.name for tool in tools}


def test_list_says_how_far_each_driver_was_verified():
    listed = api.list()
    drivers = {item["name"]: item for item in listed.to_dict()["items"] if item["kind"] == "driver"}
    levels = {name: item["verified"]["level"] for name, item in drivers.items()}
    assert {name for name, level in levels.items() if level == "read"} == {"agent-desktop", "peekaboo", "phoneshell"}
    assert {name for name, level in levels.items() if level == "tools"} == {"hunch", "hunch-web", "macos-harness"}
    assert drivers["hunch"]["options"] == {"screenshots": False, "delivery": "background"}
    assert "| arc-cua | run over a fake app (0.1.1) | macOS | screenshots=false settle=true |" in listed.render(
        "markdown"
    )
