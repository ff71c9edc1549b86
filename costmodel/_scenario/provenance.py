"""A variant's inputs as they were understood, each with its basis and source."""

import dataclasses
import datetime as dt
from typing import Any

from pydantic import BaseModel

from costmodel._models.rates import Buckets
from costmodel._scenario.distributions import Lognormal, Samples, Uniform
from costmodel._scenario.loading import ScenarioVariant
from costmodel._show.inputs import InputRow
from costmodel._waits.base import Policy


def input_rows(variant: ScenarioVariant) -> list[InputRow]:
    """What the scenario gives, and the prices and cache rules that its model brings."""
    rows = [
        (key, understood(variant, key), given.basis, given.source)
        for key, given in variant.layer.items()
        if given.value is not None
    ]
    billing, model = variant.billing, variant.inputs.model
    if billing.rates:
        source = f"genai-prices, {billing.model_id} on {model.date or dt.datetime.now(dt.UTC).date()}"
        rows += [
            (f"model.prices.{bucket}", rate, "reported", source)
            for bucket in Buckets._fields
            if (rate := getattr(billing.rates, bucket)) is not None and getattr(model.prices, bucket) is None
        ]
    rows += [
        (f"model.cache.{key}", value, "reported", "the vendor's cache rule")
        for key in ("lifetime_s", "min_tokens")
        if (value := getattr(billing.caching.rule, key)) is not None and getattr(model.cache, key) is None
    ]
    return [InputRow(variant.name, *row) for row in rows]


def understood(variant: ScenarioVariant, key: str) -> Any:
    """An input's value without its units, as a scenario file would spell it."""
    return _plain(_lookup(variant.inputs, key))


def _lookup(node: Any, key: str) -> Any:
    for part in key.split("."):
        if isinstance(node, Lognormal | Samples | Uniform):
            return _plain(node)[part]
        node = node[int(part) - 1] if part.isdigit() else getattr(node, part)
    return node


def _plain(value: object) -> Any:
    """A value as a scenario file would spell it."""
    match value:
        case Policy() | dt.date():
            return str(value)
        case Lognormal():
            return {"median": value.median, "p95": value.p95}
        case Uniform():
            return {"uniform": list(dataclasses.astuple(value))}
        case Samples():
            return {"samples": list(value.values)}
        case BaseModel():
            return {key: _plain(inner) for key, inner in value if key in value.model_fields_set}
        case tuple():
            return [_plain(item) for item in value]
    return value
