import random
from collections import Counter
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from costmodel._replay.schedule import in_pairs, in_rounds, more_pairs

A, B = (SimpleNamespace(policies={name: None}) for name in "AB")


def firsts(count, seed):
    return "".join(launch.variants[0] for launch in in_pairs(A, B, count, random.Random(seed))[2::2])


@given(st.integers(2, 30), st.integers())
def test_pairs_follow_a_warm_up_and_each_driver_goes_first_equally_often(count, seed):
    launches = in_pairs(A, B, count, random.Random(seed))
    assert [(each.variants, each.warm_up) for each in launches[:2]] == [(["A"], True), (["B"], True)]
    assert [each.pair for each in launches[2:]] == [pair for pair in range(1, count + 1) for _ in "AB"]
    assert len({(each.pair, each.variants[0]) for each in launches[2:] if not each.warm_up}) == 2 * count
    assert abs(firsts(count, seed).count("A") - count / 2) <= 0.5


def test_every_balanced_order_is_about_as_likely():
    orders = Counter(firsts(4, seed) for seed in range(600))
    assert len(orders) == 6
    assert min(orders.values()) > 70


def test_further_pairs_come_in_balanced_blocks_until_there_are_enough():
    run = []
    for launch in more_pairs(A, B, range(7, 60, 2), random.Random(1), lambda: len(run) >= 8):
        run.append(launch)
    assert [each.pair for each in run] == [7, 7, 8, 8, 9, 9, 10, 10]
    assert {run[0].variants[0], run[2].variants[0]} == {run[4].variants[0], run[6].variants[0]} == {"A", "B"}


def test_drivers_and_policies_take_turns_at_going_first():
    plans = [SimpleNamespace(policies=dict.fromkeys([f"{name}1", f"{name}2"]), desktop=None) for name in "AB"]
    assert [each.variants for each in in_rounds(plans, 2)] == [["A1", "A2"], ["B1", "B2"], ["B2", "B1"], ["A2", "A1"]]
