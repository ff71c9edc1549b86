"""cua-speedrun's `runlog.jsonl`, which sees the device's side only."""

import math
from collections.abc import Hashable, Iterator, Sequence
from pathlib import PurePath
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from costmodel._logs.base import LogFile, LogFormat, Logged, word_of
from costmodel._logs.parallel import in_turn
from costmodel._logs.thread import date_of
from costmodel._trace.content import image_size
from costmodel._trace.records import Amount, Moment, Returned, Span, digest, keyword


class _Event(Struct):
    event: str
    run_id: object = None
    task_id: object = None
    seed: object = None
    wall_ts: Annotated[float, msgspec.Meta(ge=0, le=1e11)] | None = None
    t_mono: Moment | None = None
    t_mono_arrive: Moment | None = None
    dur: Amount = 0
    actions: Any = None
    frame: Any = None
    task_complete: bool | None = None
    reason: str | None = None
    passed: bool | None = None

    def __post_init__(self) -> None:
        self.event, self.reason = keyword(self.event), self.reason and keyword(self.reason)

    def identity(self) -> Hashable:
        at_s = self.t_mono if self.t_mono_arrive is None else self.t_mono_arrive
        return None if at_s is None else (self.event, at_s, self.dur, self.wall_ts, str(self.frame))


_DECODER = msgspec.json.Decoder(_Event, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    return word_of(record, "event") in ("header", "armed") and bool(record.keys() & {"task_id", "run_id", "t_mono"})


def _frame(file: LogFile, name: object) -> Returned | None:
    """The screenshot, if it is still beside the log."""
    path = file.path.parent / PurePath(str(name)).name
    try:
        content = (
            path.read_bytes() if path.suffix.lower() in (".png", ".jpg", ".jpeg", ".webp") and path.is_file() else b""
        )
    except OSError:
        return None
    size = image_size(content) if content else None
    return Returned(0, (size,), digest(content)) if size else None


def _device_span(file: LogFile, event: _Event, start_s: float) -> Span | None:
    span = Span(0, 0, "act", start_s, event.dur, "measured", tool=event.event)
    if event.event == "observe":
        span.kind, span.purpose, span.returned = "observe", "look", _frame(file, event.frame)
    elif event.event == "step":
        actions = event.actions if isinstance(event.actions, list) else [event.actions]
        span.batch = sum(not (isinstance(each, dict) and word_of(each, "action") == "wait") for each in actions)
        if actions and not span.batch:
            span.kind, span.purpose = "wait", "sleep"
    elif event.event == "done" and event.task_complete is False:
        # Setting up the next part of the task is the environment's time. The last `done` is not.
        span.purpose = "bookkeeping"
    else:
        timed = event.event != "done" and event.t_mono_arrive is not None and event.dur > 0
        file.leave_out("request{s} of an unknown kind left out, so {its|their} time counts as the agent's", timed)
        return None
    return span


def _widen(spans: list[Span], response: _Event, zero_s: float, now_s: float) -> float:
    """The device's time runs until its response was sent, a little after the work. Gives the time reached."""
    if response.t_mono_arrive is None or not spans:
        return now_s
    start_s, last = response.t_mono_arrive - zero_s, spans[-1]
    if start_s <= now_s + 1e-9:
        last.duration_s = max(last.duration_s, start_s + response.dur - last.start_s)
        return last.end_s
    # A request that logged no work of its own, such as one that was refused.
    spans.append(Span(0, 0, "model", now_s, start_s - now_s, "inferred", purpose="gap"))
    spans.append(Span(0, 0, "act", start_s, response.dur, "measured", purpose="bookkeeping", tool="gateway"))
    return spans[-1].end_s


def _episode(file: LogFile, events: list[_Event]) -> Logged:
    first = {event.event: event for event in reversed(events)}
    armed, finished, verdict = (first.get(name, _Event(name)) for name in ("armed", "finished", "verdict"))
    logged = Logged(file.path, date_of(armed.wall_ts) if armed.wall_ts else None, [], math.nan)
    if armed.t_mono is None:
        return logged
    logged.unknown, now_s = ("model_calls",), 0.0
    for event in events:
        if event.event == "gateway_response":
            now_s = _widen(logged.spans, event, armed.t_mono, now_s)
            continue
        start_s = now_s if event.t_mono_arrive is None else max(now_s, event.t_mono_arrive - armed.t_mono)
        if span := _device_span(file, event, start_s):
            # The agent thinks before a step. A look follows a step with no decision between.
            purpose = None if event.event == "step" else "gap"
            logged.spans += [Span(0, 0, "model", now_s, start_s - now_s, "inferred", purpose=purpose), span]
            now_s = span.end_s
    if finished.t_mono is None:
        file.leave_out("run{s} {was|were} cut off before the end, so the time is unknown", lost=True)
    else:
        logged.wall_s = max(0, finished.t_mono - armed.t_mono)
        logged.spans.append(Span(0, 0, "model", now_s, max(0, logged.wall_s - now_s), "inferred", purpose="answer"))
    if verdict.passed is False:
        logged.failure = "the verdict is a fail" + (f" ({finished.reason})" if finished.reason != "done" else "")
    elif verdict.passed is None and finished.reason not in (None, "done"):
        logged.failure = f"the log says {finished.reason}"
    header = first.get("header", armed)
    return logged.mark_as_a_whole(str((header.run_id, header.task_id, header.seed, armed.t_mono)))


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    for file in in_turn(files):
        attempts: list[list[_Event]] = []
        for event in file.distinct(_DECODER, _Event.identity):
            if event.event == "header" or not attempts:
                attempts.append([])
            attempts[-1].append(event)
        yield from (_episode(file, events) for events in attempts)


FORMAT = LogFormat(
    "cua-speedrun run log",
    _recognises,
    _read,
    ("cua-speedrun logs no model calls and no tokens, so there is no cost. Agent time is what the device left.",),
)
