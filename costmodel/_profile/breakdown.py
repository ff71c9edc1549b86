"""Where one variant's seconds and dollars went. Each figure is a mean for one episode, unless it is of one call."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from costmodel._models.rates import Buckets
from costmodel._profile.context_costs import CAUSES, Costs
from costmodel._profile.rounds import Bills, Rounds, before
from costmodel._trace.records import Episode, Span
from costmodel._trace.summary import figure, mean
from costmodel._trace.totals import split_time

# The time that an agent lost to model calls that failed, and to waiting before it tried again.

_LOST = ("failed_call", "retry")


def failed_calls(episodes: Sequence[Episode]) -> dict[str, object] | None:
    """Means for one episode, or None if no call is known to have failed. Losses that overlap count once."""
    lost = [[span for span in each.spans if span.kind == "other" and span.purpose in _LOST] for each in episodes]
    outcomes = Counter(span.outcome or "failed" for spans in lost for span in spans if span.purpose == "failed_call")
    if not outcomes:
        return None
    lost_s = sum(
        split_time([replace(span, kind="wait") for span in spans], episode.wall_s)["wait_s"]
        for episode, spans in zip(episodes, lost, strict=True)
    )
    return {
        "count": figure(outcomes.total() / len(episodes)),
        "by_outcome": {outcome: figure(count / len(episodes)) for outcome, count in outcomes.most_common()},
        "lost_s": figure(lost_s / len(episodes)),
    }


# The bill that a log reports, beside the one recomputed from its tokens.


def reported_bill(episodes: Sequence[Episode]) -> dict[str, Any] | None:
    """Over the episodes that report one."""
    reported, recomputed, causes = [], [], Counter[str]()
    for episode in episodes:
        for event in episode.named("reported_cost"):
            bills = Bills([span for span in episode.spans if span.tokens], None)
            reported.append(event.detail["usd"])
            recomputed.append(bills.usd.sum() + bills.fees.sum() if bills.priced.any() else math.nan)
            causes.update(_causes(bills, event.detail))
    if not reported:
        return None
    return {
        "episodes": len(reported),
        "reported_usd": mean(reported),
        "recomputed_usd": mean(recomputed),
        "gap_usd": figure(round((sum(recomputed) - sum(reported)) / len(reported), 9)),
        "causes": [{"cause": cause, "episodes": count} for cause, count in causes.most_common()],
    }


def _causes(bills: Bills, detail: dict[str, Any]) -> list[str]:
    """A cause is named only if it gives the reported figure."""
    tokens, prices = bills.tokens, bills.prices
    premium = prices.cache_write_1h - prices.cache_write
    lifetimes: dict[str | None, float] = {
        None: 0,
        "the log prices one-hour cache writes at the five-minute rate": -(tokens.cache_write_1h * premium).sum(),
        "the log prices at the one-hour rate writes that are counted here as five-minute ones": (
            tokens.cache_write * premium
        ).sum(),
    }
    fees: dict[str | None, float] = {None: bills.fees.sum(), "the log leaves out the fees for web searches": 0}
    for lifetime, lifetime_usd in lifetimes.items():
        for fee, fees_usd in fees.items():
            if math.isclose(bills.usd.sum() + lifetime_usd + fees_usd, detail["usd"], rel_tol=1e-4, abs_tol=1e-6):
                return [cause for cause in (lifetime, fee) if cause]
    if not bills.priced.all():
        return ["a model has no listed price, and is left out of the recomputed bill"]
    return ["not found: the log's rates, or the tokens that it billed, differ from those here"]


LISTED = 20
"""How many single losses or results are listed. The spans hold all of them."""


def breakdown(costs: Costs) -> dict[str, Any]:
    rounds = costs.rounds
    return {
        **_dollars(rounds),
        "reported_bill": reported_bill(rounds.episodes),
        "by_tool": _by_tool(costs),
        "cache_losses": _cache_losses(costs),
        "failed_calls": failed_calls(rounds.episodes),
        "results": _results(costs),
        "looks": _looks(costs),
        "late_checks": _late_checks(rounds),
    }


def _dollars(rounds: Rounds) -> dict[str, Any]:
    both = [rounds.bills, Bills(rounds.side_calls, rounds.variant.rates)]
    if not any(bills.counted.any() for bills in both):
        return {"by_bucket": None, "by_model": None}
    numbers = np.array([span.episode for span in rounds.calls + rounds.side_calls])
    episodes, priced = (
        1 / (len(np.unique(numbers[np.concatenate(flags)])) or math.nan)
        for flags in ([bills.counted for bills in both], [bills.priced for bills in both])
    )
    tokens = sum(np.sum(bills.tokens, axis=1) for bills in both) * episodes
    usd: Any = sum(bills.usd_by_bucket.sum(axis=1) for bills in both) * priced
    fees_usd = sum(bills.fees.sum() for bills in both) * priced
    total_usd = usd.sum() + fees_usd or math.nan
    models: dict[str | None, Any] = {}
    for bills in both:
        for code, model in enumerate(bills.models):
            own = bills.model == code
            calls = own.sum() if bills is rounds.bills else 0
            sums = [
                calls,
                (bills.prompt + bills.tokens.output)[own].sum(),
                (bills.usd + bills.fees)[own].sum(),
                bills.priced[own].sum(),
            ]
            models[model] = models.get(model, 0) + np.array(sums)
    by_model = [
        {
            "model": model,
            "calls": figure(calls * episodes) if calls else None,
            "tokens": figure(count * episodes),
            "cost_usd": figure(cost * priced) if is_priced else None,
            "share": figure(cost * priced / total_usd) if is_priced else None,
        }
        for model, (calls, count, cost, is_priced) in sorted(models.items(), key=lambda item: -item[1][2])
        if count
    ]
    by_bucket = [
        {"bucket": bucket, "tokens": figure(count), "cost_usd": figure(cost), "share": figure(cost / total_usd)}
        for bucket, count, cost in zip(Buckets._fields, np.asarray(tokens), usd, strict=True)
    ]
    if fees_usd > 0:
        by_bucket.append(
            {"bucket": "fees", "tokens": None, "cost_usd": figure(fees_usd), "share": figure(fees_usd / total_usd)}
        )
    return {"by_bucket": by_bucket, "by_model": by_model}


def _by_tool(costs: Costs) -> list[dict[str, Any]]:
    """A tool's time is the sum of its calls, so tools that overlap add up to more than the device time."""
    rounds, results = costs.rounds, costs.results
    groups: dict[tuple[str | None, str], list[int]] = {}
    for code, (kind, _, name) in enumerate(rounds.tool_keys):
        groups.setdefault((name, kind), []).append(code)
    answered = np.array([span.outcome != "unanswered" for span in rounds.tools], dtype=bool)
    untimed = rounds.per_tool(rounds.apportioned)
    rows = []
    usd = results.usd
    for (name, kind), codes in groups.items():
        own = np.isin(rounds.tool, codes)
        seconds, sized = rounds.tool_s[own & answered & ~untimed], own & results.sized
        all_timed = len(seconds) and not untimed[own].any()
        rows.append(
            {
                "tool": name,
                "kind": kind,
                "calls": figure(own.sum() / len(rounds.episodes)),
                "time_s": figure(seconds.sum() / len(rounds.episodes)) if all_timed else None,
                "median_s": figure(np.median(seconds)) if len(seconds) else None,
                "result_tokens": figure(results.tokens[sized].mean()) if sized.any() else None,
                "lifetime_usd": figure(rounds.mean_usd(usd[sized].sum())) if sized.any() else None,
            }
        )
    return sorted(rows, key=lambda row: (-(row["time_s"] or 0), -(row["lifetime_usd"] or 0)))


