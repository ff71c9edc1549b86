import pytest

from costmodel import api
from costmodel._inputs.bundled import bundled
from costmodel._scenario.loading import load_scenario


@pytest.fixture(scope="module")
def figures():
    return api.published().to_frame().set_index("figure")


def test_only_the_runtime_differs_between_the_standard_scenario_and_fastcuas():
    standard, fast = (variant.layer for variant in load_scenario("fastcua").variants)
    assert {key for key in standard | fast if standard.get(key) != fast.get(key)} == {"wait", "driver.observe_s"}
    fitted = {key for key, given in standard.items() if given.basis == "fitted"}
    assert fitted == {"app.ready_s", "agent.batch_size", "agent.sleep_s", "agent.second_look_sleep_s"}


def test_fastcua_has_less_device_time_and_is_slower_and_dearer(figures):
    assert figures.loc["FastCUA: device time", "ours"] < figures.loc["Standard: device time", "ours"]
    increases = figures.loc[["FastCUA: more time", "FastCUA: more batches", "FastCUA: more cost"]]
    assert list(increases["published"]) == [9.48, 0.4, 0.71]
    assert list(increases["fitted_to"]) == [False, True, False]
    assert (increases["ours"] > 0).all()


def test_every_fitted_figure_is_still_met(figures):
    assert figures.query("fitted_to")["gap_share"].abs().max() < 0.03


def test_the_late_sheet_is_missed_by_arc_and_caught_by_cua(figures):
    assert list(figures.query("scenario == 'late-sheet'")["ours"]) == [1, 1, 0, 0]


def test_cursor_arrivals_other_than_classic_are_within_a_tenth(figures):
    cursor = figures.query("scenario == 'cursor-styles'")
    assert cursor[~cursor.index.str.startswith("classic")]["gap_share"].abs().max() < 0.1


def test_a_gap_is_shown_where_one_remains(figures):
    phone = figures.loc["gpt-5.1: the device takes at least"]
    assert phone["ours"] == pytest.approx(4.8 * 1.4 / 37.7, rel=0.01)
    assert phone["gap"] == pytest.approx(phone["ours"] - 0.25)


@pytest.mark.parametrize("name", bundled("scenario"))
def test_every_bundled_input_says_where_it_came_from(name):
    assert api.report(name, episodes=20).inputs["basis"].notna().all()
