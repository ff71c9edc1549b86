"""An episode's wall time, shared out among its steps so that they add up to it."""

import math
from collections import defaultdict

import numpy as np

from costmodel._trace.records import Episode
from costmodel._trace.totals import PRECEDENCE, TIME_KEYS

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
