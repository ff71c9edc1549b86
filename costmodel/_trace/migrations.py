"""What a run file from an earlier release needs, so that the rest of the package can treat it as one of today's."""

import re
from collections.abc import Sequence

from costmodel._trace.records import Episode, Origin, Trace, Variant

_ROUNDING_S = 1e-4
_LETTERS = {"act": "a", "wait": "w", "observe": "o"}
_CALL_LETTERS: dict[str | None, str] = {"action": "A", "answer": "Z"}
"""Any other model call asks for a look, and is an L."""


def migrate(trace: Trace) -> None:
    for variant in trace.variants.values():
        episodes = trace.episodes_of(variant.name)
        variant.origin = variant.origin or _guessed_origin(variant, episodes)
        for end in (episode.end for episode in episodes if variant.origin == "agent recording"):
            # Ctrl-C is how an interactive agent ends, but it was stored as a failure.
            if end and end.failed and end.cause == "interrupted":
                end.failed, end.cause = False, None


def _guessed_origin(variant: Variant, episodes: Sequence[Episode]) -> Origin:
    """For a file from before `origin`."""
    if variant.log_formats:
        return "log"
    bases = {span.basis for episode in episodes for span in episode.spans if span.kind == "model"}
    scripted = bool(bases - {"inferred"}) if bases else "think_s" in variant.settings
    return "replay" if scripted else "driver recording"


def is_whole_replay(episode: Episode, variant: Variant) -> bool:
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
