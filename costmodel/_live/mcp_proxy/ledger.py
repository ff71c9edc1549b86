"""Turning an agent's calls, and the gaps between them, into the spans of one episode."""

import statistics
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from PIL import Image

from costmodel._disturbance.checks import Checks
from costmodel._drivers.mcp_results import text_of
from costmodel._live.mcp_proxy.messages import ToolCall
from costmodel._live.mcp_proxy.options import Options
from costmodel._live.meter import Meter
from costmodel._live.model_proxy.inbox import find_inbox, join
from costmodel._live.outputs import Warnings, claim, say
from costmodel._live.recorder import Recorder
from costmodel._live.settings import DEFAULT_THINK_S
from costmodel._trace.content import ContentBlock, measure
from costmodel._trace.records import EpisodeStart, Record, Returned, Span, Variant
from costmodel._trace.run_file import RunWriter
from costmodel._waits.clock import RealClock

_UNKNOWN = ("stale_looks", "forced_looks")
"""Only a replay knows what a look should have shown."""
_AFTERMATH_S = 1.0
"""How long after the last result a disturbance is still put down to the agent. A session may stay open for hours."""


class CallLedger:
    """The episode runs from the first call's request to the last call's result. Times given are `perf_counter`'s."""

    def __init__(self, options: Options, warnings: Warnings, variant: Callable[[], Variant]) -> None:
        self._options, self._warnings, self._describe = options, warnings, variant
        self._meter = Meter(options.settings, options.billing, 0)
        self._writer: RunWriter | None = None
        self.path: Path | None = None
        self.number = 1
        self._inbox = find_inbox()
        self.outstanding: set[ToolCall] = set()
        """The calls whose results the agent does not have yet."""
        self._zero_s: float | None = None
        self._idle_s = 0.0
        self._actions = 0
        self._thinks_s: list[float] = []
        self._pauses_s: list[float] = []
        self._counts: Counter[str] = Counter()
        self._noted: set[str] = set()
        Image.preinit()

    @property
    def started(self) -> bool:
        return self._zero_s is not None

    @property
    def step(self) -> int:
        """An action, and the looks that follow it."""
        return max(1, self._actions)

    def asked(self, call: ToolCall) -> None:
        self._actions += call.kind == "act"
        call.step, overlaps = self.step, bool(self.outstanding)
        self.outstanding.add(call)
        if self._zero_s is None:
            self._zero_s = call.asked_s
            tool_bytes = self._describe().tool_definition_bytes or 0
            self._meter = Meter(self._options.settings, self._options.billing, tool_bytes)
            self._meter.unseen_call()  # the one that chose this tool
        elif not overlaps:
            self._think(call)

    def _think(self, call: ToolCall) -> None:
        gaps, think_s = self._options.gaps, call.asked_s - self._idle_s
        if think_s < gaps.min_think_s:
            self._counts["short gaps"] += 1
            return
        if think_s > gaps.max_think_s:
            # The model was still called, once the person had answered.
            think_s = min(think_s, statistics.median(self._thinks_s or [DEFAULT_THINK_S]))
            self._pauses_s.append(call.asked_s - think_s - self._idle_s)
            self.recorder.add("human", call.step, self._idle_s, call.asked_s - think_s, basis="inferred")
        else:
            self._thinks_s.append(think_s)
        call.think_s, start_s = think_s, call.asked_s - think_s
        self.recorder.add(
            "model",
            call.step,
            start_s,
            call.asked_s,
            basis="inferred",
            purpose={"act": "action", "observe": "look"}.get(call.kind),
            model=self._options.billing.model_id,
            tokens=self._meter.call(self.recorder.since_start(start_s)),
        )

    def answered(self, call: ToolCall, at_s: float, hash: str | None, batch: int) -> None:
        self._counts["unanswered"] += call.outcome == "failed"
        self.recorder.add(
            call.kind,
            call.step,
            call.sent_s,
            max(at_s, call.sent_s),
            outcome=None if call.outcome == "done" and call.kind != "act" else call.outcome,
            purpose="look" if call.kind == "observe" and hash else call.purpose,
            batch=batch,
            tool=call.tool,
            returned=None if call.outcome in ("cancelled", "failed") else self._receive(call, hash),
        )

    def delivered(self, call: ToolCall, at_s: float) -> None:
        self.outstanding.discard(call)
        self._idle_s = max(self._idle_s, at_s)

    def _receive(self, call: ToolCall, hash: str | None) -> Returned:
        billing, text_bytes = self._options.billing, len(text_of(call.result).encode(errors="replace"))
        parts = call.result.content
        sizes = measure([ContentBlock(type=part.type, data=part.data) for part in parts], is_look=False)[0].images
        self._counts["unpriced parts"] += sum(part.type != "text" for part in parts) - len(sizes)
        if sizes and billing.image_warning:
            self.note(billing.image_warning)
        returned = Returned(text_bytes, sizes, hash)
        self._meter.receive(returned)
        return returned

    @cached_property
    def recorder(self) -> Recorder:
        """Made with the first result, so an agent that only checks on its servers leaves no file."""
        variant = self._describe()
        with self._warnings.guard("recording"):
            for warning in variant.warnings:
                self._warnings.warn(warning)
            path, self.number = claim(self._options.out, self._options.overwrite)
            self._writer = RunWriter(path, overwrite=True)
            self._writer.add(variant)
            self.path = path
            say(f"recording to {path}" + (f", because {self._options.out.name} exists" if self.number > 1 else ""))
        return Recorder(self._write, RealClock(), EpisodeStart(1, variant.name, 1, unknown=_UNKNOWN), self._zero_s)

    def event(self, name: str, step: int, **detail: object) -> None:
        self.recorder.event(name, self.recorder.now_s(), step, **detail)

    def note(self, text: str) -> None:
        """A warning that bears on the figures, so it is kept with them."""
        self._warnings.warn(text)
        if self.started and text not in self._noted:
            self._noted.add(text)
            self.event("warning", self.step, text=text)

    def _write(self, record: Record) -> None:
        with self._warnings.guard("recording"):
            if self._inbox and isinstance(record, Span) and record.basis == "measured":
                join(self._inbox, record, self._zero_s or 0)
            if self._writer:
                self._writer.add(record)

    def end(self, cause: str | None, checks: Checks) -> None:
        gaps, counts = self._options.gaps, self._counts
        notes = {
            f"{len(self._pauses_s)} pause(s) over {gaps.max_think_s:g} s are taken for a person's: "
            f"{sum(self._pauses_s):.1f} s is inferred as human time, leaving a typical model call after each; "
            "if the model was thinking, raise agent.max_think_s": self._pauses_s,
            f"{counts['short gaps']} call(s) came within {gaps.min_think_s:g} s of the result before, so no model "
            "call is counted or priced for them (agent.min_think_s)": counts["short gaps"],
            f"{counts['unanswered']} call(s) got no result that could be read; their time runs until the recording "
            "gave up on them, and their size is unknown": counts["unanswered"],
            f"{counts['unpriced parts']} part(s) of results were neither text nor an image that could be read, "
            "and are not priced": counts["unpriced parts"],
            f"recording failed {self._warnings.faults} time(s), so figures may be incomplete": self._warnings.faults,
        }
        for text, applies in notes.items():
            if applies:
                self.note(text)
        if seen := checks.seen:
            zero_s, until_s = self.recorder.zero_s, self.recorder.last_end_s + _AFTERMATH_S
            seen.sightings = [each for each in seen.sightings if 0 <= each.at_s - zero_s <= until_s]
        self.recorder.end(cause, self.step if cause else None, checks)
        if self._writer:
            self._writer.close()
