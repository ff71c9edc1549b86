"""Expected values are the sources' own."""

import pytest

from costmodel import api
from tests.score.builders import difference, scored, warned

BOARDS = ["cua-speedrun", "driver-bench", "driver-bench-foreground", "hunch", "phoneshell"]


def test_the_command_prints_the_contracts_json(cli):
    cua, codex = cli("score", "driver-bench", "--format", "json").json["variants"][:2]
    assert (cua["name"], cua["passed"], cua["trials"]) == ("Cua Driver", 23, 40)
    assert cua["interval"] == pytest.approx([0.4220, 0.7149], abs=5e-5)
    assert codex["interval"] == pytest.approx([0.2008, 0.4798], abs=5e-5)


def test_cuas_lead_over_codex_is_within_the_error_bars():
    data, text = scored("driver-bench"), api.score("driver-bench").render(detail=True)
    lead = difference(data, "score", "Cua Driver", "Codex")
    assert (lead["intervals_overlap"], lead["verdict"]) == (True, "not_significant")
    assert "42–71%" in text
    assert "overlap" in next(line for line in text.splitlines() if line.split()[:3] == ["Cua", "Driver", "Codex"])
    assert data["variants"]["Cua Driver"]["completed"] is None


def test_counts_of_repeated_tasks_say_nothing_of_other_tasks():
    lead = difference(scored("driver-bench"), "score", "Cua Driver", "browser-use")
    assert (lead["verdict"], lead["p_across_tasks"]) == ("these_tasks_only", None)


def test_hunchs_ratios_rest_on_floors():
    text = api.score("hunch").render(detail=True)
    assert all(part in text for part in ("6.2×*", "5.1×*", "≥37.42", "rests on floors"))


def test_phoneshells_means_become_figures_for_a_success():
    data = scored("phoneshell")
    kimi = data["variants"]["Kimi K3"]
    assert (kimi["time_per_success_s"], kimi["cost_per_success_usd"]) == pytest.approx((66.5 * 58 / 56, 2.3851 / 56))
    assert {row["verdict"] for row in data["differences"]} == {"not_significant"}
    assert set(data["variants"]) - set(data["frontier"]["variants"]) == {"Claude Opus 4.8"}


def test_partial_credit_gets_no_counts_no_interval_and_no_test():
    data = scored("cua-speedrun")
    assert {(v["passed"], v["interval"], v["cost_per_success_usd"]) for v in data["variants"].values()} == {(None,) * 3}
    assert (data["variants"]["Astra low"]["score"], data["differences"]) == (0.9082, [])
    assert "Astra low on FastCUA" not in data["frontier"]["variants"]
    assert warned(data, "different waits")


def test_the_boards_are_listed():
    assert sorted(item["name"] for item in api.list().to_dict()["items"] if item["kind"] == "board") == BOARDS


@pytest.mark.parametrize("board", BOARDS)
def test_a_board_fits_a_terminal_and_names_its_source_in_every_page(board):
    result = api.score(board)
    assert max(map(len, result.render(detail=True).splitlines())) <= 80
    assert all("as reported by its source" in result.render(format) for format in ("markdown", "html"))


@pytest.mark.parametrize(
    ("sources", "by", "message"),
    [
        (["hunh"], None, "did you mean hunch"),
        (["hunch", "phoneshell"], None, "score it alone"),
        (["driver-bench"], "completed", "does not publish those counts"),
        (["hunch"], "speed", "use one of: completed, full_pass"),
        ([], None, "at least one"),
    ],
)
def test_bad_arguments_are_refused(sources, by, message):
    with pytest.raises(api.InputError, match=message):
        api.score(*sources, by=by)
