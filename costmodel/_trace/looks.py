"""What a run shows of how its agent looks and waits: looks that showed nothing new, and sleeps after actions."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from costmodel._inputs.arrays import Flags, Floats
from costmodel._trace.conversations import Conversation
from costmodel._trace.rounds import Rounds
from costmodel._trace.tools import is_shell

# Markup and reminders reach the prompt beside a result. A token is never less than a byte of the result itself.
_UNLOGGED_TOKENS = 500
# A tool is taken to sleep if it has this many calls, and the middle three fifths are this long and this close together.
_EVEN_CALLS, _LONG_ACTION_S, _EVEN_SHARE = 5, 1.0, 0.25
_SLEEP_STEP_S = 0.5


class Looks(NamedTuple):
    """A value for each tool call."""

    compared: Flags
    """A look whose content is known."""
    unchanged: Flags
    """It returned what the same agent's last look had: the same image, or the same text from the same tool."""
    repeated: Flags
    """An action that is the same as the one before it, after a look that showed no change."""


def looks_of(rounds: Rounds, conversations: Sequence[Conversation]) -> Looks:
    seen = {part.tool: part.tokens for each in conversations for part in each.parts if part.kind == "result"}
    compared, unchanged = np.zeros((2, len(rounds.tools)), dtype=bool)
    last: dict[tuple[object, ...], str] = {}
    for position in np.flatnonzero(rounds.shows_screen).tolist():
        span = rounds.tools[position]
        returned = span.returned
        key = span.episode, span.agent, None if returned and returned.images else span.tool
        # A log that holds less of a text than the model saw cannot show that two were the same.
        if (
            returned
            and returned.hash
            and (returned.images or seen.get(position, 0) <= returned.text_bytes + _UNLOGGED_TOKENS)
        ):
            compared[position], unchanged[position] = True, last.get(key) == returned.hash
            last[key] = returned.hash
        else:
            last.pop(key, None)
    return Looks(compared, unchanged, _repeats(rounds, unchanged))


def _repeats(rounds: Rounds, unchanged: Flags) -> Flags:
    repeated = np.zeros(len(rounds.tools), dtype=bool)
    acts = np.flatnonzero(rounds.tools_that("act", None))
    # For each action, the tool just before it, and the action before that.
    for position in np.flatnonzero(unchanged[acts[1:] - 1]).tolist():
        first, again = rounds.tools[acts[position]], rounds.tools[acts[position + 1]]
        same = [(span.episode, span.agent, span.tool, span.arguments_hash) for span in (first, again)]
        repeated[acts[position + 1]] = same[0] == same[1] and again.arguments_hash is not None and first.outcome is None
    return repeated


def hidden_sleeps_s(rounds: Rounds) -> Floats:
    """For each tool call, the sleep that is inside its time.

    Real work varies with the app and the action, so a long time that hardly varies is a timer. Its length is taken to
    be the whole half-seconds of that time. A replay's waits are spans of their own, so it hides none.
    """
    sleeps_s, times_s = np.zeros(len(rounds.tools)), defaultdict(list)
    if rounds.variant.origin == "replay":
        return sleeps_s
    timed = np.array([span.outcome in (None, "done") and span.basis != "apportioned" for span in rounds.tools], bool)
    for code, (kind, purpose, name) in enumerate(rounds.tool_keys):
        if kind == "act" and purpose is None and not is_shell(name or ""):
            times_s[name] = rounds.tool_s[timed & (rounds.tool == code)].tolist()
    for name, seconds in times_s.items():
        if len(seconds) >= _EVEN_CALLS:
            low, median, high = np.percentile(seconds, [20, 50, 80])
            if low >= _LONG_ACTION_S and high - low <= _EVEN_SHARE * median:
                sleep_s = math.floor(low / _SLEEP_STEP_S) * _SLEEP_STEP_S
                # A tool that both acts and looks, as `computer` does, may sleep for either.
                own = np.array([key[2] == name and key[0] != "wait" for key in rounds.tool_keys])[rounds.tool]
                sleeps_s[own & timed & (rounds.tool_s >= sleep_s)] = sleep_s
    return sleeps_s


def sleeps_s(rounds: Rounds) -> Floats:
    """For each tool call, how much of its time is a blind sleep: one that the agent asked for, or a hidden one."""
    asked = rounds.tools_that("wait", "sleep") & ~rounds.per_tool(rounds.apportioned)
    if (rounds.variant.policy or "").startswith("fixed"):
        asked |= rounds.tools_that("wait", None)
    return np.where(asked, rounds.tool_s, hidden_sleeps_s(rounds))
