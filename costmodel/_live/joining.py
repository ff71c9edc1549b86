"""How another process hands its spans to a running `record --agent`.

Each span is a line appended to a file, the inbox, so a sender never waits for the recorder and needs only the standard
library. Times are `time.perf_counter`'s, which all processes on a machine share.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

VARIABLE = "COSTMODEL_JOIN"
"""Holds the inbox's path, in the agent's environment."""


def send_span(kind: str, start_s: float, end_s: float, inbox: str | Path | None = None, **fields: object) -> bool:
    """Adds a finished span to the run that this process is part of, and gives whether there is one. It never raises.

    For example, `send_span("wait", start_s, time.perf_counter(), outcome="ready")`. The fields are a `Span`'s.
    """
    span = {"type": "span", "episode": 0, "step": 0, "kind": kind, "basis": "measured", "start_s": start_s}
    with suppress(OSError, TypeError, ValueError):
        line = json.dumps({**span, "duration_s": max(end_s - start_s, 0), **fields}).encode() + b"\n"
        # Never created here: once the recorder has removed it, the run is over.
        descriptor = os.open(inbox or Path(os.environ.get(VARIABLE, "")).expanduser(), os.O_WRONLY | os.O_APPEND)
        with os.fdopen(descriptor, "wb", buffering=0) as file:
            file.write(line)
        return True
    return False
