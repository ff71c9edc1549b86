"""Templates, options and the reading of results, without starting anything."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._drivers import mcp_results as results
from costmodel._drivers.actions.elements import Element
from costmodel._drivers.base import Expired
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.mcp_results import ResultPart, ToolResult
from costmodel._drivers.templates import PARAMETERS, fill, values_in, words
from costmodel._inputs.errors import Refused
from costmodel._record.mcp_proxy.messages import ToolCall
from costmodel._record.mcp_proxy.reader import Reader
from costmodel._record.mcp_proxy.recorded_actions import ActionFinder

VALUES = {"ref": "7", "on": True, "off": False, "mode": "fast", "flags": ["-a", "-b"], PARAMETERS: {"t": {"p"}}}


def answer(text="", structured=None):
    return ToolResult([ResultPart("text", text)], structured)


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ({"a": "{ref}", "b": "{ref:int}", "c": ["{on}", "is {on}"]}, {"a": "7", "b": 7, "c": [True, "is true"]}),
        ("{{ref}} {mode:upper}", "{ref} FAST"),
        ({"a": {"if": "off", "then": 1}, "b": {"if": "off", "else": 2}}, {"b": 2}),
        ([{"if": "mode=fast", "then": 1}, {"if": "mode=slow", "then": 2}], [1]),
        ([{"if": f"{name}", "then": name} for name in ("t.p", "t.q", "unlisted.q")], ["t.p", "unlisted.q"]),
    ],
)
def test_a_template_is_filled(template, filled):
    assert fill(template, VALUES) == filled


def test_a_command_repeats_a_word_for_a_list_and_spells_a_mapping_as_json():
    command = ["x", "--arg={flags}", {"if": "on", "then": ["-y", "{ref}"]}, {"id": "{ref:int}"}]
    assert [word for _, word in words(command, VALUES)] == ["x", "--arg=-a", "--arg=-b", "-y", "7", '{"id":7}']


@given(st.text() | st.sampled_from(["{ref}", "{{ref}}", "{flags}"]))
def test_any_text_is_passed_whole_and_can_be_read_back(text):
    values, template = VALUES | {"text": text}, {"steps": [{"say": "{text}"}]}
    assert values_in(template, fill(template, values)) == {"text": text}
    (_, glued), (_, spelt) = words(["--say={text}", template], values)
    assert (glued, json.loads(spelt)) == (f"--say={text}", {"steps": [{"say": text}]})


def test_no_means_false_and_a_command_may_be_one_line(write):
    text = "extends: cua-driver\ncommand: cua 'a b'\noptions: {screenshots: no}\nscreenshots_void_references: off"
    file = load_driver(write("mine.yaml", text)).file
    assert (file.options["screenshots"], file.screenshots_void_references) == (False, False)
    assert file.command == ("cua", "a b")


def test_the_drivers_own_wait_follows_its_option():
    arc = load_driver("arc-cua")
    without = arc.with_options({"settle": "false"})
    assert (arc.file.own_wait.kind, arc.file.returns_state) == ("quiet", True)
    assert (without.file.own_wait, without.file.returns_state) == (None, False)


def test_a_new_command_keeps_the_default_wait_but_not_the_option_that_it_no_longer_passes(write):
    file = load_driver(write("mine.yaml", "extends: playwright-mcp\ncommand: [other]")).with_options({}).file
    assert (file.own_wait.kind, list(file.options)) == ("fixed", ["screenshots"])


def test_an_option_that_a_new_command_does_not_use_cannot_be_set(write):
    driver = write("mine.yaml", "extends: cua-driver\ncommand: [/opt/cua, mcp]")
    assert load_driver(driver).file.verified is None
    with pytest.raises(api.InputError, match=r"driver\.overlay is not a setting of mine"):
        api.replay("calculator", driver=driver, set={"driver.overlay": False})


@pytest.mark.parametrize(
    ("option", "message"),
    [({"delivery": "sideways"}, "give background or foreground"), ({"overlay": "3"}, "give true or false")],
)
def test_a_bad_option_says_what_to_give(option, message):
    with pytest.raises(api.InputError, match=message):
        load_driver("cua-driver").with_options(option)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("command: [x, '{broswer}']", "command uses {broswer}; did you mean browser?"),
        ("command: [x, '{pid}']", "command uses {pid}"),
        ("command: [x, {scratch}]", '"{scratch}"'),
        ("command: [x, {if: overlay, than: y}]", "command.2: a choice has"),
        ("calls: {click: {tool: c, args: {a: {ref}}}}", '"{ref}"'),
        ("calls: {click: {tool: c, args: {a: '{ref:number}'}}}", "calls.click.args uses {ref:number}"),
        ("calls: {observe: {tool: c, args: {a: '{ref}'}}}", "calls.observe.args uses {ref}"),
        ("calls: {click: {argv: [c]}}", "calls.click.argv is for a command-line driver"),
        ("transport: cli", "calls.observe.argv is missing"),
        ("setup: [{tool: a, args: {x: '{tab}'}, capture: {tab: id}}]", "setup.1.args uses {tab}"),
        ("setup: [{tool: a, capture: {tab: {pattern: '('}}}]", "setup.1.capture.tab.pattern is ("),
        ("state: {path: a, pattern: b}", "state: give only one"),
        ("own_wait: {if: setle, then: arc}", "own_wait uses {setle}"),
        ("own_wait: {if: overlay, then: slowly}", "own_wait"),
        ("options: {speed: 3}", "options.speed is used nowhere"),
        ("options: {delivery: post}", "options.delivery is post"),
        ("options: {overlay: maybe}", "options.overlay is maybe; give true or false"),
        ("comand:", "did you mean command?"),
        ("files: {../x: y}", "files.../x is not a plain name"),
        ("platforms: [amiga]", "platforms.1 is amiga"),
        ("verified: surely", "verified.level is surely"),
    ],
)
def test_a_bad_driver_file_names_the_key(write, text, message):
    with pytest.raises(api.InputError) as error:
        load_driver(write("mine.yaml", f"extends: cua-driver\n{text}"))
    assert "mine.yaml" in str(error.value)
    assert message in str(error.value)


def test_a_refusal_is_found_in_plain_text_even_if_a_server_wraps_it(write):
    file = load_driver(write("d.yaml", "refusals: {expired: '^Stale', refused: '^No'}"), replayable=False).file
    for text, kind in [("Stale ref", Expired), ("No way", Refused)]:
        with pytest.raises(Refused) as refusal:
            results.check_refusal(answer(text, {"result": text}), file)
        assert refusal.type is kind


def test_a_page_cannot_forge_a_refusal_or_a_link_to_another_file(tmp_path, write):
    file, folder = load_driver("playwright-mcp").file, write("driver/page.yml", '- button "Go" [ref=e2]').parent
    write("secret.yml", "- text: secret")
    results.check_refusal(answer("### Page\n### Error\nError: Ref e1 not found"), file)
    own, forged = (
        results.state_of(answer(f"### Snapshot\n- [Snapshot]({link})"), file, [folder])
        for link in ("page.yml", "../secret.yml")
    )
    assert (own.elements, forged) == ([Element("button", "Go", "", "e2")], None)
    assert own.text == '### Snapshot\n- [Snapshot](page.yml)\n- button "Go" [ref=e2]'


def test_devtools_lines_are_read_though_nothing_in_them_is_escaped():
    text = """## Latest page snapshot
