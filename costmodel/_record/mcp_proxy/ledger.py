"""Turning an agent's calls, and the gaps between them, into the spans of one episode."""

import statistics
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from PIL import Image

from costmodel._disturbance.monitor import Checks
from costmodel._drivers.mcp_results import text_of
from costmodel._drivers.sent import sends_structured, sent_bytes
from costmodel._record.joining import find_inbox, join
from costmodel._record.mcp_proxy.messages import ToolCall
from costmodel._record.mcp_proxy.options import Options
from costmodel._record.outputs import Warnings, claim, say
from costmodel._replay.recorder import Meter, Recorder
from costmodel._replay.settings import DEFAULT_THINK_S
from costmodel._show.words import counted
from costmodel._trace.content import ContentBlock, measure
from costmodel._trace.records import EpisodeStart, Record, Returned, Span, Variant
from costmodel._trace.run_file import RunWriter
from costmodel._waits.clock import RealClock

_UNKNOWN = ("stale_looks", "forced_looks")
"""Only a replay knows what a look should have shown."""
_NOTABLE_BYTES = 1000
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
        self._idle_s = self._asked_s = self._metered_s = 0.0
        self._overlapping: list[tuple[ToolCall, float]] = []
        """Calls made while a result was awaited, each with when the call before it was."""
        self.client = options.settings.agent.client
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
        self._actions += call.kind == "act" and not call.resumes
        call.step = call.resumes.step if call.resumes else self.step
        if self._zero_s is None:
            self._zero_s = call.asked_s
            tool_bytes = self._describe().tool_definition_bytes or 0
            self._meter = Meter(self._options.settings, self._options.billing, tool_bytes)
            self._meter.unseen_call()  # the one that chose this tool
        elif not call.resumes:
            self._account_for_gap(call)
        self.outstanding.add(call)
        self._asked_s = call.asked_s

    def _account_for_gap(self, call: ToolCall) -> None:
        """Calls that overlap come from one model call, unless the agent takes a later result and goes on."""
        awaited = [each for each in self.outstanding if each.left_s is None]
        if awaited and (self._idle_s < self._asked_s or call.asked_s - self._idle_s < self._options.gaps.min_think_s):
            self._overlapping.append((call, max(self._idle_s, self._asked_s)))
            return
        self._think(call, self._idle_s)
        self._leave(awaited)

    def _leave(self, awaited: list[ToolCall]) -> None:
        """The agent gave up on these without saying so. It called the model once it had, for a typical time."""
        overlapping, self._overlapping = self._overlapping, []
        for left in awaited:
            left.left_s = self._idle_s
        for call, since_s in overlapping if awaited else ():
            if (gap_s := call.asked_s - since_s) >= self._options.gaps.min_think_s:
                self._think(call, start_s := call.asked_s - min(gap_s, self._typical_think_s))
                for left in awaited:
                    left.left_s = min(left.left_s or start_s, start_s) if left.asked_s <= start_s else left.left_s

    @property
    def _typical_think_s(self) -> float:
        return statistics.median(self._thinks_s or [DEFAULT_THINK_S])

    def _think(self, call: ToolCall, since_s: float) -> None:
        gaps, think_s = self._options.gaps, call.asked_s - since_s
        if think_s < gaps.min_think_s:
            self._counts["short gaps"] += 1
            return
        if think_s > gaps.max_think_s:
            # The model was still called, once the person had answered.
            think_s = min(think_s, self._typical_think_s)
            self._pauses_s.append(call.asked_s - think_s - since_s)
            self.recorder.add("human", call.step, since_s, call.asked_s - think_s, basis="inferred")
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
            tokens=self._meter.call(self._latest_start(start_s)),
        )

    def _latest_start(self, start_s: float) -> float:
        """The meter's clock never runs back, though a model call may be found after a later one."""
        self._metered_s = max(self._metered_s, self.recorder.since_start(start_s))
        return self._metered_s

    def answered(self, call: ToolCall, at_s: float, hash: str | None, batch: int) -> None:
        self._counts["unanswered"] += call.outcome == "failed"
        at_s = call.left_s if call.left_s and call.outcome == "failed" else at_s
        self.recorder.add(
            call.kind,
            call.step,
            (call.resumes or call).sent_s,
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
        billing, parts = self._options.billing, call.result.content
        text, structured = text_of(call.result), call.result.structured_content
        text_bytes = sent_bytes(text, structured, self.client)
        if structured is not None and not sends_structured(self.client) and not self._counts["structured"]:
            self._counts["structured"] += sent_bytes("", structured, None) > 2 * text_bytes + _NOTABLE_BYTES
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
        gaps, counts, faults = self._options.gaps, self._counts, self._warnings.faults
        notes = {
            f"{counted(len(self._pauses_s), 'pause')} over {gaps.max_think_s:g} s may have been a person's: "
            f"{sum(self._pauses_s):.1f} s is inferred as human time, leaving a typical model call after each; "
            "if the model was thinking, raise agent.max_think_s": self._pauses_s,
            f"{counted(counts['short gaps'], 'call')} came within {gaps.min_think_s:g} s of the result before, and "
            "no model call is counted or priced for such a gap (agent.min_think_s)": counts["short gaps"],
            f"{counted(counts['unanswered'], 'call')} got no result that could be read; the time of such a call runs "
            "until the agent or the recording gave up on it, and its size is unknown": counts["unanswered"],
            f"{counted(counts['unpriced parts'], 'part')} of results held neither text nor an image that could be "
            "read, and went unpriced": counts["unpriced parts"],
            "some results have far more structured content than text, and only the text is priced; if your agent sends "
            "the model that content, as Claude Code and Codex do, --set agent.client=codex": counts["structured"],
            f"recording failed {counted(faults, 'time')}, so figures may be incomplete": faults,
        }
        for text, applies in notes.items():
            if applies:
                self.note(text)
        if seen := checks.seen:
            zero_s, until_s = self.recorder.zero_s, self.recorder.last_end_s + _AFTERMATH_S
            seen.disturbances = [each for each in seen.disturbances if 0 <= each.at_s - zero_s <= until_s]
        self.recorder.end(cause, self.step if cause else None, checks)
        if self._writer:
            self._writer.close()
