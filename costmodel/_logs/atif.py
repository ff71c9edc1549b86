"""The Agent Trajectory Interchange Format, which Harbor and NVIDIA's NeMo Agent Toolkit write."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from costmodel._logs.base import MISSING, REPEATED, UNEXPLAINED, LogFile, LogFormat, Logged, word_of
from costmodel._logs.parallel import in_turn
from costmodel._logs.thread import date_of, give_result, seconds, share_time, steady
from costmodel._models.rates import modifiers_of
from costmodel._models.usage import Charge, Usage, anthropic_usage, counts_something
from costmodel._trace.content import Content
from costmodel._trace.records import Amount, Count, Event, Span, Tokens, keyword
from costmodel._trace.tools import tool_span

_WRITES = ("cache_creation_input_tokens", "cache_write_tokens", "cache_write_input_tokens", "cache_creation_tokens")
# Parts and sums of the counts that are read.
_ADDS_NOTHING = ("reasoning", "thoughts", "total", "cache_read", "cached", "_details", "cache_creation", "tool_tokens")


class _Metrics(Struct):
    prompt_tokens: Count | None = None
    """Includes the cache."""
    completion_tokens: Count | None = None
    cached_tokens: Count | None = None
    cost_usd: Amount | None = None
    extra: dict[str, object] | None = None

    def __post_init__(self) -> None:
        self.usage()

    def usage(self) -> Usage | None:
        """Harbor keeps the rest of the vendor's usage in `extra`."""
        if self.prompt_tokens is None or self.completion_tokens is None:
            return None
        extra = self.extra or {}
        written = next((extra[key] for key in _WRITES if extra.get(key)), 0)
        kept = {key: extra.get(key) for key in ("cache_creation", "server_tool_use", "speed", "inference_geo")}
        rest = anthropic_usage(
            kept | {"cache_creation_input_tokens": written, "input_tokens": 0}, in_part=True
        ) or Usage(Tokens())
        prompt, read, writes = self.prompt_tokens, self.cached_tokens or 0, rest.tokens
        # Some converters leave the writes out of the prompt.
        fresh: float = prompt - read if prompt >= read else prompt
        fresh -= writes.prompt if fresh >= writes.prompt else 0
        unknown = tuple(
            f"extra.{key}"
            for key, value in extra.items()
            if key.endswith("tokens") and key not in _WRITES and counts_something(value)
            if not any(part in key for part in _ADDS_NOTHING)
        )
        words = (str(extra.get(key) or "") for key in ("speed", "service_tier", "inference_geo"))
        tokens = writes + Tokens(fresh, cache_read=read, output=self.completion_tokens)
        return Usage(tokens, modifiers_of(*words), rest.web_searches, unknown=unknown)


class _AtifTool(Struct):
    tool_call_id: str = ""
    function_name: str = ""
    arguments: Raw = Raw(b"{}")


class _ChildReference(Struct):
    trajectory_path: str | None = None


class _AtifResult(Struct):
    source_call_id: str | None = None
    content: Content = None
    subagent_trajectory_ref: list[_ChildReference] | None = None


class _AtifObservation(Struct):
    results: list[_AtifResult] = []


class _AtifStep(Struct):
    source: str
    step_id: Count | None = None
    timestamp: datetime | None = None
    model_name: str | None = None
    tool_calls: list[_AtifTool] | None = None
    observation: _AtifObservation | None = None
    metrics: _Metrics | None = None
    is_copied_context: bool | None = None
    llm_call_count: Count | None = None


class _FinalMetrics(Struct):
    total_prompt_tokens: Count | None = None
    total_completion_tokens: Count | None = None
    total_cached_tokens: Count | None = None
    total_cost_usd: Amount | None = None


class _AtifAgent(Struct):
    model_name: str | None = None


class _Trajectory(Struct):
    steps: list[_AtifStep]
    session_id: str | None = None
    agent: _AtifAgent = msgspec.field(default_factory=_AtifAgent)
    final_metrics: _FinalMetrics | None = None
    subagent_trajectories: "list[_Trajectory] | None" = None

    def child_paths(self, beside: Path) -> list[Path]:
        results = [result for step in self.steps if step.observation for result in step.observation.results]
        names = [child.trajectory_path for result in results for child in result.subagent_trajectory_ref or ()]
        return [(beside.parent / name).resolve() for name in names if name and "\0" not in name]


_DECODER = msgspec.json.Decoder(_Trajectory, strict=False)


def _recognises(record: dict[str, Any]) -> bool:
    return word_of(record, "schema_version").startswith("atif") and "steps" in record


