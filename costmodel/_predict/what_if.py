"""A piece of advice as a second variant of a calibrated scenario.

Advice is worked out call by call, and a scenario describes an average agent. So the change is made to the scenario,
and then one input for time and one for cost are sized until the scenario saves what the advice does.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from costmodel._scenario.loading import ScenarioVariant, load_scenario
from costmodel._scenario.provenance import understood
from costmodel._simulate.predict import predict
from costmodel._whatif.base import Advised, Settings
from costmodel._whatif.changes import change_named

_SIZES = ("driver.observation_tokens", "driver.first_observation_tokens", "model.prefix_tokens")
_CLOSE_ENOUGH = 0.002


class _Overlays(NamedTuple):
    """What each variant lays over the scenario."""

    before: Settings
    after: Settings


def _laid_over(scenario: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    content = deepcopy(dict(scenario))
    for key, value in settings.items():
        *parents, last = key.split(".")
        node = content
        for part in parents:
            node = node[int(part) - 1] if isinstance(node, list) else node.setdefault(part, {})
        node.pop(last, None)
        node.update({} if value is None else {last: deepcopy(value)})
    return content


def _scaled(value: Any, factor: float, offset: float = 0) -> object:
    """A number or samples, as a scenario spells them."""
    if isinstance(value, Mapping):
        return {"samples": [_scaled(each, factor, offset) for each in value["samples"]]}
    return round(max(0.0, value * factor + offset), 5)


def _fewer_calls(variant: ScenarioVariant, advice: Advised) -> Settings:
    if variant.inputs.task.steps or not advice["saves_calls"]:
        return {}
    # Where every round of tools counts as an action, a call that is not made is an action fewer.
    rounds = float(predict(variant).totals["model_calls"].mean()) - 1
    factor = 1 - advice["saves_calls"] / max(rounds, advice["saves_calls"])
    return {"task.actions": _scaled(understood(variant, "task.actions"), factor)}


def what_if(scenario: Mapping[str, Any], advice: Advised) -> tuple[dict[str, Any], dict[str, Any]]:
    """The scenario without the change, and with it."""
    base = load_scenario(scenario).variants[0]
    change = change_named(advice["change"])
    made = change.settings(base, advice) or _fewer_calls(base, advice)
    sides = _Overlays({}, dict(made))

    def variant(settings: Settings) -> ScenarioVariant:
        return load_scenario(_laid_over(scenario, settings)).variants[0]

    def mean(settings: Settings, measure: str) -> float:
        return float(predict(variant(settings)).totals[measure].mean())

    def size(key: str, step: float, measure: str, goal: float, changed: list[Settings]) -> None:
        """The saving is close to linear in each of these inputs, so the secant method needs few steps."""
        start = understood(variant(changed[0]), key) or 0

        def miss(offset: float) -> float:
            for settings in changed if offset else ():
                settings[key] = _scaled(start, 1, offset)
            return mean(sides.before, measure) - mean(sides.after, measure) - goal

        tried = [(0.0, miss(0))]
        if not abs(tried[0][1]) > _CLOSE_ENOUGH * abs(goal) + 1e-9:
            return
        tried.append((step, miss(step)))
        for _ in range(4):
            (a, miss_a), (b, miss_b) = tried[-2:]
            if abs(miss_b - miss_a) < 1e-12 or abs(miss_b) <= _CLOSE_ENOUGH * abs(goal):
                break
            offset = min(b - miss_b * (b - a) / (miss_b - miss_a), 1e6)
            tried.append((offset, miss(offset)))
        if best := min(tried, key=lambda each: abs(each[1]))[0]:
            miss(best)
        else:
            for settings in changed:
                del settings[key]

    # A replay's steps have times and sizes of their own, which need no sizing.
    if not base.inputs.task.steps:
        for key in _SIZES if advice["saves_usd"] is not None else ():
            size(key, 100, "cost_usd", advice["saves_usd"], list(sides) if change.reprices(base) else [sides.after])
        for key in ("driver.act_s", "driver.observe_s", "task.other_s") if advice["saves_s"] is not None else ():
            size(key, 0.1, "time_s", advice["saves_s"], [sides.after])
    sized = {"basis": "fitted", "source": "sized to the saving that the logged calls give"}
    assumed = {"basis": "assumed", "source": advice["what"]}

    def labelled(settings: Settings) -> Settings:
        return {
            key: value if value is None else {"value": value, **(assumed if key in made else sized)}
            for key, value in settings.items()
        }

    return _laid_over(scenario, labelled(sides.before)), _laid_over(scenario, labelled(sides.after))
