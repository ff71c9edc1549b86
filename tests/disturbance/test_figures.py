"""From disturbances to events, figures and tables, and the polling that macOS and Windows use."""

import pytest

from costmodel import api
from costmodel._disturbance.events import Disturbance, MonitorReport
from costmodel._disturbance.monitor import Checks
from costmodel._disturbance.polling import DesktopState, PollingWatcher
from costmodel._trace.records import DISTURBANCES, EpisodeEnd, EpisodeStart, Span, Variant
from costmodel._trace.run_file import RunWriter

ZERO_S = 100


def profile(path, *reports):
    """An episode for each report, with acts at 1 s and 5 s. None stands for an episode with no checks."""
    with RunWriter(path) as writer:
        writer.add(Variant("v"))
        for number, report in enumerate(reports, 1):
            acts = [Span(number, step, "act", start_s, 1, "measured") for step, start_s in ((1, 1), (2, 5))]
            events = Checks(True, {}, seen=report).events(number, acts, ZERO_S, 6) if report else []
            for record in (EpisodeStart(number, "v"), *acts, *events, EpisodeEnd(number, 6, failed=number == 2)):
                writer.add(record)
    return api.profile(path, steps=True)


def seen(*disturbances):
    return MonitorReport(
        list(DISTURBANCES), [Disturbance(kind, ZERO_S + at_s, *rest) for kind, at_s, *rest in disturbances]
    )


def test_a_disturbance_belongs_to_the_last_act_that_began_before_it(tmp_path):
    report = seen(("popups", 0.5), ("popups", 4.9), ("cursor_moves", 5.1, 30), ("cursor_moves", 5.5, 12))
    steps = profile(tmp_path / "run.jsonl", report).steps
    assert steps[["popups", "cursor_moves", "cursor_travel_px"]].to_numpy().tolist() == [[2, 0, 0], [0, 2, 42]]


def test_means_take_in_failed_episodes_and_leave_out_unmeasured_ones(tmp_path):
    result = profile(tmp_path / "run.jsonl", seen(), seen(("popups", 1), ("popups", 2), ("popups", 3)), MonitorReport())
    figures = result.to_dict()["variants"][0]["disturbance"]
    assert [figures[key] for key in ("popups", "disturbed_episodes", "unmeasured_episodes")] == [1.5, 1, 1]
    assert "1 of 2, 1 unmeasured" in result.render("markdown")


def test_one_unmeasured_episode_keeps_a_variant_from_being_called_undisturbed(tmp_path):
    (variant,) = profile(tmp_path / "run.jsonl", seen(), MonitorReport()).to_dict()["variants"]
    assert variant["disturbance"]["undisturbed"] is None


def test_a_run_with_no_checks_opens_and_shows_nothing_of_disturbance(tmp_path):
    result = profile(tmp_path / "run.jsonl", None)
    assert "disturb" not in result.render().lower()
    assert result.to_dict()["variants"][0]["disturbance"]["focus_switches"] is None


def polled(*samples):
    def sample(left=iter(samples)):  # noqa: B008
        return next(left)

    watcher = PollingWatcher(sample, "macOS", "^Agent cursor")
    for _ in samples[2:]:
        watcher.poll()
    return watcher


def test_polling_counts_each_change_between_samples_and_says_that_it_has_not_been_run():
    mail, calculator, cursor = {1: "Mail"}, {2: "Calculator"}, {3: "Agent cursor"}
    watcher = polled(
        DesktopState("mail", (0, 0), mail | calculator),
        DesktopState(None, (0, 0), cursor | mail | calculator),
        DesktopState("mail", (3, 4), mail | cursor | calculator),
        DesktopState("calculator", (3, 4), {4: "Menu"} | calculator | mail),
    )
    disturbances = watcher.finish().disturbances
    assert [each.kind for each in disturbances] == [
        "overlay",
        "popups",
        "windows_raised",
        "focus_switches",
        "cursor_moves",
    ]
    assert disturbances[-1].travel_px == 5
    assert "never been run on macOS" in watcher.check().warnings[0]


def test_a_query_that_fails_leaves_the_episode_unmeasured():
    assert polled(DesktopState("mail", (0, 0), {})).finish().measured == []


@pytest.mark.parametrize(
    "options", [{"own_desktop": True}, {"task": "demo", "driver": "browser", "set": {"driver.headless": False}}]
)
def test_the_simulated_user_never_types_on_the_users_desktop(options):
    with pytest.raises(api.InputError, match="never on yours"):
        api.replay(**{"task": "calculator", "driver": "cua-driver"} | options, simulate_user=True)


def test_record_refuses_the_simulated_user(cli):
    assert "only in a replay" in cli("record", "--simulate-user", "--out", "run.jsonl", "--", "true", expect=2).stderr
