import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from costmodel._drivers.actions.elements import Element
from costmodel._drivers.actions.key import split_chord
from costmodel._drivers.aria_snapshot import parse_snapshot
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.mcp_results import elements_from
from costmodel._drivers.selectors import Content

SNAPSHOT = """\
- generic [active] [ref=e1]:
  - heading "Sign in" [level=1] [ref=e2]
  - textbox "Name" [ref=e3]:
    - /placeholder: Yours
    - text: Ada
  - 'link "a: b" [ref=f1e4] [cursor=pointer]':
    - /url: /next
  - status [ref=e5]: "007"
"""


def test_a_snapshot_gives_roles_names_values_and_references():
    assert parse_snapshot(SNAPSHOT) == [
        Element("generic", "", "", "e1"),
        Element("heading", "Sign in", "", "e2", depth=1),
        Element("textbox", "Name", "Ada", "e3", depth=1),
        Element("link", "a: b", "", "f1e4", depth=1),
        Element("status", "", "007", "e5", depth=1),
    ]


@given(st.text(), st.text(min_size=1))
def test_any_name_and_value_come_back_whole(name, value):
    line = f"button {json.dumps(name)} [ref=e7]"
    assert parse_snapshot(yaml.safe_dump([{line: value}])) == [Element("button", name, value, "e7")]


@pytest.mark.parametrize(
    ("chord", "keys"),
    [
        ("enter", ["Enter"]),
        ("ctrl + Shift+a", ["Control", "Shift", "a"]),
        ("Control++", ["Control", "+"]),
        ("+", ["+"]),
        ("down", ["ArrowDown"]),
    ],
)
def test_keys_are_named_as_on_the_web(chord, keys):
    assert split_chord(chord) == keys


def test_chrome_devtools_keeps_an_element_whose_icon_is_on_a_line_of_its_own():
    text = 'uid=1_0 RootWebArea "Lab"\n  uid=1_1 button "Run"\n    "\uf04b"\n  uid=1_2 link "Help"'
    file = load_driver("chrome-devtools-mcp").file
    elements = elements_from(file.snapshot.rows(Content(text, None)), file)
    assert [(each.name, each.ref) for each in elements] == [("Lab", "1_0"), ("Run", "1_1"), ("Help", "1_2")]
