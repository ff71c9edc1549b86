import numpy as np
import pytest

from costmodel._score.differences import between_trials
from costmodel._score.trials import Trial, VariantTrials
from costmodel._trace.statistics import fisher_p
from tests.score.builders import difference, scored, warned

HEADER = "driver,task,trial,completed,time_s,cost_usd\n"


def random_variants(random, rates, repeats, slowness=None):
    """`rates` and `slowness` have a row for each variant and a column for each task."""

    def trials(variant, task):
        for passed, noise in zip(random.random(repeats) < rates[variant, task], random.random(repeats), strict=True):
            time_s = None if slowness is None else slowness[variant, task] * (1 + noise / 10)
            yield Trial(str(task), {"completed": bool(passed)}, time_s=time_s)

    return [
        VariantTrials(
            str(variant), {}, trials=[trial for task in range(rates.shape[1]) for trial in trials(variant, task)]
        )
        for variant in range(len(rates))
    ]


def verdicts(variants, of="score"):
    return {row.verdict for row in between_trials(variants, "full_pass", ("completed",)) if row.of == of}


@pytest.mark.parametrize("variants", [2, 4])
def test_equal_variants_that_are_good_at_different_tasks_raise_few_false_alarms(variants):
    random, boards = np.random.default_rng(1), 400
    alarms = pooled_alarms = 0
    for _ in range(boards):
        board = random_variants(random, random.beta(0.3, 0.3, (variants, 16)), repeats=5)
        alarms += "significant" in verdicts(board)
        fewer, more = sorted(sum(trial.checks["completed"] for trial in each.trials) for each in board[:2])
        pooled_alarms += fisher_p([(more, 80, fewer, 80)]) <= 0.05
    assert alarms / boards <= 0.05
    assert pooled_alarms / boards > 0.15, "treating repeats as independent must fail here, or the test proves nothing"


def test_equally_fast_variants_raise_about_one_false_alarm_in_twenty():
    random = np.random.default_rng(2)
    boards = [random_variants(random, np.ones((2, 10)), 2, random.lognormal(0, 1, (2, 10))) for _ in range(600)]
    # The test is exact, so this is 5% give or take three standard errors.
    assert np.mean(["significant" in verdicts(board, "time") for board in boards]) == pytest.approx(0.05, abs=0.027)


def test_identical_variants_raise_few_false_alarms_within_tasks():
    random = np.random.default_rng(3)
    boards = [random_variants(random, np.tile(random.random(3), (3, 1)), repeats=10) for _ in range(400)]
    assert np.mean([verdicts(board) != {"not_significant"} for board in boards]) <= 0.05


def test_a_large_real_gap_is_found():
    random = np.random.default_rng(4)
    boards = [random_variants(random, np.repeat([[0.85], [0.45]], 16, axis=1), repeats=5) for _ in range(50)]
    assert np.mean([verdicts(board) == {"significant"} for board in boards]) > 0.9


def test_many_repeats_of_one_winning_task_prove_nothing_about_others(write):
    lines = [f"{d},{t},{n},{d == 'a' or t > 0},," for d in "ab" for t in range(8) for n in range(20)]
    found = difference(scored(write("t.csv", HEADER + "\n".join(lines))), "score", "a", "b")
    assert (found["verdict"], found["p_across_tasks"], found["gap"]) == ("these_tasks_only", 1, 1 / 8)


def test_pairing_finds_a_small_lead_in_time_among_tasks_of_very_different_lengths(write):
    lines = [
        f"{d},{t},1,yes,{3**t * pace},{1 + (d == 'b') / 1000}" for d, pace in (("b", 11), ("a", 10)) for t in range(7)
    ]
    data = scored(write("t.csv", HEADER + "\n".join(lines)))
    time = difference(data, "time", "a", "b")
    assert (time["ahead"], time["verdict"], time["ratio"], time["p_across_tasks"]) == ("a", "significant", 1.1, 2 / 128)
    assert difference(data, "cost", "a", "b")["verdict"] == "not_significant"


def test_giving_up_early_is_not_faster(write):
    lines = [f"a,{t},1,yes,10,\nb,{t},1,yes,20,\nb,{t},2,no,0.1," for t in range(6)]
    time = difference(scored(write("t.csv", HEADER + "\n".join(lines))), "time", "a", "b")
    assert (time["ahead"], time["ratio"]) == ("a", 2)


def test_variants_with_no_task_in_common_are_untested(write):
    data = scored(write("t.csv", HEADER + "a,easy,1,yes,,\nb,hard,1,no,,"))
    assert difference(data, "score", "a", "b")["verdict"] == "untested"
    assert warned(data, "different tasks")
    assert warned(data, "a did not run hard; b did not run easy")


def test_the_same_tasks_in_other_proportions_are_warned_of(write):
    data = scored(write("t.csv", HEADER + "a,x,1,1,,\na,x,2,1,,\na,y,1,0,,\nb,x,1,1,,\nb,y,1,0,,"))
    assert warned(data, "different proportions")
    assert difference(data, "score", "a", "b")["gap"] == 0