def _add_steps(logged: Logged, file: LogFile, trajectory: _Trajectory, agent: str | None) -> list[_AtifStep]:
    """Gives the steps that are its own."""
    numbered = {id(step) if step.step_id is None else step.step_id: step for step in trajectory.steps}
    file.leave_out(REPEATED, len(trajectory.steps) - len(numbered))
    if numbers := [step.step_id for step in numbered.values() if step.step_id is not None]:
        file.leave_out(MISSING, max(numbers) - min(1, *numbers) + 1 - len(numbers), lost=True)
    steps = [step for step in numbered.values() if not step.is_copied_context]
    for step in steps:
        usage = step.metrics.usage() if step.metrics else None
        if usage or (keyword(step.source) == "agent" and step.llm_call_count != 0):
            model = step.model_name or trajectory.agent.model_name
            logged.spans.append(call := Span(0, 0, "model", 0, 0, "apportioned", model=model, agent=agent))
            logged.usages.report(call, usage)
            if (step.llm_call_count or 0) > 1:
                logged.unknown += ("model_calls", "cache_losses")
        results = {each.source_call_id: each.content for each in step.observation.results} if step.observation else {}
        for tool in step.tool_calls or ():
            logged.spans.append(span := tool_span(tool.function_name, tool.arguments))
            span.agent = agent
            if tool.tool_call_id in results:
                give_result(span, results[tool.tool_call_id])
    return steps


def _episode(file: LogFile, main: _Trajectory, children: list[_Trajectory]) -> Logged:
    logged = Logged(file.path, None, [], math.nan, unknown=("agent_s", "device_s", "act_s", "wait_s", "observe_s"))
    steps = _add_steps(logged, file, main, None)
    for number, child in enumerate(children, 1):
        _add_steps(logged, file, child, f"child {number}")
    stamped = [(seconds(step.timestamp), step) for step in steps if step.timestamp]
    if stamped:
        stamps, jumps = steady([at_s for at_s, _ in stamped])
        file.leave_out("jump{s} back of the clock taken out, so the time around {it|them} is uncertain", jumps)
        logged.date, logged.wall_s = date_of(stamps[0]), round(stamps[-1] - stamps[0], 6) or math.nan
    share_time(logged.spans, 0 if math.isnan(logged.wall_s) else logged.wall_s, 0)
    calls, final = [span for span in logged.spans if span.kind == "model"], main.final_metrics or _FinalMetrics()
    shown = sum((call.tokens for call in calls if call.tokens), Tokens())
    prompt, output = (
        (final.total_prompt_tokens or 0) - shown.prompt,
        (final.total_completion_tokens or 0) - shown.output,
    )
    read = min(max(0, (final.total_cached_tokens or 0) - shown.cache_read), max(0, prompt))
    if calls and (rest := Tokens.from_prompt(max(0, prompt), 0, read, max(0, output))).total:
        file.leave_out(f"{UNEXPLAINED}; the cost includes {{it|them}}", rest.total)
        last = logged.usages.get(id(calls[-1])) or Usage(calls[-1].tokens or Tokens())
        logged.usages.report(calls[-1], msgspec.structs.replace(last, charges=(Charge("side_calls", rest),)))
    costs = [step.metrics.cost_usd for step in steps if step.metrics and step.metrics.cost_usd is not None]
    if final.total_cost_usd is not None or costs:
        reported_usd = sum(costs) if final.total_cost_usd is None else final.total_cost_usd
        logged.events.append(Event(0, 1, "reported_cost", 0, {"usd": reported_usd, "web_searches": 0}))
    return logged.mark_as_a_whole(main.session_id)


def _read(files: Sequence[LogFile]) -> Iterator[Logged]:
    read = [(file, each) for file in in_turn(files) for each in file.records(_DECODER)]
    given = {file.path.resolve(): each for file, each in read}

    def descendants(file: LogFile, parent: _Trajectory, seen: set[int]) -> Iterator[_Trajectory]:
        paths = parent.child_paths(file.path)
        what = "child agent{s} {is|are} in a file that was not given; give the folder"
        file.leave_out(what, sum(path not in given for path in paths), lost=True)
        for child in [*(parent.subagent_trajectories or ()), *(given[path] for path in paths if path in given)]:
            if id(child) not in seen:
                seen.add(id(child))
                yield from (child, *descendants(file, child, seen))

    children = {path for file, each in read for path in each.child_paths(file.path) if path != file.path.resolve()}
    for file, each in read:
        if file.path.resolve() not in children:
            yield _episode(file, each, list(descendants(file, each, {id(each)})))


FORMAT = LogFormat(
    "ATIF trajectory",
    _recognises,
    _read,
    ("ATIF stamps each step once at most, so the model's time cannot be told from the tools' or a person's.",),
)
