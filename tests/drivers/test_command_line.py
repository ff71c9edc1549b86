"""The command-line transport: on the real cua-driver, and on a fake for text and faults."""

import json
import sys
from pathlib import Path

import pytest

from costmodel import api
from costmodel._drivers.chromium import QUIET_FLAGS
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.mcp_results import elements_from
from costmodel._drivers.processes import family
from costmodel._drivers.program import prepare
from costmodel._drivers.selectors import Content

HERE = Path(__file__).parent
FAKE = f"""
transport: cli
command: {json.dumps([sys.executable, "-S", str(HERE / "fake_cli.py")])}
version_argv: [version]
opens: url
returns_state: true
calls:
  navigate: {{argv: [open, "{{url}}"]}}
  observe: {{argv: [look]}}
  click: {{argv: [press, "{{ref}}"]}}
  type: {{argv: TYPE}}
snapshot: {{elements: {{path: tree, children: children, ref: id}}}}
refusals: {{expired: older read, refused: "^error:"}}
"""
SHELL_BAIT = "$(touch ran) `touch ran`; touch ran & \"'\\ * ~ {ref} %PATH%\nZoë"


@pytest.fixture
def files(write):
    def files(*steps, type='[write, --, "{text}"]'):
        steps = [step if isinstance(step, dict) else {"click": step} for step in steps]
        task = write("task.yaml", json.dumps({"app": {"url": "file:///unused"}, "steps": steps}))
        return task, write("cli.yaml", FAKE.replace("TYPE", type))

    return files


@pytest.mark.live
def test_cua_drivers_command_line_drives_the_calculator(write):
    steps = [{"click": {"role": "button", "name": "7"}, "expect": {"role": "textbox", "value": "7"}}]
    task = write("task.yaml", json.dumps({"app": {"command": ["galculator"]}, "steps": steps}))
    result = api.replay(task, driver=HERE / "cua_cli.yaml", think=0)
    (variant,) = result.to_dict()["variants"]
    assert (variant["failed"], variant["driver_version"]) == (0, "0.37.0")
    assert list(result.spans.query("kind in ('act', 'observe')")["tool"][:2]) == ["click", "get_window_state"]
    assert result.spans.query("kind == 'observe'")["images"].iloc[0] == 1


@pytest.mark.parametrize(
    ("argv", "text", "received"),
    [
        ('[write, "{text}"]', SHELL_BAIT, [SHELL_BAIT]),
        ('[write, --, "{text}"]', "--help", ["--", "--help"]),
        ('[write, "--text={text}"]', "-rf x", ["--text=-rf x"]),
        ('[write, {text: "{text}", id: "{ref:int}"}]', '-"', ['{"text":"-\\"","id":7}']),
    ],
)
def test_a_tasks_text_arrives_as_one_word_and_meets_no_shell(files, tmp_path, argv, text, received):
    task, driver = files({"type": {"name": "Field", "text": text}}, type=argv)
    assert api.replay(task, driver=driver, think=0).failed == 0
    assert ["write", *received] in map(json.loads, (tmp_path / "calls.jsonl").read_text().splitlines())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("argv", "text", "message"),
    [
        ('[write, --text, "{text}"]', "--force", "step 1, on cli: write would take text that starts with a dash"),
        ('[write, "--text={text}"]', "a\0b", "NUL"),
        ('[bash, -ce, --, "echo {text}"]', "hello", "in a shell's script"),
        ('[adb, shell, input, text, "{text}"]', "hello", "in a shell's script"),
        ('[sh, -c, "echo {text}"]', "hello", "calls.type.argv puts text from a task or the screen in a shell's script"),
    ],
)
def test_text_that_would_not_stay_text_is_refused_before_anything_starts(files, tmp_path, argv, text, message):
    task, driver = files({"type": {"name": "Field", "text": text}}, type=argv)
    with pytest.raises(api.InputError, match=message):
        api.replay(task, driver=driver, think=0)
    assert not (tmp_path / "calls.jsonl").exists()


