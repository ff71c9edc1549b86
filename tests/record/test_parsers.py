"""Reading messages, tool names, and cua-driver's trees. The trees here are as cua-driver 0.37 printed them."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from costmodel._drivers.actions.click import Click
from costmodel._drivers.actions.key import Key
from costmodel._drivers.actions.type import Type
from costmodel._drivers.driver_file import DriverFile, load_driver
from costmodel._drivers.mcp_results import ToolResult
from costmodel._record.mcp_proxy.late_check import repainted
from costmodel._record.mcp_proxy.messages import ToolCall, read_messages
from costmodel._record.mcp_proxy.reader import Reader, ToolKinds
from costmodel._record.mcp_proxy.recorded_actions import ActionFinder

BEFORE = """- frame = "T"
    - label = "a "q"
second"
    - [0] text "Name" [actions=[activate]]
    - [1] check box "Chk" [actions=[click]]
    - [2] push button "Say "hi" (now)" (description "Greets    H") [actions=[click]]
    - [3] push button "Y" [actions=[click]]
    - [4] push button "Z" [actions=[click]] (unlabelled; 1st of 2)
"""
DIFF = """since s00000001: 3 added, 1 changed, 1 removed. Use element_tokens s00000002:N for + and ~ rows
+ [0] push button "New" [actions=[click]]
+ [1] text "é "x"" value="é "x"" [actions=[activate]]
+ push button = "Y" (disabled)
~ [4] push button "New2" [actions=[click]]
- [0] text "Name" [actions=[activate]]
reindexed: [1-4] -> [2-5]"""
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "method", "pid", "steps", "args", "keys", "tree_diff"]), inner)
    ),
    max_leaves=8,
)
CUA = load_driver("cua-driver")


def done(tool, arguments=None, **structured):
    return ToolCall(tool, arguments or {}, "act", None, 0, 0, result=ToolResult([], structured), outcome="done")


OUTLINE = CUA.file.record.outline


def rows_of(text):
    return OUTLINE.read({"tree_markdown": text}, {}, True)


def test_a_list_of_changes_rebuilds_the_tree():
    before = rows_of(BEFORE)
    assert before.static == [("frame", "T", ""), ("label", 'a "q"\nsecond', "")]
    after = OUTLINE.changed(before, DIFF)
    names = [after.numbered[index][1] for index in range(6)]
    assert names == ["New", 'é "x"', "Chk", 'Say "hi" (now)', "New2", "Z"]
    assert (after.numbered[1][2], after.static[-1], after.exact) == ('é "x"', ("push button", "Y", ""), True)
    assert OUTLINE.changed(before, "no change since s00000001. Rows and indices are as before") == before
    assert not OUTLINE.changed(before, '~ label = "done"').exact


@given(st.lists(st.tuples(*[st.text(alphabet='aé "(=\\', max_size=8)] * 2), max_size=5))
def test_any_name_and_value_are_read_back(rows):
    tree = "".join(f'  - [{n}] text "{name}" value="{value}" [actions=[]]\n' for n, (name, value) in enumerate(rows))
    assert list(rows_of(tree).numbered.values()) == [("text", name, value) for name, value in rows]


@given(st.binary() | JSON.map(lambda value: json.dumps(value).encode()))
def test_any_line_is_messages_or_junk(line):
    messages = read_messages(line)
    assert messages is None or all(isinstance(each.method, str | None) for each in messages)


@given(st.sampled_from(["run_steps", "hotkey", "click", "launch_app", "get_window_state"]), JSON, JSON)
def test_calls_of_any_shape_name_no_target_that_was_never_seen(tool, arguments, structured):
    reader = Reader(CUA)
    call = done(tool, arguments if isinstance(arguments, dict) else {})
    call.result.structured_content = structured
    assert all(not (found.action and found.action.targets) for found in ActionFinder(reader).of(call))
    assert reader.look(call) is None


def test_cua_drivers_own_ways_to_act_become_steps_only_where_they_mean_the_same():
    reader = Reader(CUA)
    reader.look(done("get_window_state", pid=5, snapshot_id="s1", tree_markdown=BEFORE))

    finder = ActionFinder(reader)

    def step(tool, **arguments):
        (found,) = finder.of(done(tool, arguments))
        return found.action

    assert step("hotkey", keys=["ctrl", "shift", "left"]) == Key(value="Control+Shift+ArrowLeft")
    assert step("type_text", element_token="s1:0", text="A") == Type(role="textbox", name="Name", text="A")
    assert step("type_text", element_token="s1:0", text="B") is None
    assert step("click", element_token="s1:3", count=3) is None
    assert step("click", x=3, y=4) is None

    reader.look(done("get_window_state", snapshot_id="s2", since="s1", tree_diff=DIFF, element_count=6))
    assert step("click", element_token="s2:2") == Click(role="checkbox", name="Chk")
    reader.look(done("get_window_state", snapshot_id="s3", since="s1", tree_diff=DIFF, element_count=9))
    assert step("click", element_token="s3:2") is None


def test_probes_are_display_only_or_not_made():
    listings = ({}, {"get_window_state": {"pid", "display_only"}}, {"get_window_state": {"pid"}})
    calls = [Reader(CUA).for_probes(listed).file.calls.screenshot for listed in listings]
    assert [call and call.arguments({"live_agent": True})["display_only"] for call in calls] == [True, True, None]


@pytest.mark.parametrize(
    ("tool", "read_only", "kind"),
    [
        ("take_screenshot", False, "observe"),
        ("browser_snapshot", False, "observe"),
        ("getPageText", False, "observe"),
        ("browser_console_messages", True, "observe"),
        ("browser_wait_for", True, "wait"),
        ("battery_level", True, "observe"),
        ("battery_level", False, "act"),
        ("computer", False, "observe"),
        ("budget", False, "act"),
    ],
)
def test_a_tools_kind_is_guessed_from_its_name_and_then_its_hint(tool, read_only, kind):
    assert ToolKinds(DriverFile()).role(tool, {"action": "screenshot"}, read_only)[0] == kind


def test_a_blinking_caret_is_not_a_late_reply_and_one_digit_is():
    def screenshot(width):
        image, file = Image.new("RGB", (300, 200), "white"), io.BytesIO()
        if width:
            ImageDraw.Draw(image).rectangle((50, 50, 49 + width, 66), "black")
        image.save(file, "PNG")
        return file.getvalue()

    assert [repainted(screenshot(0), screenshot(width)) for width in (0, 2, 7)] == [False, False, True]
