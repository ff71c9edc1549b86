"""The history that browser-use 0.x saves with `save_to_file`: `AgentHistoryList` in its `agent/views.py`.

A step is a look, one model call and its actions, timed only as a whole.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from costmodel._logs.base import MISSING, REPEATED, LogFile, LogFormat, Logged
from costmodel._logs.parallel import in_turn
from costmodel._logs.thread import date_of, share_time, steady
from costmodel._models.usage import Charge, Usage
from costmodel._trace.content import measure
from costmodel._trace.records import Amount, Count, Event, Span, Tokens
from costmodel._trace.tools import tool_span

_Stamp = Annotated[float, Meta(ge=0, le=1e11)]


class _StepMetadata(Struct, frozen=True):
    step_start_time: _Stamp
    step_end_time: _Stamp
    step_number: Count | None = None
    input_tokens: Count | None = None
    """Before 0.3.2, an estimate of the prompt."""


class _ModelOutput(Struct):
    action: list[dict[str, object]] = []


class _ActionResult(Struct):
    is_done: bool | None = None
    success: bool | None = None
    error: str | None = None
    extracted_content: str | None = None


class _HistoryStep(Struct):
    model_output: _ModelOutput | None = None
    result: list[_ActionResult] = []
    metadata: _StepMetadata | None = None


class _ModelStats(Struct):
    prompt_tokens: Count = 0
    completion_tokens: Count = 0


class _UsageSummary(Struct):
    total_prompt_tokens: Count = 0
    total_prompt_cached_tokens: Count = 0
    total_prompt_cache_creation_tokens: Count = 0
    total_completion_tokens: Count = 0
    total_cost: Amount = 0
    by_model: dict[str, _ModelStats] = {}

    def charges(self) -> tuple[Charge, ...]:
        """The cache is counted only over all models, so each gets a share by its input."""
        whole = _ModelStats(self.total_prompt_tokens, self.total_completion_tokens)
        charges = []
        for model, stats in (self.by_model or {"": whole}).items():
            share = stats.prompt_tokens / max(1, self.total_prompt_tokens, stats.prompt_tokens)
            read = round(self.total_prompt_cached_tokens * share)
            # Its count of the prompt includes the cache's reads, but not its writes.
            tokens = Tokens.from_prompt(stats.prompt_tokens, 0, read, stats.completion_tokens)
            tokens += Tokens(cache_write=round(self.total_prompt_cache_creation_tokens * share))
            charges.append(Charge("side_calls", tokens, model or None))
        return tuple(charges)


class _History(Struct):
    history: list[_HistoryStep]
    usage: _UsageSummary | None = None


_DECODER = msgspec.json.Decoder(_History, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    steps = record.get("history")
    return isinstance(steps, list) and any(isinstance(step, dict) and "model_output" in step for step in steps)


def _spans(step: _HistoryStep) -> Iterator[Span]:
    """Actions after one that changed the page or failed are not run, and have no result."""
    if step.model_output is None:
        return
    # Step 0 holds the actions that the program gave, which no model chose.
    if not step.metadata or step.metadata.step_number != 0:
        estimate = step.metadata and step.metadata.input_tokens
        yield Span(0, 0, "model", 0, 0, "apportioned", tokens=Tokens(estimate) if estimate else None)
    for action, result in zip(step.model_output.action, step.result, strict=False):
        for name, arguments in action.items():
            if arguments is not None and name != "interacted_element":
                span = tool_span(name, msgspec.json.encode(arguments))
                span.outcome = "failed" if result.error else None
                span.returned, _ = measure(result.extracted_content, False)
                yield span


def _episode(file: LogFile, history: _History) -> Logged:
    steps = list({step.metadata or id(step): step for step in history.history}.values())
    file.leave_out(REPEATED, len(history.history) - len(steps))
    timed = [step.metadata for step in steps if step.metadata]
    if numbers := {each.step_number for each in timed if each.step_number is not None}:
        file.leave_out(MISSING, max(numbers) - min(numbers) + 1 - len(numbers), lost=True)
    logged = Logged(file.path, None, [span for step in steps for span in _spans(step)], math.nan)
    logged.unknown = ("agent_s", "device_s", "act_s", "wait_s", "observe_s", "cache_losses")
    if timed:
        stamps, jumps = steady([at_s for each in timed for at_s in (each.step_start_time, each.step_end_time)])
        file.leave_out("jump{s} back of the clock taken out, so the time around {it|them} is uncertain", jumps)
        logged.date, logged.wall_s = date_of(stamps[0]), round(stamps[-1] - stamps[0], 6)
    share_time(logged.spans, logged.wall_s if timed else 0, 0)
    calls = [span for span in logged.spans if span.kind == "model"]
    if history.usage and calls:
        for call in calls:
            call.tokens = Tokens()
        logged.usages.report(calls[-1], Usage(Tokens(), charges=history.usage.charges()))
        if history.usage.total_cost:
            logged.events.append(Event(0, 1, "reported_cost", 0, {"usd": history.usage.total_cost, "web_searches": 0}))
    elif any(call.tokens for call in calls):
        file.leave_out("{history|histories} {has|have} only an estimate of the input, so any cost is too low")
    last = steps[-1].result[-1] if steps and steps[-1].result else _ActionResult()
    if last.is_done and last.success is False:
        logged.failure = "the agent says that it did not succeed"
    elif not last.is_done:
        logged.failure = "the history ends before the agent was done"
    return logged.mark_as_a_whole()


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    return (_episode(file, history) for file in in_turn(files) for history in file.records(_DECODER))


FORMAT = LogFormat(
    "browser-use history",
    _recognises,
    _read,
    (
        "browser-use times only whole steps, so the model's time cannot be told from the browser's.",
        "It has a cost only if its `usage` was saved with it. For both, use record --agent.",
    ),
)
