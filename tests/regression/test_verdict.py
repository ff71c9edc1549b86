import math
import random
from collections import Counter

import numpy as np
import pytest
from msgspec import to_builtins
from msgspec.structs import replace
from scipy import stats

from costmodel._compare.checks import worse_p
from costmodel._compare.ratio import ratio_of_means
from costmodel._compare.sides import StoredRuns, sides_of
from costmodel._compare.verdict import judge
from tests.regression.builders import Timed, pairs, trace


def gate(run, margin=0.05):
    return to_builtins(judge(sides_of(StoredRuns("run", [run]), None), "device", margin, is_gate=True))


def judged(baseline, candidate, margin=0.05, **options):
    data = gate(trace(pairs(baseline, candidate), **options), margin)
    return data | {"checks": {check["name"]: check for check in data["checks"]}}


def test_the_ratio_is_that_of_the_means_with_students_interval():
    # Over their means, the sides are 0.5, 1, 1.5 and 0.6, 1, 1.4. They differ by 0.1, 0 and -0.1, whose standard error
    # is 0.1/√3, and t(0.975, 2) is 4.303 in the tables.
    data = judged([1, 2, 3], [1.5, 2.5, 3.5])
    reach = math.exp(4.303 * 0.1 / math.sqrt(3))
    assert data["ratio"] == 1.25
    assert data["interval"] == pytest.approx([1.25 / reach, 1.25 * reach], abs=1e-4)


@pytest.mark.parametrize(
    ("ratios", "margin", "verdict"),
    [
        ([1.10, 1.11, 1.09, 1.10], 0.05, "slower"),
        ([1.10, 1.11, 1.09, 1.10], 0.15, "pass"),
        ([1.03, 1.031, 1.029, 1.03], 0.05, "pass"),  # surely slower, but by less than the margin
        ([0.5, 0.51, 0.49, 0.5], 0.05, "pass"),
        ([0.9, 1.1, 0.8, 1.2], 0.05, "inconclusive"),  # no sign of a slowdown is not a pass
        ([1.0, 1.4, 1.1, 1.3], 0.05, "inconclusive"),
        ([1.0, 1.0], 0.05, "pass"),
    ],
)
def test_the_whole_interval_is_judged_against_the_margin(ratios, margin, verdict):
    assert judged([1] * len(ratios), ratios, margin)["verdict"] == verdict


def test_the_exact_tests_give_the_textbook_chances():
    assert worse_p([([0], [1])] * 6) == pytest.approx(1 / 64)  # the sign test
    assert worse_p([([2], [3.5])] * 7 + [([2], [1])]) == pytest.approx(9 / 256)
    assert worse_p([([1], [0])] * 3) == 1
    assert worse_p([([0, 0, 0, 1], [1, 1, 1, 0])]) == pytest.approx(17 / 70)  # Fisher's lady tasting tea


def noisy(rng, ratio, launch_noise, count=8, stale_rate=0.0, failure_rate=0.0):
    """Both launches of a pair share a drift; all steps of a launch share its luck."""
    drift = rng.normal(0, 0.1, count)
    return [
        [
            Timed(
                tuple(scale * np.exp(shared + rng.normal(0, launch_noise) + rng.normal(0, 0.02, 5))),
                stale=int(rng.random() < stale_rate),
                failed=bool(rng.random() < failure_rate),
            )
            for shared in drift
        ]
        for scale in (1, ratio)
    ]


def test_a_driver_exactly_at_the_margin_is_called_slower_at_most_one_time_in_twenty():
    rng, trials, ours, pooled = np.random.default_rng(1), 1000, Counter(), 0
    for _ in range(trials):
        before, after = noisy(rng, 1.05, 0.04, stale_rate=0.4, failure_rate=0.03)
        ours[judged(before, after)["verdict"]] += 1
        logs = np.log([each.clicks for each in after]) - np.log([each.clicks for each in before])
        pooled += logs.mean() - 2.023 * logs.std(ddof=1) / math.sqrt(logs.size) > math.log(1.05)
    assert ours["slower"] <= 0.05 * trials
    assert ours["pass"] <= 0.05 * trials
    assert pooled > 0.1 * trials, "the noise must be of the kind that fools a test which pools steps"


def test_the_advised_number_of_pairs_usually_settles_it():
    rng = np.random.default_rng(2)
    logs = stats.norm.ppf((np.arange(8) + 0.5) / 8)
    data = judged([1] * 8, 1.08 * (1 + 0.05 * logs / logs.std(ddof=1)))
    assert data["verdict"] == "inconclusive"
    # Cohen's d is 0.0282 / 0.05 = 0.563, for which a paired t-test needs 27 pairs for 80% power.
    assert data["pairs_needed"] == 27
    draws = np.exp(rng.normal(math.log(1.08), 0.05, (400, 27)))
    assert np.mean(
        [ratio_of_means([([1], [each]) for each in row]).interval[0] > 1.05 for row in draws]
    ) == pytest.approx(0.8, abs=0.06)


def test_no_number_of_pairs_is_advised_for_a_driver_on_the_margin():
    data = judged([1] * 4, [1.05 * each for each in (0.9, 1 / 0.9, 0.95, 1 / 0.95)])
    assert (data["verdict"], data["pairs_needed"]) == ("inconclusive", None)


