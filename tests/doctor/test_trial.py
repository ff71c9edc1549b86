import json
from pathlib import Path

import pytest

from costmodel import api

FILE = r"""
command: [python, SERVER, FAULT]
opens: url
calls:
  navigate: {tool: open, args: {url: "{url}"}}
  observe: {tool: look}
  click: {tool: press, args: {id: "{ref:int}"}}
  type: {tool: write, args: {id: "{ref:int}", text: "{text}"}}
snapshot:
  pattern: '^(?P<ref>\d+) (?P<role>\w+) (?P<name>.*)$'
roles: {Entry: textbox, Push: button}
"""
IMPATIENT = {"driver.timeout_s": 1}


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


@pytest.fixture
def driver(write):
    def driver(fault="none", old="", new=""):
        server = json.dumps(str(Path(__file__).with_name("form_driver.py")))
        return write("form.yaml", FILE.replace(old, new).replace("SERVER", server).replace("FAULT", fault))

    return driver


def steps(result):
    return {check["name"]: check for check in result.to_dict()["checks"]}


def test_a_sound_file_passes_every_step_and_its_actions_land(driver):
    result = api.doctor(driver=driver())
    found = steps(result)
    assert result.ok
    assert list(found) == ["file", "program", "start", "tools", "app", "setup", "observe", "type", "click"]
    assert found["start"]["version"] == "4.5"
    assert found["observe"]["detail"] == "2 elements in 26 bytes (1 textbox, 1 button)"
    assert found["click"]["detail"] == 'click button "300 ms": landed'


@pytest.mark.parametrize(
    ("fault", "old", "new", "step", "said"),
    [
        ("none", "[python,", "[no-such-python,", "program", ["no program no-such-python", "check command"]),
        ("crashes", "", "", "start", ["no licence", "check command"]),
        ("none", "tool: look", "tool: looks", "start", ["did you mean look?", "check calls.observe.tool"]),
        ("none", "tool: write", "tool: writes", "tools", ["calls.type.tool is writes", "form driver starting"]),
        ("none", 'text: "', 'txt: "', "tools", ["calls.type.args.txt", "did you mean text?", "'text' is a required"]),
        ("none", "ref:int", "ref", "tools", ["calls.click.args.id", "{NAME:int}"]),
        ("none", "'^(", "'^#(", "observe", ["no element was parsed", "1 Entry Name", "snapshot.pattern"]),
        ("none", "Entry: textbox, ", "", "type", ["add `entry: textbox` to roles"]),
        ("refuses", "", "", "click", ["Nothing changed", "no can do", "refusals.refused"]),
        ("refuses", "roles:", "refusals: {refused: no can}\nroles:", "click", ["refused: no can do"]),
        ("dies", "", "", "click", ["died in press", "out of cheese"]),
    ],
)
def test_a_trial_stops_at_the_first_failure_and_says_what_to_mend(driver, fault, old, new, step, said):
    result = api.doctor(driver=driver(fault, old, new), set=IMPATIENT)
    *earlier, last = result.to_dict()["checks"]
    assert not result.ok
    assert {check["status"] for check in earlier} <= {"ok"}
    assert (last["name"], last["status"]) == (step, "failed")
    shown = " ".join(result.render().split())
    assert [text for text in said if text not in shown] == []


def test_an_argument_that_the_server_neither_lists_nor_forbids_is_only_a_warning(driver):
    result = api.doctor(driver=driver("lax", 'text: "{text}"', 'text: "{text}", slowly: true'))
    assert result.ok
    assert [warning.partition(";")[0] for warning in result.warnings] == [
        "calls.type.args.slowly is not a parameter of write"
    ]


def test_a_driver_that_may_be_on_the_users_screen_is_not_called_until_that_is_asked_for(driver, monkeypatch, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", str(tmp_path / "none"))
    result = api.doctor(driver=driver())
    assert result.ok
    assert (steps(result)["app"]["status"], steps(result)["app"]["remedy"]) == ("skipped", "add --own-desktop")
    assert not (tmp_path / "calls.log").exists()
    assert api.doctor(driver=driver(), own_desktop=True).ok
    assert "press" in (tmp_path / "calls.log").read_text()


def test_a_task_of_the_users_is_tried_to_its_end(driver, write):
    write("page.html", "<p>")
    task = write("task.yaml", "app: {page: page.html}\nsteps: [{click: 300 ms}, {click: 300 ms}, {click: Absent}]")
    checks = api.doctor(driver=driver(), task=task, set=IMPATIENT).to_dict()["checks"]
    assert [check["status"] for check in checks if check["name"] == "click"] == ["ok", "ok", "failed"]
    assert "no expect" in checks[-2]["detail"]


def test_the_command_exits_4_for_a_failed_step(cli):
    failed = cli("doctor", "--driver", "peekaboo", "--format", "json", expect=4).json
    assert (failed["ok"], failed["checks"][-1]["name"]) == (False, "program")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"task": "demo"}, "add --driver"),
        ({"driver": "peekabo"}, "did you mean peekaboo"),
        ({"driver": "browser", "set": {"agent.look_rate": 0}}, "does not apply to doctor"),
        ({"driver": "browser", "task": "calculator"}, "drives only web pages"),
    ],
)
def test_a_wrong_argument_is_bad_input_and_not_a_failed_step(arguments, said):
    with pytest.raises(api.InputError, match=said):
        api.doctor(**arguments)


@pytest.mark.live
def test_cua_driver_is_tried_on_a_private_desktop_and_its_click_lands():
    result = api.doctor(driver="cua-driver")
    found = steps(result)
    assert result.ok, result
    assert {"desktop", "tools", "screenshot", "windows"} <= found.keys()
    assert found["click"]["detail"] == 'click button "7": landed'


def test_a_bad_driver_file_is_bad_input(cli, write):
    done = cli("doctor", "--driver", write("mine.yaml", "extends: cua-driver\nopen: url\n"), expect=2)
    assert "open is not a known key; did you mean opens?" in done.stderr
