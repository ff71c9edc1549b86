"""A variant's totals as the figures that `report`, `replay` and `profile` all print."""

import math
from typing import Any

import numpy as np

from costmodel._trace.totals import COUNTS, KEYS, TIMES, Totals

_SPREAD_OF = ("time_s", "device_s", "model_calls", "stale_looks", "cost_usd")


def figure(value: Any) -> int | float | None:
    """A number for JSON: null if unknown, and without the noise of binary fractions."""
    if value is None or not math.isfinite(value):
        return None
    number = round(float(f"{value:.12g}"), 12)
    return int(number) if number.is_integer() else number


def mean(values: Any) -> int | float | None:
    return figure(np.mean(values)) if len(values) else None


def summarize(name: str, totals: Totals, exact: bool = False, where_known: bool = False) -> dict[str, Any]:
    """Means over the episodes that did not fail. `exact` says that every episode would be the same.

    With `where_known`, each figure is over the episodes that have it, as logs differ in what they hold.
    """
    failed = totals["failed"] > 0
    passed = int((~failed).sum())

    def good(key: str) -> Any:
        values = totals[key][~failed]
        return values[~np.isnan(values)] if where_known else values

    def per_success(key: str) -> int | float | None:
        known = ~np.isnan(totals[key]) if where_known else slice(None)
        successes = (~failed[known]).sum()
        return figure(totals[key][known].sum() / successes) if successes else None

    written = good("cache_write_tokens") + good("cache_write_1h_tokens")
    extras = [key for key in totals if key not in KEYS]
    return {
        "name": name,
        "episodes": len(failed),
        "failed": len(failed) - passed,
        **{key: mean(good(key)) for key in (*COUNTS, *TIMES, "cost_usd", *extras)},
        "tokens": {
            "input": mean(good("input_tokens")),
            "cache_write": mean(written),
            "cache_read": mean(good("cache_read_tokens")),
            "output": mean(good("output_tokens")),
        },
        "cache_write_1h_tokens": mean(good("cache_write_1h_tokens")),
        "success_rate": mean(~failed),
        "failed_cost_usd": figure(totals["cost_usd"][failed].sum()),
        "cost_per_success_usd": per_success("cost_usd"),
        "time_per_success_s": per_success("time_s"),
        "spread": {key: _spread(good(key), exact) for key in _SPREAD_OF},
    }


def _spread(values: Any, exact: bool) -> dict[str, Any]:
    """The median and 95th percentile, and the standard error of each and of the mean."""
    count = len(values)
    spread: dict[str, Any] = dict.fromkeys(("p50", "p95", "mean_se", "p50_se", "p95_se"))
    if not count or np.isnan(values).any():
        return spread
    if exact or count > 1:
        spread["mean_se"] = 0 if exact else figure(np.std(values, ddof=1) / math.sqrt(count))
    for key, share in (("p50", 0.5), ("p95", 0.95)):
        # The number of values below a quantile is binomial, so its error is read off the neighbouring ranks.
        reach = 1.96 * math.sqrt(share * (1 - share) / count)
        low, middle, high = np.quantile(values, np.clip([share - reach, share, share + reach], 0, 1))
        spread[key] = figure(middle)
        if exact or share + reach < 1:
            spread[f"{key}_se"] = figure((high - low) / (2 * 1.96))
    return spread
