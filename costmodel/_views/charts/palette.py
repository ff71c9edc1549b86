"""The colours. Each set stays apart for colour-blind readers, and shows on a light page and on a dark one."""

from collections.abc import Iterable
from itertools import cycle

from costmodel._views.words import BUCKETS

# From Okabe and Ito's set.
BLUE, GREEN, ORANGE, SKY, PINK, RED, GREY = "#0072b2", "#009e73", "#e69f00", "#56b4e9", "#cc79a7", "#d55e00", "#999999"

TIMES = {
    "model": ("Agent", BLUE),
    "act": ("Acting", GREEN),
    "wait": ("Waiting", ORANGE),
    "observe": ("Observing", SKY),
    "device": ("Device", "#b8a038"),
    "human": ("Human", PINK),
    "other": ("Other", GREY),
    "unknown": ("Not broken down", "#6b6b6b"),
}
# From Paul Tol's muted set, so that a kind of token is not taken for a kind of time.
TOKENS = {
    "input": (BUCKETS["input"], "#cc6677"),
    "cache_write": (BUCKETS["cache_write"], "#ddcc77"),
    "cache_write_1h": (BUCKETS["cache_write_1h"], "#999933"),
    "cache_read": (BUCKETS["cache_read"], "#44aa99"),
    "output": (BUCKETS["output"], "#aa4499"),
    "fees": ("Search fees", "#882255"),
    "tiers": ("Long-prompt rates", GREY),
}
# Petroff's sequence of ten.
_VARIANTS = (
    "#3f90da",
    "#ffa90e",
    "#bd1f01",
    "#94a4a2",
    "#832db6",
    "#a96b59",
    "#e76300",
    "#b9ac70",
    "#717581",
    "#92dadd",
)
FIRST, SECOND, _, NEUTRAL = _VARIANTS[:4]
READY = "#8a5cd6"
"""The moment at which an app is ready."""


def by_variant(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), cycle(_VARIANTS)))
