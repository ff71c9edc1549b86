from tests.logs.builders import figures, picture, save, split


def events(passed=True):
    return [
        {"event": "header", "task_id": "t", "seed": 1},
        {"event": "armed", "t_mono": 100.0},
        {"event": "observe", "t_mono_arrive": 100.5, "dur": 0.5, "frame": "frame_0.png"},
        {"event": "step", "t_mono_arrive": 104.0, "dur": 2.0, "actions": [{"action": "click"}, {"action": "type"}]},
        {"event": "step", "t_mono_arrive": 106.0, "dur": 1.0, "actions": [{"action": "wait", "time": 1}]},
        {"event": "observe", "t_mono_arrive": 107.0, "dur": 0.5, "frame": "frame_1.png"},
        {"event": "done", "t_mono_arrive": 110.0, "dur": 0.25},
        {"event": "finished", "t_mono": 110.0, "reason": "done"},
        {"event": "verdict", "passed": passed},
    ]


def test_agent_time_is_what_the_device_left_and_there_are_no_tokens(tmp_path):
    variant = figures(save(tmp_path / "runlog.jsonl", events()))
    assert (split(variant), variant["wait_s"], variant["actions"]) == ((10, 6, 4, 0, 0), 1, 2)
    assert (variant["cost_usd"], variant["model_calls"], variant["tokens"]["input"]) == (None, None, None)


def test_a_failed_verdict_fails_the_episode(tmp_path):
    for seed, passed in enumerate((True, False)):
        save(tmp_path / f"tasks/t/seed_{seed}/runlog.jsonl", events(passed))
    variant = figures(tmp_path)
    assert (variant["episodes"], variant["failed"], variant["time_per_success_s"]) == (2, 1, 20)


def test_frames_beside_the_log_show_an_unchanged_screen(tmp_path):
    log = save(tmp_path / "runlog.jsonl", events())
    assert figures(log)["breakdown"]["looks"]["unchanged"] is None
    for name in ("frame_0.png", "frame_1.png"):
        (tmp_path / name).write_bytes(picture(8, 8))
    assert figures(log)["breakdown"]["looks"]["unchanged"] == 1


def test_a_run_that_never_finished_has_no_time(tmp_path):
    variant = figures(save(tmp_path / "runlog.jsonl", events()[:4]))
    assert variant["time_s"] is None
    assert "cut off" in variant["warnings"]