def test_the_slowdown_is_put_on_the_call_that_changed():
    rng = random.Random(3)

    def launch(click_s):
        return Timed((click_s * rng.uniform(0.99, 1.01),) * 2, 0.1 * rng.uniform(0.9, 1.1))

    data = judged([launch(0.58) for _ in range(6)], [launch(0.84) for _ in range(6)])
    click, look = data["calls"]
    assert data["slower_call"] == "click"
    assert (click["baseline_s"], click["candidate_s"], click["added_s"]) == pytest.approx((0.58, 0.84, 0.52), abs=0.01)
    assert (click["change"], look["change"]) == ("slower", "unclear")


def test_a_call_is_not_blamed_on_a_chance_that_the_correction_explains():
    # The logs are 0.1, 0.14 and 0.2: t is 5.05, so p is 0.037 alone and 0.074 for two calls.
    after = [Timed((math.exp(log),), look_s) for log, look_s in [(0.1, 0.11), (0.14, 0.09), (0.2, 0.1)]]
    click = judged([Timed((1,), 0.1)] * 3, after)["calls"][0]
    assert (click["p"], click["change"]) == (pytest.approx(0.074, abs=0.001), "unclear")


@pytest.mark.parametrize(("fault", "check"), [({"stale": 1}, "stale_looks"), ({"failed": True}, "failures")])
@pytest.mark.parametrize(
    ("faulty", "of", "verdict", "needed"),
    [
        (6, 8, "slower", None),  # 1/64
        (4, 8, "inconclusive", 12),  # 1/16; at that rate 12 pairs hold 6
        (2, 2, "inconclusive", 6),
        (1, 8, "pass", None),
    ],
)
def test_a_driver_cannot_pass_by_being_fast_and_wrong(fault, check, faulty, of, verdict, needed):
    data = judged([1] * of, [Timed((0.5,), **fault)] * faulty + [0.5] * (of - faulty))
    assert data["verdict"] == data["checks"][check]["verdict"] == verdict
    assert data["checks"][check]["pairs_needed"] == needed


def test_two_more_failures_are_no_pass():
    assert judged([1] * 8, [Timed(failed=True)] * 2 + [1] * 6)["verdict"] == "inconclusive"


def test_the_advice_on_pairs_allows_for_those_that_fail():
    failing = [Timed(failed=True)] * 6
    all_timed = judged([1, 1], [1.2, 1.3])["pairs_needed"]
    assert judged([1, 1, *failing], [1.2, 1.3, *failing])["pairs_needed"] == 4 * all_timed


def test_no_call_is_blamed_while_a_larger_change_is_unclear():
    data = judged([Timed((1,), 0.05)] * 4, [Timed((click_s,), 0.051) for click_s in (1, 1, 1, 3)])
    assert ([row["change"] for row in data["calls"]], data["slower_call"]) == (["unclear", "slower"], None)


def rewritten(change):
    """Three pairs of two steps, with a change made to each of the candidate's spans."""
    run = trace(pairs(*[[Timed((0.1, 0.2), 0.01)] * 3] * 2))
    for episode in run.episodes_of("candidate"):
        episode.spans[:] = [new for span in episode.spans for new in change(span)]
    return gate(run)


def test_one_tool_that_became_two_is_compared_step_by_step():
    def split(span):
        tool, added_s = {1: ("press", 0.05), 2: ("fill", 0)}[span.step]
        return [replace(span, tool=tool, duration_s=span.duration_s + added_s) if span.kind == "act" else span]

    added = {row["call"]: row["added_s"] for row in rewritten(split)["calls"]}
    assert added == pytest.approx({"click → press": 0.05, "click → fill": 0, "look": 0})


def test_an_act_that_has_to_be_sent_twice_is_no_speed_up():
    data = rewritten(lambda span: [span, *[replace(span, outcome="expired", duration_s=0.001)] * (span.kind == "act")])
    assert (data["verdict"], data["checks"][-1]["candidate"]) == ("inconclusive", 2)
    assert data["calls"][0]["ratio"] == pytest.approx(0.302 / 0.3)


def test_fitting_one_more_look_into_the_same_delay_is_not_held_against_a_faster_driver():
    assert judged([Timed(stale=7)] * 8, [Timed((0.9,), stale=8)] * 8)["verdict"] == "pass"


def test_a_pair_with_a_failed_launch_is_not_timed():
    data = judged([1, 1, 1, 50], [2, 2, 2, Timed((0.01,), failed=True)])
    assert (data["ratio"], data["baseline"]["device_s"], data["candidate"]["timed_launches"]) == (2, 1, 3)


def test_a_task_that_neither_driver_finishes_gives_no_ratio():
    data = judged([Timed(failed=True)] * 8, [Timed(failed=True)] * 8)
    assert (data["verdict"], data["ratio"], data["interval"], data["calls"]) == ("inconclusive", None, None, [])


def test_a_run_that_was_stopped_early_settles_nothing():
    data = judged([1, 1, 1], [0.5, 0.5, 0.5], settings={"regress.pairs": 8})
    assert (data["verdict"], data["finished"]) == ("inconclusive", False)
