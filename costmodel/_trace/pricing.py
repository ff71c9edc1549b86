"""Giving each reported call the rates that its model had on the day. Logs and the model proxy both do it here."""

from collections import Counter
from datetime import UTC, date, datetime, time

from costmodel._models.listing import Listing, resolve_model
from costmodel._models.modifiers import Modifiers
from costmodel._models.usage import Usage
from costmodel._models.vendors import output_limit
from costmodel._trace.records import Span


def counted(count: float, noun: str) -> str:
    """`1 call`, or `1,200 calls`."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


class PriceBook:
    """Prices calls, and gathers what could not be priced into one warning for each cause.

    spans += book.bill(call, usage, day)
    """

    def __init__(self) -> None:
        self._listings: dict[tuple[str | None, date, Modifiers | None], Listing | None] = {}
        self._unpriced_calls: Counter[str] = Counter()
        self._unpriced_tokens: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()

    def bill(self, call: Span, usage: Usage, day: date) -> list[Span]:
        """Fills in the call's tokens, rates and fees. Gives the spans to store: its other charges, then itself."""
        spans = []
        for charge in usage.charges:
            span = Span(call.episode, call.step, "other", call.start_s, 0.0, call.basis, purpose=charge.purpose)
            span.model, span.agent, span.tokens = charge.model or call.model, call.agent, charge.tokens
            self._price(span, day, usage.modifiers, 0)
            spans.append(span)
        call.tokens = usage.tokens
        self._price(call, day, usage.modifiers, usage.web_searches)
        for name in usage.unknown:
            self._notes[f"the usage field {name} is not understood, so the cost may be too low"] += 1
        return [*spans, call]

    def _price(self, span: Span, day: date, modifiers: Modifiers | None, web_searches: int) -> None:
        assert span.tokens
        key = (span.model, day, modifiers)
        if key not in self._listings:
            self._listings[key] = _look_up(*key)
        if (listing := self._listings[key]) is None:
            self._unpriced_calls[span.model or ""] += 1
            self._unpriced_tokens[span.model or ""] += round(span.tokens.total)
            return
        span.model, span.modifiers = listing.model_id, modifiers
        is_sum = span.purpose == "side_calls"
        span.rates = listing.rates.untiered() if is_sum else listing.rates
        notes = [*listing.warnings]
        if web_searches and listing.web_search_usd is None:
            notes.append(f"no fee is known for a web search by {span.model}, so searches are left out of the cost")
        span.fees_usd = web_searches * (listing.web_search_usd or 0)
        for bucket in listing.rates.missing():
            if getattr(span.tokens, bucket):
                rate = getattr(listing.rates.billed(), bucket)
                notes.append(f"{span.model} has no {bucket} rate, so those tokens are billed at ${rate:g} a million")
        if not is_sum:
            limits = ("a context", span.tokens.prompt, listing.window_tokens)
            for what, size, most in (limits, ("an output", span.tokens.output, output_limit(span.model))):
                if most and size > most:
                    notes.append(f"{what} is beyond the {most:,} tokens that {span.model} allows, so check the counts")
        self._notes.update(notes)

    def warnings(self) -> list[str]:
        return [
            f"no price is known for {name or 'a model that the log does not name'}, so the cost leaves out "
            f"{counted(calls, 'call')} with {self._unpriced_tokens[name]:,} tokens"
            for name, calls in self._unpriced_calls.items()
        ] + [f"{note} ({counted(calls, 'call')})" for note, calls in self._notes.items()]


def _look_up(name: str | None, day: date, modifiers: Modifiers | None) -> Listing | None:
    try:
        return resolve_model(name, datetime.combine(day, time(12), UTC), modifiers) if name else None
    except LookupError:
        return None
