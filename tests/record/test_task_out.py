"""The task that a recording writes."""

import os
import time

import psutil
import pytest

from costmodel._drivers.actions.click import Click
from costmodel._drivers.actions.elements import Element, Expect
from costmodel._record.mcp_proxy.reader import Tree
from costmodel._replay.expects import choose_expect
from costmodel._replay.task import load_task

AWKWARD = 'no: "007" {x}\n# é $(true)'


def test_calls_become_steps_with_targets_think_times_and_expects(agent, tmp_path):
    (tmp_path / "task.yaml").write_text("precious")
    client = agent("--driver", "fake.yaml", "--task-out", "task.yaml")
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
