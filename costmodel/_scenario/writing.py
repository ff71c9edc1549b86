"""Writing a scenario as YAML that a person can read and edit."""

from typing import Any

import yaml

from costmodel._scenario.distributions import DISTRIBUTION_KEYS
from costmodel._scenario.layers import Given, Layer, nest, overlay
from costmodel._scenario.loading import Scenario, ScenarioVariant
from costmodel._scenario.provenance import understood

# A loaded scenario, with whatever was changed in it, as the content of a file that gives the same figures.


def as_content(scenario: Scenario) -> dict[str, Any]:
    """What the variants share is written once, at the top."""
    layers = {variant.name: _understood(variant) for variant in scenario.variants}
    first, *others = layers.values()
    shared = {key: given for key, given in first.items() if all(other.get(key) == given for other in others)}
    if any(_steps(layer) != _steps(first) for layer in others):
        shared = {key: given for key, given in shared.items() if key not in _steps(first)}
    # A variant's own key can outrank a shared one, which must then stay beside it.
    for layer in layers.values():
        kept = overlay(shared, _without(layer, shared))
        if kept != layer:
            shared = {}
    words = {key: text for key, text in (("title", scenario.title), ("about", scenario.about)) if text}
    variants = {name: _tree(_without(layer, shared)) for name, layer in layers.items()}
    return words | _tree(shared) | {"variants": variants}


def _steps(layer: Layer) -> Layer:
    return {key: given for key, given in layer.items() if key.startswith("task.steps")}


def _without(layer: Layer, shared: Layer) -> Layer:
    return {key: given for key, given in layer.items() if key not in shared}


def _understood(variant: ScenarioVariant) -> Layer:
    """The variant's inputs without their units.

    An empty value means the default, so it is left out. A step that says nothing is still a step.
    """
    return {
        key: given if given.value is None else given._replace(value=understood(variant, key))
        for key, given in variant.layer.items()
        if given.value is not None or key.rpartition(".")[0] == "task.steps"
    }


def _tree(layer: Layer) -> dict[str, Any]:
    return nest({key: Given(_leaf(given)) for key, given in layer.items()}, "scenario")


def _leaf(given: Given) -> object:
    provenance = {key: text for key, text in (("basis", given.basis), ("source", given.source)) if text}
    if given.value is None or not provenance:
        return given.value
    return (given.value if isinstance(given.value, dict) else {"value": given.value}) | provenance


_ONE_LINE_KEYS = DISTRIBUTION_KEYS | {"value", "changes_s", "repaints", "churn_from_s"}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> yaml.MappingNode:
        return super().represent_mapping(tag, mapping, flow_style=bool(_ONE_LINE_KEYS & mapping.keys()))


def as_yaml(content: dict[str, object]) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=120, allow_unicode=True)


def content_of(variant: ScenarioVariant) -> dict[str, Any]:
    """One variant, with whatever was changed in it, as the content of a file that gives the same figures."""
    return _tree(_understood(variant))
