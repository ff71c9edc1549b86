"""Giving each reported call the rates that its model had on the day. Logs and the model proxy both do it here."""

from collections import Counter
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from costmodel._models.listing import Listing, resolve_model
from costmodel._models.rates import Modifiers
from costmodel._models.usage import Usage
from costmodel._models.vendors import output_limit
from costmodel._show.words import counted
from costmodel._trace.records import Span


class _Entry(NamedTuple):
    listing: Listing
    missing: list[str]
    """The buckets that have no rate of their own."""
    output_tokens: int | None


class PriceBook:
    """Prices calls, and gathers what could not be priced into one warning for each cause.

    spans += book.bill(call, usage, day)
    """

    def __init__(self) -> None:
        self._listings: dict[tuple[str | None, date, Modifiers | None], _Entry | None] = {}
        self._unpriced_calls: Counter[str] = Counter()
        self._unpriced_tokens: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()

    def bill(self, call: Span, usage: Usage, day: date) -> list[Span]:
        """Fills in the call's tokens, rates and fees. Gives the spans to store: its other charges, then itself."""
        spans = []
        for charge in usage.charges:
            span = Span(call.episode, call.step, "other", call.start_s, 0.0, call.basis, purpose=charge.purpose)
            span.model, span.agent, span.tokens = charge.model or call.model, call.agent, charge.tokens
            self.price(span, day, usage.modifiers, 0)
            spans.append(span)
        call.tokens = usage.tokens
        self.price(call, day, usage.modifiers, usage.web_searches)
        for name in usage.unknown:
            self._notes[f"the usage field {name} is not understood, so the cost may be too low"] += 1
        return [*spans, call]

    def price(self, span: Span, day: date, modifiers: Modifiers | None = None, web_searches: int = 0) -> None:
        """For a span that already has its tokens."""
        tokens, key, notes = span.tokens, (span.model, day, modifiers), self._notes
        assert tokens
        if key not in self._listings:
            self._listings[key] = _look_up(*key)
        if (entry := self._listings[key]) is None:
            if tokens.total:
                self._unpriced_calls[span.model or ""] += 1
                self._unpriced_tokens[span.model or ""] += round(tokens.total)
            return
        (name, rates, search_usd, window, warnings), missing, longest = entry
        is_sum = span.purpose == "side_calls"
        span.model, span.modifiers, span.rates = name, modifiers, rates.untiered() if is_sum else rates
        for warning in warnings:
            notes[warning] += 1
        if web_searches:
            span.fees_usd = web_searches * (search_usd or 0)
            if search_usd is None:
                notes[f"no fee is known for a web search by {name}, so searches are left out of the cost"] += 1
        for bucket in missing:
            if getattr(tokens, bucket):
                rate = getattr(rates.billed(), bucket)
                notes[f"{name} has no {bucket} rate, so those tokens are billed at ${rate:g} a million"] += 1
        if window and tokens.prompt > window and not is_sum:
            notes[f"a context is beyond the {window:,} tokens of {name}'s window, so check the counts"] += 1
        if longest and tokens.output > longest and not is_sum:
            notes[f"an output is beyond the {longest:,} tokens that {name} can write, so check the counts"] += 1

    def warnings(self) -> list[str]:
        return [
            f"no price is known for {name or 'an unnamed model (give --model)'}, so the cost leaves out "
            f"{counted(calls, 'call')} with {self._unpriced_tokens[name]:,} tokens"
            for name, calls in self._unpriced_calls.items()
        ] + [f"{note} ({counted(calls, 'call')})" for note, calls in self._notes.items()]


def _look_up(name: str | None, day: date, modifiers: Modifiers | None) -> _Entry | None:
    try:
        listing = resolve_model(name or "", datetime.combine(day, time(12), UTC), modifiers)
    except LookupError:
        return None
    return _Entry(listing, listing.rates.missing(), output_limit(listing.model_id))
