import pytest

from costmodel import api
from costmodel._drivers.actions.elements import Element, Expect, Target
from costmodel._drivers.driver_file import load_driver
from costmodel._replay.task import load_task

SCREEN = [
    Element("button", "Save", ref="e1"),
    Element("button", "SAVE", ref="e2"),
    Element("button", "Open  file", ref="e42"),
    Element("textbox", "Total", "7", "e4"),
    Element("text", value="Saved"),
    Element("strong", value="Ada"),
]


@pytest.mark.parametrize(
    ("target", "refs"),
    [
        ({"role": "Button", "name": "Save"}, ["e1"]),
        ({"name": "save"}, ["e1", "e2"]),
        ({"name": "open file"}, ["e42"]),
        ({"role": "button", "nth": 2}, ["e2"]),
        ({"role": "link", "name": "Save"}, []),
    ],
)
def test_a_target_is_found_by_role_and_name(target, refs):
    assert [element.ref for element in Target.model_validate(target).matches(SCREEN)] == refs


@pytest.mark.parametrize(
    ("expect", "holds"),
    [
        ("saved ada", True),
        ("42", False),
        ({"role": "textbox", "value": "7"}, True),
        ({"role": "textbox", "value": ""}, False),
        ({"role": "dialog"}, False),
        ({"role": "dialog", "absent": True}, True),
        ({"role": "button", "text": "Ada"}, False),
    ],
)
def test_an_expect_looks_at_what_is_shown_and_not_at_references(expect, holds):
    assert Expect.model_validate(expect).holds(SCREEN) is holds


def test_yamls_surprises_do_not_rename_a_button(write):
    steps = "".join(f"  - Click: {{Role: button, Name: {name}}}\n" for name in ("007", "no", "1e3", "1.50"))
    task = load_task(write("t.yaml", f"app: {{command: galculator --x 'a b'}}\nsteps:\n{steps}"))
    assert [step.click.name for step in task.steps] == ["007", "no", "1e3", "1.50"]
    assert task.app.command == ("galculator", "--x", "a b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("app: {page: gone.html}\nsteps: [{key: a}]", "app.page is gone.html; there is no such file"),
        ("app: {url: example}\nsteps: [{key: a}]", "start it with http://"),
        ("app: {command: [x]}\nsteps: [{clik: Go}]", "steps.1.clik is not a known key; did you mean click?"),
        ("app: {command: [x]}\nsteps: [{key: a}, {key: a, click: Go}]", "steps.2: give exactly one of"),
        ("app: {command: [x]}\nsteps: [{type: {name: N}}]", "steps.1.type.text is missing"),
        ("app: {command: [x]}\nsteps: []", "steps: give at least one"),
        ("app: {command: [x]}\nsteps: [{key: a, expect: }]", "steps.1: expect is empty"),
        ("", "is empty"),
    ],
)
def test_a_bad_task_names_the_field(write, text, message):
    with pytest.raises(api.InputError) as error:
        load_task(write("t.yaml", text))
    assert message in str(error.value)


def test_an_inherited_option_that_is_a_number_stays_one(write):
    assert (
        load_driver(write("a.yaml", "extends: cua-driver\noptions: {walk_ms: '5000'}")).file.options["walk_ms"] == 5000
    )
    with pytest.raises(api.InputError, match=r"options\.walk_ms is soon; give a number"):
        load_driver(write("b.yaml", "extends: cua-driver\noptions: {walk_ms: soon}"))


def test_a_driver_file_extends_another(write):
    spec = load_driver(
        write("mine.yaml", "extends: cua-driver\ncommand: [/opt/cua, mcp]\noptions: {screenshots: false}")
    )
    assert (spec.name, spec.file.command) == ("mine", ("/opt/cua", "mcp"))
    assert spec.file.options == {"screenshots": False, "delivery": "background", "walk_ms": 0}
    assert spec.file.calls == load_driver("cua-driver").file.calls


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: mine.yaml", "goes round in a circle"),
        ("extends: cua-drivr", "did you mean cua-driver?"),
        ("extends: cua-driver\ncomand: [x]", "did you mean command?"),
        ("extends: cua-driver\ncalls: {click: {tool: c, args: {a: '{reff}'}}}", "calls.click.args uses {reff}"),
        ("command: [x]", "calls.observe is missing"),
    ],
)
def test_a_bad_driver_file_names_the_key(write, text, message):
    with pytest.raises(api.InputError) as error:
        load_driver(write("mine.yaml", text))
    assert message in str(error.value)
