"""Shortening a sleep inside the driver."""

import numpy as np

from costmodel._profile.context_costs import Costs
from costmodel._trace.tools import ACTION, is_shell
from costmodel._whatif.base import SETTLED_S, Change, Saving

# A tool is taken to sleep if it has this many calls, and the middle three fifths are this long and this close together.
_EVEN_CALLS, _LONG_ACTION_S, _EVEN_SHARE = 5, 1.0, 0.25


def _saving(costs: Costs) -> Saving | None:
    """Real work varies with the app and the action. A long time that hardly varies is a timer."""
    rounds = costs.rounds
    if rounds.variant.origin == "replay":
        return None  # its driver file says what the driver's own wait is
    timed = np.array([span.outcome in (None, "done") and span.basis != "apportioned" for span in rounds.tools], bool)
    spare_s, found = 0.0, []
    for code, (kind, purpose, name) in enumerate(rounds.tool_keys):
        seconds = rounds.tool_s[timed & (rounds.tool == code)]
        if (kind, purpose) != ACTION or len(seconds) < _EVEN_CALLS or is_shell(name or ""):
            continue
        low, median, high = np.percentile(seconds, [20, 50, 80])
        if low >= _LONG_ACTION_S and high - low <= _EVEN_SHARE * median:
            spare_s += np.clip(np.minimum(seconds, median) - SETTLED_S, 0, None).sum()
            found.append(f"{(name or 'an action').rpartition('__')[2]} takes {median:.1f} s")
    if not found:
        return None
    return Saving(
        "Shorten the driver's own wait after each action",
        spare_s,
        0,
        f"Nearly every time, {' and '.join(found)}, so the driver is probably sleeping. The app settles within "
        f"{SETTLED_S:g} s.",
    )


CHANGE = Change("driver_wait", _saving)
