"""Resolving a model's id, however a log, a response or a scenario spells it, to its rates and limits."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import asdict

from costmodel._inputs.errors import InputError, suggest
from costmodel._models.rates import Buckets, Modifiers, Rates, Tier

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

# OpenTelemetry's names, and others that genai-prices does not match.
_PROVIDERS = {
    "aws": "aws|bedrock|amazon",
    "azure": "az[._]|azure",
    "google": "gcp|vertex|gemini|google",
    "x-ai": "x.?ai$",
}
# These list some of their own models under ids that do not say whose they are, as with `computer-use-preview`.
_MAKERS = ("openai", "anthropic", "google", "aws")
_DISCOUNTS = ("flex", "batch")
_UNITS = {"mtok": 1e6, "kcount": 1e3}


class Listing(NamedTuple):
    model_id: str
    """As genai-prices spells it. The cache and image rules are found by this."""
    rates: Rates
    extras_usd: Mapping[str, float]
    """The price of one of each thing that the rates leave out, such as `web_searches` or an `output_image` token."""
    window_tokens: int | None = None
    """The largest context that the model takes."""
    warnings: tuple[str, ...] = ()
    """One for each modifier that the rates do not reflect."""
    unpriced: tuple[str, ...] = ()
    """Those of them that can only raise the price."""
    by_hour: bool = False
    """The rates depend on the time of day."""


def resolve_model(name: str, when: datetime | None = None, modifiers: Modifiers | None = None) -> Listing:
    """The listing of `claude-opus-5`, `openai/gpt-5.5` or `us.anthropic.claude-sonnet-4-6` at a time.

    Raises LookupError with the remedy.
    """
    modifiers, when = modifiers or Modifiers(), when or datetime.now(UTC)
    provider, model, unlisted_provider = _find(name, modifiers)
    choices = {key: word for key, word in asdict(modifiers).items() if word and key != "provider"}
    if provider == "aws" and model.id.startswith("regional."):
        choices.pop("region", None)
    prices = model.get_prices(when, _context(choices))
    if prices.input_mtok is None or prices.output_mtok is None:
        raise LookupError(f"genai-prices has no input and output rates for the model {name}")
    # genai-prices passes over a choice that it has no rates for, so each is tried for its effect.
    ignored = [
        (key, word)
        for key, word in choices.items()
        if prices == model.get_prices(when, _context({other: choices[other] for other in choices if other != key}))
    ]
    warnings = [
        f"genai-prices has no rates for {model.id} with {key} {word}, so the cost takes no account of that"
        for key, word in ignored
    ]
    if unlisted_provider:
        lacking = f"genai-prices has no rates for {model.id} with provider {unlisted_provider}"
        warnings.append(f"{lacking}, so those of {provider} are used")
    rates = _rates(prices)
    # A tier that starts at the listed window shows that the model also has a longer one.
    longer = any(tier.above_tokens >= (model.context_window or 0) for tier in rates.tiers)
    window = None if longer else model.context_window
    unpriced = tuple(f"{key} {word}" for key, word in ignored if word not in _DISCOUNTS)
    conditions = model.prices if isinstance(model.prices, list) else []
    by_hour = any(hasattr(each.constraint, "start_time") for each in conditions)
    return Listing(model.id, rates, _extras_usd(prices), window, tuple(warnings), unpriced, by_hour)


def _extras_usd(listed: "ModelPrice") -> dict[str, float]:
    prices = {key.rpartition("_")[::2]: getattr(price, "base", price) for key, price in vars(listed).items()}
    return {
        name: float(price) / _UNITS[unit]
        for (name, unit), price in prices.items()
        if unit in _UNITS and name not in Buckets._fields and price is not None
    }


def _context(choices: dict[str, str]) -> dict[str, str]:
    """In the words of genai-prices."""
    context = dict(choices)
    if choices.get("service_tier") == "batch":
        context["processing"] = "batch"
    if "region" in choices:
        context["inference_geo"] = choices["region"]
    return context


def _find(name: str, modifiers: Modifiers) -> tuple[str, "ModelInfo", str | None]:
    """The provider that lists the model, the model, and the provider that was asked for if it does not list it."""
    from genai_prices.data_snapshot import get_snapshot  # takes half a second, and most reports give prices

    snapshot = get_snapshot()
    for provider_id, spelling, passed_over in _spellings(name, modifiers):
        try:
            provider, model = snapshot.find_provider_model(spelling, None, provider_id, None)
        except LookupError:
            continue
        return provider.id, model, passed_over
    hint = suggest(name.lower(), {model.id for each in snapshot.providers for model in each.models})
    raise LookupError(f"genai-prices has no rates for the model {name}" + (f" ({hint})" if hint.endswith("?") else ""))


def _spellings(name: str, modifiers: Modifiers) -> Iterator[tuple[str | None, str, str | None]]:
    """Each provider and id to try, the most exact first, with the provider that it passes over."""
    # Gemini's resource path, Bedrock's ARN, and Claude Code's mark of a long context.
    name = re.sub(r"^(.*/)?models/(?=gem)|^arn:.*/|\[.*\]$", "", name.strip().lower())
    prefix, _, rest = name.partition("/") if "/" in name else (None, "", name)
    for asked, spelling in ((modifiers.provider, name), (prefix, rest)):
        if asked:
            provider = next((known for known, pattern in _PROVIDERS.items() if re.match(pattern, asked)), asked)
            passed_over = modifiers.provider if asked != modifiers.provider else None
            if provider == "aws" and spelling.startswith("claude"):
                spelling = f"{'us' if modifiers.region else 'global'}.anthropic.{spelling}"
            yield provider, spelling, passed_over
            if prefix and asked == modifiers.provider:
                yield provider, rest, None
    bare = name.rpartition("/")[2]
    # Bedrock's ids hold the maker's name, which would otherwise lead to the maker's own rates.
    first = ["aws"] if re.match(r"([a-z-]+\.)+[a-z]", bare) else []
    for maker in (*first, None, *_MAKERS):
        yield maker, bare, modifiers.provider or prefix


def _rates(listed: "ModelPrice") -> Rates:
    from genai_prices.types import TieredPrices

    prices = {bucket: getattr(listed, f"{bucket}_mtok") for bucket in Buckets._fields}

    def rate(price: Decimal | TieredPrices, input_tokens: int) -> float:
        if not isinstance(price, TieredPrices):
            return float(price)
        return float([price.base, *(tier.price for tier in price.tiers if input_tokens > tier.start)][-1])

    def at(input_tokens: int, tiers: tuple[Tier, ...] = ()) -> Rates:
        return Rates(**{key: rate(each, input_tokens) for key, each in prices.items() if each is not None}, tiers=tiers)

    starts = {tier.start for price in prices.values() if isinstance(price, TieredPrices) for tier in price.tiers}
    return at(0, tuple(Tier(start, at(start + 1)) for start in sorted(starts)))


def listing_of(model: str, when: datetime | None = None) -> Listing:
    """For a model that the user named."""
    try:
        return resolve_model(model, when)
    except LookupError as error:
        raise InputError(str(error)) from None
