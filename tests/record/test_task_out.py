"""The task that a recording writes."""

import os
import time
from unittest import mock
from urllib.parse import parse_qs, quote, unquote, urlsplit

import psutil
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from costmodel._drivers.actions.click import Click
from costmodel._drivers.actions.dialog import Dialog
from costmodel._drivers.actions.elements import Element, Expect
from costmodel._drivers.actions.fill import Fill
from costmodel._drivers.actions.key import Key
from costmodel._drivers.actions.navigate import Navigate
from costmodel._drivers.actions.type import Type
from costmodel._record.mcp_proxy.messages import ToolCall
from costmodel._record.mcp_proxy.reader import Tree
from costmodel._record.mcp_proxy.recorded_actions import RecordedAction
from costmodel._record.mcp_proxy.task_out import TaskDraft
from costmodel._replay.expects import choose_expect
from costmodel._replay.task import App, load_task

AWKWARD = 'no: "007" {x}\n# é $(true)'


@pytest.fixture(autouse=True)
def own_secrets(monkeypatch):
    """A secret stays masked for the whole process, which would garble later tests' messages."""
    monkeypatch.setattr("costmodel._inputs.secrets._spellings", set())


def test_calls_become_steps_with_targets_think_times_and_expects(agent, tmp_path):
    (tmp_path / "task.yaml").write_text("precious")
    client = agent("--driver", "fake.yaml", "--task-out", "task.yaml", "--keep-typed-text")
    client.call("go", to="http://localhost/form")
    refs = client.refs(pid=None)
    time.sleep(0.3)
    client.call("put", ref=refs[3], words=AWKWARD)
    time.sleep(0.5)
    client.call("tap", ref=client.refs(pid=None)[0])
    refs = client.refs(pid=None)
    client.call("tap", ref="0.0")
    client.call("tap", ref=refs[2])
    client.call("tap", ref=refs[0], button="right")
    client.call("scroll")
    client.call("hit", key="a", **{"with": ["ctrl"]})
    client.leave()

    task = load_task(tmp_path / "task-2.yaml")
    assert task.app.url == "http://localhost/form"
    typed, save, more, right_click, scroll, key = task.steps
    assert (typed.type.name, typed.type.text, typed.expect) == ("Name", AWKWARD, Expect(role="textbox", value=AWKWARD))
    before, after = (span for span in client.spans("model") if span.step == 2)
    assert typed.think_s == pytest.approx((before.duration_s + after.duration_s) / 2, abs=0.001)
    assert typed.think_s >= 0.4
    assert (save.click, save.expect) == (Click(role="button", name="Save"), Expect(role="status", name="Saved"))
    assert (more.click, more.expect) == (Click(role="button", name="More", nth=2), None)
    assert key.key.value == "Control+a"
    assert (right_click.unsupported.value, scroll.unsupported.value) == ("tap", "scroll")
    assert "until you mend or remove them: 4 (tap), 5 (scroll)" in client.stderr
    assert "1 action that the driver refused" in client.stderr
    assert (tmp_path / "task.yaml").read_text() == "precious"


def test_an_app_that_was_open_is_known_by_its_pid_and_the_task_survives_kill_9(agent, tmp_path):
    client = agent("--driver", "fake.yaml", "--task-out", "task.yaml")
    client.call("tap", pid=os.getpid(), ref=client.refs(os.getpid())[0])
    client.until_written("Save", "task.yaml")
    client.process.kill()
    command = load_task(tmp_path / "task.yaml").app.command
    assert [word.rpartition("/")[2] for word in command] == [
        word.rpartition("/")[2] for word in psutil.Process().cmdline()
    ]
    assert (tmp_path / "task.yaml").stat().st_mode & 0o077 == 0


def expect_of(*new, following=None, fresh_app=True, whole=True):
    old = [Element("button", "Go", ref="1"), Element("textbox", "Sum", "0", "2")]
    return choose_expect(Click(name="Go"), following, Tree(1, old, whole), Tree(1, [*old, *new]), fresh_app)


