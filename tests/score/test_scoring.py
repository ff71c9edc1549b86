"""Rules, money and the frontier, worked by hand."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import to_builtins

from costmodel import api
from costmodel._models.listing import resolve_model
from costmodel._score.scoreboard import score_entries
from costmodel._score.trials import RULES, Entries, Trial, VariantTrials
from tests.score.builders import scored, warned

RULED = """\
driver,task,trial,completed,gui_only,undisturbed,time_s,cost_usd,focus_switches,cursor_moves
a,x,1,true,true,true,10,0.1,0,
a,x,2,true,false,true,20,0.2,0,
a,x,3,true,true,false,30,0.3,4,
a,x,4,true,true,,40,0.4,,
a,x,5,false,true,true,50,0.5,0,
b,x,1,true,true,true,5,1,0,2
"""


def test_a_full_pass_needs_every_rule_and_an_empty_cell_fails_it(write):
    a = scored(write("t.csv", RULED))["variants"]["a"]
    assert (a["passed"], a["trials"], a["unmeasured"]) == (1, 5, 1)
    assert [(a[rule]["passed"], a[rule]["trials"]) for rule in RULES] == [(4, 5), (4, 5), (3, 4)]
    assert (a["time_per_success_s"], a["cost_per_success_usd"], a["cost_is_floor"]) == (150, 1.5, False)


def test_ranking_by_completion_changes_the_success_but_not_the_full_pass(write):
    a = scored(write("t.csv", RULED), by="Completed")["variants"]["a"]
    assert (a["passed"], a["score"], a["time_per_success_s"]) == (1, 0.8, 37.5)


def test_an_unmeasured_count_is_never_zero(write):
    path = write("t.csv", RULED)
    a = scored(path)["variants"]["a"]
    assert (a["disturbance"]["focus_switches"], a["disturbance"]["cursor_moves"]) == (4, None)
    assert ["a", "≥4", "unmeasured"] in [line.split() for line in api.score(path).render(detail=True).splitlines()]


def test_an_absent_column_is_a_rule_not_applied(write):
    data = scored(write("t.csv", "driver,task,trial,completed\na,x,1,true\na,x,2,\n"))
    a = data["variants"]["a"]
    assert (data["rules"], a["passed"], a["trials"]) == (["completed"], 1, 2)
    assert [a[key] for key in ("undisturbed", "cost_per_success_usd", "timed_out")] == [None] * 3


def test_a_rule_that_only_one_file_has_is_unmeasured_in_the_other(write):
    data = scored(write("1.csv", RULED), write("2.csv", "driver,task,trial,completed\nc,x,1,true\n"))
    assert (data["variants"]["c"]["passed"], data["ranked_by"]) == (0, "completed")
    assert warned(data, "only some of the files have undisturbed")


@pytest.mark.parametrize("billed", ["0", ""])
def test_a_timeout_with_no_bill_makes_the_cost_a_floor(write, billed):
    path = write("t.csv", f"driver,task,trial,completed,timed_out,cost_usd\na,x,1,1,0,0.5\na,x,2,0,1,{billed}\n")
    a = scored(path)["variants"]["a"]
    assert (a["total_cost_usd"], a["cost_is_floor"], a["timed_out"]) == (0.5, True, 1)
    assert "≥0.5000" in api.score(path).render(detail=True)


def test_a_timeout_with_tokens_is_priced_from_them(write):
    header = "driver,task,trial,completed,timed_out,cost_usd,model,input_tokens,output_tokens\n"
    lines = "a,x,1,1,0,0.5,{0},,\na,x,2,0,1,0,{0},2000000,100000\n"
    rates = resolve_model("claude-sonnet-5-5").rates
    a = scored(write("t.csv", header + lines.format("claude-sonnet-5-5")))["variants"]["a"]
    assert (a["total_cost_usd"], a["cost_is_floor"]) == (
        pytest.approx(0.5 + 2 * rates.input + rates.output / 10),
        False,
    )
    unknown = scored(write("t.csv", header + lines.format("home-made")))
    assert unknown["variants"]["a"]["cost_is_floor"]
    assert warned(unknown, "no rates for the model home-made")


def test_modes_and_waits_are_variants_of_their_own(write):
    data = scored(write("t.csv", "driver,mode,wait,task,trial,completed\na,front,none,x,1,1\na,back,arc,x,1,0\n"))
    assert list(data["variants"]) == ["a/front/none", "a/back/arc"]
    assert warned(data, "different waits")


def test_the_frontier_drops_what_is_beaten_and_sets_aside_what_is_unknown(write):
    lines = ["fast,x,1,1,1,9", "cheap,x,1,1,9,1", "beaten,x,1,1,9,2", "fails,x,1,0,0.1,0.1", "unpriced,x,1,1,0.5,"]
    frontier = scored(write("t.csv", "\n".join(["driver,task,trial,completed,time_s,cost_usd", *lines])))["frontier"]
    assert (frontier["variants"], frontier["unplaced"]) == (["fast", "cheap"], ["unpriced"])


def test_skipping_the_long_task_wins_no_place_on_the_frontier_and_no_cost_ratio(write):
    lines = "good,short,1,1,1,1\ngood,long,1,1,99,99\nlazy,short,1,1,2,2\nlazy,short,2,1,2,2"
    data = scored(write("t.csv", "driver,task,trial,completed,time_s,cost_usd\n" + lines))
    assert (data["frontier"]["variants"], data["frontier"]["tasks"]) == (["good"], 1)
    assert data["variants"]["good"]["cost_ratio"] is None


CHECKS = st.fixed_dictionaries(dict.fromkeys(RULES, st.sampled_from([True, True, True, False, None])))
SPENT = st.none() | st.integers(0, 20)
TRIALS = st.lists(
    st.builds(Trial, st.sampled_from("xyz"), CHECKS, time_s=SPENT, cost_usd=SPENT), min_size=1, max_size=6
)


@given(st.lists(TRIALS, min_size=1, max_size=3))
def test_any_trials_add_up_and_their_order_changes_nothing(trials):
    def board(step):
        variants = [VariantTrials(str(name), {}, trials=own[::step]) for name, own in enumerate(trials)]
        return to_builtins(score_entries(Entries(variants), "full_pass"))

    data = board(1)
    for variant in data["variants"]:
        own = trials[int(variant["name"])]
        passed = sum(list(trial.checks.values()) == [True] * 3 for trial in own)
        costs = [trial.cost_usd for trial in own if trial.cost_usd is not None]
        assert (variant["passed"], variant["trials"]) == (passed, len(own))
        assert 0 <= variant["interval"][0] <= variant["rate"] <= variant["interval"][1] <= 1
        assert variant["cost_per_success_usd"] == (pytest.approx(sum(costs) / passed) if passed and costs else None)
        assert variant["cost_is_floor"] == (0 < len(costs) < len(own))
    assert board(-1) | {"warnings": []} == data | {"warnings": []}


def test_names_stay_text_and_the_csv_has_the_interval(write):
    result = api.score(write("t.csv", "driver,task,trial,completed,time_s\n=1+1,x,1,1,1\n<script>,x,1,0,1\n"))
    first = next(csv.DictReader(io.StringIO(result.render("csv"))))
    assert (first["name"], first["interval_high"], first["on_frontier"]) == ("'=1+1", "1", "True")
    assert "<script>" not in result.render("html") + result.render("markdown")
    assert result.variants.loc["<script>", "passed"] == 0
    assert list(result.differences["of"]) == ["score", "time"]
