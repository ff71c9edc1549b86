"""Finding a model's cache rule, image rule, billing rule and output limit in `data/vendors.yaml`."""

import math
import re
from bisect import bisect_right
from datetime import date
from functools import cache

import msgspec
from msgspec import Struct

from costmodel._inputs.bundled import DATA

# The tokens that an image costs, by each vendor's kind of rule.


class _Rule(Struct, frozen=True, kw_only=True, tag_field="kind"):
    models: str | None = None


class Patches(_Rule, tag="patches", frozen=True):
    """Square patches, after shrinking to the largest size of the same shape that fits the limits."""

    patch_px: int
    max_patches: int
    max_edge_px: int | None = None
    tokens_per_patch: float = 1

    def count(self, width: int, height: int) -> int:
        long, short = max(width, height), min(width, height)

        def patches(edge: int) -> int:
            return math.ceil(edge / self.patch_px) * math.ceil(max(1, round(edge * short / long)) / self.patch_px)

        edges = range(1, min(long, self.max_edge_px or long) + 1)
        edge = edges[bisect_right(edges, self.max_patches, key=patches) - 1]
        return math.ceil(round(patches(edge) * self.tokens_per_patch, 6))


class Tiles(_Rule, tag="tiles", frozen=True):
    base_tokens: int
    tile_tokens: int
    max_edge_px: int = 2048
    max_short_edge_px: int = 768
    tile_px: int = 512

    def count(self, width: int, height: int) -> int:
        scale = min(1, self.max_edge_px / max(width, height), self.max_short_edge_px / min(width, height))
        tiles = math.prod(math.ceil(max(1, round(edge * scale)) / self.tile_px) for edge in (width, height))
        return self.base_tokens + self.tile_tokens * tiles


class Flat(_Rule, tag="flat", frozen=True):
    tokens: int

    def count(self, width: int, height: int) -> int:
        return self.tokens


class Area(_Rule, tag="area", frozen=True):
    pixels_per_token: int

    def count(self, width: int, height: int) -> int:
        return width * height // self.pixels_per_token


ImageRule = Patches | Tiles | Flat | Area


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
    lookback_blocks: int | None = None
    """How far back from a mark an earlier entry is found. None where the vendor caches any prefix, with no marks."""


class BillingRule(Struct, frozen=True):
    models: str = ""
    one_search_fee_a_call: bool = False
    thinking_apart: bool = False
    """The count of its output leaves out its thinking, so tokens that only a total shows are that."""
    peak_hours_from: date = date.min
    weekends_off_peak_from: date = date.max

    def has_peak_hours(self, day: date) -> bool:
        return day >= self.peak_hours_from and not (day >= self.weekends_off_peak_from and day.isoweekday() > 5)


class _OutputLimit(Struct):
    models: str
    tokens: int


class _Vendors(Struct):
    outputs: list[_OutputLimit]
    caches: list[CacheRule]
    billing: list[BillingRule]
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


def billing_rule(model_id: str) -> BillingRule:
    return next((rule for rule in _vendors().billing if _matches(rule.models, model_id)), BillingRule())


@cache
def output_limit(model_id: str) -> int | None:
    """The most tokens that one response can hold."""
    return next((limit.tokens for limit in _vendors().outputs if _matches(limit.models, model_id)), None)


def image_rules() -> dict[str, ImageRule]:
    return _vendors().images


def image_rule(model_id: str) -> ImageRule | None:
    return next((rule for rule in image_rules().values() if _matches(rule.models, model_id)), None)


@cache
def image_tokens(model_id: str | None, size: tuple[int, int]) -> int:
    """By the model's rule, or by area for a model that has none."""
    return (image_rule(model_id or "") or image_rules()["area"]).count(*size)
