"""The figures of a trace's variants, with what produced them and why any episode failed."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from costmodel._profile.disturbance import disturbance_of
from costmodel._profile.steps import audit, policy_waits
from costmodel._trace.records import Episode, Span, Trace, Variant
from costmodel._trace.summary import figure, summarize
from costmodel._trace.totals import TOKENS, Totals, totals_of
from costmodel._waits.base import OUTCOMES


def summarize_trace(trace: Trace) -> list[dict[str, Any]]:
    return [_summarize(variant, trace.episodes_of(name)) for name, variant in trace.variants.items()]


def origin_of(variant: Variant) -> str | None:
    """As results spell it."""
    return {"log": "logs", "driver recording": "recording"}.get(variant.origin or "", variant.origin)


def _totals(variant: Variant, episodes: Sequence[Episode]) -> Totals:
    totals = totals_of(episodes, variant.rates)
    audits = [audit(episode) for episode in episodes]
    for key in ("over_waited_s", "late_looks"):
        totals[key] = np.array([each[key] for each in audits])
    if variant.origin in ("driver recording", "agent recording"):
        # Only a script knows what a look should have shown.
        totals["stale_looks"] = totals["forced_looks"] = np.full(len(episodes), np.nan)
    return totals


def _basis(episodes: Sequence[Episode], kinds: Sequence[str], of_whole: str) -> str | None:
    """`of_whole` is the basis of a total that was shared evenly among its spans."""
    bases = {span.basis for episode in episodes for span in episode.spans if span.kind in kinds}
    return " and ".join(sorted({of_whole if basis == "apportioned" else basis for basis in bases})) or None


def _summarize(variant: Variant, episodes: list[Episode]) -> dict[str, Any]:
    origin = origin_of(variant)
    passed = [episode for episode in episodes if not episode.failed]
    outcomes = Counter(wait.outcome for episode in passed for wait in policy_waits(episode.spans))
    figures = summarize(variant.name, _totals(variant, episodes), where_known=origin == "logs")
    calls, actions = figures["model_calls"], figures["actions"]
    first_tokens_s = [s.first_token_s for each in passed for s in each.spans if s.first_token_s is not None]
    waited = passed and origin != "logs"
    return figures | {
        "calls_per_action": figure(calls / actions) if calls is not None and actions else None,
        "first_token_s": figure(np.mean(first_tokens_s)) if first_tokens_s else None,
        "wait_outcomes": {key: figure(outcomes[key] / len(passed)) if waited else None for key in OUTCOMES},
        "failures": [_failure(episode) for episode in episodes if episode.failed],
        "disturbance": disturbance_of(variant, episodes),
        "basis": {
            "agent_s": _basis(episodes, ["model"], "reported"),
            "device_s": _basis(episodes, ["act", "observe"], "inferred"),
            "tokens": variant.tokens_basis,
        },
        "origin": origin,
        "log_formats": variant.log_formats,
        "limits": variant.limits,
        "driver": variant.driver,
        "driver_version": variant.driver_version,
        "policy": variant.policy,
        "task": variant.task,
        "model": variant.model,
        "tool_definition_bytes": variant.tool_definition_bytes,
        "settings": variant.settings,
    }


def _failure(episode: Episode) -> dict[str, Any]:
    if episode.end:
        step, cause = episode.end.step, episode.end.cause
    else:
        step, cause = episode.spans[-1].step if episode.spans else None, "unfinished: the run stopped here"
    return {"episode": episode.start.episode, "step": step, "cause": cause, "source": episode.start.source}


def episode_rows(trace: Trace) -> list[dict[str, Any]]:
    rows = []
    for name, variant in trace.variants.items():
        episodes = trace.episodes_of(name)
        totals = _totals(variant, episodes)
        for position, episode in enumerate(episodes):
            figures = {key: figure(values[position]) for key, values in totals.items()}
            named = {"variant": name, "episode": episode.start.episode}
            rows.append(named | figures | {"failed": episode.failed, "source": episode.start.source})
    return sorted(rows, key=lambda row: row["episode"])


def span_rows(trace: Trace) -> list[dict[str, Any]]:
    rows = []
    fields = ("episode", "step", "kind", "start_s", "duration_s", "basis", "outcome", "purpose", "model", "tool")
    for episode in trace.episodes.values():
        default = trace.variants[episode.start.variant].rates
        for span in episode.spans:
            tokens, rates = span.tokens.buckets() if span.tokens else None, span.rates or default
            rows.append(
                {
                    "variant": episode.start.variant,
                    **{name: getattr(span, name) for name in fields},
                    **({"start_s": None, "duration_s": None} if _untimed(span, episode) else {}),
                    "agent": span.agent,
                    **dict(zip(TOKENS, tokens or [None] * len(TOKENS), strict=True)),
                    "cost_usd": figure(rates.usd(tokens) + span.fees_usd) if rates and tokens else None,
                    "text_bytes": span.returned.text_bytes if span.returned else None,
                    "images": len(span.returned.images) if span.returned else None,
                }
            )
    return rows


def _untimed(span: Span, episode: Episode) -> bool:
    return span.basis == "apportioned" and math.isnan(episode.wall_s)
