"""Spans as a file for other tools: CSV, Parquet, or Chrome's trace JSON for Perfetto."""

import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from costmodel._inputs.errors import InputError
from costmodel._show.document import Row
from costmodel._show.formats import as_csv

_TEXT = ("variant", "kind", "basis", "outcome", "purpose", "model", "tool", "agent", "cache_loss_cause", "source")
_WHOLE = ("episode", "step", "text_bytes", "images", "result_tokens")


def _csv(rows: Sequence[Row]) -> bytes:
    return as_csv(rows).encode(errors="replace")


def _parquet(rows: Sequence[Row]) -> bytes:
    import pandas as pd

    # Each column has the same type in every file, even where it is empty.
    types = dict.fromkeys(_TEXT, "string") | dict.fromkeys(_WHOLE, "Int64") | {"unchanged": "boolean"}
    table = pd.DataFrame(list(rows))
    out = io.BytesIO()
    table.astype({key: types.get(key, "float64") for key in table.columns}).to_parquet(
        out, engine="pyarrow", index=False
    )
    return out.getvalue()


def _chrome_trace(rows: Sequence[Row]) -> bytes:
    """A process for each episode, and a track for each agent and kind.

    The format wants a track's slices nested, so those that overlap get further tracks.
    """
    events: list[dict[str, Any]] = []
    named: set[int] = set()
    lanes: dict[tuple[int, str | None, str], list[int]] = {}
    ends_us: list[int] = []
    for row in sorted((row for row in rows if row["start_s"] is not None), key=lambda r: (r["episode"], r["start_s"])):
        episode, start_us = row["episode"], round(row["start_s"] * 1e6)
        if episode not in named:
            named.add(episode)
            events.append(_name("process_name", episode, 0, f"{row['variant']}, episode {episode}"))
        own = lanes.setdefault((episode, row["agent"], row["kind"]), [])
        lane = next((lane for lane in own if ends_us[lane] <= start_us), len(ends_us))
        if lane == len(ends_us):
            own.append(lane)
            ends_us.append(0)
            track = f"{row['agent']}: {row['kind']}" if row["agent"] else row["kind"]
            events.append(_name("thread_name", episode, lane + 1, track))
        ends_us[lane] = round((row["start_s"] + row["duration_s"]) * 1e6)
        name = row["tool"] or row["model"] or row["purpose"] or row["kind"]
        events.append(
            {
                "name": f"{name} (an even share of the run)" if row["basis"] == "apportioned" else name,
                "cat": row["kind"],
                "ph": "X",
                "pid": episode,
                "tid": lane + 1,
                "ts": start_us,
                "dur": ends_us[lane] - start_us,
                "args": {key: value for key, value in row.items() if value is not None},
            }
        )
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ms"}, allow_nan=False).encode()


def _name(what: str, process: int, thread: int, name: str) -> dict[str, Any]:
    return {"name": what, "ph": "M", "pid": process, "tid": thread, "args": {"name": name}}


_ENCODERS: dict[str, Callable[[Sequence[Row]], bytes]] = {".csv": _csv, ".parquet": _parquet, ".json": _chrome_trace}


def encoder_for(path: Path) -> Callable[[Sequence[Row]], bytes]:
    suffix = path.suffix.lower()
    if suffix not in _ENCODERS:
        raise InputError(f"{path}: end the name in .csv, .parquet, or .json for a Chrome trace")
    return _ENCODERS[suffix]
