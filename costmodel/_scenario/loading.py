"""From a scenario file, `--set` and `--wait` to variants that are ready to predict."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from costmodel._inputs.arrays import Floats
from costmodel._inputs.bundled import StrPath, locate
from costmodel._inputs.errors import InputError
from costmodel._inputs.limits import MERGED_VALUES, VARIANTS
from costmodel._inputs.model import plain_key
from costmodel._inputs.yaml_file import current_keys, read_mapping
from costmodel._models.vendors import output_limit
from costmodel._scenario.distributions import typical
from costmodel._scenario.inputs import Inputs, looks_by
from costmodel._scenario.layers import UNIT_ENDINGS, Given, Layer, flatten, nest, overlay, size_of
from costmodel._scenario.model_inputs import Billing, resolve_billing
from costmodel._waits.policies import parse_policy


def _overflow(inputs: Inputs, billing: Billing) -> int | None:
    if not billing.window_tokens:
        return None
    output = typical(inputs.model.output_tokens) + typical(inputs.model.reasoning_tokens)
    over = np.flatnonzero(_contexts(inputs, billing, output) > billing.window_tokens)
    return int(over[0]) if len(over) else None


def impossibilities(inputs: Inputs, billing: Billing) -> Iterator[str]:
    """Inputs that can be simulated, but that no real model or app would allow, at the median of each that varies."""
    model, name = inputs.model, billing.model_id
    output = typical(model.output_tokens) + typical(model.reasoning_tokens)
    if name and (most := output_limit(name)) and output > most:
        yield f"an output of {output:,.0f} tokens is beyond the {most:,} that {name} can write in one call"
    if (action := _overflow(inputs, billing)) is not None:
        place = f"at action {action:,}" if action else "before the first action"
        yield (
            f"the context would overflow the {billing.window_tokens:,} tokens of {name}'s window {place}, so no real "
            "run has this time and cost; lower task.actions or the tokens of each step"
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


def _contexts(inputs: Inputs, billing: Billing, output: float) -> Floats:
    """The prompt of the first call, and of the call after each action, in an episode with no second looks."""
    driver, steps, cache = inputs.driver, inputs.steps(), inputs.model.cache
    done = np.arange(math.ceil(inputs.task.typical_actions) + 1)
    batches = np.ceil(done / typical(inputs.agent.batch_size))
    looks = batches if driver.returns_state else looks_by(batches, typical(inputs.agent.look_rate))

    def image(size: tuple[int, int] | bool | None) -> float:
        return billing.images.count(*size) if isinstance(size, tuple) else 0

    def summed(counts: Floats, each: list[float]) -> Floats:
        return np.cumsum([0, *(np.diff(counts) * np.resize(each, len(done) - 1))])

    pictures = [image(step.screenshot) for step in steps]
    images = image(driver.first_screenshot and driver.screenshot) + summed(looks, pictures)
    if cache.keep_screenshots is not None:
        images = np.minimum(images, (cache.keep_screenshots + cache.prune_every - 1) * max(pictures))
    text = summed(looks, [typical(step.observation_tokens or 0) for step in steps]) + batches * output
    if not driver.returns_state:
        text += summed(batches, [typical(step.ack_tokens or 0) for step in steps]) + looks * output
    first = driver.observation_tokens if driver.first_observation_tokens is None else driver.first_observation_tokens
    return np.asarray(typical(inputs.model.prefix_tokens) + typical(first) + text + images, dtype=float)


_SET = "set for this run"
_NEVER_MEANT_EMPTY = (*UNIT_ENDINGS, "actions", "batch_size", "second_looks", "returns_state", "cache", "probes")
_OWN_KEYS = ("title", "about", "variants")


@dataclass(frozen=True)
class ScenarioVariant:
    name: str
    origin: str
    """The file, and the variant if it has several, for messages."""
    layer: Layer

    @cached_property
    def inputs(self) -> Inputs:
        for key, given in self.layer.items():
            if given.value is None:
                Inputs.check_path(key, self.origin)
        return Inputs.parse({"task": {}, "model": {}} | nest(self.layer, self.origin), self.origin)

    @cached_property
    def billing(self) -> Billing:
        return resolve_billing(self.inputs.model, self.origin)

    def overflows_at(self) -> int | None:
        """After how many actions the context outgrows the model's window. None if it never does."""
        return _overflow(self.inputs, self.billing)

    def warnings(self) -> list[str]:
        inputs, billing = self.inputs, self.billing
        warnings = [*billing.warnings, *impossibilities(inputs, billing)]
        if billing.image_warning and any(step.screenshot for step in inputs.steps()):
            warnings.append(billing.image_warning)
        unstated = [key for key in ("model.output_tokens", "model.prefix_tokens") if key not in self.layer]
        if not any(key.endswith(("observation_tokens", "screenshot")) for key in self.layer):
            unstated.append("driver.observation_tokens")
        if billing.rates and unstated:
            warnings.append(
                f"the cost is too low unless these are really 0, as they are not given: {', '.join(unstated)}"
            )
        warnings += [
            f"{self.origin}: {key} is empty, so it has its default"
            for key, given in self.layer.items()
            if given.value is None and given.source != _SET and key.endswith(_NEVER_MEANT_EMPTY)
        ]
        warnings += [f"{self.name}: {key} changes nothing, as {why}" for key, why in self._idle_settings()]
        of_app = [key for key in self.layer if key.startswith("app.") and not key.startswith("app.stretch")]
        if of_app and any(step.recorded for step in inputs.task.steps):
            warnings.append("the keys of app do not change recorded reactions; set app.ready_s too, to replace those")
        if inputs.lacks_signal_of(wait := inputs.wait):
            taken = f"is predicted as {wait.fallback.kind}" if wait.fallback else "takes the page to be idle"
            warnings.append(
                f"{wait.kind} {taken} here, for want of a recording of the page's "
                f"{wait.watches and wait.watches.name}; "
                "for a web app, replay it with --wait until and calibrate on that"
            )
        if inputs.wait.doubles(inputs.driver.own_wait):
            warnings.append(
                f"{self.name}: the driver has a {inputs.wait.kind} wait of its own, which this wait doubles"
            )
        return warnings

    def _idle_settings(self) -> Iterator[tuple[str, str]]:
        """The settings that were made for this run and can have no effect, each with the reason."""
        inputs = self.inputs
        idle: dict[str, str] = {}
        if not any(step.screenshot for step in inputs.steps()) and not inputs.driver.screenshot:
            keys = (
                "model.cache.keep_screenshots",
                "model.cache.prune_every",
                "model.image_rule",
                "driver.first_screenshot",
            )
            idle |= dict.fromkeys(keys, "there are no screenshots; give driver.screenshot")
        elif inputs.model.cache.keep_screenshots is None:
            idle["model.cache.prune_every"] = "nothing is pruned; give model.cache.keep_screenshots"
        if not inputs.model.cache.enabled:
            idle |= dict.fromkeys(
                ("model.cache.lifetime_s", "model.cache.miss_rate", "model.prefix_cached"), "the cache is off"
            )
        return ((key, why) for key, why in idle.items() if key in self.layer and self.layer[key].source == _SET)

    def changed(self, settings: Mapping[str, object], name: str | None = None) -> "ScenarioVariant":
        above = flatten(settings, self.origin, Given(None, "assumed", _SET))
        return ScenarioVariant(name or self.name, self.origin, overlay(self.layer, above))

    def holding(self, inputs: Inputs) -> "ScenarioVariant":
        """A copy with these inputs, to be simulated and nothing else.

        Unlike `changed`, it reads nothing again, so a search can try hundreds.
        """
        other = ScenarioVariant(self.name, self.origin, self.layer)
        vars(other).update(inputs=inputs, billing=self.billing)
        return other


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str | None
    about: str | None
    variants: list[ScenarioVariant]
    had_screenshots: bool = True
    """Before the settings of this run were laid over it."""

    def warnings(self) -> list[str]:
        warnings = [warning for variant in self.variants for warning in variant.warnings()]
        if not self.had_screenshots and any(
            each.layer.get("driver.screenshot") and not each.inputs.driver.screenshot for each in self.variants
        ):
            warnings.append("driver.screenshot=false changes nothing, as the scenario has no screenshots")
        return list(dict.fromkeys(warnings))


