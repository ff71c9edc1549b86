"""The tokens that an image costs, by each vendor's kind of rule."""

import math
from bisect import bisect_right

from msgspec import Struct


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
