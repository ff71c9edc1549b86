"""The `model` section, and the rates and rules that it resolves to."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.model import Model
from costmodel._inputs.quantities import Amount, Natural, Positive, Seconds, TokenCount, Whole
from costmodel._models.context import Caching
from costmodel._models.latency import Terms
from costmodel._models.listing import Listing, resolve_model
from costmodel._models.rates import Rates, Tier, modifiers_of
from costmodel._models.vendors import (
    FIVE_MINUTES_S,
    ONE_HOUR_S,
    CacheRule,
    ImageRule,
    cache_rule,
    image_rule,
    image_rules,
)
from costmodel._scenario.distributions import VaryingPositive, VaryingSeconds, VaryingShare, VaryingTokens

CONTEXT_KEYS = ("input_tokens_per_s", "input_slowdown_s", "output_slowdown_s")
"""The inputs that make a call's time depend on its context."""


class TokenPrices(Model):
    """USD for a million tokens."""

    input: Amount | None = None
    output: Amount | None = None
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None

    def given(self) -> dict[str, float]:
        return {key: rate for key in TokenPrices.model_fields if (rate := getattr(self, key)) is not None}


class TierPrices(TokenPrices):
    above_tokens: Whole


class Prices(TokenPrices):
    tiers: tuple[TierPrices, ...] = ()


class CacheInputs(Model):
    enabled: bool = True
    lifetime_s: Seconds | None = None
    min_tokens: TokenCount | None = None
    miss_rate: VaryingShare = 0
    keep_screenshots: Whole | None = None
    prune_every: Natural = 1


class ModelInputs(Model):
    name: str | None = None
    date: dt.date | None = None
    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None
    provider: str | None = None
    prices: Prices = Prices.model_construct()
    latency_s: VaryingSeconds | None = None
    first_token_s: VaryingSeconds | None = None
    tokens_per_s: VaryingPositive | None = None
    input_tokens_per_s: Positive | None = None
    input_slowdown_s: Seconds = 0
    output_slowdown_s: Seconds = 0
    output_tokens: VaryingTokens = 0
    reasoning_tokens: VaryingTokens = 0
    prefix_tokens: VaryingTokens = 0
    prefix_cached: bool = True
    image_rule: str | None = None
    cache: CacheInputs = CacheInputs.model_construct()

    def context_s(self) -> Terms | None:
        """The seconds of the terms that depend on the context, if any is given."""
        reading_s = 0 if self.input_tokens_per_s is None else 1 / self.input_tokens_per_s
        each_s = Terms(reading_s, self.input_slowdown_s, 0, self.output_slowdown_s)
        return each_s if any(map(np.any, each_s)) else None


@dataclass(frozen=True)
class Billing:
    model_id: str | None
    rates: Rates | None
    caching: Caching
    images: ImageRule
    warnings: tuple[str, ...]
    image_warning: str | None
    """To be said only if there are images."""
    window_tokens: int | None = None


def resolve_billing(model: ModelInputs, origin: str) -> Billing:
    complete = {"input", "output"} <= model.prices.given().keys()
    listing = _listing(model, origin, complete)
    model_id, rates = listing.model_id if listing else model.name, _rates(model, listing, origin, complete)
    caching, warnings = _caching(model.cache, model_id, rates)
    if listing and not complete:
        warnings += listing.warnings
    elif chosen := [f"model.{key}" for key in ("speed", "service_tier", "region") if getattr(model, key)]:
        warnings.append(f"only listed rates follow {' and '.join(chosen)}, so model.prices are used as they are")
    if rates is None:
        warnings.append("the cost is unknown: give model.name or model.prices")
    elif caching.enabled:
        used = caching.buckets(1, 1, 1, 1)._asdict()
        for bucket in filter(used.get, rates.missing()):
            cause = f"{model_id or 'model.prices'} has no {bucket} rate"
            if listing and getattr(listing.rates, bucket) is not None:
                cause = f"model.prices gives input and output, which replace all of {model_id}'s rates, {bucket} too"
            rate = getattr(rates.billed(), bucket)
            warnings.append(f"{cause}, so those tokens are billed at ${rate:g} a million; set model.prices.{bucket}")
    images, image_warning = _images(model, model_id, origin), None
    if images is None:
        images = image_rules()["area"]
        image_warning = (
            f"no image rule is known for {model_id or 'a model without a name'}, so an image is estimated at "
            "width × height / 750 tokens; set model.image_rule"
        )
    return Billing(
        model_id, rates, caching, images, tuple(warnings), image_warning, listing.window_tokens if listing else None
    )


