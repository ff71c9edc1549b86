"""The time that an agent lost to model calls that failed, and to waiting before it tried again."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from costmodel._trace.records import Episode
from costmodel._trace.summary import figure
from costmodel._trace.totals import split_time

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
