"""How the variants of one result stand against each other."""

from typing import Any

from costmodel._trace.summary import figure


def _ratio(value: float | None, reference: float | None) -> float | None:
    return figure(value / reference) if value is not None and reference else None


def with_ratios(variants: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Adds each variant's time and cost over the first one's, and the share of its cost that the first saves."""
    compared = []
    for variant in variants:
        first_over_this = _ratio(variants[0]["cost_usd"], variant["cost_usd"])
        compared.append(
            variant
            | {
                "time_ratio": _ratio(variant["time_s"], variants[0]["time_s"]),
                "cost_ratio": _ratio(variant["cost_usd"], variants[0]["cost_usd"]),
                "time_per_success_ratio": _ratio(variant["time_per_success_s"], variants[0]["time_per_success_s"]),
                "cost_per_success_ratio": _ratio(variant["cost_per_success_usd"], variants[0]["cost_per_success_usd"]),
                "first_saves_share": None if first_over_this is None else figure(1 - first_over_this),
            }
        )
    return compared


def leaders(variants: list[dict[str, Any]]) -> dict[str, str | None]:
    """Ranked per success, so that a variant cannot lead by failing its slow episodes.

    Bills within 0.5% of each other differ by a few bytes of screen text, so the faster of those is the cheapest.
    """

    def least(key: str, among: list[dict[str, Any]]) -> dict[str, Any]:
        return min((each for each in among if each[key] is not None), key=lambda each: each[key], default={})

    bill = least("cost_per_success_usd", variants).get("cost_per_success_usd", 0)
    cheap = [v for v in variants if v["cost_per_success_usd"] is not None and v["cost_per_success_usd"] <= bill * 1.005]
    return {
        "fastest": least("time_per_success_s", variants).get("name"),
        "cheapest": least("time_per_success_s", cheap).get("name"),
        "least_device": least("device_s", variants).get("name"),
    }
