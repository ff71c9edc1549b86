"""A run's spans as rows, and as a file for other tools: CSV, Parquet, or Chrome's trace JSON for Perfetto."""

import io
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from costmodel._inputs.errors import InputError
from costmodel._profile.context_costs import CAUSES, Costs
from costmodel._show.document import Row
from costmodel._show.formats import as_csv
from costmodel._trace.conversations import conversations_of
from costmodel._trace.episodes import TOKENS, figure
from costmodel._trace.records import Episode, Span, Trace
from costmodel._trace.rounds import Rounds

_TEXT = ("variant", "kind", "basis", "outcome", "purpose", "model", "tool", "agent", "cache_loss_cause", "source")
_SPAN_COSTS = ("result_tokens", "lifetime_usd", "unchanged", "cache_lost_tokens", "cache_loss_usd", "cache_loss_cause")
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


def span_rows(trace: Trace) -> list[Row]:
    rows: list[Row] = []
    fields = ("episode", "step", "kind", "start_s", "duration_s", "basis", "outcome", "purpose", "model", "tool")
    for episode in trace.episodes.values():
        default = trace.variants[episode.start.variant].rates
        for span in episode.spans:
            tokens, rates = span.tokens.buckets() if span.tokens else None, span.rates or default
            rows.append(
                {
                    "variant": episode.start.variant,
                    **{name: getattr(span, name) for name in fields},
                    **({"start_s": None, "duration_s": None} if _untimed(span, episode) else {}),
                    "agent": span.agent,
                    **dict(zip(TOKENS, tokens or [None] * len(TOKENS), strict=True)),
                    "cost_usd": figure(rates.usd(tokens) + span.fees_usd) if rates and tokens else None,
                    "text_bytes": span.returned.text_bytes if span.returned else None,
                    "images": len(span.returned.images) if span.returned else None,
                }
            )
    return rows


def _untimed(span: Span, episode: Episode) -> bool:
    return span.basis == "apportioned" and math.isnan(episode.wall_s)


def costed_span_rows(trace: Trace) -> list[Row]:
    """With each call's loss of the cache, and each result's cost over its life."""
    added: dict[int, Row] = {}
    for name, variant in trace.variants.items():
        rounds = Rounds(variant, trace.episodes_of(name))
        costs = Costs(rounds, conversations_of(rounds))
        losses, results, looks = costs.losses, costs.results, costs.looks
        for call in np.flatnonzero(losses.known):
            added[id(rounds.calls[call])] = {
                "cache_lost_tokens": figure(abs(losses.tokens[call])),
                "cache_loss_usd": figure(losses.usd[call]) if rounds.bills.priced[call] else None,
                "cache_loss_cause": CAUSES[losses.cause[call]] if losses.tokens[call] else None,
            }
        priced, usd = rounds.per_result(rounds.bills.priced) & results.sized, results.usd
        for position, span in enumerate(rounds.tools):
            added[id(span)] = {
                "result_tokens": round(results.tokens[position]) if results.sized[position] else None,
                "lifetime_usd": figure(usd[position]) if priced[position] else None,
                "unchanged": bool(looks.unchanged[position]) if looks.compared[position] else None,
            }
    spans = ((span, episode.start.source) for episode in trace.episodes.values() for span in episode.spans)
    blank = dict.fromkeys(_SPAN_COSTS)
    return [
        {**row, **blank, **added.get(id(span), {}), "source": source}
        for (span, source), row in zip(spans, span_rows(trace), strict=True)
    ]