def _costliest(usd: Any, tokens: Any, among: Any) -> list[int]:
    positions = np.flatnonzero(among)
    return list(positions[np.lexsort((-tokens[positions], -usd[positions]))[:LISTED]])


def _place(rounds: Rounds, span: Span) -> dict[str, Any]:
    source = next(each.start.source for each in rounds.episodes if each.start.episode == span.episode)
    return {"episode": span.episode, "source": source, "step": span.step}


def _cache_losses(costs: Costs) -> dict[str, Any] | None:
    rounds, losses = costs.rounds, costs.losses
    if not losses.known.any():
        return None
    lost, read = losses.tokens > 0, rounds.bills.tokens.cache_read
    timed = lost.any() and costs.time.knows_reading[lost].all()
    lost_s = costs.time.reading_s(losses.tokens) if timed else np.full(rounds.count, np.nan)
    costliest = [
        {
            **_place(rounds, rounds.calls[call]),
            "tokens": figure(losses.tokens[call]),
            "cost_usd": figure(losses.usd[call]) if rounds.bills.priced[call] else None,
            "idle_s": None if rounds.apportioned[call] else figure(round(losses.idle_s[call], 6)),
            "time_s": figure(lost_s[call]),
            "cause": CAUSES[losses.cause[call]],
            "changed": change.part if (change := rounds.calls[call].changed) else None,
            "message": change.message if change else None,
        }
        for call in _costliest(losses.usd, losses.tokens, lost)
    ]
    return {
        "count": figure(rounds.mean_over(lost.sum(), losses.known)),
        "reads_fell": figure(rounds.mean_over((lost & (read < before(read))).sum(), losses.known)),
        "tokens": figure(rounds.mean_over(losses.tokens.sum(), losses.known)),
        "cost_usd": figure(rounds.mean_over(losses.usd.sum(), losses.known & rounds.bills.priced)),
        "time_s": figure(rounds.mean_over(lost_s.sum(), losses.known)),
        "costliest": costliest,
    }


