"""`--wait` and `--late-check`, which look at the screen behind the agent's back."""

import json

import pytest

QUIET = "quiet:reaction_s=20,cap_s=25,quiet_s=0.05"


def checks(client):
    return [event.detail for event in client.episode.named("late_check")]


def tools_seen(client):
    return [message["params"]["name"] for message in client.server_saw if message["method"] == "tools/call"]


def test_a_wait_holds_the_result_until_the_app_replies_and_keeps_references_valid(agent):
    client = agent("--driver", "fake.yaml", "--wait", QUIET)
    refs = client.refs()
    assert client.text("tap", ref=refs[0], delay_s=0.4) == "tapped"
    assert client.text("tap", ref="0.0") == "expired reference"
    assert len(client.refs()) == len(refs) + 1
    client.leave()

    assert [json.loads(line)["id"] for line in client.received] == [1, 2, 3, 4, 5, 6]
    assert tools_seen(client)[:4] == ["view", "photo", "tap", "photo"]
    assert tools_seen(client).count("view") == 2
    (baseline, wait, _), (act, _) = client.spans("wait"), client.spans("act")
    assert (baseline.purpose, wait.outcome, wait.tool) == ("baseline", "ready", "quiet")
    assert baseline.start_s < act.start_s
    assert wait.end_s - act.start_s >= 0.4
    assert len(client.spans("observe")) == 2
    assert client.variant.settings["change_signal"] == "screenshots"
    assert client.variant.policy == "quiet:quiet_s=0.05,reaction_s=20,cap_s=25,every_s=0.02"


def test_other_calls_pass_during_a_wait_and_cancelling_ends_it(agent):
    client = agent("--wait", "fixed:100")
    held = client.begin("click")
    client.until_written('"act"')
    assert client.text("get_text") == "xx"
    client.send(method="notifications/cancelled", params={"requestId": held})
    assert json.loads(client.read())["id"] == held
    assert [span.outcome for span in client.leave().spans("wait")] == ["cancelled"]


def test_a_wait_under_way_when_stdin_closes_still_gives_its_result(agent):
    client = agent("--driver", "fake.yaml", "--wait", QUIET)
    client.begin("tap", ref=client.refs()[0], delay_s=0.2)
    client.leave()
    assert b"tapped" in client.read()
    assert client.spans("wait")[-1].outcome == "ready"


def test_probes_on_an_unknown_server_are_not_made_and_the_run_claims_no_policy(agent):
    client = agent("--wait", "arc", "--late-check", "--task-out", "task.yaml")
    client.call("click")
    client.leave()
    assert (client.variant.policy, client.spans("wait"), tools_seen(client)) == (None, [], ["click"])
    for problem in ("--wait arc cannot be applied", "--late-check cannot be applied", "--task-out can make no steps"):
        assert problem in client.stderr
    assert "unsupported: click" in (client.folder / "task.yaml").read_text()


def test_a_probe_that_the_named_driver_lacks_is_bad_input(agent):
    client = agent("--driver", "fake.yaml", "--wait", "cua", server=["true"])
    assert "needs calls.windows" in client.ended(2).stderr


def test_a_failed_probe_lets_the_action_through(agent):
    client = agent("--driver", "fake.yaml", "--wait", QUIET, env={"FAKE_BLIND": "photo"})
    assert client.text("tap", ref=client.refs()[0]) == "tapped"
    assert "1 wait had to be given up, because photo gave an error" in client.leave().warnings


def test_waits_that_do_no_good_are_warned_of(agent, write):
    write("twice.yaml", "{extends: fake.yaml, own_wait: 'fixed:1'}")
    client = agent("--driver", "twice.yaml", "--wait", "fixed:0.01")
    client.call("tap", ref=client.refs()[0], with_state=True)
    client.leave()
    assert "twice has a fixed wait of its own, which fixed:0.01 doubles" in client.warnings
    assert "tap returns state that was taken before the wait" in client.warnings


@pytest.mark.parametrize(("button", "changed"), [(0, True), (1, False)])
def test_a_late_check_tells_a_late_reply_from_none(agent, button, changed):
    client = agent("--driver", "fake.yaml", "--late-check")
    client.call("tap", ref=client.refs()[button], delay_s=2)
    refs = client.refs()
    client.until_written("late_check")
    assert client.text("tap", ref=refs[1]) == "tapped"
    client.leave()
    assert checks(client) == [{"changed": changed}]
    assert tools_seen(client) == ["view", "tap", "view", "photo", "photo", "tap"]
    assert client.spans("wait") == []


def test_the_agents_next_action_voids_a_check_and_its_own_later_look_settles_one(agent):
    client = agent("--driver", "fake.yaml", "--late-check")
    client.call("tap", ref=client.refs()[1])
    client.call("tap", ref=client.refs()[0], delay_s=1)
    client.until(lambda: len(client.refs()) == 5)
    client.leave()
    assert [(event.step, event.detail) for event in client.episode.named("late_check")] == [(2, {"changed": True})]
    assert "1 late check could not be made" in client.warnings
