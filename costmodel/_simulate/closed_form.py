"""The time and the bill of `formula.py`, for a scenario with constant inputs and an app that is ready at once.

Any number in the inputs may be an array; the results broadcast.
"""

from typing import Any, NamedTuple

import numpy as np

from costmodel._inputs.arrays import Flags, Numbers
from costmodel._inputs.limits import SIMULATED_ACTIONS
from costmodel._models.latency import work_of
from costmodel._scenario.distributions import Distribution
from costmodel._scenario.inputs import Inputs, looks_by
from costmodel._scenario.loading import ScenarioVariant
from costmodel._scenario.model_inputs import CONTEXT_KEYS, Billing
from costmodel._simulate.draws import Draws, draw_reaction
from costmodel._trace.episodes import TOKENS, Totals
from costmodel._waits.reaction import ProbeTimes

NUMBERS = frozenset(
    {
        "task.actions",
        "task.other_s",
        "model.latency_s",
        "model.first_token_s",
        "model.tokens_per_s",
        *(f"model.{key}" for key in CONTEXT_KEYS),
        "model.output_tokens",
        "model.reasoning_tokens",
        "model.prefix_tokens",
        "driver.startup_s",
        "driver.act_s",
        "driver.observe_s",
        "driver.observation_tokens",
        "driver.first_observation_tokens",
        "driver.ack_tokens",
        "agent.look_rate",
    }
)
_SETTINGS = (
    "task.measured_episodes",
    "model.name",
    "model.date",
    "model.prices.",
    "model.prefix_cached",
    "model.image_rule",
    "model.cache.lifetime_s",
    "model.cache.min_tokens",
    "driver.returns_state",
    "driver.screenshot",
    "driver.first_screenshot",
    "driver.own_wait",
    "wait",
)


class Solution(NamedTuple):
    totals: Totals
    holds: np.bool_ | Flags
    """False where the actions are not whole, the cache would expire or be too short, or a price tier be reached."""


def covers(variant: ScenarioVariant) -> bool:
    """Whether the variant uses only inputs that the closed form has a term for."""
    inputs = variant.inputs
    return (
        all(key in NUMBERS or key.startswith(_SETTINGS) for key in variant.layer)
        and not any(isinstance(v, Distribution) for part in dict(inputs).values() for _, v in part)
        and inputs.wait.blind_s is not None
        and variant.billing.caching.rule.block_tokens == 1
    )


def solve(inputs: Inputs, billing: Billing) -> Solution:
    """An episode's totals, for a variant that the closed form `covers`."""
    # A sweep puts arrays in these, and no distribution is left in them, so their declared types do not hold.
    task: Any = inputs.task
    model: Any = inputs.model
    driver: Any = inputs.driver
    agent: Any = inputs.agent
    actions, output = task.actions, model.output_tokens + model.reasoning_tokens
    speed = np.inf if model.tokens_per_s is None else model.tokens_per_s
    latency_s = model.first_token_s + output / speed if model.latency_s is None else model.latency_s
    sleep_s = inputs.wait.blind_s or 0
    image = billing.images.count(*driver.screenshot) if driver.screenshot else 0
    observation = driver.observation_tokens + image
    first = driver.observation_tokens if driver.first_observation_tokens is None else driver.first_observation_tokens
    first = first + image * driver.first_screenshot

    look_rate = 0 if driver.returns_state else agent.look_rate
    reply = observation if driver.returns_state else driver.ack_tokens
    looks = looks_by(actions, look_rate)
    later_calls = actions + looks
    calls = later_calls + 1

    # A result is written by the call after it and read by every call after that. Count every result as an
    # action's reply, then add what each look's result has over a reply, for each call that reads it.
    look_reads = looks * (looks - 1) / 2 + _looks_before_each_action(actions, look_rate)
    unwritten = model.prefix_tokens * (not model.prefix_cached)
    written = unwritten + first + later_calls * output + actions * reply + looks * observation
    read = (
        (calls * model.prefix_tokens - unwritten)
        + later_calls * first
        + later_calls * (later_calls - 1) / 2 * (output + reply)
        + look_reads * (observation - reply)
    )
    tokens = billing.caching.buckets(0, written, read, calls * output)

    one_act_s = driver.act_s + _own_wait_s(inputs)
    act_s, wait_s = driver.startup_s + actions * one_act_s, actions * sleep_s
    observe_s = (actions if driver.returns_state else looks) * driver.observe_s
    agent_s, device_s = calls * latency_s, act_s + wait_s + observe_s
    slowest_s = latency_s
    if each_s := inputs.model.context_s():
        # Each token is read once, at its own place in the context, as if in one long call. All output is of one size,
        # so its slowdown follows from the sum of the prompts.
        cached = model.prefix_tokens - unwritten
        reading, writing = work_of(cached, written, 0), work_of(read + written, 0, output)
        agent_s = agent_s + each_s.seconds(reading) + each_s.seconds(writing)
        most_new = np.maximum(unwritten + first, output + np.maximum(reply, observation))
        slowest_s = latency_s + each_s.seconds(work_of(cached + written, most_new, output))
    totals = {
        "failed": 0,
        "time_s": agent_s + device_s + task.other_s,
        "agent_s": agent_s,
        "device_s": device_s,
        "act_s": act_s,
        "wait_s": wait_s,
        "observe_s": observe_s,
        "human_s": 0,
        "other_s": task.other_s,
        "model_calls": calls,
        "actions": actions,
        "stale_looks": 0,
        "forced_looks": 0,
        **dict(zip(TOKENS, tokens, strict=True)),
        "cost_usd": billing.rates.untiered().usd(tokens) if billing.rates else np.nan,
    }

    rule, holds = billing.caching.rule, np.equal(actions % 1, 0)
    if rule.min_tokens:
        holds = holds & (model.prefix_tokens + first * (not model.prefix_cached) >= rule.min_tokens)
    if rule.lifetime_s is not None:
        holds = holds & (slowest_s + one_act_s + sleep_s + driver.observe_s <= rule.lifetime_s)
    if billing.rates and billing.rates.tiers:
        holds = holds & (model.prefix_tokens - unwritten + written <= billing.rates.tiers[0].above_tokens)
    return Solution(totals, holds)


def _own_wait_s(inputs: Inputs) -> float:
    """How long the driver's own wait takes. An app that is ready at once makes it the same after every action."""
    if inputs.driver.own_wait is None:
        return 0
    reaction = draw_reaction(inputs.steps()[0], Draws(0, 0, 1), 0, ())
    return float(inputs.driver.own_wait.predict(reaction, ProbeTimes()).duration_s)


def _looks_before_each_action(actions: Numbers, look_rate: Numbers) -> Numbers:
    """The looks that were taken before each action, summed over the actions."""
    if not np.any(look_rate):
        return 0
    SIMULATED_ACTIONS.check(np.max(actions) * np.broadcast(actions, look_rate).size, "--vary")
    total: Numbers = 0
    for done in range(1, int(np.max(actions))):
        total = total + looks_by(done, look_rate) * (done < actions)
    return total
