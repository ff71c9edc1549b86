"""Which driver is launched when, and what each launch runs."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from costmodel._replay.plan import Plan

_T = TypeVar("_T")


class Launch(NamedTuple):
    """One start of a driver's process, which serves an episode of each of these variants."""

    plan: Plan
    variants: Sequence[str]
    pair: int | None = None
    warm_up: bool = False
    """Run, and left out of the trace."""


def _rotated(items: Iterable[_T], by: int) -> list[_T]:
    listed = list(items)
    return listed[by % len(listed) :] + listed[: by % len(listed)]


def in_rounds(plans: Sequence[Plan], rounds: int) -> list[Launch]:
    """Each round starts one driver and one policy further on, so that a drift in the machine's speed favours none.

    It also launches each driver afresh, since one process can be slower than the next for as long as it lives.
    """
    turns = [(plan, _rotated(plan.policies, done)) for done in range(rounds) for plan in _rotated(plans, done)]
    return [Launch(plan, variants) for plan, names in turns for variants in _sharing_a_launch(plan, names)]


def _sharing_a_launch(plan: Plan, names: list[str]) -> list[list[str]]:
    """A launch has a private desktop to itself, and an episode leaves that changed.

    After cua-driver's foreground clicks, the window manager never makes the next app's window the active one.
    """
    return [[name] for name in names] if plan.desktop == "private" else [names]


def in_pairs(baseline: Plan, candidate: Plan, pairs: int, rng: random.Random) -> list[Launch]:
    """A warm-up of each, then pairs in which each goes first as often as the other, in a random order."""
    both = [baseline, candidate]
    return [*(Launch(plan, list(plan.policies), warm_up=True) for plan in both), *_balanced(both, 1, pairs, rng)]


def more_pairs(
    baseline: Plan, candidate: Plan, firsts: range, rng: random.Random, enough: Callable[[], bool]
) -> Iterator[Launch]:
    """A balanced block of pairs from each number in `firsts`. `enough` is asked once the block before it has run."""
    for first in firsts:
        if enough():
            return
        yield from _balanced([baseline, candidate], first, firsts.step, rng)


def _balanced(both: Sequence[Plan], first_pair: int, pairs: int, rng: random.Random) -> list[Launch]:
    lead = rng.randrange(2)
    orders = rng.sample([_rotated(both, lead + number) for number in range(pairs)], pairs)
    return [Launch(plan, list(plan.policies), pair) for pair, order in enumerate(orders, first_pair) for plan in order]
