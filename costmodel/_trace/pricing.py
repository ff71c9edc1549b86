"""Giving each reported call the rates that its model had at the time. Logs and the model proxy both do it here."""

import math
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from costmodel._models.listing import Listing, resolve_model
from costmodel._models.rates import Modifiers, Tokens
from costmodel._models.usage import ONLY_IN_TOTAL, Usage
from costmodel._models.vendors import BillingRule, billing_rule, output_limit
from costmodel._show.words import counted
from costmodel._trace.records import Span

_DAY_S, _QUARTER_HOUR_S = 86_400, 900
_LAST_S = 2.5e11
_PLAIN = Usage(Tokens())


class _Entry(NamedTuple):
    listing: Listing
    missing: list[str]
    """The buckets that have no rate of their own."""
    output_tokens: int | None
    rule: BillingRule
    has_peak_hours: bool


class PriceBook:
    """Prices calls, and gathers what could not be priced into one warning for each cause.

    spans += book.bill(call, usage, time.time())
    """

    def __init__(self) -> None:
        self._entries: dict[tuple[str | None, float, Modifiers | None], _Entry | None] = {}
        self._unpriced_calls: Counter[str] = Counter()
        self._unpriced_tokens: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()

    def bill(self, call: Span, usage: Usage, date_s: float) -> list[Span]:
        """Fills in the call's tokens, rates and fees. Gives the spans to store: its other charges, then itself.

        `date_s` is when the call began, in seconds since 1970.
        """
        spans = []
        for charge in usage.charges:
            span = Span(call.episode, call.step, "other", call.start_s, 0.0, call.basis, purpose=charge.purpose)
            span.model, span.agent, span.tokens = charge.model or call.model, call.agent, charge.tokens
            self.price(span, date_s, Usage(charge.tokens, usage.modifiers))
            spans.append(span)
        call.tokens = usage.tokens
        self.price(call, date_s, usage)
        for name in usage.unknown:
            self._leave_out(call, name, f"the usage field {name} is not understood, so the cost may be too low")
        if usage.reported_usd is not None:
            self._check(usage.reported_usd, [*spans, call])
        return [*spans, call]

    def price(self, span: Span, date_s: float, usage: Usage = _PLAIN) -> None:
        """For a span that already has its tokens. `usage` gives the rest."""
        tokens, notes, modifiers = span.tokens, self._notes, usage.modifiers
        assert tokens
        entry = self._entry(span.model, date_s - date_s % _DAY_S + _DAY_S / 2, modifiers)
        if entry is None:
            if tokens.total:
                self._unpriced_calls[span.model or ""] += 1
                self._unpriced_tokens[span.model or ""] += round(tokens.total)
            if usage.web_searches:
                span.unpriced += ("web_searches",)
            return
        if entry.has_peak_hours:
            entry = self._entry(span.model, date_s - date_s % _QUARTER_HOUR_S, modifiers) or entry
        (name, rates, extras_usd, window, warnings, unpriced, _), missing, longest, _, _ = entry
        is_sum = span.purpose == "side_calls"
        span.model, span.modifiers, span.rates = name, modifiers, rates.untiered() if is_sum else rates
        span.unpriced += unpriced
        for warning in warnings:
            notes[warning] += 1
        if usage.web_searches or usage.extras or "requests" in extras_usd:
            self._add_extras(span, tokens, usage, entry)
        for bucket in missing:
            if getattr(tokens, bucket):
                rate = getattr(rates.billed(), bucket)
                notes[f"{name} has no {bucket} rate, so those tokens are billed at ${rate:g} a million"] += 1
        if window and tokens.prompt > window and not is_sum:
            notes[f"a context is beyond the {window:,} tokens of {name}'s window, so check the counts"] += 1
        if longest and tokens.output > longest and not is_sum:
            notes[f"an output is beyond the {longest:,} tokens that {name} can write, so check the counts"] += 1

    def _entry(self, name: str | None, date_s: float, modifiers: Modifiers | None) -> _Entry | None:
        key = name, date_s, modifiers
        if key not in self._entries:
            self._entries[key] = _look_up(*key)
        return self._entries[key]

    def _add_extras(self, span: Span, tokens: Tokens, usage: Usage, entry: _Entry) -> None:
        """Tokens of images or sound are in their buckets already, so their fee is what they cost beyond text."""
        counts, prices = dict(usage.extras), entry.listing.extras_usd
        if entry.rule.thinking_apart:
            span.tokens = tokens + Tokens(output=counts.pop(ONLY_IN_TOTAL, 0))
        counts["web_searches"] = min(usage.web_searches, 1) if entry.rule.one_search_fee_a_call else usage.web_searches
        counts["requests"] = "requests" in prices and span.kind == "model"
        text = entry.listing.rates.usd_per_token(tokens.prompt)
        as_text = {"input": text.input, "cache": text.cache_read, "output": text.output}
        for name, count in counts.items():
            bucket = name.partition("_")[0]
            if name in prices:
                span.fees_usd += count * max(0.0, prices[name] - float(as_text.get(bucket, 0)))
            elif count and bucket not in ("input", "cache"):
                what = name.replace("_", " ")
                self._leave_out(span, name, f"no price is known for {what} with {span.model}, so the cost is too low")

    def _check(self, reported_usd: float, spans: list[Span]) -> None:
        """Holds our bill for one call against the response's own."""
        bills = [span.rates.usd(span.tokens.buckets()) + span.fees_usd for span in spans if span.rates and span.tokens]
        if len(bills) < len(spans) or math.isclose(sum(bills), reported_usd, rel_tol=0.01, abs_tol=1e-6):
            return
        name = spans[-1].model
        if reported_usd > sum(bills):
            note = f"a response's own bill is more than its tokens cost at {name}'s list prices, so the cost is too low"
            self._leave_out(spans[-1], "the rest of the response's own bill", note)
        else:
            self._notes[f"a response's own bill is less than its tokens cost at {name}'s list prices"] += 1

    def _leave_out(self, span: Span, name: str, note: str) -> None:
        span.unpriced += (name,)
        self._notes[note] += 1

    def warnings(self) -> list[str]:
        return [
            f"no price is known for {name or 'an unnamed model (give --model)'}, so the cost leaves out "
            f"{counted(calls, 'call')} with {self._unpriced_tokens[name]:,} tokens"
            for name, calls in self._unpriced_calls.items()
        ] + [f"{note} ({counted(calls, 'call')})" for note, calls in self._notes.items()]


def _look_up(name: str | None, date_s: float, modifiers: Modifiers | None) -> _Entry | None:
    when = datetime.fromtimestamp(min(max(date_s, 0), _LAST_S), UTC)
    try:
        listing = resolve_model(name or "", when, modifiers)
    except LookupError:
        return None
    rule = billing_rule(listing.model_id)
    has_peak_hours = listing.by_hour and rule.has_peak_hours(when.date())
    return _Entry(listing, listing.rates.missing(), output_limit(listing.model_id), rule, has_peak_hours)