def load_scenario(
    source: StrPath | Mapping[str, object], settings: Mapping[str, object] | None = None, waits: Sequence[str] = ()
) -> Scenario:
    if isinstance(source, Mapping):
        name, origin, content = "scenario", "scenario", current_keys(source, "scenario")
    else:
        path = locate("scenario", source)
        name, origin, content = path.stem, str(source), read_mapping(path)
    own = {key: content.pop(key, None) for key in _OWN_KEYS}
    for key in content:
        if key not in ("basis", "source"):
            Inputs.check_path(key, origin, _OWN_KEYS)
    variants = _variants(own["variants"] or {name: None}, flatten(content, origin), origin, len(waits) or 1)
    asked = any(plain_key(key) == "driver.screenshot" for key in settings or {})
    had_screenshots = not asked or any(key.endswith(".screenshot") for each in variants for key in each.layer)
    variants = [variant.changed(settings or {}) for variant in variants]
    if waits:
        check_waits(waits)
        parameters = {key: value for key, value in (settings or {}).items() if plain_key(key).startswith("wait.")}
        variants = [
            variant.changed({"wait": wait}, f"{variant.name}/{wait}" if len(variants) > 1 else wait).changed(parameters)
            for variant in variants
            for wait in waits
        ]
    title, about = (_prose(own[key], f"{origin}: {key}") for key in ("title", "about"))
    return Scenario(name, title, about, variants, had_screenshots)


def _prose(value: object, where: str) -> str | None:
    if isinstance(value, Mapping | list):
        raise InputError(f"{where}: give text, in quotes if it holds a colon or starts with a bracket")
    return None if value is None else str(value).strip()


def check_waits(waits: Sequence[str]) -> None:
    VARIANTS.check(len(waits), "--wait")
    for position, wait in enumerate(waits):
        parse_policy(wait)
        if wait in waits[:position]:
            raise InputError(f"--wait {wait} is given twice; give each policy once")


def _variants(listed: Any, base: Layer, origin: str, copies: int) -> list[ScenarioVariant]:
    """The variants that a file lists. Each will be copied that many times, once for each wait."""
    if not isinstance(listed, Mapping) or not all(isinstance(v, Mapping | None) for v in listed.values()):
        raise InputError(f"{origin}: variants: give each variant's name, and under it the inputs that differ")
    VARIANTS.check(len(listed) * copies, origin)
    places = {name: f"{origin} (variant {name})" if len(listed) > 1 else origin for name in listed}
    layers = {name: flatten(tree or {}, places[name]) for name, tree in listed.items()}
    MERGED_VALUES.check((size_of(base) * len(listed) + sum(map(size_of, layers.values()))) * copies, origin)
    return [ScenarioVariant(str(name), places[name], overlay(base, layer)) for name, layer in layers.items()]
