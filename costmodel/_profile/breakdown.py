"""Where one variant's seconds and dollars went. Each figure is a mean for one episode, unless it is of one call."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from costmodel._inputs.arrays import Flags, Floats
from costmodel._models.latency import work_of
from costmodel._models.rates import Buckets
from costmodel._profile.context_costs import CAUSES, Costs
from costmodel._trace.episodes import figure, split_time
from costmodel._trace.latency_fit import speeds_of
from costmodel._trace.records import Episode, Span
from costmodel._trace.rounds import Bills, Rounds, before
from costmodel._trace.summary import mean

_LOST = ("failed_call", "retry")
LISTED = 20
"""How many single losses or results are listed. The spans hold all of them."""


class ToolUse(Struct):
    tool: str | None
    kind: str
    calls: float | None
    time_s: float | None
    """The sum of its calls, so tools that overlap add up to more than the device time."""
    median_s: float | None
    result_tokens: float | None
    lifetime_usd: float | None


class BucketBill(Struct):
    bucket: str
    tokens: float | None
    cost_usd: float | None
    share: float | None


class ModelBill(Struct):
    model: str | None
    calls: float | None
    tokens: float | None
    cost_usd: float | None
    share: float | None


class GapCause(Struct):
    cause: str
    episodes: int


class ReportedBill(Struct):
    """The bill that logs report, beside the one recomputed from their tokens, over the episodes that report one."""

    episodes: int
    reported_usd: float | None
    recomputed_usd: float | None
    gap_usd: float | None
    causes: list[GapCause]


class FailedCalls(Struct):
    """The model calls that failed, and the time lost to them and to waiting before trying again."""

    count: float | None
    by_outcome: dict[str, float]
    lost_s: float | None


class CacheLoss(Struct):
    """One call that read less than the call before had left in the cache."""

    episode: int
    source: str | None
    step: int
    tokens: float | None
    cost_usd: float | None
    idle_s: float | None
    time_s: float | None
    cause: str
    changed: str | None
    message: int | None


class CacheLossTotals(Struct):
    count: float
    reads_fell: float
    tokens: float
    cost_usd: float | None
    time_s: float | None
    costliest: list[CacheLoss]


class CostlyResult(Struct):
    episode: int
    source: str | None
    step: int
    tool: str | None
    tokens: int
    images: int
    lifetime_usd: float | None


class ResultTotals(Struct):
    lifetime_usd: float | None
    screenshots: float
    screenshot_tokens: float | None
    screenshots_usd: float | None
    costliest: list[CostlyResult]


class LookCounts(Struct):
    count: float
    compared: float
    """The looks whose content is known."""
    unchanged: float | None
    repeated_actions: float | None


class LateChecks(Struct):
    """Unchanged screens that were looked at again, and those that had changed by then: replies that came late."""

    count: float
    late: float


class Breakdown(Struct):
    of_failed: bool
    """Every episode failed."""
    by_bucket: list[BucketBill] | None
    by_model: list[ModelBill] | None
    reported_bill: ReportedBill | None
    by_tool: list[ToolUse]
    cache_losses: CacheLossTotals | None
    failed_calls: FailedCalls | None
    results: ResultTotals | None
    looks: LookCounts
    late_checks: LateChecks | None


def _each(rounds: Rounds, total: float) -> float:
    return figure(total / len(rounds.episodes)) or 0


def failed_calls(episodes: Sequence[Episode]) -> FailedCalls | None:
    """Means for one episode, or None if no call is known to have failed. Losses that overlap count once."""
    lost = [[span for span in each.spans if span.kind == "other" and span.purpose in _LOST] for each in episodes]
    outcomes = Counter(span.outcome or "failed" for spans in lost for span in spans if span.purpose == "failed_call")
    if not outcomes:
        return None
    lost_s = sum(
        split_time([replace(span, kind="wait") for span in spans], episode.wall_s)["wait_s"]
        for episode, spans in zip(episodes, lost, strict=True)
    )
    by_outcome = {outcome: figure(count / len(episodes)) or 0 for outcome, count in outcomes.most_common()}
    return FailedCalls(figure(outcomes.total() / len(episodes)), by_outcome, figure(lost_s / len(episodes)))


def reported_bill(episodes: Sequence[Episode]) -> ReportedBill | None:
    reported, recomputed, causes = [], [], Counter[str]()
    for episode in episodes:
        for event in episode.named("reported_cost"):
            bills = Bills([span for span in episode.spans if span.tokens], None)
            reported.append(event.detail["usd"])
            recomputed.append(bills.usd.sum() + bills.fees.sum() if bills.priced.any() else math.nan)
            causes.update(_causes(bills, event.detail["usd"]))
    if not reported:
        return None
    gap_usd = figure(round((sum(recomputed) - sum(reported)) / len(reported), 9))
    return ReportedBill(
        len(reported), mean(reported), mean(recomputed), gap_usd, [GapCause(*each) for each in causes.most_common()]
    )


def _causes(bills: Bills, reported_usd: float) -> list[str]:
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
            if math.isclose(bills.usd.sum() + lifetime_usd + fees_usd, reported_usd, rel_tol=1e-4, abs_tol=1e-6):
                return [cause for cause in (lifetime, fee) if cause]
    if not bills.priced.all():
        return ["a model has no listed price, and is left out of the recomputed bill"]
    return ["not found: the log's rates, or the tokens that it billed, differ from those here"]


def breakdown(costs: Costs) -> Breakdown:
    rounds = costs.rounds
    return Breakdown(
        all(episode.failed for episode in rounds.episodes),
        *_dollars(rounds),
        reported_bill(rounds.episodes),
        _by_tool(costs),
        _cache_losses(costs),
        failed_calls(rounds.episodes),
        _results(costs),
        _looks(costs),
        _late_checks(rounds),
    )


def _dollars(rounds: Rounds) -> tuple[list[BucketBill] | None, list[ModelBill] | None]:
    bills, episodes = (
        Bills(rounds.calls + rounds.side_calls, rounds.variant.rates) if rounds.side_calls else rounds.bills,
        len(rounds.episodes),
    )
    if not bills.counted.any():
        return None, None
    paid, total_usd = bills.usd + bills.fees, (bills.usd + bills.fees).sum() or math.nan

    def cost_and_share(usd: float, is_priced: object) -> tuple[float | None, float | None]:
        return (figure(usd / episodes), figure(usd / total_usd)) if is_priced else (None, None)

    by_bucket = [
        BucketBill(bucket, _each(rounds, tokens.sum()), *cost_and_share(usd.sum(), bills.priced.any()))
        for bucket, tokens, usd in zip(Buckets._fields, bills.tokens, bills.usd_by_bucket, strict=True)
    ]
    by_bucket += [BucketBill("fees", None, *cost_and_share(bills.fees.sum(), True))] if bills.fees.any() else []
    by_model = []
    for code, model in enumerate(bills.models):
        own = bills.model == code
        if tokens := _each(rounds, (bills.prompt + bills.tokens.output)[own].sum()):
            calls = _each(rounds, own[: rounds.count].sum()) or None
            by_model.append(ModelBill(model, calls, tokens, *cost_and_share(paid[own].sum(), bills.priced[own].any())))
    return by_bucket, sorted(by_model, key=lambda row: -(row.cost_usd or 0))


def _by_tool(costs: Costs) -> list[ToolUse]:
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
            ToolUse(
                tool=name,
                kind=kind,
                calls=figure(own.sum() / len(rounds.episodes)),
                time_s=figure(seconds.sum() / len(rounds.episodes)) if all_timed else None,
                median_s=figure(np.median(seconds)) if len(seconds) else None,
                result_tokens=figure(results.tokens[sized].mean()) if sized.any() else None,
                lifetime_usd=figure(rounds.mean_usd(usd[sized].sum())) if sized.any() else None,
            )
        )
    return sorted(rows, key=lambda row: (-(row.time_s or 0), -(row.lifetime_usd or 0)))


def _costliest(usd: Floats, tokens: Floats, among: Flags) -> list[int]:
    positions = np.flatnonzero(among)
    return list(positions[np.lexsort((-tokens[positions], -usd[positions]))[:LISTED]])


def _place(rounds: Rounds, span: Span) -> tuple[int, str | None, int]:
    return (
        span.episode,
        next(each.start.source for each in rounds.episodes if each.start.episode == span.episode),
        span.step,
    )


def _cache_losses(costs: Costs) -> CacheLossTotals | None:
    rounds, losses = costs.rounds, costs.losses
    if not losses.known.any():
        return None
    lost, read = losses.tokens > 0, rounds.bills.tokens.cache_read
    lost_s = np.full(rounds.count, np.nan)
    if lost.any() and ((each_s := speeds_of(rounds)).input + each_s.input_by_context)[lost].all():
        lost_s = each_s.seconds(work_of(read, losses.tokens, 0))
    costliest = [
        CacheLoss(
            *_place(rounds, rounds.calls[call]),
            tokens=figure(losses.tokens[call]),
            cost_usd=figure(losses.usd[call]) if rounds.bills.priced[call] else None,
            idle_s=None if rounds.apportioned[call] else figure(round(losses.idle_s[call], 6)),
            time_s=figure(lost_s[call]),
            cause=CAUSES[losses.cause[call]],
            changed=change.part if (change := rounds.calls[call].changed) else None,
            message=change.message if change else None,
        )
        for call in _costliest(losses.usd, losses.tokens, lost)
    ]
    return CacheLossTotals(
        count=_each(rounds, lost.sum()),
        reads_fell=_each(rounds, (lost & (read < before(read))).sum()),
        tokens=_each(rounds, losses.tokens.sum()),
        cost_usd=figure(rounds.mean_over(losses.usd.sum(), losses.known & rounds.bills.priced)),
        time_s=figure(rounds.mean_over(lost_s.sum(), losses.known)),
        costliest=costliest,
    )


def _results(costs: Costs) -> ResultTotals | None:
    rounds, results = costs.rounds, costs.results
    if not results.sized.any():
        return None
    priced, usd = rounds.per_result(rounds.bills.priced), results.usd
    costliest = [
        CostlyResult(
            *_place(rounds, rounds.tools[position]),
            tool=rounds.tools[position].tool,
            tokens=round(results.tokens[position]),
            images=int(results.images[position]),
            lifetime_usd=figure(usd[position]) if priced[position] else None,
        )
        for position in _costliest(usd, results.tokens, results.sized)
    ]
    return ResultTotals(
        lifetime_usd=figure(rounds.mean_usd(usd.sum())),
        screenshots=_each(rounds, results.images.sum()),
        screenshot_tokens=figure(rounds.mean_over(costs.image_tokens, rounds.bills.counted)),
        screenshots_usd=figure(rounds.mean_usd(costs.owned_usd["images"])),
        costliest=costliest,
    )


def _looks(costs: Costs) -> LookCounts:
    rounds, looks = costs.rounds, costs.looks
    count, compared = rounds.shows_screen.sum(), looks.compared.sum()
    # Where only each episode's first look is known, nothing was compared with anything.
    known = compared > len(rounds.episodes) or compared == count > 0
    unchanged, repeated = (_each(rounds, flags.sum()) if known else None for flags in (looks.unchanged, looks.repeated))
    return LookCounts(_each(rounds, count), _each(rounds, compared), unchanged, repeated)


def _late_checks(rounds: Rounds) -> LateChecks | None:
    checks = [event for episode in rounds.episodes for event in episode.named("late_check")]
    if not checks:
        return None
    late = sum(bool(event.detail.get("changed")) for event in checks)
    return LateChecks(_each(rounds, len(checks)), _each(rounds, late))
