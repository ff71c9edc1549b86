"""Giving each logged call the rates that its model had on the day."""

from collections import Counter
from datetime import UTC, date, datetime, time

from msgspec.structs import astuple, replace

from costmodel._logs.base import Logged
from costmodel._models.listing import Listing, resolve_model


class LogPrices:
    def __init__(self) -> None:
        self._listings: dict[tuple[str | None, date], Listing | None] = {}
        self._unpriced_calls: Counter[str] = Counter()
        self._unpriced_tokens: Counter[str] = Counter()
        self._fallbacks: dict[str, None] = {}

    def price(self, logged: Logged) -> None:
        """A log with no date is priced at today's rates."""
        day = (logged.date or datetime.now(UTC)).date()
        name, listing, missing = "", None, list[str]()
        for span in logged.spans:
            if not span.tokens:
                continue
            if span.model != name:
                name, listing = span.model or "", self._listing(span.model, day)
                missing = listing.rates.missing() if listing else []
            if listing is None:
                self._unpriced_calls[name] += 1
                self._unpriced_tokens[name] += sum(astuple(span.tokens))
                continue
            span.model, span.rates = listing[:2]
            if span.purpose == "side_calls":
                # A tier applies to one call's input, and these are the sum of several.
                span.rates = replace(listing.rates, tiers=()) if listing.rates.tiers else listing.rates
            for bucket in missing:
                if getattr(span.tokens, bucket):
                    rate = getattr(listing.rates.billed(), bucket)
                    text = f"{span.model} has no {bucket} rate, so those tokens are billed at ${rate:g} a million"
                    self._fallbacks[text] = None

    def _listing(self, name: str | None, day: date) -> Listing | None:
        if (name, day) not in self._listings:
            self._listings[name, day] = _look_up(name, datetime.combine(day, time(12), UTC)) if name else None
        return self._listings[name, day]

    def warnings(self) -> list[str]:
        return [
            f"no price is known for {name or 'a model that the log does not name'}: {calls:,} call(s) with "
            f"{self._unpriced_tokens[name]:,} tokens are left out of the cost"
            for name, calls in self._unpriced_calls.items()
        ] + list(self._fallbacks)


def _look_up(name: str, when: datetime) -> Listing | None:
    try:
        return resolve_model(name, when)
    except LookupError:
        return None
