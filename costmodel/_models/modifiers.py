"""The choices, besides the model, that change what a call costs."""

from functools import lru_cache

from msgspec import Struct

# What the vendors write where the standard price applies.
_STANDARD = ("", "standard", "standard_only", "default", "auto", "global", "not_available", "on_demand", "unspecified")


class Modifiers(Struct, frozen=True, omit_defaults=True, gc=False):
    """None is the standard choice. For example, `Modifiers(service_tier="flex")` halves the rates of gpt-5.5."""

    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None
    provider: str | None = None


@lru_cache(256)
def modifiers_of(
    speed: str | None = None, service_tier: str | None = None, region: str | None = None, provider: str | None = None
) -> Modifiers | None:
    """From the words of a log, a response or a scenario. None if they all mean the standard price."""
    words = [(word or "").strip().lower() for word in (speed, service_tier, region, provider)]
    chosen = [None if word in _STANDARD else word for word in words]
    return Modifiers(*chosen) if any(chosen) else None
