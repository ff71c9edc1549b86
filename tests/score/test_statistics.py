"""Against scipy, and against counting every case."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from costmodel._trace import statistics

COUNTS = st.integers(1, 500).flatmap(lambda trials: st.tuples(st.integers(0, trials), st.just(trials)))


def tasks_of(values):
    sample = st.lists(values, min_size=1, max_size=3)
    return st.lists(st.tuples(sample, sample), min_size=1, max_size=3)


def share_at_least_as_high(tasks, scores):
    """Over every way to deal each task's values between the two variants."""
    scored = [(scores(first + second), len(first)) for first, second in tasks]
    sums = [sum(deal) for deal in product(*([sum(c) for c in combinations(own, n)] for own, n in scored))]
    return np.mean(np.array(sums) >= sum(sum(own[:n]) for own, n in scored))


@given(COUNTS)
def test_wilsons_interval_is_scipys(count):
    expected = stats.binomtest(*count).proportion_ci(method="wilson")
    assert statistics.wilson(*count) == pytest.approx(tuple(expected), abs=1e-12)


@given(COUNTS, COUNTS)
def test_fishers_test_on_one_task_is_scipys(one, other):
    table = [[passed, trials - passed] for passed, trials in (one, other)]
    expected = min(1, 2 * stats.fisher_exact(table, alternative="greater").pvalue)
    assert statistics.fisher_p([(*one, *other)]) == pytest.approx(expected, rel=1e-6)


@given(tasks_of(st.integers(0, 1)))
def test_the_stratified_fisher_test_counts_every_deal(tasks):
    tables = [(sum(first), len(first), sum(second), len(second)) for first, second in tasks]
    assert statistics.fisher_p(tables) == pytest.approx(min(1, 2 * share_at_least_as_high(tasks, list)))


@given(tasks_of(st.integers(0, 5)))
def test_the_stratified_rank_sum_test_counts_every_deal(tasks):
    assert statistics.rank_sum_p(tasks) == pytest.approx(min(1, 2 * share_at_least_as_high(tasks, stats.rankdata)))


def test_the_rank_sum_test_on_many_trials_is_scipys_approximation():
    first, second = np.random.default_rng(0).integers(0, 30, (2, 100)) + np.array([[4], [0]])
    expected = stats.mannwhitneyu(first, second, method="asymptotic").pvalue
    assert statistics.rank_sum_p([(list(first), list(second))]) == pytest.approx(expected)


@given(st.lists(st.integers(-5, 5), max_size=9))
def test_the_sign_flip_test_counts_every_signing(fifths):
    sums = [abs(np.dot(signs, fifths)) for signs in product((1, -1), repeat=len(fifths))]
    expected = np.mean(np.array(sums) >= abs(sum(fifths)))
    assert statistics.sign_flip_p([each / 5 for each in fifths]) == pytest.approx(expected)


@pytest.mark.parametrize(("won", "lost", "within"), [(22, 10, 1e-12), (24, 9, 0.002), (120, 80, 0.0002)])
def test_with_one_trial_a_task_the_sign_flip_test_is_mcnemars(won, lost, within):
    expected = stats.binomtest(won, won + lost).pvalue
    assert statistics.sign_flip_p([1] * won + [-1] * lost + [0] * 7) == pytest.approx(expected, abs=within)


def test_holms_correction_by_hand():
    assert statistics.holm([0.04, None, 0.01, 0.03, 0.005]) == pytest.approx([0.06, None, 0.03, 0.06, 0.02])


def test_six_tasks_are_the_fewest_that_can_part_two_variants():
    # 2/2^5 is 0.0625 and 2/2^6 is 0.031. With 21 pairs, 42/2^9 is 0.082 and 42/2^10 is 0.041.
    assert (statistics.tasks_needed(1), statistics.tasks_needed(21)) == (6, 10)