def _listing(model: ModelInputs, origin: str, optional: bool) -> Listing | None:
    if not model.name:
        return None
    when = dt.datetime.combine(model.date, dt.time(12), dt.UTC) if model.date else None
    try:
        return resolve_model(
            model.name, when, modifiers_of(model.speed, model.service_tier, model.region, model.provider)
        )
    except LookupError as error:
        if optional:
            return None
        raise InputError(f"{origin}: {error}; correct the name, or give model.prices") from None


def _rates(model: ModelInputs, listing: Listing | None, origin: str, complete: bool) -> Rates | None:
    """The listed rates, with any that the scenario gives laid over them."""
    given, listed = model.prices.given(), listing.rates if listing else None
    if complete:
        rates = Rates(**given, tiers=())
    elif listed:
        tiers = tuple(replace(tier, rates=replace(tier.rates, **given)) for tier in listed.tiers)
        rates = replace(listed, **given, tiers=tiers)
    elif given or model.prices.tiers:
        raise InputError(f"{origin}: model.prices needs both input and output; add them, or give model.name")
    else:
        return None
    if model.prices.tiers:
        tiers = tuple(
            Tier(tier.above_tokens, replace(rates, **tier.given(), tiers=()))
            for tier in sorted(model.prices.tiers, key=lambda tier: tier.above_tokens)
        )
        rates = replace(rates, tiers=tiers)
    return rates


def _caching(cache: CacheInputs, model_id: str | None, rates: Rates | None) -> tuple[Caching, list[str]]:
    vendor = cache_rule(model_id) if model_id else None
    given = {key: value for key in ("lifetime_s", "min_tokens") if (value := getattr(cache, key)) is not None}
    rule = replace(vendor or CacheRule(), **given)
    warnings = []
    if model_id and cache.enabled:
        assumed = {"lifetime_s": "never to expire", "min_tokens": "to hold a prompt of any length"}
        warnings = [
            f"no cache {key} is known for {model_id}, so its cache is taken {what}; set model.cache.{key}"
            for key, what in assumed.items()
            if getattr(rule, key) is None
        ]
    sells_one_hour = (vendor is not None and vendor.lifetime_s == FIVE_MINUTES_S and not vendor.free_writes) or (
        rates is not None and rates.cache_write_1h is not None
    )
    one_hour = sells_one_hour and (cache.lifetime_s or 0) > FIVE_MINUTES_S
    longest_s = ONE_HOUR_S if sells_one_hour else vendor and vendor.lifetime_s
    if longest_s and not (vendor and vendor.free_writes) and (cache.lifetime_s or 0) > longest_s:
        warnings.append(f"no rate is known for a cache that lasts over {longest_s:g} s, so the cost may be too low")
    return Caching(rule, cache.enabled, one_hour, cache.keep_screenshots, cache.prune_every), warnings


def _images(model: ModelInputs, model_id: str | None, origin: str) -> ImageRule | None:
    if model.image_rule is None:
        return image_rule(model_id) if model_id else None
    name = model.image_rule.lower()
    if name not in image_rules():
        raise InputError(f"{origin}: model.image_rule is {model.image_rule}; {suggest(name, image_rules())}")
    return image_rules()[name]
