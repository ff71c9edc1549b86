"""Finding the episodes of a run file that lost lines or hold them twice. A lost span would pass for saved time."""

import re
from collections.abc import Collection
from pathlib import Path

import msgspec

from costmodel._show.words import counted
from costmodel._trace.records import Episode, Span, Trace, Variant

_ENCODER = msgspec.json.Encoder()
_ROUNDING_S = 1e-4
_LETTERS = {"act": "a", "wait": "w", "observe": "o"}
_CALL_LETTERS: dict[str | None, str] = {"action": "A", "answer": "Z"}
"""Any other model call asks for a look, and is an L."""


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
            whole = number not in with_bad_lines and _is_whole_replay(episode, variant)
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


def _is_whole_replay(episode: Episode, variant: Variant) -> bool:
    """For a file from before `records`, whose replays all had one shape.

    Each model call began where the last span ended, and was followed by its action or look. Each step's action was
    followed by a wait, and a last call gave the answer.
    """
    if variant.origin != "replay" or not variant.steps or not variant.task_hash or episode.failed:
        return True
    reached_s, shape = 0.0, ""
    for span in episode.spans:
        if span.kind == "model" and span.start_s > reached_s + _ROUNDING_S:
            return False
        reached_s = max(reached_s, span.end_s)
        shape += _CALL_LETTERS.get(span.purpose, "L") if span.kind == "model" else _LETTERS.get(span.kind, "")
    baseline = "w" if any(span.purpose == "baseline" for span in episode.spans) else ""
    state = "o" if variant.settings.get("driver.returns_state") else ""
    *steps, ending = re.split(f"(?<=a)w{state}", shape)
    acted = {span.step for span in episode.spans if span.kind == "act"}
    return (
        len(steps) == len(acted) == len(variant.steps)
        and all(re.fullmatch(f"(?:Lo|A{baseline}a)+", step) for step in steps)
        and bool(re.fullmatch("(?:Lo)*Z", ending))
    )
