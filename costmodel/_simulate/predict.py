"""Predicting a variant: by the closed form where that is exact, and by simulation elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from costmodel._inputs import limits as _limits
from costmodel._inputs.quantities import Quantity
from costmodel._progress import counting, on_each_core
from costmodel._scenario.distributions import typical
from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate import closed_form
from costmodel._simulate.agent_loop import AgentLoop
from costmodel._simulate.draws import Draws, LeftToChance, Source, no_chance, shared_source
from costmodel._simulate.ledger import EXTRAS
from costmodel._trace.episodes import Totals
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Trace, Variant

DEFAULT_EPISODES = 10_000
EPISODES = Quantity("give a whole number, 1 or more", {"k": "1e3", "m": "1e6"}, 1, _limits.EPISODES.most, True, True)
_LEAST_COUNTED = 500
"""A pass over fewer episodes takes about as long as one over this many."""
# Small enough for a block's arrays to stay in the processor's cache. Changing it changes every seed's draws.
_BLOCK = 16_384
_WORTH_PROCESSES_ACTIONS = 500_000
"""Threads gain nothing here: numpy's calls are so short that they would mostly hand over the interpreter's lock."""
_Job = TypeVar("_Job")
_Done = TypeVar("_Done")


class Prediction(NamedTuple):
    totals: Totals
    method: Literal["closed form", "simulation"]
    exact: bool
    """Nothing was left to chance, so there is no sampling error."""


def predict(
    variant: ScenarioVariant,
    episodes: int | None = None,
    seed: int = 0,
    if_random: int = DEFAULT_EPISODES,
    source: Source | None = None,
) -> Prediction:
    """Asking for `episodes` always runs the simulator. Otherwise one is enough, unless they would differ."""
    return next(predict_all([variant], episodes, seed, if_random, source))


def predict_all(
    variants: Sequence[ScenarioVariant],
    episodes: int | None,
    seed: int,
    if_random: int = DEFAULT_EPISODES,
    source: Source | None = None,
) -> Iterator[Prediction]:
    """The limit is on all of them together, and is checked before the long part."""
    known = [None if episodes else _solved(variant) for variant in variants]

    def check(count: int) -> None:
        left = [variant for variant, found in zip(variants, known, strict=True) if not found]
        actions = sum(actions_simulated(variant, count) for variant in left)
        _limits.SIMULATED_ACTIONS.check(actions, left[0].origin if len(left) == 1 else f"{len(left)} variants")

    if episodes is None:
        check(1)
        known = [found or _certain(variant) for variant, found in zip(variants, known, strict=True)]
    count = episodes or if_random
    check(count)
    source = source or source_for(len(variants), count)
    for variant, found in zip(variants, known, strict=True):
        yield found or simulate(variant, count, seed, source)


def source_for(variants: int, episodes: int) -> Source | None:
    """None where no draw would still be kept by the time that it was needed again."""
    return shared_source(episodes) if variants > 1 and episodes <= _BLOCK else None


def _certain(variant: ScenarioVariant) -> Prediction | None:
    try:
        return simulate(variant, 1, 0, no_chance)
    except LeftToChance:
        return None


def _solved(variant: ScenarioVariant) -> Prediction | None:
    if not closed_form.covers(variant):
        return None
    totals, holds = closed_form.solve(variant.inputs, variant.billing)
    totals |= dict.fromkeys(EXTRAS, 0)
    return Prediction({key: np.array([v], float) for key, v in totals.items()}, "closed form", True) if holds else None


def actions_simulated(variant: ScenarioVariant, episodes: int) -> float:
    """With those that are taken again."""
    actions, retry_rate = variant.inputs.task.typical_actions, typical(variant.inputs.agent.retry_rate)
    return max(episodes, _LEAST_COUNTED) * actions / (1 - retry_rate)


def check_size(variant: ScenarioVariant, episodes: int) -> None:
    _limits.SIMULATED_ACTIONS.check(actions_simulated(variant, episodes), variant.origin)


def simulate(variant: ScenarioVariant, episodes: int, seed: int, source: Source | None = None) -> Prediction:
    check_size(variant, episodes)
    starts = range(0, episodes, _BLOCK)

    def run(start: int) -> tuple[Totals, bool]:
        draws = Draws(seed, start // _BLOCK, min(_BLOCK, episodes - start), source)
        return AgentLoop(variant.inputs, variant.billing, draws).run(), draws.used

    blocks = spread(run, starts, actions_simulated(variant, episodes), "Simulating block")
    totals: Totals = {}
    exact = True
    for start, (part, used) in zip(starts, blocks, strict=True):
        totals = totals or {key: np.empty(episodes) for key in part}
        for key, values in part.items():
            totals[key][start : start + _BLOCK] = values
        exact = exact and not used
    return Prediction(totals, "simulation", exact)


def spread(work: Callable[[_Job], _Done], jobs: Sequence[_Job], actions: float, what: str) -> Iterator[_Done]:
    """Over the cores, if the jobs simulate enough actions to pay for that. The results are the same either way.

    `what` names a job in the line of progress.
    """
    results: Iterator[_Done] = map(work, jobs)
    if len(jobs) > 1 and actions >= _WORTH_PROCESSES_ACTIONS:
        import scipy.special  # noqa: F401  (or each process would import it)

        results = on_each_core(work, jobs)
    return (result for _, result in zip(counting(jobs, what), results, strict=True))


def spell_out(variants: list[ScenarioVariant], episode: int, seed: int) -> Trace:
    """The spans of each variant's episode of that number, counted from 1."""
    block, position = divmod(episode - 1, _BLOCK)
    trace = Trace()
    for number, variant in enumerate(variants, 1):
        billing = variant.billing
        loop = AgentLoop(variant.inputs, billing, Draws(seed, block, position + 1), watched=position)
        totals = loop.run()
        trace.add(
            Variant(
                variant.name,
                policy=str(variant.inputs.wait),
                model=billing.model_id,
                rates=billing.rates,
                tokens_basis="modelled",
                origin="simulation",
            )
        )
        trace.add(EpisodeStart(number, variant.name))
        for span in loop.ledger.spans:
            span.episode = number
            trace.add(span)
        trace.add(EpisodeEnd(number, float(totals["time_s"][-1]), bool(totals["failed"][-1])))
    return trace