def test_a_failure_that_the_file_describes_is_a_refusal(files):
    task, driver = files("Expire once", "Refuse")
    result = api.replay(task, driver=driver, think=0)
    assert list(result.spans.query("kind == 'act'")["outcome"]) == ["expired", "done", "refused"]
    assert result.to_dict()["variants"][0]["driver_version"] == "2.5.1"


@pytest.mark.parametrize(
    ("button", "message"),
    [
        ("Hang", "the driver hung in press: no answer within 1.5 s"),
        ("Raise", "the driver died in press (exit code 70)"),
        ("Die", "the driver died in press (signal 9)"),
        ("Garble", "the driver printed junk"),
    ],
)
def test_a_fault_exits_4_with_the_end_of_stderr(cli, files, button, message):
    task, driver = files(button)
    done = cli("replay", task, "--driver", driver, "--think", "0", "--set", "driver.timeout_s=1.5", expect=4)
    assert message in done.stderr
    assert "out of cheese" in done.stderr.partition("The end of its output:")[2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("command: [no-such-driver]", "there is no program no-such-driver"),
        (
            f"daemon: {json.dumps([sys.executable, '-S', '-c', 'import sys; sys.exit(sys.argv[1])', 'no licence'])}\n"
            "setup: [{argv: [press, '1']}]",
            r"(?s)daemon died \(exit code 1\).*no licence",
        ),
    ],
    ids=["missing", "dead daemon"],
)
def test_a_driver_that_cannot_start_says_why(files, write, changes, message):
    task, _ = files("Add")
    with pytest.raises(api.DriverError, match=message):
        api.replay(task, driver=write("broken.yaml", f"extends: cli.yaml\n{changes}"), think=0)


def test_text_can_go_on_standard_input_and_stay_off_the_command_line(files, tmp_path):
    task, driver = files({"type": {"name": "Field", "text": f"-{SHELL_BAIT}"}}, type='[read], stdin: [put, "{text}"]')
    assert api.replay(task, driver=driver, think=0).failed == 0
    assert json.loads((tmp_path / "stdin.json").read_text()) == ["put", f"-{SHELL_BAIT}"]
    assert "touch" not in (tmp_path / "calls.jsonl").read_text()


def test_a_file_that_would_give_a_shell_the_text_to_read_is_refused(files):
    task, driver = files("Add", type='[sh], stdin: "echo {text}"')
    with pytest.raises(api.InputError, match=r"calls\.type\.stdin gives a shell text"):
        api.replay(task, driver=driver)


def test_agent_browser_gets_none_of_the_users_own_settings_and_a_quiet_browser(monkeypatch):
    monkeypatch.setenv("AGENT_BROWSER_PROFILE", "Default")
    with family() as processes:
        env = prepare(load_driver("agent-browser"), processes).env
    assert "AGENT_BROWSER_PROFILE" not in env
    assert env["AGENT_BROWSER_NO_VERSION_CHECK"] == "1"
    assert set(QUIET_FLAGS) <= set(env["AGENT_BROWSER_ARGS"].splitlines())


def test_agent_browsers_lines_are_read_with_their_escapes_states_and_values():
    text = r"""- button "Say \"a: [b]\"" [disabled, ref=e1]
- checkbox "Off" [checked=false, ref=e2]
- checkbox "On" [checked=true, ref=e3]
- generic "Card" [ref=e4] clickable [cursor:pointer, onclick]
- textbox "Note" [ref=e5]: one: 1
two
  - StaticText "one: 1"
"""
    file = load_driver("agent-browser").file
    assert [each[:6] for each in elements_from(file.snapshot.rows(Content(text)), file)] == [
        ("button", 'Say "a: [b]"', "", "e1", False, True),
        ("checkbox", "Off", "", "e2", False, False),
        ("checkbox", "On", "", "e3", True, False),
        ("generic", "Card", "", "e4", False, False),
        ("textbox", "Note", "one: 1\ntwo", "e5", False, False),
        ("text", "one: 1", "", None, False, False),
    ]
