"""Inputs as dotted keys, each with its basis, so that one layer can be laid over another."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.limits import MERGED_VALUES, STEPS
from costmodel._inputs.model import BadKey, plain_key, plain_keys
from costmodel._inputs.quantities import SECONDS
from costmodel._models.vendors import ONE_HOUR_S
from costmodel._scenario.distributions import DISTRIBUTION_KEYS
from costmodel._scenario.model_inputs import CONTEXT_KEYS
from costmodel._waits.policies import spell_out

BASES = ("measured", "reported", "assumed", "fitted")
UNIT_ENDINGS = ("_s", "_tokens", "_rate", "_share")
"""Of the keys that take a number, and never a section."""
_POLICY_KEYS = ("wait", "driver.own_wait")
_STEPS = "task.steps"
_STEP_NUMBER = re.compile(r"(?<=^task\.steps\.)\d+")
_SECTIONS = ("task", "model", "app", "driver", "agent")
_MAX_DEPTH = 8
_LIFETIME = "model.cache.lifetime_s"

# A key in a later layer would change nothing if these, from an earlier one, stayed and outranked it.
_SUPERSEDES = {
    "model.name": ("model.prices.*", "model.image_rule", "model.cache.min_tokens", _LIFETIME),
    "model.latency_s": (
        *(f"model.{key}" for key in ("first_token_s", "tokens_per_s", *CONTEXT_KEYS)),
        f"{_STEPS}.*.think_s",
    ),
    "model.first_token_s": ("model.latency_s", f"{_STEPS}.*.think_s"),
    "model.tokens_per_s": ("model.latency_s",),
    "driver.observation_tokens": ("driver.first_observation_tokens",),
}


class Given(NamedTuple):
    value: Any
    basis: str | None = None
    source: str | None = None


Layer = dict[str, Given]


def flatten(tree: Mapping[Any, Any], origin: str, inherited: Given = Given(None)) -> Layer:  # noqa: B008
    layer: Layer = {}
    try:
        for key, given in _leaves("", tree, inherited):
            if key in layer:
                raise BadKey(key, "is given twice; keep one")
            layer[key] = given
    except ValueError as error:
        raise InputError(f"{origin}: {error}") from None
    return layer


def dotted(tree: Mapping[Any, Any], origin: str) -> dict[str, Any]:
    """The values alone, for settings that carry no basis."""
    return {key: given.value for key, given in flatten(tree, origin).items()}


def _leaves(path: str, node: Any, inherited: Given) -> Iterator[tuple[str, Given]]:
    if path.count(".") > _MAX_DEPTH:
        raise ValueError(f"{path} is nested too deeply")
    if path == _STEPS and isinstance(node, list):
        if len(node) > STEPS.most:
            raise STEPS.passed(path, len(node))
        yield path, Given(None)
        for number, step in enumerate(node, 1):
            yield f"{path}.{number}", Given(None)
            yield from _leaves(f"{path}.{number}", step, inherited) if step is not None else ()
        return
    if path in _POLICY_KEYS and isinstance(node, str):
        try:
            node = spell_out(node)
        except ValueError as error:
            raise ValueError(f"{path} is {node}; {error}") from None
    if path in _SECTIONS and node is None:
        return  # a heading whose lines are commented out must not wipe the section that it is laid over
    if not isinstance(node, Mapping):
        yield path, inherited._replace(value=node)
        return
    fields = plain_keys(node)
    inherited = _provenance(path, fields, inherited)
    if node and not fields and path.endswith(UNIT_ENDINGS):
        raise ValueError(f"{path} has a basis or a source but no value; add `value:`")
    if path and fields.keys() == {"value"}:
        yield from _leaves(path, fields["value"], inherited)
    elif path and (fields.keys() & DISTRIBUTION_KEYS or (path in _POLICY_KEYS and "kind" in fields)):
        yield path, inherited._replace(value=fields)
    else:
        for key, child in fields.items():
            yield from _leaves(f"{path}.{key}" if path else key, child, inherited)


def _provenance(path: str, fields: dict[str, Any], inherited: Given) -> Given:
    """Takes `basis` and `source` out of a mapping. They hold for all that is under it."""
    if (basis := fields.pop("basis", None)) is not None:
        if plain_key(basis) not in BASES:
            raise ValueError(f"{path}.basis is {basis}; {suggest(plain_key(basis), BASES)}".lstrip("."))
        inherited = Given(None, plain_key(basis))
    source = fields.pop("source", None)
    return inherited if source is None else inherited._replace(source=str(source))


def _outranked_by(key: str) -> list[str]:
    section, _, name = key.partition(".")
    patterns = [f"{key}.*", *_SUPERSEDES.get(key, ())]
    if section in ("app", "driver"):
        patterns.append(f"{_STEPS}.*.{name}")
    if key.endswith((".ready_s", ".reacts")):
        patterns.append(f"{_STEPS}.*.recorded" if section == "app" else f"{key.rpartition('.')[0]}.recorded")
    return patterns


def _patterns_of(key: str) -> Iterator[str]:
    """Every pattern that takes in a key. `*` is all under a key, or any step."""
    yield key
    yield _STEP_NUMBER.sub("*", key)
    while key := key.rpartition(".")[0]:
        yield f"{key}.*"


def _buys_an_hour(layer: Layer) -> bool:
    """That lifetime is the agent's choice and no rule of its model, so it outlasts a change of model."""
    with suppress(KeyError, ValueError):
        return SECONDS(layer[_LIFETIME].value) == ONE_HOUR_S
    return False


def overlay(below: Layer, above: Layer) -> Layer:
    if not above:
        return below
    patterns = {pattern for key in above for pattern in _outranked_by(key)}
    if _buys_an_hour(below):
        patterns.discard(_LIFETIME)
    merged = {key: given for key, given in below.items() if patterns.isdisjoint(_patterns_of(key))}
    for key, given in above.items():
        parent, _, name = key.rpartition(".")
        if parent in merged and isinstance(merged[parent].value, Mapping):
            # One parameter of a wait policy or of a distribution.
            merged[parent] = given._replace(value={**merged[parent].value, name: given.value})
        else:
            merged[key] = given
    return merged


def size_of(layer: Layer) -> int:
    """How many values it holds, those in its lists too."""
    size, left = 0, [given.value for given in layer.values()]
    while left and size <= MERGED_VALUES.most:
        size, value = size + 1, left.pop()
        left += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return size


def nest(layer: Layer, origin: str) -> dict[str, Any]:
    """The tree that the dotted keys spell. An empty value leaves its key at the default."""
    tree: dict[str, Any] = {}
    for key, given in layer.items():
        is_step = key.rpartition(".")[0] == _STEPS
        if given.value is None and not is_step:
            continue
        *parents, name = key.split(".")
        node = tree
        for depth, parent in enumerate(parents, 1):
            node = node.setdefault(parent, {})
            if not isinstance(node, dict):
                raise InputError(f"{origin}: {'.'.join(parents[:depth])} is {node}, so it has no {name} to set")
        if isinstance(node.get(name), dict) and node[name] and given.value is not None:
            raise InputError(f"{origin}: {key} is given both whole and in parts; keep one")
        node[name] = {} if given.value is None else given.value
    steps = tree["task"].get("steps") if isinstance(tree.get("task"), dict) else None
    if isinstance(steps, dict):
        if wrong := next((name for number, name in enumerate(steps, 1) if name != str(number)), None):
            raise InputError(f"{origin}: {_STEPS} is a list, numbered from 1 without gaps, so it has no {wrong}")
        tree["task"]["steps"] = list(steps.values())
    return tree
