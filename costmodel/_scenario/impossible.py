"""Inputs that can be simulated, but that no real model or app would allow."""

import math
from collections.abc import Iterator

import numpy as np

from costmodel._models.vendors import output_limit
from costmodel._scenario.distributions import typical
from costmodel._scenario.inputs import Inputs, looks_by
from costmodel._scenario.model_inputs import Billing


def impossibilities(inputs: Inputs, billing: Billing) -> Iterator[str]:
    """Judged at the median of each input that varies."""
    model, name = inputs.model, billing.model_id
    output = typical(model.output_tokens) + typical(model.reasoning_tokens)
    if name and (most := output_limit(name)) and output > most:
        yield f"an output of {output:,.0f} tokens is beyond the {most:,} that {name} can write in one call"
    if window := billing.window_tokens:
        over = np.flatnonzero(_contexts(inputs, billing, output) > window)
        if len(over):
            place = f"at action {over[0]:,}" if over[0] else "before the first action"
            yield (
                f"the context would overflow the {window:,} tokens of {name}'s window {place}, so no real run has "
                "this time and cost; lower task.actions or the tokens of each step"
            )
    for number, step in enumerate(inputs.steps(), 1):
        if step.first_change_s is None or step.recorded:
            continue
        if (first_s := typical(step.first_change_s)) > (ready_s := typical(step.ready_s)):
            own = inputs.task.steps and {"first_change_s", "ready_s"} & inputs.task.steps[number - 1].model_fields_set
            part = f"task.steps.{number}" if own else "app"
            yield (
                f"{part}.first_change_s is {first_s:g}, later than {part}.ready_s at {ready_s:g}; an app cannot be "
                "ready before it changes, so the change is taken to come when it is ready"
            )


def _contexts(inputs: Inputs, billing: Billing, output: float) -> "np.typing.NDArray[np.float64]":
    """The prompt of the first call, and of the call after each action, in an episode with no second looks."""
    driver, steps, cache = inputs.driver, inputs.steps(), inputs.model.cache
    done = np.arange(math.ceil(inputs.task.typical_actions) + 1)
    batches = np.ceil(done / typical(inputs.agent.batch_size))
    looks = batches if driver.returns_state else looks_by(batches, typical(inputs.agent.look_rate))

    def image(size: tuple[int, int] | bool | None) -> float:
        return billing.images.count(*size) if isinstance(size, tuple) else 0

    def summed(counts: "np.typing.NDArray[np.float64]", each: list[float]) -> "np.typing.NDArray[np.float64]":
        return np.cumsum([0, *(np.diff(counts) * np.resize(each, len(done) - 1))])

    pictures = [image(step.screenshot) for step in steps]
    images = image(driver.screenshot) + summed(looks, pictures)
    if cache.keep_screenshots is not None:
        images = np.minimum(images, (cache.keep_screenshots + cache.prune_every - 1) * max(pictures))
    text = summed(looks, [typical(step.observation_tokens or 0) for step in steps]) + batches * output
    if not driver.returns_state:
        text += summed(batches, [typical(step.ack_tokens or 0) for step in steps]) + looks * output
    first = driver.observation_tokens if driver.first_observation_tokens is None else driver.first_observation_tokens
    return np.asarray(typical(inputs.model.prefix_tokens) + typical(first) + text + images, dtype=float)