def _results(costs: Costs) -> dict[str, Any] | None:
    rounds, results = costs.rounds, costs.results
    if not results.sized.any():
        return None
    priced, usd = rounds.per_result(rounds.bills.priced), results.usd
    costliest = [
        {
            **_place(rounds, rounds.tools[position]),
            "tool": rounds.tools[position].tool,
            "tokens": round(results.tokens[position]),
            "images": int(results.images[position]),
            "lifetime_usd": figure(usd[position]) if priced[position] else None,
        }
        for position in _costliest(usd, results.tokens, results.sized)
    ]
    return {
        "lifetime_usd": figure(rounds.mean_usd(usd.sum())),
        "screenshots": figure(results.images.sum() / len(rounds.episodes)),
        "screenshot_tokens": figure(rounds.mean_over(results.image_tokens.sum(), rounds.bills.counted)),
        "screenshots_usd": figure(rounds.mean_usd((results.image_tokens * results.price).sum())),
        "costliest": costliest,
    }


def _looks(costs: Costs) -> dict[str, Any]:
    episodes, looks = len(costs.rounds.episodes), costs.looks
    return {
        "count": figure(costs.rounds.is_look.sum() / episodes),
        "compared": figure(looks.compared.sum() / episodes),
        "unchanged": figure(looks.unchanged.sum() / episodes) if looks.compared.any() else None,
        "repeated_actions": figure(looks.repeated.sum() / episodes) if looks.compared.any() else None,
    }


def _late_checks(rounds: Rounds) -> dict[str, Any] | None:
    """An unchanged screen that had changed when it was looked at again was a reply that came late."""
    checks = [event for episode in rounds.episodes for event in episode.named("late_check")]
    if not checks:
        return None
    late = sum(bool(event.detail.get("changed")) for event in checks)
    return {"count": figure(len(checks) / len(rounds.episodes)), "late": figure(late / len(rounds.episodes))}