@pytest.mark.parametrize("text", ["12:04", "Loading", "Please wait", "Busy…", "Took 31 ms", "Tick 7", "", "Go"])
def test_what_may_not_come_back_is_never_expected(text):
    assert expect_of(Element("button", text)) is None


def test_the_surest_change_is_expected():
    done, total, ok = Element("text", "Done"), Element("textbox", "Sum", "42", "2"), Element("button", "OK", ref="3")
    assert expect_of(done) == Expect(text="Done")
    assert expect_of(done, total) == Expect(role="textbox", value="42")
    assert expect_of(done, total, fresh_app=False) == Expect(text="Done")
    following = Click(role="button", name="OK")
    assert expect_of(done, total, ok, following=following) == Expect(role="button", name="OK")
    assert expect_of(Element("textbox", "Id", "a3f9c2e1")) is None
    assert expect_of(done, whole=False) is None


KEYS = [
    "sk-live-abcdefghijkl",
    "ghp_abcdefghijklmnop",
    "AKIAABCDEFGHIJKLMNOP",
    "ABCD-EFGH-JKLM-NPQR",
    "4111 1111 1111 1111",
    "xKqLmWzRtYvBnPsD",
    "9f86d081884c7d65",
]


@pytest.mark.parametrize("key", KEYS)
def test_what_looks_like_a_key_is_never_expected(key):
    for shown in (Element("text", f"Here: {key}"), Element("heading", key), Element("textbox", "Result", key, "3")):
        assert expect_of(shown) is None
    assert expect_of(Element("button", key, ref="3"), following=Click(role="button", name=key)) is None


def test_plain_words_that_are_called_a_secret_are_never_expected():
    assert expect_of(Element("text", "Your password is"), Element("text", "correct horse")) is None
    assert expect_of(Element("textbox", "Recovery phrase", "correct horse", "3")) is None


def drafted(*actions, after=(), masks=False, keep=False, launched=None):
    """The file for those actions. The screen is empty at first, and shows `after` from then on."""
    draft, pid = TaskDraft(keep), 1 if launched else None
    draft.add(ToolCall("look", {}, "observe", "look", 0, 0), [], Tree(pid, []), pid, {})
    for action in actions:
        call = ToolCall("act", {}, "act", None, 0, 0, outcome="done")
        draft.add(call, [RecordedAction("act", action, pid, masks)], Tree(pid, after), pid, {1: launched})
    return draft.as_yaml()


HOME = Navigate(value="http://localhost/")


@pytest.mark.parametrize(
    ("role", "name", "shown", "masks", "is_kept"),
    [
        ("textbox", "Word", "plum", False, False),
        ("textbox", "Word", "plum", True, True),
        ("textbox", "Word", "••••", True, False),
        ("textbox", "API key", "plum", True, False),
        ("searchbox", "Find", "plum", False, True),
        ("spinbutton", "PIN", "plum", False, False),
    ],
)
def test_typed_text_is_written_only_if_the_driver_says_that_its_field_is_ordinary(role, name, shown, masks, is_kept):
    field, after = {"role": role, "name": name, "text": "plum"}, [Element(role, name, shown, "1")]
    for action in (Type(**field), Fill(value=[field])):
        assert ("plum" in drafted(HOME, action, after=after, masks=masks)) == is_kept
        assert "plum" in drafted(HOME, action, after=after, masks=masks, keep=True)


