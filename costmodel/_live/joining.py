"""How another process hands its spans to a running `record --agent`.

Each span is a line appended to a file, the inbox, so a sender never waits for the recorder and needs only the standard
library. Times are `time.perf_counter`'s, which all processes on a machine share.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

VARIABLE = "COSTMODEL_JOIN"
"""Holds the inbox's path, in the agent's environment."""


def send_span(kind: str, start_s: float, end_s: float, inbox: str | Path | None = None, **fields: object) -> bool:
    """Adds a finished span to the run that this process is part of, and gives whether there is one. It never raises.

    For example, `send_span("wait", start_s, time.perf_counter(), outcome="ready")`. The fields are a `Span`'s.
    """
    span = {"type": "span", "kind": kind, "start_s": start_s, "duration_s": max(end_s - start_s, 0), **fields}
    return send({"episode": 0, "step": 0, "basis": "measured", **span}, inbox)


def send(record: Mapping[str, object], inbox: str | Path | None = None) -> bool:
    """Sends a span or an event, as a run file spells it."""
    with suppress(OSError, TypeError, ValueError):
        # Never created here: once the recorder has removed it, the run is over.
        descriptor = os.open(inbox or os.environ.get(VARIABLE, ""), os.O_WRONLY | os.O_APPEND)
        with os.fdopen(descriptor, "wb", buffering=0) as file:
            file.write(json.dumps(record).encode() + b"\n")
        return True
    return False
