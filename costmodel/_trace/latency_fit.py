"""Fitting a model call's time to its tokens. A term is kept only if the calls tell it apart from the others."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from costmodel._inputs.arrays import Flags, Floats
from costmodel._models.latency import Terms, work_in
from costmodel._trace.rounds import Rounds
from costmodel._trace.statistics import t_quantile

_FIXED, _INPUT, _INPUT_BY_CONTEXT, _OUTPUT, _OUTPUT_BY_CONTEXT = range(5)
_SPARE_CALLS = 3
"""How many more calls than terms a fit needs."""
_CONFIDENCE = 0.995
_NOISE_S = 0.001
"""No clock here is better, so a closer fit is no evidence for a term."""
_LEAST_SHARE = 0.01
"""Of the time. Among thousands of calls, even a term of no consequence is significant."""


class LatencyFit(NamedTuple):
    each_s: Terms
    """0 for a term that was not kept."""
    fixed_s: Floats
    """What is left of each call's time."""


def fit_latency(work: Terms, seconds: Floats, first_token_s: Floats) -> LatencyFit:
    """`first_token_s` is NaN where unknown.

    Where streams show it, the times before and after the first token are fitted apart. That separates reading from
    writing, whose slowdowns both grow with the context and are otherwise easily confused.
    """
    table = np.column_stack([np.ones(len(seconds)), *work])
    streamed = ~np.isnan(first_token_s)
    if streamed.sum() > len(seconds) / 2:
        # Reasoning that is not shown comes before the first token, so output may count there too.
        terms = (_INPUT, _INPUT_BY_CONTEXT, _OUTPUT)
        before = _best_fit(table[streamed], first_token_s[streamed], _FIXED, terms)
        if before[_OUTPUT]:
            before = _best_fit(table[streamed], first_token_s[streamed], _FIXED, (*terms, _OUTPUT_BY_CONTEXT))
        rest_s = (seconds - first_token_s)[streamed]
        each_s = before + _best_fit(table[streamed], rest_s, _OUTPUT, (_FIXED, _OUTPUT_BY_CONTEXT))
    else:
        each_s = _best_fit(table, seconds, _FIXED, range(1, 5))
    each_s[each_s * table.sum(axis=0) < _LEAST_SHARE * seconds.sum()] = 0
    return LatencyFit(Terms(*each_s[1:].tolist()), seconds - table[:, 1:] @ each_s[1:])


def _best_fit(table: Floats, seconds: Floats, usual: int, others: Sequence[int]) -> Floats:
    """Least squares on each set of terms, of which the best by the Bayesian information criterion wins.

    The `usual` term needs no evidence. Every other must be above 0 with 99.5% confidence.
    """
    best, least, calls = np.zeros(table.shape[1]), np.inf, len(seconds)
    for size in range(len(others) + 1):
        for chosen in combinations(others, size):
            # Where the usual term would come out below 0, the others are tried without it.
            for terms in filter(None, ([usual, *chosen], list(chosen))):
                fit = _least_squares(table[:, terms], seconds)
                if fit is None:
                    break
                each_s, lower_s, variance = fit
                if terms[0] == usual and each_s[0] < 0:
                    continue
                score = calls * np.log(variance) + (size + 1) * np.log(calls)
                if score < least and (lower_s[len(terms) - size :] > 0).all():
                    best, least = np.zeros(table.shape[1]), score
                    best[terms] = each_s
                break
    return best


def _least_squares(table: Floats, seconds: Floats) -> tuple[Floats, Floats, float] | None:
    """The coefficients, their lower bounds, and the mean squared error. None if the calls cannot separate the terms."""
    spare, scale = len(seconds) - table.shape[1], np.linalg.norm(table, axis=0)
    if spare < _SPARE_CALLS or not scale.all():
        return None
    table = table / scale
    if np.linalg.cond(gram := table.T @ table) > 1e10:
        return None
    weights = np.linalg.inv(gram) @ table.T
    each = weights @ seconds
    squares = (seconds - table @ each) ** 2 + _NOISE_S**2
    # The larger of the usual standard error and White's, as long calls vary more than short ones.
    variances = np.maximum(weights**2 @ squares, (weights**2).sum(axis=1) * squares.mean()) * len(seconds) / spare
    return each / scale, (each - t_quantile(spare, _CONFIDENCE) * np.sqrt(variances)) / scale, float(squares.mean())


def is_timed(rounds: Rounds) -> Flags:
    """The calls that have a time of their own, and tokens that the vendor counted."""
    timed: Flags = rounds.bills.counted & rounds.timed & ~rounds.apportioned & (rounds.think_s > 0)
    return timed & (rounds.variant.tokens_basis == "reported")


def fit_calls(rounds: Rounds, calls: Flags) -> LatencyFit:
    first_token_s = np.array([span.first_token_s for span in rounds.calls], dtype=float)
    work = Terms(*(amounts[calls] for amounts in work_in(rounds.bills.tokens)))
    return fit_latency(work, rounds.think_s[calls], first_token_s[calls])


def speeds_of(rounds: Rounds) -> Terms:
    """For each call, the seconds of each term as fitted to all the calls of its model."""
    table, timed = np.zeros((len(Terms._fields), rounds.count)), is_timed(rounds)
    for model in np.unique(rounds.bills.model[timed]):
        own = rounds.bills.model == model
        table[:, own] = np.array(fit_calls(rounds, own & timed).each_s)[:, None]
    return Terms(*table)
