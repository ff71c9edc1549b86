from unittest import mock

from costmodel import api


def test_a_seed_gives_the_same_episodes_on_any_number_of_cores():
    def episodes(cores):
        with mock.patch("os.cpu_count", lambda: cores):
            return api.report("slow-app", wait="arc", episodes=40_000, seed=3).episodes

    alone = episodes(1)
    assert alone["time_s"].nunique() > 39_000
    assert alone.equals(episodes(3))