def test_a_secret_is_in_no_part_of_the_file_and_comes_back_from_its_variable(write, monkeypatch):
    start = "http://bob:pl%40um%20tree@localhost/reset/9f86d081884c7d65?page=2&token=opal#id_token=jade"
    text = drafted(
        Navigate(value=start),
        Click(role="link", name="Not Walnut?"),
        Type(role="textbox", name="Login", text="walnut"),
        Click(role="button", name="Copy sk-live-abcdefghijkl"),
        Dialog(text="hazel"),
        Navigate(value="http://localhost/u/walnut?next=%2Fin%3Fsession%3Druby&q=hazel"),
        *(Key(value=letter) for letter in "ÅßÇÐ"),
        after=[Element("heading", "Hello WALNUT")],
    )
    secrets = {
        "TASK_USER": "bob",
        "TASK_PASSWORD": "pl@um tree",
        "TASK_PATH": "9f86d081884c7d65",
        "TASK_TOKEN": "opal",
        "TASK_ID_TOKEN": "jade",
        "TASK_LOGIN": "walnut",
        "TASK_KEY": "sk-live-abcdefghijkl",
        "TASK_ANSWER": "hazel",
        "TASK_NEXT": "/in?session=ruby",
        **{f"TASK_STEP_{number}": letter for number, letter in enumerate("ÅßÇÐ", 5)},
    }
    assert [secret for secret in (*secrets.values(), "ruby", "tree") if secret.lower() in text.lower()] == []
    assert {line.split()[2] for line in text.splitlines() if line.startswith("# Set")} == set(secrets)
    for name, secret in secrets.items():
        monkeypatch.setenv(name, secret)
    task = load_task(write("task.yaml", text))
    assert task.app.url == start
    link, login, copy, address, *keys = task.steps
    assert (link.click.name, login.type.text) == ("Not walnut?", "walnut")
    assert (copy.click.name, copy.answer.text) == ("Copy sk-live-abcdefghijkl", "hazel")
    assert unquote(address.navigate.value) == "http://localhost/u/walnut?next=/in?session=ruby&q=hazel"
    assert [step.key.value for step in keys] == list("ÅßÇÐ")


def test_an_ordinary_address_is_written_as_it_is_and_keeping_typed_text_keeps_no_credential():
    plain = "http://127.0.0.1:8000/blog/my-2024-review/?page=2&author=ada&sort=-date#top"
    assert yaml.safe_load(drafted(Navigate(value=plain), Click(name="Go")))["app"] == {"url": plain}
    assert "opal" not in drafted(Navigate(value="http://localhost/?apiKey=opal"), Click(name="Go"), keep=True)


def test_a_command_loses_its_credentials():
    command = ["viewer", "--password", "opal", "--api-token=jade", "--open=https://bob:ruby@localhost/", "--wide"]
    assert yaml.safe_load(drafted(Click(name="Go"), launched=command))["app"]["command"] == [
        "viewer",
        "--password",
        "{env: TASK_PASSWORD}",
        "--api-token={env: TASK_API_TOKEN}",
        "--open=https://{env: TASK_USER}:{env: TASK_PASSWORD_2}@localhost/",
        "--wide",
    ]


def test_a_page_cannot_have_a_replay_read_a_variable():
    text = drafted(Navigate(value="http://localhost/{env: HOME}"), Click(role="link", name="a {env: HOME}"))
    assert "{env: HOME}" not in text


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1).filter(lambda text: text != "bob"))
def test_any_password_in_an_address_reaches_the_server_as_it_was(password):
    spelt = quote(password, safe="")
    app = yaml.safe_load(drafted(Navigate(value=f"http://bob:{spelt}@localhost/?pwd={spelt}"), Click(name="Go")))["app"]
    assert app == {"url": "http://{env: TASK_USER}:{env: TASK_PASSWORD}@localhost/?pwd={env: TASK_PASSWORD}"}
    with mock.patch.dict(os.environ, TASK_USER="bob", TASK_PASSWORD=password):
        parts = urlsplit(App.parse(app, "app").url)
    assert (unquote(parts.password), parse_qs(parts.query)) == (password, {"pwd": [password]})


def test_text_that_no_step_could_keep_is_still_kept_out_of_a_later_address(agent, tmp_path):
    client = agent("--driver", "fake.yaml", "--task-out", "task.yaml")
    client.call("go", to="http://localhost/form")
    client.call("put", ref=client.refs(pid=None)[3], words="walnut", slowly=True)
    client.call("go", to="http://localhost/find?q=walnut")
    client.leave()
    written = (tmp_path / "task.yaml").read_text()
    assert "unsupported" in written
    assert "walnut" not in written
