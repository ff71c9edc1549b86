"""An episode step by step, with each wait held against the moment at which the app was truly ready."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from costmodel._models.rates import Rates
from costmodel._profile.disturbance import step_disturbance
from costmodel._show.document import Row
from costmodel._trace.episodes import PRECEDENCE, TIME_KEYS, count_spans, figure
from costmodel._trace.records import Episode, Span, Trace

STEP_TIMES = ("time_s", *TIME_KEYS.values())


def step_times(episode: Episode) -> dict[int, dict[str, float]]:
    """Each moment goes to the kind that it goes to in the episode's totals, and is shared evenly by the spans of
    that kind that were under way. A moment in no span is other time, of the step that begins next.
    """
    times: dict[int, dict[str, float]] = defaultdict(lambda: dict.fromkeys(STEP_TIMES, 0.0))
    spans, wall_s = episode.spans, episode.wall_s
    if not spans or math.isnan(wall_s):
        return defaultdict(lambda: dict.fromkeys(STEP_TIMES, math.nan))
    starts, ends = np.clip([[span.start_s for span in spans], [span.end_s for span in spans]], 0, wall_s)
    edges = np.unique(np.concatenate([[0, wall_s], starts, ends]))
    first, last, free_s = *edges.searchsorted(np.array([starts, ends])), np.diff(edges)
    kinds, steps = np.array([span.kind for span in spans]), np.array([span.step for span in spans])

    def give(key: str, owners: "np.typing.NDArray[np.int64]", seconds: "np.typing.NDArray[np.float64]") -> None:
        for step, each_s in zip(owners.tolist(), seconds.tolist(), strict=True):
            times[step][key] += each_s
            times[step]["time_s"] += each_s

    for kind in (*PRECEDENCE, "other"):
        own = kinds == kind
        opened, closed = (np.bincount(at[own], minlength=len(edges)) for at in (first, last))
        under_way = np.cumsum(opened - closed)[:-1]
        shared_s = np.cumsum(np.append(0, np.where(under_way, free_s / np.maximum(under_way, 1), 0)))
        give(TIME_KEYS[kind], steps[own], shared_s[last[own]] - shared_s[first[own]])
        free_s = np.where(under_way, 0, free_s)
    order, gaps = np.argsort(starts, kind="stable"), np.flatnonzero(free_s)
    following = np.minimum(np.searchsorted(first[order], gaps, side="right"), len(spans) - 1)
    give("other_s", steps[order[following]], free_s[gaps])
    # What is left beyond a nanosecond is the rounding of a long sum.
    return {step: {key: round(seconds, 9) for key, seconds in own.items()} for step, own in times.items()}


def by_step(episode: Episode) -> dict[int, list[Span]]:
    steps = defaultdict(list)
    for span in episode.spans:
        steps[span.step].append(span)
    return steps


def policy_waits(spans: list[Span]) -> list[Span]:
    """The waits that follow an act, without their baselines and the sleeps that an agent asked for."""
    return [span for span in spans if span.kind == "wait" and span.purpose is None]


def app_ready_s(episode: Episode) -> dict[int, float]:
    return {event.step: event.at_s for event in sorted(episode.named("app_ready"), key=lambda e: e.at_s)}


def _audit(spans: list[Span], ready_s: float | None) -> dict[str, float]:
    if ready_s is None:
        return {"over_waited_s": math.nan, "late_looks": math.nan}
    return {
        "over_waited_s": sum(max(0, wait.end_s - max(ready_s, wait.start_s)) for wait in policy_waits(spans)),
        "late_looks": sum(span.outcome == "stale" and span.start_s < ready_s for span in spans),
    }


def audit(episode: Episode) -> dict[str, float]:
    """Summed over the steps that the app logged; unknown if it logged none."""
    logged = app_ready_s(episode)
    steps = by_step(episode) if logged else {}
    audits = [_audit(steps[step], ready_s) for step, ready_s in logged.items()]
    return {key: sum(each[key] for each in audits) if audits else math.nan for key in _audit([], None)}


def step_rows(trace: Trace) -> list[Row]:
    rows: list[Row] = []
    for variant in trace.variants.values():
        for episode in trace.episodes_of(variant.name):
            ready_s, disturbance = app_ready_s(episode), step_disturbance(variant, episode)
            times = step_times(episode)
            for step, spans in by_step(episode).items():
                label = variant.steps[step - 1] if 0 < step <= len(variant.steps) else _tools(spans)
                unknown = [*episode.start.unknown, *(STEP_TIMES if spans[0].basis == "apportioned" else ())]
                figures = _step_figures(spans, times[step], ready_s.get(step), variant.rates)
                rows.append(
                    {
                        "variant": variant.name,
                        "episode": episode.start.episode,
                        "step": step,
                        "label": "answer" if spans[0].purpose == "answer" else label,
                        **{key: None if key in unknown else value for key, value in figures.items()},
                        **disturbance[step],
                    }
                )
    return rows


def _tools(spans: list[Span]) -> str | None:
    """A label for a step that no task names."""
    names = ", ".join(dict.fromkeys(span.tool for span in spans if span.tool and span not in policy_waits(spans)))
    return (f"child: {names or 'answer'}" if spans[0].agent else names) or None


def _step_figures(
    spans: list[Span], times: dict[str, float], ready_s: float | None, rates: Rates | None
) -> dict[str, Any]:
    acts, waits = [span for span in spans if span.kind == "act"], policy_waits(spans)
    returned = [span.returned for span in spans if span.returned]
    counts = count_spans(spans, rates)
    figures = {
        **{key: times[key] for key in ("agent_s", "act_s", "wait_s", "observe_s")},
        **{key: counts[key] for key in ("model_calls", "stale_looks", "forced_looks", "cost_usd")},
        "text_bytes": sum(each.text_bytes for each in returned) if returned else None,
        "images": sum(len(each.images) for each in returned) if returned else None,
        "app_ready_s": ready_s - acts[-1].end_s if ready_s is not None and acts else None,
        **_audit(spans, ready_s),
        **{key: times[key] for key in ("human_s", "other_s", "time_s")},
        "first_token_s": next((span.first_token_s for span in spans if span.first_token_s is not None), None),
    }
    return {"wait_outcome": waits[-1].outcome if waits else None} | {k: figure(v) for k, v in figures.items()}
