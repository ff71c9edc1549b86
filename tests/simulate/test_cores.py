import os
import threading

import pytest

from costmodel import _progress as _cores
from costmodel import api


@pytest.fixture
def on(monkeypatch):
    def on(cores, work):
        monkeypatch.setattr(_cores, "_processes", lambda jobs: cores)
        return work()

    return on


def test_a_seed_gives_the_same_episodes_on_any_number_of_cores(on):
    def episodes():
        return api.report("slow-app", wait="arc", episodes=50_000, seed=3).episodes

    alone = on(1, episodes)
    assert alone["time_s"].nunique() > 49_000
    assert alone.equals(on(3, episodes))


def test_tune_finds_the_same_on_any_number_of_cores(on):
    def found():
        return api.tune("slow-app", policy=["fixed", "window-poll"], episodes=2000).to_dict()

    assert on(1, found) == on(2, found)


def test_jobs_go_to_other_processes_and_come_back_in_order(on):
    results = on(2, lambda: list(_cores.on_each_core(lambda job: (job, os.getpid()), range(40))))
    assert [job for job, _ in results] == list(range(40))
    assert os.getpid() not in {pid for _, pid in results}


def test_a_program_with_threads_is_not_forked():
    pids = []
    thread = threading.Thread(target=lambda: pids.extend(_cores.on_each_core(lambda _: os.getpid(), range(4))))
    thread.start()
    thread.join()
    assert pids == [os.getpid()] * 4
