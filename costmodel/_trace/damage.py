"""Finding the episodes of a run file that lost lines or hold them twice. A lost span would pass for saved time."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from costmodel._show.words import counted
from costmodel._trace.migrations import is_whole_replay
from costmodel._trace.records import Episode, Span, Trace

_ENCODER = msgspec.json.Encoder()


def fingerprint(record: msgspec.Struct) -> int:
    return hash(_ENCODER.encode(record))


def leave_out_damage(trace: Trace, path: Path, with_bad_lines: Collection[int], repeats: int) -> None:
    """`with_bad_lines` are the episodes that were open when a line could not be read, and `repeats` the lines that
    the reader has already passed over."""
    if not trace.episodes:
        return
    last = max(trace.episodes)
    missing = last - min(1, *trace.episodes) + 1 - len(trace.episodes)
    damaged = []
    for number, episode in trace.episodes.items():
        different, dropped = _drop_repeats(episode)
        repeats += dropped
        if episode.end is None:
            whole = number == last
        elif episode.end.records is not None:
            whole = different >= episode.end.records
        else:
            variant = trace.variants[episode.start.variant]
            whole = number not in with_bad_lines and is_whole_replay(episode, variant)
        if not whole:
            damaged.append(number)
    if repeats:
        trace.warnings.append(f"{path}: holds {counted(repeats, 'repeated line')}; each is counted once")
    if trace.episodes[last].end is None:
        trace.warnings.append(f"{path}: stops in the middle of episode {last}, which counts as failed")
    if damaged:
        trace.warnings.append(
            f"{path}: {counted(len(damaged), 'episode')} with missing lines left out of every figure "
            f"(first episode {damaged[0]})"
        )
    if missing:
        trace.warnings.append(f"{path}: lacks {counted(missing, 'episode')} of the {last:,} that it numbers")
    trace.lost_episodes = len(damaged) + missing
    for number in damaged:
        del trace.episodes[number]


def _drop_repeats(episode: Episode) -> tuple[int, int]:
    """Gives the number of different records, and of those dropped.

    Two events can be alike, as can two spans that took nothing, so those go only with a span that cannot be.
    """
    spans = {fingerprint(span): span for span in episode.spans}
    events = {fingerprint(event): event for event in episode.events}
    different, held = len(spans) + len(events), len(episode.spans) + len(episode.events)
    if sum(map(_takes_something, spans.values())) == sum(map(_takes_something, episode.spans)):
        return different, 0
    episode.spans, episode.events = list(spans.values()), list(events.values())
    return different, held - different


def _takes_something(span: Span) -> bool:
    return bool(span.duration_s or span.tokens)
