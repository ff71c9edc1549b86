"""Inputs that vary: lognormal by median and p95, uniform, or samples."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated

import numpy as np
from pydantic import PlainValidator

from costmodel._inputs.arrays import Floats
from costmodel._inputs.errors import suggest
from costmodel._inputs.model import BadKey, plain_keys
from costmodel._inputs.quantities import AMOUNT, POSITIVE, SECONDS, SHARE, TOKENS, Quantity

_Z_95 = 1.6448536269514722
DISTRIBUTION_KEYS = frozenset({"median", "p95", "uniform", "samples"})


@dataclass(frozen=True)
class Lognormal:
    median: float
    p95: float
    least: float
    most: float
    """Draws are held to the field's own range, so that a share stays at most 1."""

    def quantile(self, shares: Floats) -> Floats:
        from scipy.special import ndtri  # slow to import, and constant inputs never need it

        sigma = math.log(self.p95 / self.median) / _Z_95
        values: Floats = ndtri(shares)
        values *= sigma
        np.exp(values, out=values)
        values *= self.median
        return np.clip(values, self.least, self.most, out=values)


@dataclass(frozen=True)
class Uniform:
    low: float
    high: float

    def quantile(self, shares: Floats) -> Floats:
        return self.low + (self.high - self.low) * shares


@dataclass(frozen=True)
class Samples:
    values: tuple[float, ...]

    def quantile(self, shares: Floats) -> Floats:
        return self._sorted[(shares * len(self.values)).astype(np.int64)]

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self.values)


Distribution = Lognormal | Uniform | Samples
Varying = float | Distribution


def typical(value: Varying) -> float:
    """The median."""
    match value:
        case Lognormal():
            return value.median
        case Uniform():
            return (value.low + value.high) / 2
        case Samples():
            return float(np.median(value.values))
    return value


def few_samples(values: Sequence[float] | Floats, most: int = 20) -> list[float]:
    """Equally likely samples that keep the mean: each is the mean of one slice of the sorted values."""
    count = min(len(values), most)
    samples: list[float] = np.repeat(np.sort(values), count).reshape(count, -1).mean(axis=1).tolist()
    return samples


def _distribution(fields: dict[str, object], quantity: Quantity) -> Distribution:
    def number(value: object) -> float:
        try:
            return quantity(value)
        except ValueError as error:
            raise ValueError(f"it holds {value}; {error}") from None

    if key := min(fields.keys() - DISTRIBUTION_KEYS, default=None):
        raise BadKey(key, f"is not a known key; {suggest(key, [*DISTRIBUTION_KEYS, 'value', 'basis', 'source'])}")
    match fields:
        case {"median": median, "p95": p95} if len(fields) == 2:
            if not 0 < number(median) <= number(p95):
                raise ValueError(f"median is {median} and p95 is {p95}; give 0 < median <= p95")
            return Lognormal(number(median), number(p95), quantity.least, quantity.most)
        case {"uniform": [low, high]} if len(fields) == 1:
            if number(low) > number(high):
                raise ValueError(f"uniform runs from {low} to {high}; give the lower end first")
            return Uniform(number(low), number(high))
        case {"samples": [_, *_] as values} if len(fields) == 1:
            return Samples(tuple(map(number, values)))
    raise ValueError("give a number, {median: M, p95: P}, {uniform: [LOW, HIGH]} or {samples: [A, B, ...]}")


def _read_varying(quantity: Quantity, value: object) -> Varying:
    if isinstance(value, Mapping | list):
        return _distribution(plain_keys(value) if isinstance(value, Mapping) else {}, quantity)
    return quantity(value)


def varying(quantity: Quantity) -> PlainValidator:
    return PlainValidator(partial(_read_varying, quantity))


VaryingSeconds = Annotated[Varying, varying(SECONDS)]
VaryingTokens = Annotated[Varying, varying(TOKENS)]
VaryingShare = Annotated[Varying, varying(SHARE)]
VaryingAmount = Annotated[Varying, varying(AMOUNT)]
VaryingPositive = Annotated[Varying, varying(POSITIVE)]
