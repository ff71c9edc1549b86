"""Reducing an episode to its totals: the shape that a bulk simulation yields directly."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from costmodel._pricing.rates import Buckets, Rates
from costmodel._trace.records import Episode, Kind, Span

Totals = dict[str, Any]
"""For each key, an array with a value for each episode. NaN is unknown."""

TIMES = ("time_s", "agent_s", "device_s", "act_s", "wait_s", "observe_s", "human_s", "other_s")
COUNTS = ("model_calls", "actions", "stale_looks", "forced_looks")
TOKENS = tuple(f"{bucket}_tokens" for bucket in Buckets._fields)
KEYS = ("failed", *TIMES, *COUNTS, *TOKENS, "cost_usd")

# Where spans overlap, the time goes to the first of these.
_PRECEDENCE: dict[Kind, str] = {
    "human": "human_s",
    "model": "agent_s",
    "act": "act_s",
    "wait": "wait_s",
    "observe": "observe_s",
}


def _covered_s(spans: Iterable[Span], until_s: float) -> float:
    covered = reached = 0.0
    for span in sorted(spans, key=lambda span: span.start_s):
        end = min(span.end_s, until_s)
        if end > reached:
            covered += max(0.0, end - max(span.start_s, reached))
            reached = end
    return covered


def split_time(spans: Sequence[Span], wall_s: float) -> dict[str, float]:
    """Wall time by kind. What no span covers is `other`, so the parts add up to the whole."""
    parts, before = {}, 0.0
    counted: list[Span] = []
    for kind, key in _PRECEDENCE.items():
        counted += [span for span in spans if span.kind == kind]
        covered = _covered_s(counted, wall_s)
        parts[key], before = max(0.0, covered - before), covered
    device_s = parts["act_s"] + parts["wait_s"] + parts["observe_s"]
    return {"time_s": wall_s, **parts, "device_s": device_s, "other_s": max(0.0, wall_s - before)}


def count_spans(spans: Sequence[Span], rates: Rates | None) -> dict[str, float]:
    """The calls, looks, tokens and dollars of some spans."""
    calls = [span for span in spans if span.kind == "model"]
    looks = [span for span in spans if span.kind == "observe"]
    unknown = (math.nan,) * len(TOKENS)
    table = np.array([span.tokens.buckets() if span.tokens else unknown for span in calls], dtype=float)
    tokens = Buckets(*table.reshape(-1, len(TOKENS)).T)
    return {
        "model_calls": len(calls),
        "actions": sum(span.kind == "act" for span in spans),
        "stale_looks": sum(span.outcome == "stale" for span in looks),
        "forced_looks": sum(span.purpose == "forced_look" for span in looks),
        **{key: float(bucket.sum()) for key, bucket in zip(TOKENS, tokens, strict=True)},
        "cost_usd": float(np.sum(rates.usd(tokens))) if rates else math.nan,
    }


def episode_totals(episode: Episode, rates: Rates | None) -> dict[str, float]:
    times = split_time(episode.spans, episode.wall_s)
    return {"failed": episode.failed, **times, **count_spans(episode.spans, rates)}


def totals_of(episodes: Sequence[Episode], rates: Rates | None) -> Totals:
    rows = [episode_totals(episode, rates) for episode in episodes]
    return {key: np.array([row[key] for row in rows], dtype=float) for key in KEYS}
