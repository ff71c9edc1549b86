"""An agent's time and bill, for plain numbers. The rest of costmodel measures these inputs, or predicts them.

    T = n_turns · L_model + T_driver

An agent that makes 25 model calls of 4 s each, and spends 28.8 s acting, waiting and looking, takes 128.8 s. The two
terms are tied: a driver that looks too soon shows a stale screen, which costs one more turn.

The bill is the context, which every turn reads again. It grows with the square of the number of turns, and a prompt
cache makes that term about ten times cheaper.
"""

from dataclasses import dataclass

import numpy as np

from costmodel._inputs.errors import InputError
from costmodel._inputs.limits import ACTIONS
from costmodel._inputs.model import checked
from costmodel._inputs.quantities import SECONDS, TOKENS, WHOLE
from costmodel._models.context import Caching, Context
from costmodel._models.listing import listing_of
from costmodel._models.rates import Buckets
from costmodel._models.vendors import CacheRule, cache_rule
from costmodel._trace.episodes import figure

DAYS_A_MONTH = 30


@dataclass(frozen=True)
class Estimate:
    """The modelled time and cost of one episode."""

    time_s: float
    agent_s: float
    """The part of the time that is spent in model calls."""
    driver_s: float
    cost_usd: float | None
    """None unless a model was named."""


def estimate(
    *,
    model_calls: int | str,
    latency_s: float | str,
    driver_s: float | str = 0,
    model: str | None = None,
    prefix_tokens: float | str = 0,
    observation_tokens: float | str = 0,
    output_tokens: float | str = 0,
    cache: bool = True,
) -> Estimate:
    """The time of an episode and, with a model and token sizes, its cost.

    Args:
        model_calls: How many times the model is called.
        latency_s: How long each call takes.
        driver_s: The time spent acting, waiting and looking, in all.
        model: Whose current prices and cache rules to use.
        prefix_tokens: The tool definitions, the system prompt and the task. The first call pays for them in full.
        observation_tokens: What each call is shown that is new, such as a screenshot.
        output_tokens: What each call writes.
        cache: Whether the agent uses the prompt cache.
    """
    calls, each_s = int(checked("model_calls", model_calls, WHOLE)), checked("latency_s", latency_s, SECONDS)
    agent_s, device_s = calls * each_s, checked("driver_s", driver_s, SECONDS)
    prefix = checked("prefix_tokens", prefix_tokens, TOKENS)
    observation = checked("observation_tokens", observation_tokens, TOKENS)
    output = checked("output_tokens", output_tokens, TOKENS)
    if bool(model) != bool(prefix or observation or output):
        raise InputError("for a cost, give both a model and its prefix_tokens, observation_tokens or output_tokens")
    cost_usd = None
    if model:
        ACTIONS.check(calls, "model_calls")
        listing, cost_usd = listing_of(model), 0.0
        context = Context(1, Caching(cache_rule(listing.model_id) or CacheRule(), cache), prefix, prefix_cached=False)
        for call in range(calls):
            context.add(observation)
            tokens = context.call(call * (each_s + device_s / calls), output)
            cost_usd += float(np.sum(listing.rates.usd(tokens)))
    return Estimate(figure(agent_s + device_s) or 0, agent_s, device_s, figure(cost_usd))


def price(
    model: str,
    *,
    input: float | str = 0,
    cache_write: float | str = 0,
    cache_write_1h: float | str = 0,
    cache_read: float | str = 0,
    output: float | str = 0,
) -> float:
    """The US dollars of one model call, at the model's current prices.

    The buckets do not overlap: `input` is what was neither read from the cache nor written to it, and `output` includes
    reasoning.
    """
    given = Buckets(input, cache_write, cache_write_1h, cache_read, output)._asdict()
    tokens = Buckets(*(checked(bucket, count, TOKENS) for bucket, count in given.items()))
    return figure(listing_of(model).rates.usd(tokens)) or 0.0


def in_a_month(tasks_a_day: float, time_s: float | None, cost_usd: float | None) -> tuple[float | None, float | None]:
    """The hours and the dollars that one task's seconds and dollars come to. What is unknown stays so."""
    tasks = tasks_a_day * DAYS_A_MONTH
    hours = None if time_s is None else figure(time_s * tasks / 3600)
    return hours, None if cost_usd is None else figure(cost_usd * tasks)