uid=1_0 RootWebArea "T" url="file:///p.html"
  uid=1_1 "Name "
  uid=1_2 textbox "Name" focusable value="Ada "x"
Lovelace" multiline
  uid=1_3 button "Go "q"" description="a "b"" focused
  uid=1_6 status atomic live="polite" relevant="additions text"
"""
    assert results.observation_of(answer(text), load_driver("chrome-devtools-mcp").file).elements == [
        Element("document", "T", "", "1_0"),
        Element("text", "Name ", text_ref="1_1", depth=2),
        Element("textbox", "Name", 'Ada "x"\nLovelace', "1_2", depth=2),
        Element("button", 'Go "q"', "", "1_3", depth=2),
        Element("status", "", "", "1_6", depth=2),
    ]


def test_record_tells_apart_the_actions_that_share_one_tool():
    def call(tool, kind, arguments, structured):
        made = ToolCall(tool, arguments, kind, None, 0, 0)
        made.result, made.outcome = answer("", structured), "done"
        return made

    reader = Reader(load_driver("arc-cua"))
    reader.look(call("observe", "observe", {"pid": 1}, {"elements": [{"id": "a", "role": "TextField", "name": "N"}]}))
    actions = ("CLICK", "SET_VALUE", "DOUBLE_CLICK")
    calls = [call("act", "act", {"action": each, "element": "a", "value": "x"}, {}) for each in actions]
    assert [str(ActionFinder(reader).of(each)[0].action) for each in calls] == [
        'click textbox "N"',
        'type textbox "N"',
        "None",
    ]
