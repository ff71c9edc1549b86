"""The figures of a trace's variants, with what produced them and why any episode failed."""

from collections import Counter
from typing import Any

import numpy as np

from costmodel._analysis.steps import audit, policy_waits
from costmodel._trace.records import Episode, Trace, Variant
from costmodel._trace.summary import figure, summarize
from costmodel._trace.totals import TOKENS, episode_totals, totals_of
from costmodel._waits.base import OUTCOMES


def summarize_trace(trace: Trace) -> list[dict[str, Any]]:
    return [_summarize(variant, trace.episodes_of(name)) for name, variant in trace.variants.items()]


def _summarize(variant: Variant, episodes: list[Episode]) -> dict[str, Any]:
    totals = totals_of(episodes, variant.rates)
    audits = [audit(episode) for episode in episodes]
    for key in ("over_waited_s", "late_looks"):
        totals[key] = np.array([each[key] for each in audits])
    passed = [episode for episode in episodes if not episode.failed]
    outcomes = Counter(wait.outcome for episode in passed for wait in policy_waits(episode.spans))
    thinks = {span.basis for episode in episodes for span in episode.spans if span.kind == "model"}
    devices = {span.basis for episode in episodes for span in episode.spans if span.kind == "act"}
    return summarize(variant.name, totals) | {
        "wait_outcomes": {key: figure(outcomes[key] / len(passed)) if passed else None for key in OUTCOMES},
        "failures": [_failure(episode) for episode in episodes if episode.failed],
        "basis": {
            "agent_s": " and ".join(sorted(thinks)) or None,
            "device_s": " and ".join(sorted(devices)) or None,
            "tokens": variant.tokens_basis,
        },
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
    return {"episode": episode.start.episode, "step": step, "cause": cause}


def episode_rows(trace: Trace) -> list[dict[str, Any]]:
    rows = []
    for number, episode in trace.episodes.items():
        variant = trace.variants[episode.start.variant]
        figures = {key: figure(v) for key, v in (episode_totals(episode, variant.rates) | audit(episode)).items()}
        rows.append({"variant": variant.name, "episode": number, **figures, "failed": episode.failed})
    return rows


def span_rows(trace: Trace) -> list[dict[str, Any]]:
    rows = []
    fields = (
        "episode",
        "step",
        "kind",
        "start_s",
        "duration_s",
        "basis",
        "outcome",
        "purpose",
        "model",
        "tool",
    )
    for episode in trace.episodes.values():
        rates = trace.variants[episode.start.variant].rates
        for span in episode.spans:
            tokens = span.tokens.buckets() if span.tokens else None
            rows.append(
                {
                    "variant": episode.start.variant,
                    **{name: getattr(span, name) for name in fields},
                    "agent": span.agent,
                    **dict(zip(TOKENS, tokens or [None] * len(TOKENS), strict=True)),
                    "cost_usd": figure(rates.usd(tokens)) if rates and tokens else None,
                    "text_bytes": span.returned.text_bytes if span.returned else None,
                    "images": len(span.returned.images) if span.returned else None,
                }
            )
    return rows
