"""Finding a model's cache rule, image rule and output limit in `data/vendors.yaml`."""

import re
from functools import cache

import msgspec
from msgspec import Struct

from costmodel._bundled import DATA
from costmodel._models.images import ImageRule

FIVE_MINUTES_S, ONE_HOUR_S = 300, 3600
"""The two cache lifetimes that have a write rate of their own."""
BYTES_PER_TOKEN = 3.5
"""For estimating the tokens of a text from its size."""


class CacheRule(Struct, frozen=True):
    models: str = ""
    min_tokens: float | None = None
    """A shorter prompt is not cached."""
    lifetime_s: float | None = None
    """Counted from the start of the last call that used the cache."""
    free_writes: bool = False
    """New tokens are ordinary input, and the vendor reports them as such."""
    block_tokens: int = 1
    """A hit is rounded down to a multiple of this."""


class _OutputLimit(Struct):
    models: str
    tokens: int


class _Vendors(Struct):
    outputs: list[_OutputLimit]
    caches: list[CacheRule]
    images: dict[str, ImageRule]


@cache
def _vendors() -> _Vendors:
    return msgspec.yaml.decode((DATA / "vendors.yaml").read_bytes(), type=_Vendors)


def _matches(pattern: str | None, model_id: str) -> bool:
    """A provider may put its own name, a region or the maker's name before the model's."""
    bare = re.sub(r"^.*/|^([a-z-]+\.)+(?=[a-z])", "", model_id.lower())
    return pattern is not None and re.match(pattern, bare) is not None


def cache_rule(model_id: str) -> CacheRule | None:
    return next((rule for rule in _vendors().caches if _matches(rule.models, model_id)), None)


@cache
def output_limit(model_id: str) -> int | None:
    """The most tokens that one response can hold."""
    return next((limit.tokens for limit in _vendors().outputs if _matches(limit.models, model_id)), None)


def image_rules() -> dict[str, ImageRule]:
    return _vendors().images


def image_rule(model_id: str) -> ImageRule | None:
    return next((rule for rule in image_rules().values() if _matches(rule.models, model_id)), None)
